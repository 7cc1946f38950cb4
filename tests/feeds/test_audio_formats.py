import zipfile

import numpy as np
import pytest
import soundfile

from feeds.making import NOON, configure, noise, only, reasons, record, replayed
from halocline.errors import InputError
from halocline.events import Fault
from halocline.feeds.audio.audio_file import expanded, open_audio
from halocline.feeds.audio.folder import GrowingFolder

SECONDS = 4
CODEC_DELAY_S = 0.15  # what an encoder adds, which only a LAME tag would tell


def variable_rate(folder, loud_first, rate_hz=16_000, channels=1):
    """Its first frames are far larger or smaller than the rest. Gives the Xing frame, and those of sound."""
    sound = noise(SECONDS, channels, rate_hz)
    sound[slice(rate_hz // 2, -rate_hz // 2) if loud_first else slice(rate_hz // 2)] = 0
    path = record(folder, "whole.mp3", sound, rate_hz, bitrate_mode="VARIABLE", compression_level=0.2)
    data = path.read_bytes()
    second = data.index(data[:2], data.index(b"LAME") + 36)
    return data[:second], data[second:], soundfile.read(path, dtype="float32", always_2d=True)[0]


@pytest.mark.parametrize(("rate_hz", "channels"), [(8000, 1), (16_000, 2), (44_100, 1), (48_000, 2)])
@pytest.mark.parametrize("loud_first", [True, False])
def test_a_variable_rate_mp3_with_no_count_is_read_to_its_end(tmp_path, capfd, loud_first, rate_hz, channels):
    _, frames, whole = variable_rate(tmp_path, loud_first, rate_hz, channels)
    (tmp_path / "bare.mp3").write_bytes(b"ID3\4\0\0\0\0\1\0" + bytes(128) + frames + b"TAG" + bytes(125))
    audio = open_audio(tmp_path / "bare.mp3")
    sound = np.concatenate(list(audio.blocks()))
    assert 0 <= audio.duration_s - SECONDS < CODEC_DELAY_S
    assert len(sound) == audio.frames
    assert np.sum(sound**2) == pytest.approx(np.sum(whole**2), rel=0.01)
    assert not capfd.readouterr().err


def test_an_mp3_that_was_cut_or_joined_has_the_length_of_its_frames(tmp_path):
    xing, frames, _ = variable_rate(tmp_path, loud_first=False)
    assert open_audio(tmp_path / "whole.mp3").duration_s == SECONDS
    for data, seconds in ((xing + frames) * 2, 2 * SECONDS), (xing + frames[: len(frames) // 2], 2.2):
        (tmp_path / "other.mp3").write_bytes(data)
        audio = open_audio(tmp_path / "other.mp3")
        assert audio.duration_s == pytest.approx(seconds, abs=2 * CODEC_DELAY_S)
        assert sum(map(len, audio.blocks())) == audio.frames


@pytest.mark.parametrize("kept", [1.0, 0.6])
def test_a_flac_is_read_from_the_middle_though_it_is_cut_short(tmp_path, kept):
    sound = noise(30)
    path = record(tmp_path, "long.flac", sound)
    path.write_bytes(path.read_bytes()[: round(path.stat().st_size * kept)])
    for skip in (1, 9001, 25_000):
        np.testing.assert_array_equal(next(open_audio(path).blocks(skip=skip)), sound[skip : skip + 2000])


def test_sound_that_is_not_read_is_named_with_the_way_to_convert_it(tmp_path, caplog):
    audio = record(tmp_path / "audio", "7189.260601120000.wav", noise(1)).parent
    for name in ("7189.260601120000.sud", "7189.260601120010.SUD", "a.mseed", "b.mseed", "unit_sbd.dat", "notes.txt"):
        (audio / name).write_bytes(bytes(100))
    for name, member in ("card.zip", "REC.WAV"), ("ais.zip", "ais.csv"):
        with zipfile.ZipFile(audio / name, "w") as archive:
            archive.writestr(member, "")
    folder = GrowingFolder(configure(tmp_path, 'audio = "watch:audio"').platforms[0])
    assert list(expanded([audio])) == [audio / "7189.260601120000.wav"]
    for events in (replayed(tmp_path), [*folder.look(NOON), *folder.look(NOON)]):
        assert reasons(events) == {"other_format": 3}
        assert [fault.message for fault in only(Fault, events)] == caplog.messages
    sud, mseed, archive = caplog.messages
    assert sud == f"1 .sud file is left out: {audio / '7189.260601120010.SUD'}. Unpack it with SoundTrap Host first."
    assert mseed.startswith("2 .mseed files are left out")
    assert "card.zip. Unpack it" in archive


def test_a_folder_with_no_sound_that_is_read_says_what_it_holds(tmp_path):
    (tmp_path / "audio").mkdir()
    for name in ("7189.260601120000.sud", "OO-TEST--YDH-2026-06-01T12-00-00.000000.mseed"):
        (tmp_path / "audio" / name).write_bytes(bytes(100))
    for read in (replayed, open_audio):
        with pytest.raises(InputError, match=r"(?s)1 \.sud, 1 \.mseed.*SoundTrap Host.*ObsPy"):
            read(tmp_path)


@pytest.mark.parametrize("name", ["sound.raw", "sound.m4a"])
def test_a_lone_file_in_another_format_is_refused_with_the_way_to_convert_it(tmp_path, name):
    (tmp_path / name).write_bytes(bytes(100))
    with pytest.raises(InputError, match="ffmpeg"):
        open_audio(tmp_path / name)

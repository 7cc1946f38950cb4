from itertools import pairwise

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from feeds.making import cut_header, noise, record
from halocline.errors import InputError
from halocline.feeds.audio.audio_file import open_audio
from halocline.feeds.audio.pcm import PcmDecoder

SOUND = noise(2.5, channels=3)


def whole(path, **options):
    return np.concatenate(list(open_audio(path).blocks(**options)))


@pytest.mark.parametrize(
    ("format", "subtype"),
    [
        ("WAV", "PCM_16"),
        ("WAV", "PCM_24"),
        ("WAV", "FLOAT"),
        ("WAVEX", "PCM_24"),
        ("RF64", "PCM_32"),
        ("FLAC", "PCM_24"),
    ],
)
def test_lossless_formats_give_the_same_samples(tmp_path, format, subtype):
    path = record(tmp_path, "a.snd", SOUND, format=format, subtype=subtype)
    audio = open_audio(path)
    assert (audio.rate_hz, audio.channels, audio.duration_s, audio.warning) == (2000, 3, 2.5, None)
    assert [(block.dtype, len(block)) for block in audio.blocks()] == [(np.float32, n) for n in (2000, 2000, 1000)]
    np.testing.assert_array_equal(whole(path), SOUND)
    np.testing.assert_array_equal(whole(path, skip=2345), SOUND[2345:])


def test_mp3_in_blocks_has_no_clicks_at_their_edges(tmp_path):
    path = record(tmp_path, "a.mp3", 0.5 * np.sin(np.arange(64_000) * 0.2), 16_000)
    np.testing.assert_allclose(whole(path)[:, 0], soundfile.read(path)[0], atol=1e-5)


@pytest.mark.parametrize("length", [0, 6000, 0xFFFFFFFF], ids=["zero", "stale", "streamed"])
@pytest.mark.parametrize(("format", "subtype"), [("WAV", "PCM_16"), ("WAVEX", "PCM_24"), ("WAV", "FLOAT")])
def test_a_cut_header_loses_no_sample_and_warns(tmp_path, format, subtype, length):
    path = record(tmp_path, "a.wav", SOUND, format=format, subtype=subtype)
    cut_header(path, length)
    path.write_bytes(path.read_bytes()[:-1])
    assert "never closed" in open_audio(path).warning
    np.testing.assert_array_equal(whole(path), SOUND[:-1])


def test_a_cut_rf64_loses_no_sample(tmp_path):
    path = record(tmp_path, "a.wav", SOUND, format="RF64")
    data = path.read_bytes()
    path.write_bytes(data[:20] + bytes(24) + data[44:])
    np.testing.assert_array_equal(whole(path), SOUND)


def test_metadata_after_the_samples_is_not_taken_for_sound(tmp_path):
    path = record(tmp_path, "a.wav", SOUND)
    path.write_bytes(path.read_bytes() + b"guan" + (16).to_bytes(4, "little") + b"GUANO|Version:1\n")
    assert open_audio(path).warning is None
    np.testing.assert_array_equal(whole(path), SOUND)


def test_a_flac_that_was_never_closed_gives_what_is_there(tmp_path):
    sound = noise(20)
    path = record(tmp_path, "a.flac", sound)
    data = path.read_bytes()
    path.write_bytes(data[:22] + bytes(20) + data[42 : len(data) * 3 // 4])
    found = whole(path)
    assert "never closed" in open_audio(path).warning
    assert len(found) > 0.65 * len(sound)
    np.testing.assert_array_equal(found, sound[: len(found)])


@pytest.mark.parametrize(
    "content", [b"", b"RIFF", b"not sound at all", b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0" + bytes(16) + b"data"]
)
def test_a_file_that_is_no_audio_is_named(tmp_path, content):
    (path := tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(InputError, match=r"a\.wav"):
        open_audio(path)


RAW = {"u8": "PCM_U8", "s16le": "PCM_16", "s16be": "PCM_16", "s24le": "PCM_24", "s24be": "PCM_24", "s32le": "PCM_32"}
RAW |= {"f32le": "FLOAT", "f32be": "FLOAT", "f64le": "DOUBLE"}


@pytest.fixture(scope="module")
def raw(tmp_path_factory):
    """Each format as libsndfile writes it and reads it back."""
    streams = {}
    for format, subtype in RAW.items():
        layout = {"format": "RAW", "subtype": subtype, "endian": "BIG" if format.endswith("be") else "LITTLE"}
        path = record(tmp_path_factory.mktemp("raw"), "a.raw", SOUND[:100], **layout)
        streams[format] = path.read_bytes(), soundfile.read(path, samplerate=2000, channels=3, **layout)[0]
    return streams


@given(st.sampled_from(list(RAW)), st.lists(st.integers(0, 2400), max_size=10))
def test_samples_split_across_packets_are_joined(raw, format, cuts):
    data, expected = raw[format]
    decoder, edges = PcmDecoder(format, 3), [0, *sorted(cuts), 2400]
    blocks = [decoder.decode(data[start:end]) for start, end in pairwise(edges)]
    np.testing.assert_array_equal(np.concatenate(blocks), expected)


def test_a_wave_file_that_shrinks_ends_early_and_one_that_goes_is_an_input_error(tmp_path):
    path = tmp_path / "sound.wav"
    soundfile.write(path, np.zeros(24_000), 8000)
    audio = open_audio(path)
    soundfile.write(path, np.zeros(9000), 8000)
    assert [len(block) for block in audio.blocks()] == [8000, 1000]
    path.unlink()
    with pytest.raises(InputError, match="cannot be read"):
        next(audio.blocks())

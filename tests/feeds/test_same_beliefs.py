"""From files to pictures: what the recorder or the vehicle does must not change what is believed."""

import shutil

import numpy as np
import pytest
import soundfile
import soxr

import halocline
from feeds.making import GLIDER, NOON, configure, cut_header, noise, record
from halocline.arrays import wrap_deg

SECONDS = 30


def last_contacts(folder):
    *_, picture = halocline.replay(folder / "mission.toml")
    return sorted(picture["contacts"], key=lambda contact: contact["bearing_deg"] or 0)


FORMS = {
    "24-bit": lambda audio, sound, rate: record(audio, NOON, sound, rate, subtype="PCM_24"),
    "float": lambda audio, sound, rate: record(audio, NOON, sound, rate, subtype="FLOAT"),
    "FLAC": lambda audio, sound, rate: record(audio, "20260601T120000Z.flac", sound, rate),
    "60 dB quieter": lambda audio, sound, rate: record(audio, NOON, sound / 1000, rate, subtype="PCM_24"),
    "DC offset": lambda audio, sound, rate: record(audio, NOON, sound + 0.2, rate),
    "three times the rate": lambda audio, sound, rate: record(audio, NOON, soxr.resample(sound, 1, 3), 3 * rate),
    "cut header": lambda audio, sound, rate: cut_header(record(audio, NOON, sound, rate)),
}


@pytest.fixture(scope="module", params=["mooring", "open-sea"])
def believed(request, shared, tmp_path_factory):
    """The last picture of half a minute of a mission with real ships, saved in a given form."""
    mission = shared / "missions" / request.param
    sound, rate_hz = soundfile.read(min((mission / "audio").iterdir()))

    def believed(save):
        folder = tmp_path_factory.mktemp("form")
        for path in mission.glob("*.*"):
            shutil.copyfile(path, folder / path.name)
        save(folder / "audio", sound[: SECONDS * rate_hz], rate_hz)
        return np.array([list(contact["belief"].values()) for contact in last_contacts(folder)])

    return believed(lambda audio, sound, rate: record(audio, NOON, sound, rate)), believed


@pytest.mark.parametrize("form", FORMS)
def test_one_recording_in_any_form_gives_the_same_beliefs(believed, form):
    sixteen_bit, of = believed
    assert len(sixteen_bit)
    np.testing.assert_allclose(of(FORMS[form]), sixteen_bit, atol=0.05)


@pytest.fixture
def diving(tmp_path):
    """A glider heads east, 25° nose down, and hears a source on the horizon at 135° true."""
    forward, starboard = np.array([[0.6, 0], [0, 0.35], [-0.6, 0], [0, -0.35]]).T
    lead_s = (forward * np.cos(np.radians(25)) + starboard) * np.sqrt(0.5) / 1500
    rng, count = np.random.default_rng(0), 15 * 8000
    shifts = np.exp(2j * np.pi * np.fft.rfftfreq(count, 1 / 8000)[:, None] * lead_s)
    sound = np.fft.irfft(np.fft.rfft(rng.normal(size=count))[:, None] * shifts, axis=0) + rng.normal(size=(count, 4))
    record(tmp_path / "audio", NOON, sound / 20, 8000)
    rows = "".join(f"{NOON + second},54,7,30,90,-25,0\n" for second in range(-4, 20, 4))
    (tmp_path / "track.csv").write_text("time,lat,lon,depth,heading,pitch,roll\n" + rows)
    return tmp_path


def test_a_tracks_pitch_enters_the_bearing(diving):
    configure(diving, f'audio = "audio"\nnav = "track.csv"\n{GLIDER}')
    [contact] = last_contacts(diving)
    assert not contact["bearing_relative"]
    assert abs(wrap_deg(contact["bearing_deg"] - 135)) < 1  # a level array would put it 3° off


def test_with_no_navigation_a_contact_is_still_held_and_its_bearing_is_relative(diving):
    configure(diving, f'audio = "audio"\n{GLIDER}')
    [contact] = last_contacts(diving)
    assert contact["bearing_relative"]
    assert abs(wrap_deg(contact["bearing_deg"] - 45)) < 6


@pytest.mark.parametrize("rate_hz", [8000, 24_000])
def test_a_dc_offset_far_above_the_sound_changes_no_belief_at_any_time(diving, rate_hz):
    [path] = (diving / "audio").iterdir()
    sound = soxr.resample(soundfile.read(path)[0], 8000, rate_hz) / 1000
    configure(diving, f'audio = "audio"\nnav = "track.csv"\n{GLIDER}')

    def beliefs(offsets):
        record(diving / "audio", NOON, sound + offsets, rate_hz, subtype="FLOAT")
        return [list(c["belief"].values()) for picture in halocline.replay(diving) for c in picture["contacts"]]

    clean = beliefs(0)
    assert clean
    np.testing.assert_allclose(beliefs([0.2, -0.1, 0.05, 0.2]), clean, atol=0.01)


def test_a_replay_warns_of_gaps_cut_headers_and_live_sources(tmp_path, caplog):
    record(tmp_path / "audio", NOON, noise(2))
    cut_header(record(tmp_path / "audio", NOON + 7, noise(2)))
    configure(tmp_path, top='ais = "udp://127.0.0.1:10110"')
    assert len(list(halocline.replay(tmp_path))) == 4
    assert [message.split()[0] for message in caplog.messages] == ["live_source", "cut_header", "gap"]
    assert "5.0 s of sound is missing from 2026-06-01T12:00:02Z" in caplog.text

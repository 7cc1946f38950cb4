import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from halocline.config import load
from halocline.events import Audio, Fault, Pose, VesselReport
from halocline.feeds.recorded import recorded
from halocline.simulator import folder
from halocline.simulator.mission import events
from halocline.simulator.scenarios import SCENARIOS, scenario


def simulate(*arguments):
    program = Path(sys.executable).with_name("halocline")
    return subprocess.run([program, "simulate", *map(str, arguments)], capture_output=True, text=True, check=False)


def sound(stream):
    return np.concatenate([event.samples for event in stream if isinstance(event, Audio)])


@pytest.mark.parametrize(("name", "seed", "seconds"), [("open-sea", 0, 62), ("line-array", 0, 3), ("noise", 2, 3)])
def test_a_folder_reads_back_as_the_mission_that_was_written(tmp_path, name, seed, seconds):
    mission = scenario(name, seed, duration_s=seconds, start=1_798_761_570)  # half a minute before a new year
    read = list(recorded(load(folder.write(mission, tmp_path))))
    assert abs(sound(read) - sound(events(mission))).max() < 1e-6
    assert next(event.time for event in read if isinstance(event, Audio)) == mission.start
    assert not [event for event in read if isinstance(event, Fault)]
    assert {e.mmsi for e in read if isinstance(e, VesselReport)} >= {t.mmsi for t in mission.targets if t.mmsi}
    poses = [event for event in read if isinstance(event, Pose)]
    assert any(pose.moored if mission.carrier.moored else pose.pitch_deg is not None for pose in poses)


def test_the_command_puts_a_users_recording_on_a_ship(tmp_path):
    whistle = tmp_path / "whistle.wav"
    soundfile.write(whistle, 0.5 * np.sin(2 * np.pi * 1700 * np.arange(100_000) / 22_050), 22_050)
    options = ["--seconds", 4, "--rate-hz", 16_000, "--start", "2027-03-04T06:00+01:00", "--ship", whistle]
    assert simulate("one-hydrophone", "--seed", 1, "--out", tmp_path / "m", *options).returncode == 0
    samples, rate_hz = soundfile.read(tmp_path / "m/audio/REC_20270304T050000Z.flac")
    assert rate_hz == 16_000
    assert abs(np.fft.rfft(samples)).argmax() / 4 == pytest.approx(1700, abs=2)
    with (tmp_path / "m/truth.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [(row["kind"], row["bearing_deg"]) for row in rows] == [("surface", "")] * 4


def test_the_command_lists_its_scenarios_and_overwrites_nothing(tmp_path):
    assert [line.split()[0] for line in simulate().stdout.splitlines()] == list(SCENARIOS)
    (tmp_path / "mission.toml").write_text("mine")
    refused = simulate("noise", "--out", tmp_path)
    assert "not an empty folder" in refused.stderr
    assert (tmp_path / "mission.toml").read_text() == "mine"


def test_the_summary_counts_once_each_target_that_either_platform_hears(tmp_path):
    said = simulate("two-platforms", "--seconds", 2, "--out", tmp_path).stdout
    first = scenario("two-platforms", duration_s=2)
    assert f"Targets: {len(first.targets) + 1}." in said  # the second hears the same, and one of its own

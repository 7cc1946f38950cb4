import json
import os
import re
import socket
import threading

import pytest

from feeds.making import GLIDER, NOON, ais, configure, halocline, noise, record, replayed, report, rmc, run, sentence
from halocline.cli import ais as ais_command
from halocline.cli import check, init
from halocline.config import PlatformConfig, load
from halocline.errors import InputError
from halocline.feeds.timestamps import ROLLOVER_S
from halocline.runtime.replay import play

PLATFORM = f'audio = "audio"\nnav = "nav.nmea"\n{GLIDER}'


def test_ais_summarises_a_log(tmp_path):
    lines = [
        report(NOON),
        *ais(5, shipname="A"),
        report(NOON + 600, mmsi=2),
        report(NOON + 600, mmsi=2),
        report()[:-1] + "x",
    ]
    (log := tmp_path / "ais.nmea").write_text("\n".join(lines))
    output = run(ais_command, log).stdout
    for part in ("2026-06-01T12:00:00Z to 2026-06-01T12:10:00Z", "2 position reports of 2 vessels, 1 of them named"):
        assert part in output
    assert re.findall(r"(?m)^1 (\w+):", output) == ["duplicate", "no_checksum"]


def test_ais_as_json_has_a_line_for_each_report_of_another_vessel_and_null_for_unknown(tmp_path):
    (log := tmp_path / "ais.nmea").write_text("\n".join([report(speed=102.3), report(talker="AIVDO", mmsi=2), *ais(4)]))
    done = halocline("ais", log, "--json")
    expected = {"time": None, "mmsi": 244_000_001, "lat": 54.5, "lon": 7.25, "sog_kn": None, "cog_deg": 90}
    assert [json.loads(line) for line in done.stdout.splitlines()] == [expected]
    assert (done.returncode, "cannot be replayed" in done.stderr) == (0, True)


def test_a_missing_file_is_one_line_and_no_traceback(tmp_path):
    done = halocline("ais", "absent.nmea", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (1, "Error: absent.nmea does not exist.\n")


@pytest.fixture
def checked(tmp_path):
    """Checks a minute of sound at noon, with logs that may be from another time."""

    def checked(ais_s=0, nav_s=0, sound=None, lat=54.5):
        record(tmp_path / "audio", NOON, noise(60, channels=4) if sound is None else sound)
        reports = [report(NOON + ais_s + second, lat=lat) for second in range(-600, 70, 10)]
        fixes = [f"{rmc(NOON + nav_s + second)}\n{sentence('$HEHDT,70,T')}" for second in range(-5, 65)]
        (tmp_path / "ais.nmea").write_text("\n".join(reports))
        (tmp_path / "nav.nmea").write_text("\n".join(fixes))
        configure(tmp_path, PLATFORM, 'ais = "ais.nmea"')
        return run(check, tmp_path / "mission.toml")

    return checked


def test_check_says_what_it_found_and_which_start_it_took(checked):
    result = checked()
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "Ready: 0 problem(s), 0 warning(s).")
    for part in ("4 channels at 2000 Hz", "starts at 2026-06-01T12:00:00Z, from the name", "Heading covers 100%"):
        assert part in result.stdout


@pytest.mark.parametrize(
    ("shifts", "cause"),
    [
        ({"ais_s": -7200, "nav_s": -7200}, "whole-hour offset of -2 h.*add -7200"),
        ({"ais_s": 3600}, r"AIS does not overlap.*whole-hour offset of \+1 h"),
        ({"nav_s": -19_800}, "half-hour offset of -5.5 h"),
        ({"nav_s": -ROLLOVER_S}, "Own position does not overlap.*week rollover.*clock_offset_s = 619315200"),
        ({"ais_s": -146 * 86_400}, "day and month swapped"),
        ({"ais_s": -3 * 86_400}, "ends 3 days before the sound"),
    ],
)
def test_check_names_why_feeds_do_not_overlap(checked, shifts, cause):
    result = checked(**shifts)
    assert result.exit_code == 1
    assert re.search(cause, result.stdout)


def test_ais_that_falls_silent_at_a_dive_is_only_a_warning(checked):
    result = checked(ais_s=-400)
    assert (result.exit_code, "AIS falls silent" in result.stdout) == (0, True)


def test_check_finds_dead_and_clipped_channels_and_a_wrong_hemisphere(checked):
    sound = noise(60, channels=4)
    sound[:, 1], sound[:, 3] = 0.01, (sound[:, 3] * 8).clip(-1, 1)
    warnings = re.findall("Warning: (.*)", checked(sound=sound, lat=-54.5).stdout)
    assert [warning[:19] for warning in warnings] == [
        "Channel 1 is dead i",
        "Channel 3 is clippe",
        "The nearest AIS ves",
    ]


def test_check_reports_every_problem_at_once(tmp_path):
    configure(tmp_path, PLATFORM, 'ais = "ais.nmea"')
    result = run(check, tmp_path)
    assert (result.exit_code, result.stdout.count("does not exist")) == (1, 3)


def test_check_listens_to_live_sources(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as receiver:

        def send():
            with receiver.accept()[0] as connection:
                connection.sendall(f"{report()}\r\n".encode())

        threading.Thread(target=send, daemon=True).start()
        sources = f'ais = ["tcp://127.0.0.1:{receiver.getsockname()[1]}", "serial://{tmp_path}/absent"]'
        configure(tmp_path, None, sources)
        output = run(check, tmp_path, "--listen", 1).stdout
    assert re.search(r"(?s)1 position reports.*serial:.*Problem: Nothing usable came", output)


def test_init_writes_a_config_whose_every_example_is_valid_and_overwrites_nothing(tmp_path):
    run(init, path := tmp_path / "new/mission.toml")
    assert load(path).platforms[0].id == "alpha"
    with pytest.raises(InputError, match="exists already"):
        run(init, path)
    text = path.read_text()
    for key, line in [(found[2], found[1]) for found in re.finditer(r"(?m)^# ((\w+) = .*)", text)]:
        edited = text.replace(f"# {line}", line)
        edited = edited.replace('audio = "audio"', 'audio = "stdin:"') if key == "pcm" else edited
        path.write_text(edited.replace('nav = "nav.nmea"', "") if key == "position" else edited)
        config = load(path)
        assert key in (config.platforms[0] if key in PlatformConfig.model_fields else config).model_fields_set


def test_a_replay_on_a_terminal_shows_that_it_reads_the_logs_and_sums_up_its_gaps(tmp_path):
    record(tmp_path / "audio", NOON, noise(2))
    record(tmp_path / "audio", NOON + 7, noise(2))
    configure(tmp_path)
    shown = halocline("replay", tmp_path, env=os.environ | {"TTY_COMPATIBLE": "1", "TERM": "xterm"}).stderr
    assert shown.index("Reading the logs") < shown.index("Replaying") < shown.index("1 × gap")


def test_a_log_in_an_ambiguous_zone_stops_a_replay_and_says_why(tmp_path):
    record(tmp_path / "audio", NOON, noise(2))
    (tmp_path / "ais.nmea").write_text(f"2026-06-01 06:00:00 CST {report()}\n")
    with pytest.raises(InputError, match=r'"CST".*offset'):
        replayed(tmp_path, top='ais = "ais.nmea"')
    assert '"CST"' in run(check, tmp_path).stdout


@pytest.mark.parametrize("seconds", [slice(None), slice(2000, 6000)], ids=["throughout", "for a while"])
def test_check_warns_of_the_channel_that_the_service_leaves_out(checked, tmp_path, seconds):
    sound = noise(60, channels=4)
    sound[seconds, 2] *= 0.05  # 26 dB
    assert re.findall(r"Warning: (Channel \d is \w+)", checked(sound=sound).stdout) == ["Channel 2 is dead"]
    faults = [fault for results in play(tmp_path / "mission.toml") for fault in results.faults]
    assert "channel 2 is silent" in next(each.message for each in faults if each.reason == "dead_channel")


def test_check_does_not_take_very_quiet_integers_for_clipping(checked):
    assert "clipped" not in checked(sound=(noise(60, channels=4) * 16).round() / 32768).stdout

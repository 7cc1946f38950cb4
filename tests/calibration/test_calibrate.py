"""Missions with known faults, written without the simulator, and calibrated as a user would."""

import re
import tomllib

import numpy as np
import pytest
import soundfile
import typer
from geographiclib.geodesic import Geodesic
from typer.testing import CliRunner

import halocline
from feeds.making import NOON, configure, record, report, rmc, sentence
from halocline.calibration import survey
from halocline.calibration.fit import calibrate
from halocline.cli import calibrate as command
from halocline.config import load
from halocline.errors import InputError
from rough_sea import CROSS, Sea, line, ring, tetrahedron

SHIPS = [(20, 2000, 100), (135, 1500, 30), (260, 2500, 350)]  # bearing, range and course
SILENT = [(75, 3000, 200), (310, 1800, 40)]
DARK = (195, 1200, 280)
SPEED_KN = 14


def turned(yaw_deg, pitch_deg=0.0, roll_deg=0.0):
    (cy, cp, cr), (sy, sp, sr) = (f(np.radians([yaw_deg, pitch_deg, roll_deg])) for f in (np.cos, np.sin))
    yaw = np.array([[cy, -sy, 0], [sy, cy, 0], [0, 0, 1]])
    pitch = np.array([[cp, 0, sp], [0, 1, 0], [-sp, 0, cp]])
    return yaw @ pitch @ np.array([[1, 0, 0], [0, cr, -sr], [0, sr, cr]])


def place(ship, second):
    bearing_deg, range_m, course_deg = ship
    return range_m * np.exp(1j * np.radians(bearing_deg)) + SPEED_KN * 0.5144 * second * np.exp(
        1j * np.radians(course_deg)
    )


def mission(
    folder, elements_m, *, mount=(0, 0, 0), turn_deg_s=0.2, deviation=lambda h: 0, order=None, heard=SHIPS, **sea
):
    """72 s at a fixed place. `order` lists the element that each channel carries, and `deviation` takes radians."""
    sea = Sea(elements_m, **sea)
    ais, nav, sound = [], [], []
    for second in range(-20, 73):
        nav += [rmc(NOON + second), sentence(f"$HEHDT,{(40 + turn_deg_s * second) % 360:.1f},T")]
        for number, ship in enumerate(SHIPS + SILENT if second % 10 == 0 else ()):
            at = place(ship, second)
            fix = Geodesic.WGS84.Direct(54.5, 7.25, np.angle(at, deg=True), abs(at))
            motion = {"lat": fix["lat2"], "lon": fix["lon2"], "speed": SPEED_KN, "course": ship[2]}
            ais.append(report(NOON + second, mmsi=244_000_001 + number, **motion))
        if 0 <= second < 72:
            compass_deg = 40 + turn_deg_s * (second + 0.5)
            attitude = turned(compass_deg + deviation(np.radians(compass_deg))) @ turned(*mount)
            sound.append(
                sea.second([(np.angle(place(each, second + 0.5), deg=True), 5) for each in [*heard, DARK]], attitude)
            )
    record(folder / "audio", NOON, np.concatenate(sound)[:, order or slice(None)], sea.rate_hz, subtype="PCM_24")
    (folder / "ais.nmea").write_text("\n".join(ais) + "\n")
    (folder / "nav.nmea").write_text("\n".join(nav) + "\n")
    platform = f'audio = "audio"  # the recorder\'s card\nnav = "nav.nmea"\nelements_m = {elements_m.round(4).tolist()}'
    return configure(folder, platform, 'ais = "ais.nmea"')


def fitted(config):
    return calibrate(config, config.platforms[0])


def run(*arguments):
    app = typer.Typer()
    app.command()(command.command)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.mark.parametrize(
    "elements_m", [CROSS, ring(6, 0.8), tetrahedron(0.5), line(8, 0.3)], ids=["cross", "ring", "tetrahedron", "line"]
)
def test_nothing_changes_on_a_well_built_array(tmp_path, elements_m):
    result = fitted(mission(tmp_path, elements_m, reflections=True))
    assert result.changes() == {}
    assert set(result.heard) <= {244_000_001, 244_000_002, 244_000_003}
    assert abs(result.estimates["mount_deg"].value) < 1.5


def test_ships_show_a_mirror_image_that_the_sound_alone_cannot(tmp_path):
    result = fitted(mission(tmp_path, CROSS, order=[0, 3, 2, 1], mount=(-12, 0, 0)))
    assert not result.verdict.miswired
    assert result.changes() == {"channels": [0, 3, 2, 1], "mount_deg": pytest.approx(-12, abs=1)}
    assert not {"deviation_deg", "mount_pitch_deg", "mount_roll_deg"} & set(result.estimates)


@pytest.mark.parametrize(("edge_m", "rate_hz"), [(0.8, 8000), (0.15, 32_000)])
def test_a_circle_gives_every_quantity_on_a_tetrahedron(tmp_path, edge_m, rate_hz):
    config = mission(
        tmp_path,
        tetrahedron(edge_m),
        rate_hz=rate_hz,
        mount=(14, 7, -9),
        turn_deg_s=5,
        deviation=lambda h: 4 * np.sin(h) - 2 * np.cos(2 * h),
        order=[1, 0, 2, 3],
        gains=np.array([1, 1, -2, 1]),
        sound_speed_m_s=1430,
    )
    changes = fitted(config).changes()
    assert changes["channels"] == [1, 0, 2, 3]
    assert changes["gains"] == pytest.approx(2**0.25 * np.array([1, 1, -0.5, 1]), rel=0.06)
    assert [changes[f"mount{each}_deg"] for each in ("", "_pitch", "_roll")] == pytest.approx([14, 7, -9], abs=1.5)
    assert changes["deviation_deg"] == pytest.approx([0, 4, 0, 0, -2], abs=0.8)
    assert changes["sound_speed_m_s"] == pytest.approx(1430, abs=15)


def test_a_loud_thruster_hides_neither_a_swap_nor_the_yaw_and_is_not_taken_for_a_gain(tmp_path):
    sea = {"machines": [((-1.7, 0.2, 0.1), 20)], "reflections": True}
    mission(tmp_path, ring(6, 0.8), order=[0, 2, 1, 3, 4, 5], mount=(8, 0, 0), **sea)
    samples, rate_hz = soundfile.read(next((tmp_path / "audio").iterdir()))
    audio = {"samples": samples, "rate_hz": rate_hz, "start": NOON}
    platform = {"id": "alpha", "audio": audio, "nav": tmp_path / "nav.nmea", "elements_m": ring(6, 0.8)}
    changes = halocline.calibrate({"ais": tmp_path / "ais.nmea", "platform": platform})[0]["changes"]
    assert changes.pop("machines_m") == [pytest.approx([-1.7, 0.2, 0.1], abs=0.4)]
    assert changes == {"channels": [0, 2, 1, 3, 4, 5], "mount_deg": pytest.approx(8, abs=1.5)}


def test_own_noise_is_written_in_the_frame_of_the_elements_and_only_once(tmp_path):
    origin_m = np.array([3, 0, 1])
    mission(tmp_path, ring(6, 0.8) + origin_m, mount=(90, 0, 0), machines=[((0, 1.5, 0), 15)])
    assert re.search(r"Own noise: 1[78]\d° from the bow, 1\.\d m", run(tmp_path, "--out", tmp_path / "new.toml"))
    assert load(tmp_path / "new.toml").platforms[0].machines_m == (pytest.approx((3, 1.5, 1), abs=0.4),)
    again = run(tmp_path / "new.toml", "--out", tmp_path / "again.toml")
    assert "as stated" in again
    assert "0 key(s) changed" in again


def test_a_small_array_reports_its_thruster_but_states_no_place_for_it(tmp_path):
    mission(tmp_path, tetrahedron(0.5), machines=[((-2.5, 0, 0), 15)])
    assert re.search(r"Own noise: 1[78]\d° from the bow, at a range", run(tmp_path, "--out", tmp_path / "new.toml"))
    assert load(tmp_path / "new.toml").platforms[0].machines_m == ()


def test_ships_from_another_hour_are_not_taken_for_those_that_are_heard(tmp_path):
    others = [(bearing_deg + 9, range_m, course_deg + 180) for bearing_deg, range_m, course_deg in SHIPS]
    result = fitted(mission(tmp_path, ring(6, 0.8), heard=others))
    assert (result.heard, result.changes()) == ([], {})


def test_silent_ships_and_a_dark_one_tell_nothing_but_the_sound_still_mends_the_wiring(tmp_path):
    mission(tmp_path, ring(6, 0.8), heard=[], mount=(25, 0, 0), gains=np.array([1, -1, 1, 1, 1, 1]))
    output = run(tmp_path, "--out", tmp_path / "new.toml")
    assert "compass: cannot tell" in output
    assert "Own noise: none found" in output
    (platform,) = load(tmp_path / "new.toml").platforms
    assert (platform.gains, platform.mount_deg) == ((1, -1, 1, 1, 1, 1), 0)


@pytest.fixture(scope="module")
def askew(tmp_path_factory):
    folder = tmp_path_factory.mktemp("askew")
    mission(folder, ring(6, 0.8), mount=(100, 0, 0), order=[0, 1, 2, 4, 3, 5], gains=np.array([1, -1, 1, 1, 1, 1]))
    return folder


def test_the_new_config_keeps_comments_works_from_elsewhere_and_needs_no_second_calibration(askew, tmp_path):
    before = (askew / "mission.toml").read_bytes()
    out = tmp_path / "other" / "new.toml"
    assert "channels 3 and 4 are swapped; channel 1 is reversed" in run(askew, "--out", out)
    assert (askew / "mission.toml").read_bytes() == before
    assert "# the recorder's card" in out.read_text()
    (platform,) = load(out).platforms
    assert (platform.audio, platform.mount_deg) == ((str(askew / "audio"),), pytest.approx(100, abs=1))
    assert "0 key(s) changed" in run(out, "--out", tmp_path / "again.toml")
    assert load(tmp_path / "again.toml") == load(out)


def test_keys_are_set_as_the_user_spelled_them_and_only_paths_are_moved(askew, tmp_path):
    text = (askew / "mission.toml").read_text().replace("[[platform]]", "[[Platform]]").replace('"alpha"', '"audio"')
    live = '[[Platform]]\nid = "b"\naudio = "watch:in"\nnav = [{ source = "udp://:10110" }]\n'
    (askew / "spelled.toml").write_text(f"{text}Mount-Deg = 90 # by eye\n{live}")
    assert "Left as it was" in run(askew / "spelled.toml", "--out", tmp_path / "new.toml")
    first, second = tomllib.loads((tmp_path / "new.toml").read_text())["Platform"]
    assert (first["id"], first["Mount-Deg"]) == ("audio", pytest.approx(100, abs=1))
    assert second == {"id": "b", "audio": f"watch:{askew / 'in'}", "nav": [{"source": "udp://:10110"}]}


@pytest.mark.parametrize("name", ["mission.toml", "ais.nmea", "audio"])
def test_neither_the_config_nor_its_data_is_written_over(askew, name):
    with pytest.raises(InputError, match=name):
        run(askew, "--out", askew / name)


def test_a_lone_hydrophone_is_refused(tmp_path):
    configure(tmp_path)
    with pytest.raises(InputError, match="no array"):
        run(tmp_path, "--out", tmp_path / "new.toml")


def test_only_so_many_stretches_of_a_long_mission_are_read(askew, monkeypatch):
    monkeypatch.setattr(survey, "MAX_BYTES", 0)
    monkeypatch.setattr(survey, "MIN_STRETCHES", 3)
    result = fitted(load(askew))
    assert (result.seconds, result.changes()["mount_deg"]) == (36, pytest.approx(100, abs=1))

import numpy as np

from feeds.making import NOON, configure, halocline, record
from halocline.events import Platform
from halocline.passive.wiring_monitor import WiringMonitor
from halocline.runtime.replay import play
from rough_sea import Sea, ring

RING = ring(6, 0.8)


def sound(seconds):
    sea = Sea(RING)
    return np.array([sea.second([(25, 6), (140, 3)]) for _ in range(seconds)])


def test_a_cable_that_fails_at_sea_is_reported_once():
    monitor = WiringMonitor(Platform(time=0, platform="a", elements_m=tuple(map(tuple, RING))))
    sound_ = sound(18).swapaxes(1, 2)
    broken = sound_.copy()
    broken[:, 5] = np.roll(broken[:, 5], 1, axis=0)
    said = {at: monitor.add((sound_ if at < 100 else broken)[at % 18], 4000) for at in range(1500)}
    ((at, finding),) = [each for each in said.items() if each[1]]
    assert 100 < at < 460
    assert "channel 5 is unconnected" in finding


def test_check_exits_with_1_the_service_raises_one_alarm_and_the_advice_mends_it(tmp_path):
    samples = np.concatenate(sound(45))[:, [0, 1, 2, 4, 3, 5]] * np.array([1, -1, 1, 1, 1, 1], np.float32)
    record(tmp_path / "audio", NOON, np.c_[samples[:, :1], samples], 8000)
    platform = f'audio = "audio"\nelements_m = {RING.tolist()}\n'
    configure(tmp_path, platform + "channels = [1, 2, 3, 4, 5, 6]")
    done = halocline("check", tmp_path)
    assert done.returncode == 1
    assert "channels 4 and 5 are swapped; channel 2 is reversed" in done.stdout
    alarms = [notice for results in play(tmp_path / "mission.toml") for notice in results.notices]
    assert [alarm["kind"] for alarm in alarms].count("miswired") == 1

    configure(tmp_path, platform + "\n".join(key for key in done.stdout.split("`") if " = [" in key))
    done = halocline("check", tmp_path)
    assert (done.returncode, "the sound fits the elements" in done.stdout) == (0, True)

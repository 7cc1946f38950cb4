from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

from halocline.config import load
from halocline.events import Audio, Gap
from halocline.feeds.recorded import recorded
from halocline.simulator import folder
from halocline.simulator.hardware import ArrayErrors
from halocline.simulator.mission import events, truth
from halocline.simulator.motion import Route
from halocline.simulator.scenario_builder import CROSS
from halocline.simulator.scene import Carrier, Mission, Reception, Target
from simulator.sounds import HISS, heard, lag_s, over_db

AHEAD = Target(voice=HISS, route=Route(place=2000), snr_db=30)
CARRIER = Carrier(route=Route(depth_m=5), elements_m=CROSS)


def built(target=AHEAD, **errors):
    return heard(target, carrier=replace(CARRIER, array_errors=ArrayErrors(**errors))).T


def test_swapped_and_reversed_channels_carry_the_same_samples():
    first, second, third, fourth = built()
    assert np.array_equal(built(swapped=((0, 2),), reversed=(1,)), [third, -second, first, fourth])


def test_the_recorders_gain_scales_every_channel():
    assert np.allclose(10 * heard(AHEAD, carrier=replace(CARRIER, gain_db=-20)).T, built(), atol=0)


def test_an_unconnected_channel_has_hum_and_noise_but_no_sea():
    sound = built(unconnected=(3,), unconnected_db=0)
    assert np.median(signal.coherence(sound[0], sound[3])[1]) < 0.02
    assert over_db(sound[3], heard()[:, 0], (900, 1100)) == pytest.approx(0, abs=1)
    hz, power = signal.welch(sound[3], 8000, nperseg=8000)
    assert min(abs((hz[power.argmax()] + 5) % mains_hz - 5) for mains_hz in (50, 60)) <= 1


def test_gain_and_phase_errors_are_what_was_asked_for():
    good, bad = built()[1], built(gains_db=(0, 2, 0, 0), phases_deg=(0, 10, 0, 0))[1]
    response = np.median((signal.csd(good, bad)[1] / signal.welch(good)[1]).view(np.float32).reshape(-1, 2), axis=0)
    assert complex(*response) == pytest.approx(10 ** (2 / 20) * np.exp(1j * np.radians(10)), abs=0.01)


@pytest.mark.parametrize(
    ("errors", "port_is_later_m"),
    [
        ({"mount_deg": 20}, -0.7 * np.sin(np.radians(20))),  # turned to starboard, the port wing leads
        ({"offsets_m": ((0, 0, 0), (0.03, 0, 0), (0, 0, 0), (0, 0, 0))}, 0.03),
        ({"mount_pitch_deg": 30, "mount_roll_deg": 40}, 0.7 * np.sin(np.radians(40)) * np.sin(np.radians(30))),
    ],
)
def test_sound_reaches_the_elements_where_they_really_are(errors, port_is_later_m):
    _, starboard, _, port = built(**errors)
    assert 1500 * lag_s(starboard, port) == pytest.approx(port_is_later_m, abs=0.003)


def test_only_the_nominal_array_is_stated(tmp_path):
    errors = ArrayErrors(offsets_m=((0.01, 0, 0),) * 4, sound_speed_m_s=-15, mount_deg=9, reversed=(1,))
    mission = Mission(carrier=replace(CARRIER, array_errors=errors), duration_s=1)
    for stated in (next(events(mission)), next(iter(recorded(load(folder.write(mission, tmp_path)))))):
        assert (stated.elements_m, stated.sound_speed_m_s, stated.mount_deg, stated.gains) == (CROSS, 1485, 0, ())


def test_a_duty_cycle_leaves_gaps_between_files_and_in_the_truth(tmp_path):
    carrier = replace(CARRIER, duty_cycle_s=(4, 6))
    mission = Mission(carrier=carrier, targets=(AHEAD,), duration_s=16, reception=Reception(history_s=0))
    read = list(recorded(load(folder.write(mission, tmp_path))))
    assert [(gap.time - mission.start, gap.duration_s) for gap in read if isinstance(gap, Gap)] == [(4, 6)]
    assert sum(len(event.samples) for event in read if isinstance(event, Audio)) == 8 * 8000
    assert [row.time - mission.start for row in truth(mission)] == [0, 1, 2, 3, 10, 11, 12, 13]

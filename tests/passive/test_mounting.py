"""The keys that say how an array is built and mounted, each checked on sound from a known bearing."""

import numpy as np
import pytest
from pydantic import ValidationError

from halocline.config import PlatformConfig
from halocline.events import Beams, Fault
from halocline.feeds.audio.sample_clock import describe
from halocline.wire import frames
from rough_sea import CROSS, Sea
from waves import GLIDER, RATE, START, audio, bearings, listen, noises, pose, sea, steady


def test_gains_mend_a_reversed_channel_and_a_quiet_one():
    sound = sea(8, steady((60, 5), (200, 0))) * np.array([1, -1, 0.03, 1], np.float32)
    heard, faults = listen([audio(sound)], gains=(1, -1, 33, 1))
    assert (bearings(heard[-1]), faults) == (pytest.approx([60, 200], abs=1.5), [])


def test_a_gain_of_zero_leaves_a_channel_out_and_is_no_fault():
    sound = sea(8, steady((60, 5)))
    sound[:, 2] = np.random.default_rng(0).normal(size=len(sound))
    heard, faults = listen([audio(sound)], gains=(1, 1, 0, 1))
    assert (bearings(heard[-1]), faults) == (pytest.approx([60], abs=1.5), [])


@pytest.mark.parametrize(
    ("mount", "in_the_hull"),
    [
        ({"mount_roll_deg": 180}, lambda x, y, z: (x, -y, -z)),
        ({"mount_pitch_deg": 90}, lambda x, y, z: (z, y, -x)),
        ({"mount_deg": 90, "mount_roll_deg": 90}, lambda x, y, z: (z, x, y)),
    ],
)
def test_an_array_may_be_mounted_any_way_up(mount, in_the_hull):
    stated = ((0.5, 0, 0), (0, 0.4, 0), (-0.4, -0.2, 0.1), (0, 0, -0.5), (0.1, -0.3, 0.4))
    sound = sea(8, steady((60, 5)), [in_the_hull(*element) for element in stated])
    assert bearings(listen([audio(sound)], stated, **mount)[0][-1]) == pytest.approx([60], abs=1.5)


def test_a_stated_machine_is_own_noise_from_the_first_second_and_after_a_long_silence():
    running = Sea(CROSS, RATE, machines=[((-1.6, 0.3, 0), 15)])
    stopped = Sea(CROSS, RATE, seed=1)
    sound = np.concatenate([each.second([(60, 5)]) for each in [running] * 3 + [stopped] * 12 + [running]])
    # The config's frame is turned by 90°, and has its origin 2 m from the array.
    stated = tuple((y + 2, -x, z) for x, y, z in CROSS.tolist())
    heard, _ = listen([audio(sound.astype(np.float32))], stated, mount_deg=90, machines_m=((2.3, 1.6, 0),))
    for second in (heard[0], heard[-1]):
        (own,) = noises(second, "own")
        assert (own.bearing_deg % 360, own.range_m) == pytest.approx((169.4, 1.63), abs=0.1)
    assert noises(heard[-2], "own") == []
    assert bearings(heard[-1]) == pytest.approx([60], abs=2)


def test_deviation_is_added_to_the_compass_for_an_array_and_for_beams():
    east = [pose(heading_deg=90, moored=True)]
    deviation_deg = (1, 4, 20, 30, 2)  # on 090: A + B − E
    heard = listen([audio(sea(8, steady((60, 5))))], poses=east, deviation_deg=deviation_deg)[0][-1]
    assert (heard.scan.heading_deg, *bearings(heard)) == pytest.approx((93, 153), abs=0.7)
    samples = sea(2, steady())[:, :1]
    beam = Beams(time=START, platform="a", rate_hz=RATE, samples=samples, bearings_deg=(20,), relative=True)
    heard = listen([beam], (), east, deviation_deg=deviation_deg, mount_roll_deg=180)[0][-1]
    assert bearings(heard) == pytest.approx([73])


def test_the_keys_reach_the_service_and_wrong_counts_are_refused():
    keys = {"gains": (1, -1, 0, 2), "mount_pitch_deg": 3, "mount_roll_deg": -4, "deviation_deg": (1, 2, 3)}
    keys["machines_m"] = ((-1.5, 0.25, 0),)
    (platform,) = describe(PlatformConfig(id="a", elements_m=GLIDER, **keys), START)
    (received,) = frames.decode(frames.encode([platform]), "sender", 1.0).events
    assert {key: getattr(received, key) for key in keys} == keys
    wrong = [("gains", (1, 1, 1)), ("gains", (0, 0, 0, 0)), ("deviation_deg", (1,) * 6)]
    for key, value in [*wrong, ("machines_m", ((-1, 0, 0),) * 4)]:
        with pytest.raises(ValidationError, match=key):
            PlatformConfig(id="a", elements_m=GLIDER, **{key: value})
        (platform,) = describe(PlatformConfig(id="a", elements_m=GLIDER), START)
        setattr(platform, key, value)
        (refusal,) = frames.decode(frames.encode([platform]), "sender", 1.0).events
        assert isinstance(refusal, Fault)
        assert key in refusal.message

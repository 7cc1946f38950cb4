import pytest

from halocline.events import Line, Observation
from halocline.evidence.depth_mass import depth_mass


@pytest.mark.parametrize(("frequency_hz", "is_machine"), [(64, False), (640, True)])
def test_a_tone_too_low_to_place_makes_no_machine_of_a_deep_sound(frequency_hz, is_machine):
    line = Line(frequency_hz=frequency_hz, level_db=15, wander_hz=0.1, age_s=30)
    _, underwater, _ = depth_mass(Observation(track="a", masses={}, lines=(line,)))
    assert (underwater > 0.5) == is_machine

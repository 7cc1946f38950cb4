import math
from itertools import combinations

import pytest

from halocline.events import Pose
from halocline.localisation.depth import DepthFit
from halocline.localisation.ownship import OwnShip
from halocline.sonar.ray_pairs import RayPair

OWN_M = 50


def pairs(range_m, images, tilt_deg=0.0, strength=25):
    """Of images of (depth, signed amplitude), with straight rays."""
    rays = sorted(
        (math.hypot(range_m, OWN_M - depth_m) / 1500, math.degrees(math.atan2(OWN_M - depth_m, range_m)), amplitude)
        for depth_m, amplitude in images
    )
    return [
        RayPair(t2 - t1, e1 + tilt_deg, e2 + tilt_deg, 0.5, 180 * (a1 * a2 < 0), strength * abs(a1 * a2))
        for (t1, e1, a1), (t2, e2, a2) in combinations(rays, 2)
    ]


def depth(found, own_m=OWN_M):
    fit = DepthFit(1500)
    while not fit.done:
        fit.add(found, own_m, 1)
    return fit.depth


@pytest.mark.parametrize(("depth_m", "range_m"), [(20, 450), (60, 100), (200, 300)])
def test_a_source_and_its_image_give_its_depth_and_range(depth_m, range_m):
    found = depth(pairs(range_m, [(depth_m, 1), (-depth_m, -0.9)]))
    assert (found.depth_m, found.range_m) == pytest.approx((depth_m, range_m))


@pytest.mark.parametrize("range_m", [60, 150, 300, 600])
def test_a_deep_keel_is_not_underwater_even_with_a_tilt_that_deepens_it(range_m):
    assert depth(pairs(range_m, [(10, 1), (-10, -0.9)], tilt_deg=-2)) is None


def test_a_ships_image_in_the_bottom_is_given_away_by_the_direct_ray():
    bounce = [(160, 1), (-160, -0.9)]
    assert depth(pairs(300, bounce))
    assert depth(pairs(300, [*bounce, (0, 0.4)])) is None


@pytest.mark.parametrize("tilt_deg", [0, 2])
def test_a_far_ship_that_is_heard_only_by_the_bottom_leaves_doubt(tilt_deg):
    assert depth(pairs(2500, [(600, 1), (-600, -0.9)], tilt_deg)) is None


def test_a_faint_pair_is_doubted_where_a_direct_ray_would_have_gone_unheard():
    assert depth(pairs(300, [(200, 1), (-200, -0.9)], strength=8)) is None


def test_a_mirror_that_is_not_the_surface_gives_no_depth():
    assert depth(pairs(300, [(40, 1), (-40, -0.9)]), own_m=OWN_M / 2) is None
    assert depth(pairs(300, [(40, 1), (-40, 0.9)])) is None


def test_own_depth_counts_only_with_fresh_pitch_and_roll_or_on_a_mooring():
    own = OwnShip()
    own.add(Pose(time=0, platform="a", depth_m=30))
    assert own.depth_m(1) is None
    own.add(Pose(time=1, platform="a", pitch_deg=20, roll_deg=0))
    assert [own.depth_m(2), own.depth_m(8)] == [30, None]
    mooring = OwnShip()
    mooring.add(Pose(time=0, platform="a", depth_m=30, moored=True))
    assert mooring.depth_m(1e6) == 30

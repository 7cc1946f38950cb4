from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from halocline.errors import InputError
from halocline.simulator import resolution, rough
from halocline.simulator.mission import truth
from halocline.simulator.motion import Route, polar
from halocline.simulator.scenario_builder import line, tetrahedron
from halocline.simulator.scenarios import scenario
from halocline.simulator.scene import Carrier, Mission, Recording, Target
from simulator.sounds import HISS, heard


@pytest.fixture(scope="module")
def missions():
    return [rough.draw(seed) for seed in range(40)]


def test_rough_missions_keep_to_their_ranges(missions):
    for mission in missions:
        carrier = mission.carrier
        assert 120 <= mission.duration_s <= 180
        assert 40 <= mission.water.depth_m <= 200
        assert 2 <= len(mission.targets) <= min(4, len(carrier.elements_m) - 1)
        assert all(295 < row.range_m < 4005 for row in truth(mission))
        assert 0 <= carrier.machines[0].snr_db - max(target.snr_db for target in mission.targets) <= 25
        assert pdist(carrier.elements_m).max() > 0.3 or carrier.rate_hz == 48_000
    assert {mission.carrier.rate_hz for mission in missions} == {8000, 48_000}
    assert {target.voice.kind for m in missions for target in m.targets} == {"surface", "underwater", "uncertain"}


def test_every_target_can_be_resolved_from_every_other(missions):
    for mission in missions:
        for first, second in combinations(mission.targets, 2):
            assert resolution.margin(replace(mission, targets=(first,)), second.route) >= 1


def test_a_line_cannot_resolve_a_mirror_bearing_nor_a_small_array_a_near_one():
    def margin(elements_m, rate_hz, bearing_deg):
        carrier = Carrier(route=Route(depth_m=5), elements_m=elements_m, rate_hz=rate_hz)
        mission = Mission(carrier=carrier, targets=(Target(voice=HISS, route=Route(place=polar(900, 70)), snr_db=0),))
        return resolution.margin(mission, Route(place=polar(900, bearing_deg)))

    assert margin(line(12, 0.3), 8000, -70) < 1 < margin(line(12, 0.3), 8000, 100)
    assert margin(tetrahedron(0.2), 8000, 130) < 1 < margin(tetrahedron(0.2), 48_000, 130)


def test_an_ablation_changes_only_its_effect():
    whole, bare = rough.draw(3), rough.draw(3, ["own-noise"])
    assert bare.carrier.machines[0].position_m == whole.carrier.machines[0].position_m
    assert not any([bare.carrier.yaw, bare.sectors, bare.path_directions, bare.carrier.compass.lag_s])
    craft = [target for target in whole.targets if target.voice.kind != "uncertain"]
    assert [(t.route, t.snr_db) for t in bare.targets] == [(t.route, t.snr_db) for t in craft]
    assert list(truth(whole)) == list(truth(scenario("rough", 3)))


def test_the_array_and_rate_can_be_chosen_and_a_wrong_name_is_refused():
    carrier = rough.draw(0, array="tetrahedron", rate_hz=8000).carrier
    assert carrier.rate_hz == 8000
    assert np.ptp(pdist(carrier.elements_m)) < 0.003
    with pytest.raises(InputError, match="The effects are: reflections"):
        rough.draw(0, ["echoes"])


def test_a_recorded_ship_takes_the_paths_only_with_reflections():
    ship = Recording(np.ones(16_000), 8000)
    assert rough.draw(0, ships=[ship]).targets[0].voice.multipath
    assert not rough.draw(0, ["yaw"], ships=[ship]).targets[0].voice.multipath


def test_the_follower_holds_station_astern():
    mission = scenario("follower", 1)
    course_deg = mission.carrier.route.course_deg
    offsets = [polar(row.range_m, row.bearing_deg - course_deg) for row in truth(mission) if row.kind == "underwater"]
    assert offsets == pytest.approx([-30] * 180, abs=0.1)


def test_a_whale_is_silent_between_its_calls():
    whale = replace(scenario("coast", 0).targets[-1], snr_at_s=0)
    assert whale.voice.kind == "uncertain"
    levels = (heard(whale, seconds=40) - heard(seconds=40)).reshape(160, -1).std(axis=1)
    assert np.quantile(levels, 0.2) < 0.05 * levels.max()

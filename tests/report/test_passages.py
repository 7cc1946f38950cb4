"""Passages from levels, snapshots and AIS of exact geometry, with no sound to process."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest

from halocline.cluster.chunks import Levels
from halocline.cluster.snapshots import Snapshot
from halocline.config import Config
from halocline.events import AisHeard, Observation, Pose, Scan, VesselReport
from halocline.passive.level_meter import Minute
from halocline.report.findings import findings
from halocline.report.spans import Spans
from halocline.report.survey import Survey
from halocline.report.tables import passage_row
from halocline.report.traffic import follow_traffic
from halocline.runtime.pipeline import Pipeline, load_classifier
from halocline.wire import geojson
from seascape import LAT, LON, SHIP, START, VEHICLE, Mover, crossing, scan

ZERO = START // 600 * 600 + 600 - START  # the first file's second
KNOT_M_S = 1852 / 3600
classifier = cache(lambda: load_classifier(Config(device="cpu")))


@dataclass
class Craft:
    """It goes north at 12 knots, and is 20 dB over the noise at 1 km unless it has a `gain_db`."""

    cpa_m: float
    cpa_s: float
    mmsi: int | None = None
    gain_db: float = 0.0
    tonals_hz: tuple = ()
    sound: tuple = SHIP

    @property
    def mover(self):
        start_m = complex(-12 * KNOT_M_S * (ZERO + self.cpa_s), self.cpa_m)
        return Mover(np.angle(start_m, deg=True), abs(start_m), 0, 12, self.mmsi)

    def power(self, second):
        return 10 ** (2 + self.gain_db / 10) * (1000 / self.mover.polar(ZERO + second)[1]) ** 2


def found_in(events, folder):
    survey = Survey((0, np.inf), folder)
    moored = Pose(time=START - 4000, platform="alpha", lat=LAT, lon=LON, moored=True)
    ais = list(survey.fuse(Pipeline(None, classifier()), [moored, *sorted(events, key=lambda event: event.time)]))
    (log,) = survey.logs
    found = findings(log, follow_traffic(ais, [log])["alpha"])
    return [passage_row(each, found) for each in found.passages], found.unheard


def mooring(craft, hours=2.0, ais=True):
    """Records 2 minutes in 10. A craft is detected down to 3 dB under the noise."""
    for second in range(-1200, round(hours * 3600), 60):
        time = START + ZERO + second
        if ais:
            yield AisHeard(time=time)
            near = (each for each in craft if each.mmsi and abs(second - each.cpa_s) < 4000)
            yield from (each.mover.report(ZERO + second) for each in near)
        if second >= 0 and second % 600 < 120:
            level_db = 10 * np.log10(1 + sum(each.power(second + 30) for each in craft))
            times = time + np.arange(1, 60)
            spectrum = np.full(260, level_db - 36)
            yield Levels.of("alpha", Minute(time, 60, False, level_db, spectrum, spectrum, times, 0 * times + level_db))
            loudest = max(craft, key=lambda each: each.power(second + 30))
            if loudest.power(second + 30) > 0.5:
                masses = {"lofar": loudest.sound, "demon": loudest.sound}
                heard = [Observation(track="hydrophone", masses=masses, tonals_hz=loudest.tonals_hz)]
                whole = Scan(time=time + 60, platform="alpha", lat=LAT, lon=LON, observations=heard)
                yield Snapshot(time=time + 60, since=time, scan=whole)


def kinds(rows):
    return [row["mmsi"] or ("dark" if row["dark"] else row["label"]) for row in rows]


def test_a_ship_heard_from_13_km_is_one_named_row_with_a_closest_approach_between_files(tmp_path):
    (row,), _ = found_in(mooring([Craft(800, 3960, mmsi=1, gain_db=2)]), tmp_path)
    assert (row["mmsi"], row["dark"], row["cpa_by"]) == (1, False, "ais")
    assert row["cpa_m"] == pytest.approx(800, rel=0.01)
    assert row["speed_kn"] == pytest.approx(12, abs=0.1)
    assert row["furthest_m"] > 13_000
    assert row["level_range_m"] == pytest.approx(np.hypot(800, 240 * 12 * KNOT_M_S), rel=0.03)


def test_a_dark_ship_is_not_taken_for_a_vessel_that_passes_further_off(tmp_path):
    rows, (far,) = found_in(
        mooring([Craft(700, 3660, tonals_hz=(83, 250, 777)), Craft(9000, 2400, mmsi=1, gain_db=-12)]), tmp_path
    )
    assert kinds(rows) == ["dark"]
    assert rows[0]["cpa_m"] is None
    assert far.closest.range_m == pytest.approx(9000, rel=0.01)


def test_a_ship_that_is_heard_before_it_enters_the_area_of_its_ais_is_named(tmp_path):
    events = mooring([Craft(900, 3660, mmsi=1, gain_db=6, tonals_hz=(61, 122, 410))])
    inside = [each for each in events if not isinstance(each, VesselReport) or abs(each.lat - LAT) < 0.11]
    assert kinds(found_in(inside, tmp_path)[0]) == [1]


def test_a_ship_that_is_heard_throughout_is_not_taken_for_the_background(tmp_path):
    (row,), _ = found_in(mooring([Craft(2000, 660, mmsi=1)], hours=0.4), tmp_path)
    assert (row["mmsi"], row["cpa_m"]) == (1, pytest.approx(2000, rel=0.01))


def test_a_muted_minute_is_not_taken_for_the_background(tmp_path):
    events = list(mooring([Craft(900, 3660, mmsi=1)]))
    next(each for each in events if isinstance(each, Levels)).minute.density_db[:] = -120
    assert kinds(found_in(events, tmp_path)[0]) == [1]


def test_no_ship_is_dark_without_ais(tmp_path):
    rows, _ = found_in(mooring([Craft(700, 3660)], ais=False), tmp_path)
    assert kinds(rows) == ["surface"]


def test_ships_that_follow_each_other_with_no_silence_between_are_a_row_each(tmp_path):
    craft = [
        Craft(900, 1860, mmsi=1, tonals_hz=(61, 122, 410)),
        Craft(600, 3660, tonals_hz=(83, 250, 777)),
        Craft(700, 5460, tonals_hz=(97, 301, 555)),
        Craft(1500, 7300, mmsi=2, tonals_hz=(45, 170, 333)),
    ]
    assert kinds(found_in(mooring(craft, hours=3), tmp_path)[0]) == [1, "dark", "dark", 2]


def test_a_dark_ship_keeps_its_row_an_hour_after_a_sister_ship_on_ais(tmp_path):
    sisters = [Craft(700, 1860, mmsi=1, tonals_hz=(61, 122, 410)), Craft(700, 5460, tonals_hz=(61, 122, 410))]
    assert kinds(found_in(mooring(sisters), tmp_path)[0]) == [1, "dark"]


def test_mains_hum_is_no_ship_s_line(tmp_path):
    craft = [Craft(700, 1860 + 3600 * hour, tonals_hz=(60, 180, 300 + 50 * hour)) for hour in range(8)]
    rows, _ = found_in(mooring(craft, hours=8), tmp_path)
    assert [row["tonals_hz"] for row in rows] == [[each.tonals_hz[2]] for each in craft]


def test_a_silent_yacht_that_passes_nearer_is_listed_as_unheard_and_names_nothing(tmp_path):
    rows, (yacht,) = found_in(mooring([Craft(2500, 3660, mmsi=1), Craft(400, 3050, mmsi=2, gain_db=-60)]), tmp_path)
    assert kinds(rows) == [1]
    assert (yacht.transit.details.mmsi, round(yacht.closest.range_m, -1)) == (2, 400)


def test_a_vehicle_is_one_row_across_files_and_takes_no_vessel_s_name(tmp_path):
    vehicle = Craft(2000, 3660, gain_db=-8, sound=VEHICLE, tonals_hz=(1650, 1742, 1558))
    rows, _ = found_in(mooring([vehicle, Craft(12_000, 3600, mmsi=1, gain_db=-20)]), tmp_path)
    assert kinds(rows) == ["underwater"]


def test_a_ship_whose_lines_sound_like_a_vehicle_s_from_afar_is_one_row(tmp_path):
    events = list(mooring([Craft(800, 3660, mmsi=1, tonals_hz=(53, 402, 804))]))
    for snapshot in [each for each in events if isinstance(each, Snapshot)][:2]:
        snapshot.scan.observations[0].masses = {"lofar": VEHICLE}
    assert kinds(found_in(events, tmp_path)[0]) == [1]


def test_a_vehicle_whose_lines_are_heard_through_a_passing_ship_s_sound_keeps_its_row(tmp_path):
    vehicle = Craft(1500, 3600, gain_db=-2, sound=VEHICLE, tonals_hz=(366, 733, 1100))
    ship = Craft(400, 3660, mmsi=1, gain_db=-4, tonals_hz=(733, 1100, 506))
    assert kinds(found_in(mooring([vehicle, ship]), tmp_path)[0]) == ["underwater", 1]


def test_a_ferry_that_comes_back_makes_a_passage_each_time(tmp_path):
    out = Craft(500, 1860, mmsi=1)
    back = replace(out, cpa_s=5460)
    events = [each for each in mooring([out, back]) if not isinstance(each, VesselReport)]
    for second in range(-1200, 7200, 60):
        report = out.mover.report(ZERO + min(second, 7320 - second), cog_deg=0 if second < 3660 else 180)
        events.append(replace(report, time=START + ZERO + second))
    rows, _ = found_in(events, tmp_path)
    assert [(row["mmsi"], round(row["cpa_m"], -1)) for row in rows] == [(1, 500), (1, 500)]


def test_an_array_s_contacts_are_joined_across_the_recorder_s_rests(tmp_path):
    movers = [crossing(20, 6000, mmsi=1, sound=SHIP), crossing(200, 3000, speed_kn=1, sound=VEHICLE)]
    events = [movers[0].report(second) for second in range(-300, 700, 10)]
    for second in [*range(40), *range(600, 640)]:
        events.append(scan(movers, second))
        for observation in events[-1].observations:
            observation.track += f" {second // 600}"
    rows, _ = found_in(events, tmp_path)
    assert kinds(rows) == [1, "underwater"]
    assert len(rows[1]["contacts"]) == 2


def test_spans_are_joined_in_any_order():
    spans = Spans()
    for start, end in (20, 30), (0, 5), (5, 10), (25, 40):
        spans.add(start, end)
    assert spans.seconds(5, 35) == 20
    assert spans.gaps(-5, 40).tolist() == [[-5, 0], [10, 20]]


def test_a_track_is_cut_at_the_date_line():
    parts = geojson.path([(0, 178), (0, 179), (2, 181), (2, 182)])["coordinates"]
    assert parts == [[[178, 0], [179, 0], [180, 1]], [[-180, 1], [-179, 2], [-178, 2]]]

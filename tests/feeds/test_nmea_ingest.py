from dataclasses import replace

import pytest

from feeds.making import NOON, only, reasons, report, rmc, sentence
from halocline.config import Log, PlatformConfig
from halocline.events import Nmea, VesselReport
from halocline.feeds.logs.reader import read_log
from halocline.feeds.nmea.ingest import LineDecoder, PostedNmea
from halocline.feeds.timestamps import ROLLOVER_S
from halocline.wire.lines import cut_lines
from live import hosted

HEADING = sentence("$HEHDT,70,T")


def track(seconds, start=NOON):
    return [line for second in range(seconds) for line in (HEADING, rmc(start + second), report(mmsi=second + 1))]


def posted(lines, arrival, decoder=None):
    body = Nmea(time=arrival, source="log", platform="alpha", lines="\r\n".join(lines).encode())
    return (decoder or LineDecoder()).decode(cut_lines(body, 1000))


def test_an_old_log_with_no_stamps_can_be_posted_whole(tmp_path):
    with hosted(tmp_path) as server:
        answer = server.http.post("/ingest/nmea?platform=alpha", content="\n".join(track(900, NOON - 1e8)))
        (platform,) = server.http.get("/platforms").json()["platforms"]
    assert (answer.json()["faults"], platform["lat"]) == ([], 54.5)


@pytest.mark.parametrize("age_s", [100, 1e7])
def test_a_posted_log_gives_the_events_of_its_file(tmp_path, age_s):
    (path := tmp_path / "nav.nmea").write_text("\n".join(track(100)))
    fed = read_log(Log(source=str(path)), PlatformConfig(id="alpha"))
    assert posted(track(100), NOON + age_s) == [replace(event, source="log") for event in fed]


@pytest.mark.parametrize(
    "lines",
    [
        track(3),
        track(3, NOON - ROLLOVER_S),
        [rmc(NOON - 9000), rmc(NOON - 9000), report()],
        [rmc(NOON - 9000, "V"), rmc(NOON - 8999, "V"), report()],
    ],
    ids=["fresh", "week rollover", "frozen GPS", "no fix"],
)
def test_live_lines_take_their_time_of_arrival_even_after_a_log(lines):
    posted(track(100, NOON - 1e6), NOON, decoder := LineDecoder())
    assert {event.time for event in only(VesselReport, posted(lines, NOON + 3, decoder))} == {NOON + 3}


def test_lines_long_before_a_logs_first_time_are_refused_and_given_none():
    body = Nmea(time=NOON + 9000, platform="alpha", lines="\n".join([HEADING] * 400 + track(2)).encode())
    events = LineDecoder().decode([body])
    assert (reasons(events), events[-1].time) == ({"no_time": 401}, NOON + 1)


def test_a_report_posted_by_two_receivers_counts_once(tmp_path):
    with hosted(tmp_path) as server:
        answers = [server.http.post(f"/ingest/nmea?source={name}", content=report()).json() for name in "ab"]
    assert [[fault["reason"] for fault in answer["faults"]] for answer in answers] == [[], ["duplicate"]]


def test_a_log_that_is_fed_again_later_is_no_duplicate():
    reports = [
        VesselReport(time=NOON + second, received=NOON + start + second, mmsi=second, lat=54, lon=7)
        for start in (0, 60)
        for second in range(60)
    ]
    assert LineDecoder().decode(reports) == reports


def test_posted_lines_take_the_configs_variation_unless_they_bring_their_own():
    decoder = LineDecoder([PlatformConfig(id="alpha", variation_deg=5)])
    body = PostedNmea(time=NOON, platform="alpha", lines=sentence("$HCHDM,70,M").encode())
    assert [pose.heading_deg for pose in decoder.decode([body, replace(body, variation_deg=-3)])] == [75, 67]


def test_a_posted_clock_offset_moves_the_times_of_the_lines(tmp_path):
    times = []
    with hosted(tmp_path) as server:
        for name, offset_s in ("a", 0), ("b", 3600):
            server.http.post(f"/ingest/nmea?platform={name}&clock_offset_s={offset_s}", content=rmc(NOON))
            times.append(server.service.worker.pipeline.engine.stations[name].fix.time)
        assert server.http.post("/ingest/nmea?clock_offset_s=nan", content=rmc(NOON)).status_code == 422
    assert times == [NOON, NOON + 3600]

from dataclasses import replace

import pytest

from feeds.making import NOON, only, reasons, report, rmc, sentence
from halocline.config import Log, PlatformConfig
from halocline.events import Nmea, VesselReport
from halocline.feeds.logs.reader import read_log
from halocline.feeds.nmea.ingest import LineDecoder
from halocline.feeds.timestamps import ROLLOVER_S
from halocline.wire.frames import cut_lines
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

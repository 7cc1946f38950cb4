import csv
import io
import itertools
from zipfile import ZipFile

import pytest
from geographiclib.geodesic import Geodesic

import halocline
from halocline import Client
from live import SHIP, VEHICLE, encounter, eventually, hosted, read_until, scan, socket

REMARK = {"label": "surface", "note": "Seen by eye: a RIB", "known": False}


def test_history_has_a_state_at_each_change_every_ten_seconds_and_at_the_end(server, client):
    with socket(server, "/stream") as stream:
        client.send([*encounter(45), scan(45)])
        messages = read_until(stream, lambda message: message.get("sequence") == 46)
    live = [each["contacts"][1] for each in messages if each.get("contacts")]
    states = client.get("/contacts/alpha-2/history")["states"]
    seconds = [int(each["time"][17:19]) for each in states]
    changes = [n for n in range(1, 45) if live[n]["label"] != live[n - 1]["label"]]
    assert {0, *changes, 44} <= set(seconds)
    assert max(b - a for a, b in itertools.pairwise(seconds)) == 10
    assert len(states) <= 6 + len(changes)
    assert [each["belief"] for each in states] == [live[second]["belief"] for second in seconds]


def test_past_contacts_are_found_by_time_and_label_and_exported(server, client):
    client.send([*encounter(), *(scan(n, late=(90.0, SHIP)) for n in range(40, 60)), scan(60)])
    client.flush()

    def found(**query):
        return [each["id"] for each in client.get("/history", **query)["contacts"]]

    assert found() == ["alpha-3", "alpha-2", "alpha-1"]
    assert found(label="underwater") == found(limit=1, offset=1) == ["alpha-2"]
    assert found(since="2026-06-01T12:00:45Z") == found(since="2026-06-01T14:00:45+02:00") == ["alpha-3"]
    assert found(until="2026-06-01 12:00:30", label="surface") == ["alpha-1"]
    assert (found(platform="bravo"), client.get("/history", limit=2)["more"]) == ([], True)
    states = client.get("/history/states")["states"]
    rows = csv.DictReader(io.StringIO(server.http.get("/history/states?format=csv").content.decode("utf-8-sig")))
    assert [(row["id"], row["time"], float(row["underwater"])) for row in rows] == [
        (each["id"], each["time"], each["belief"]["underwater"]) for each in states
    ]
    assert len(client.get("/history/states", format="geojson")["features"]) == len(states)
    assert server.http.get("/contacts/alpha-9/history").status_code == 404


def test_an_export_has_a_ranged_contacts_position_and_both_sides_of_an_ambiguous_one(client):
    heard = scan(0, ranged=(90.0, SHIP), ambiguous=(30.0, SHIP))
    ranged, ambiguous = heard.observations
    ranged.range_m, ambiguous.range_m, ambiguous.mirror_deg = 1200.0, 800.0, 330.0
    client.send([heard])
    client.flush()
    point, both = (each["geometry"] for each in client.get("/history/states", format="geojson")["features"])
    ends = [point["coordinates"], *(each["coordinates"][1] for each in both["geometries"])]
    lines = [Geodesic.WGS84.Inverse(48.4, -125.1, lat, lon) for lon, lat in ends]
    expected = [1200, 90, 800, 30, 800, -30]
    assert [line[name] for line in lines for name in ("s12", "azi1")] == pytest.approx(expected, abs=0.2)


def test_an_operators_label_stands_beside_the_belief_and_outlasts_a_restart(tmp_path):
    with hosted(tmp_path) as server, Client(server.url) as client:
        client.send(encounter())
        client.flush()
        before = client.picture()["contacts"][1]
        said = client.request("PUT", "/contacts/alpha-2/operator", REMARK)
        assert client.picture()["contacts"][1] == {**before, "operator": said}
        client.send(encounter(1, first=40))
        client.flush()
        contact = client.picture()["contacts"][1]
        assert (contact["label"], contact["operator"]["label"]) == ("underwater", "surface")
        assert server.http.put("/contacts/alpha-9/operator", json=REMARK).status_code == 404
    with hosted(tmp_path) as server, Client(server.url) as client:
        assert client.get("/contacts/alpha-2/history")["states"][-1]["operator"] == said
        client.request("DELETE", "/contacts/alpha-2/operator")
        assert client.get("/contacts/alpha-2/history")["states"][-1]["operator"] is None
        client.send(encounter(1))
        client.flush()
        assert [each["id"] for each in client.picture()["contacts"]] == ["alpha-3", "alpha-4"]


def test_a_contact_that_comes_back_has_its_remark_and_its_history(tmp_path):
    def heard(first, track):
        scans = [scan(first + second, **{track: (200.0, VEHICLE)}) for second in range(20)]
        for each in scans:
            each.observations[0].tonals_hz = (403.0, 191.5, 480.0)
        return scans

    with hosted(tmp_path) as server, Client(server.url) as client:
        client.send(heard(0, "before"))
        client.flush()
        said = client.request("PUT", "/contacts/alpha-1/operator", REMARK)
        for scans in ([scan(20)], heard(100, "after")):
            client.send(scans)
            client.flush()
        assert [(each["id"], each["operator"]) for each in client.picture()["contacts"]] == [("alpha-1", said)]
        states = client.get("/contacts/alpha-1/history")["states"]
        assert states[0]["time"] == "2026-06-01T12:00:00Z" < "2026-06-01T12:01:40Z" <= states[-1]["time"]
        assert [each["contact"] for each in client.get("/alarms")["alarms"]] == ["alpha-1"]


def test_a_recording_of_two_runs_replays_as_they_were_live(tmp_path, monkeypatch):
    monkeypatch.setattr("halocline.engine.engine.STALE_S", 0.5)
    live = []
    for profile in ("field", "paper"):
        with (
            hosted(tmp_path / "data", profile=profile, service={"record": tmp_path / "tape"}) as server,
            Client(server.url) as client,
            socket(server, "/stream") as stream,
        ):
            client.send(encounter(20) + encounter(20, "bravo"))
            stale = lambda message: [each["stale"] for each in message.get("contacts", [])] == [True] * 4  # noqa: E731
            live += [each for each in read_until(stream, stale) if each.get("sequence")]
    assert list(halocline.replay(tmp_path / "tape")) == live


@pytest.mark.parametrize(
    ("words", "found"),
    [("STRAßE", ["alpha-1"]), ("100% [a]*", ["alpha-1"]), ("alpha-2", ["alpha-2"]), ("str?ße", []), ("' OR 1 --", [])],
)
def test_each_word_is_searched_as_it_is_written_in_either_case(noted, words, found):
    assert [each["id"] for each in noted.http.get("/history", params={"q": words}).json()["contacts"]] == found


@pytest.fixture(scope="module")
def noted(tmp_path_factory):
    with hosted(tmp_path_factory.mktemp("noted")) as server, Client(server.url) as client:
        client.send(encounter(31))
        client.flush()
        client.request("PUT", "/contacts/alpha-1/operator", {"note": "Straße, 100% [A]*"})
        yield server


@pytest.mark.parametrize(
    ("theirs", "mine", "kept"),
    [
        ("a RIB, red", "a RIB, fast", "a RIB, red | fast"),
        ("a RIB red", "", "a RIB red"),
        ("", "a RIB fast", "a RIB fast"),
        ("a RIB red", "a RIB red", "a RIB red"),
    ],
)
def test_a_note_that_two_have_edited_keeps_what_each_added(noted, theirs, mine, kept):
    noted.http.put("/contacts/alpha-2/operator", json={"note": theirs, "label": "surface"})
    said = noted.http.patch("/contacts/alpha-2/operator", json={"note": mine, "note_was": "a RIB"}).json()
    assert (said["note"], said["label"]) == (kept, "surface")


def test_a_service_removes_what_a_killed_report_has_left(tmp_path):
    (tmp_path / ".report-x" / "report").mkdir(parents=True)
    with hosted(tmp_path):
        assert not list(tmp_path.glob(".report*"))


def test_a_report_comes_with_its_tables_and_leaves_nothing_behind(noted):
    (noted.data / "mission.toml").write_text("")  # as with `serve --data .`
    with ZipFile(io.BytesIO(noted.http.get("/report?format=zip").content)) as report:
        passages = csv.DictReader(io.StringIO(report.read("passages.csv").decode("utf-8-sig")))
    assert sorted(each["contacts"] for each in passages) == ["alpha-1", "alpha-2"]
    for span in ("since=2026-06-02T00:00:00Z", "until=0001-01-01T00:00:00Z", "since=9999-12-31T23:59:59-23:00"):
        assert noted.http.get(f"/report?{span}").status_code == 404
    eventually(lambda: not list(noted.data.glob(".report*")))

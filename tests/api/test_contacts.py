import asyncio
import json
import re
import threading
from contextlib import ExitStack, closing

import pytest
from prometheus_client.parser import text_string_to_metric_families
from websockets.exceptions import InvalidStatus

from halocline.runtime import broadcast
from halocline.store.alarms import AlarmLog
from halocline.store.database import Database
from live import encounter, eventually, read_until, socket


def ids(picture):
    return [contact["id"] for contact in picture["contacts"]]


def test_contacts_filter_and_answer_304_until_they_change(server, client):
    assert client.picture() == {"type": "picture", "time": None, "sequence": 0, "contacts": [], "noise": []}
    client.send(encounter() + encounter(platform="bravo"))
    client.flush()
    assert ids(client.picture(label="underwater")) == ["alpha-2", "bravo-4"]
    assert ids(client.picture(platform="bravo", label="surface")) == ["bravo-3"]
    assert server.http.get("/contacts?label=submarine").status_code == 422
    asked = {"If-None-Match": server.http.get("/contacts").headers["ETag"]}
    assert server.http.get("/contacts", headers=asked).status_code == 304
    client.send(encounter(1, first=40))
    client.flush()
    assert server.http.get("/contacts", headers=asked).status_code == 200


def test_one_contact_comes_with_its_working(server, client):
    client.send(encounter(5))
    client.flush()
    contact = client.get("/contacts/alpha-2")
    assert contact.items() >= client.picture()["contacts"][1].items()
    assert {"lofar", "demon"} <= set(re.findall(r"\w+", json.dumps(contact["sources"])))
    assert server.http.get("/contacts/alpha-9").status_code == 404


def test_the_stream_starts_with_the_current_picture_and_misses_none_at_full_speed(server, client):
    client.send(encounter(3))
    client.flush()
    with socket(server, "/stream") as stream:
        assert json.loads(stream.recv(10)) == client.picture()
        client.send(encounter(500, first=3))
        messages = read_until(stream, lambda message: message.get("sequence") == 503)
    assert [each["sequence"] for each in messages if each["type"] == "picture"] == list(range(4, 504))


def test_a_client_that_falls_behind_skips_to_the_current_picture(tmp_path, monkeypatch):
    monkeypatch.setattr(broadcast, "KEEP_BYTES", 10)

    async def run(log):
        board = broadcast.Broadcast({}, log)
        slow = board.follow(0)
        await anext(slow)
        for number in range(100):
            board.publish({"sequence": number}, [str(number)])
        return await anext(slow)

    with closing(Database(tmp_path)) as database:
        assert asyncio.run(run(AlarmLog(database))) == "99"


def test_readers_beyond_the_limit_are_refused_and_lock_out_no_sender(server, client):
    clients = server.app.state.clients["readers"]
    clients.limit = 2
    with ExitStack() as stack:
        for _ in range(2):
            stack.enter_context(socket(server, "/stream"))
        with pytest.raises(InvalidStatus, match="503"):
            stack.enter_context(socket(server, "/stream"))
        assert client.flush() == []
    eventually(lambda: clients.taken == 0)


def test_metrics_parse_and_count(server, client):
    client.send(encounter())
    client.nmea("!AIVDM,1,1,,A,14eG7IgP2FG3TFNKeC6Wl?v3P000,0*00")
    client.flush()
    families = text_string_to_metric_families(server.http.get("/metrics").text)
    samples = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert samples["halocline_contacts", "underwater"] == samples["halocline_alarms_total",] == 1
    assert samples["halocline_events_total", "scan", "/ingest from 127.0.0.1"] == 40
    assert samples["halocline_rejects_total", "bad_checksum", "/ingest from 127.0.0.1"] == 1


def test_while_the_engine_hangs_health_fails_and_the_picture_is_stale(server, client, monkeypatch):
    client.send(encounter(1))
    client.flush()
    assert client.get("/health")["status"] == "ok"
    for module in ("api.status", "runtime.service"):
        monkeypatch.setattr(f"halocline.{module}.STALLED_S", 0.2)
    disk = threading.Event()
    monkeypatch.setattr(server.service.worker.database, "commit", lambda: disk.wait(30))
    client.send(encounter(1, first=1))
    eventually(lambda: client.picture()["contacts"][0]["stale"])
    assert server.http.get("/health").status_code == 503
    disk.set()


@pytest.mark.parametrize("body", [b'{"note": "\\ud800"}', b'{"\\ud800": 1}', b"[" * 50_000, b"\xff", b'{"note": NaN}'])
def test_a_broken_body_is_the_clients_error(server, body):
    answer = server.http.put("/contacts/a-1/operator", content=body, headers={"Content-Type": "application/json"})
    assert answer.status_code in (400, 422)


def test_the_console_is_at_the_root_and_unknown_paths_are_not_found(server):
    assert "<title>" in server.http.get("/").text
    assert [server.http.get("/nothing").status_code, server.http.put("/contacts").status_code] == [404, 405]
    with pytest.raises(InvalidStatus, match=r"40[34]"), socket(server, "/nothing"):
        pass


def test_the_docs_need_no_internet(server):
    links = re.findall(r'(?:src|href)="([^"]+)"', server.http.get("/docs").text)
    assert len(links) == 3
    assert all(link.startswith("/") and server.http.get(link).is_success for link in links)
    assert "/contacts/{id}/history" in server.http.get("/openapi.json").json()["paths"]

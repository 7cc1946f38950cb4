import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from halocline import Client
from live import VEHICLE, comings, encounter, eventually, hosted, raise_lesser, read_until, scan, socket


def next_alarm(stream):
    return read_until(stream, lambda message: message["type"] == "alarm")[-1]


def test_an_alarm_is_pushed_and_so_is_its_acknowledgement(server, client):
    with socket(server, "/stream") as stream:
        client.send(encounter())
        alarm = next_alarm(stream)
        assert (alarm["kind"], alarm["contact"], alarm["acknowledged"]) == ("underwater", "alpha-2", None)
        done = client.request("POST", f"/alarms/{alarm['id']}/acknowledge")
        assert done["acknowledged"]
        assert next_alarm(stream) == done == client.request("POST", f"/alarms/{alarm['id']}/acknowledge")
    assert client.get("/alarms")["alarms"] == [done]
    assert client.get("/alarms", acknowledged=False)["alarms"] == []
    assert server.http.post("/alarms/99/acknowledge").status_code == 404


def test_an_acknowledgement_that_is_taken_back_is_pushed_and_stored(tmp_path):
    with hosted(tmp_path) as server, Client(server.url) as client, socket(server, "/stream") as stream:
        client.send(encounter())
        path = f"/alarms/{next_alarm(stream)['id']}/acknowledge"
        assert client.request("POST", path) == next_alarm(stream)
        reopened = client.request("DELETE", path)
        assert (reopened["acknowledged"], reopened["cursor"]) == (None, 3)
        assert next_alarm(stream) == reopened == client.request("DELETE", path)
    with hosted(tmp_path) as server:
        assert len(server.http.get("/alarms?acknowledged=false").json()["alarms"]) == 1


def test_a_target_that_comes_back_updates_its_alarm_and_only_those_who_ask_are_sent_that(tmp_path, hook):
    hook.status = 200
    with (
        hosted(tmp_path, alarms={"webhook": f"http://127.0.0.1:{hook.server_port}"}) as server,
        Client(server.url) as client,
        socket(server, "/stream") as plain,
        socket(server, "/stream?updates=true") as full,
    ):
        client.send(comings(3))
        read_until(full, lambda message: message["type"] == "alarm_update" and message["count"] == 3)
        client.send([scan(100 + n, other=(20.0, VEHICLE)) for n in range(15)])
        told = [each for each in read_until(plain, lambda message: message.get("id") == 2) if "cursor" in each]
        assert [(each["type"], each["id"], each["priority"]) for each in told] == [("alarm", 1, 1), ("alarm", 2, 1)]
        eventually(lambda: (200, 2) in hook.calls)
        assert hook.calls == [(200, 1), (200, 2)]
        done = client.request("POST", "/alarms/1/acknowledge")
        assert (done["count"], done["contact"], done["ended"]) == (3, "alpha-3", "2026-06-01T12:01:19Z")
    with hosted(tmp_path) as server:
        assert server.http.get("/alarms?acknowledged=true&priority=1").json()["alarms"] == [done]


def test_no_number_of_lesser_alarms_hides_an_underwater_one_from_a_new_client(server, client, monkeypatch):
    monkeypatch.setattr("halocline.runtime.broadcast.OPEN_ALARMS", 2)
    client.send(encounter(15))
    client.flush()
    raise_lesser(server, 5)
    with socket(server, "/stream") as stream:
        assert [next_alarm(stream)["id"] for _ in range(3)] == [1, 5, 6]


def test_a_client_that_was_away_gets_what_it_missed_even_across_a_restart(tmp_path):
    with hosted(tmp_path) as server, Client(server.url) as client:
        client.send([scan for platform in "abc" for scan in encounter(platform=platform)])
        client.flush()
        client.request("POST", "/alarms/2/acknowledge")
    with hosted(tmp_path) as server:
        with socket(server, "/stream?cursor=1") as resumed:
            assert [next_alarm(resumed)["platform"] for _ in range(2)] == ["c", "b"]
        with socket(server, "/stream") as new:
            assert [next_alarm(new)["platform"] for _ in range(2)] == ["a", "c"]


def test_the_python_client_resumes_by_itself(tmp_path, monkeypatch):
    monkeypatch.setattr("halocline.client.RECONNECT_S", 0)
    with hosted(tmp_path) as server:
        messages = Client(server.url).stream()
        assert next(messages)["type"] == "picture"
    with hosted(tmp_path, int(server.url.rpartition(":")[2])), Client(server.url) as other:
        other.send(encounter())
        other.flush()
        done = other.request("POST", "/alarms/1/acknowledge")
        assert next(each for each in messages if each["type"] == "alarm") == done
        messages.close()


def test_a_contact_marked_as_known_raises_no_alarm(client):
    client.send(encounter(2) + encounter(2, "bravo"))
    client.flush()
    client.request("PUT", "/contacts/alpha-2/operator", {"known": True})
    client.send(encounter(first=2) + encounter(platform="bravo", first=2))
    client.flush()
    assert [each["contact"] for each in client.get("/alarms")["alarms"]] == ["bravo-4"]


def test_a_feed_that_stops_raises_an_alarm(tmp_path):
    with hosted(tmp_path, alarms={"sound_dead_s": 0.5}) as server, Client(server.url) as client:
        client.send(encounter(1))
        alarm = next(message for message in client.stream() if message["type"] == "alarm")
    assert (alarm["kind"], alarm["platform"]) == ("feed_dead", "alpha")


@pytest.fixture
def hook():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            alarm = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            receiver.calls.append((receiver.status, alarm["id"]))
            self.send_response(receiver.calls[-1][0])
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as receiver:
        receiver.status, receiver.calls = 503, []
        threading.Thread(target=receiver.serve_forever, args=(0.02,)).start()
        yield receiver
        receiver.shutdown()


def test_a_webhook_that_was_down_gets_every_alarm_once_in_order(tmp_path, hook, monkeypatch, caplog):
    monkeypatch.setattr("halocline.outputs.webhook.FIRST_RETRY_S", 0.01)
    alarms = {"webhook": f"http://127.0.0.1:{hook.server_port}/s3cret"}
    with hosted(tmp_path, alarms=alarms) as server, Client(server.url) as client:
        client.send(encounter() + encounter(platform="bravo"))
        eventually(lambda: len(hook.calls) > 2)
    hook.status = 200
    with hosted(tmp_path, alarms=alarms):
        eventually(lambda: (200, 2) in hook.calls)
    assert [call for call in hook.calls if call != (503, 1)][-2:] == [(200, 1), (200, 2)]
    assert "status 503" in caplog.text
    assert "s3cret" not in caplog.text


def test_an_underwater_alarm_goes_ahead_of_the_webhooks_backlog_and_is_sent_once(tmp_path, hook, monkeypatch):
    monkeypatch.setattr("halocline.outputs.webhook.FIRST_RETRY_S", 60)
    alarms = {"webhook": f"http://127.0.0.1:{hook.server_port}"}
    with hosted(tmp_path, alarms=alarms) as server, Client(server.url) as client:
        raise_lesser(server, 3)
        eventually(lambda: hook.calls)
        hook.status = 200
        client.send(encounter())
        eventually(lambda: (200, 3) in hook.calls, 10)
        raise_lesser(server, 1)
        eventually(lambda: (200, 5) in hook.calls)
    assert hook.calls == [(503, 1), (200, 4), (200, 1), (200, 2), (200, 3), (200, 5)]

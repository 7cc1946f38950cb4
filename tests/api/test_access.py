import json
import shutil
import subprocess

import pytest
from websockets.exceptions import InvalidStatus

from halocline import Client
from halocline.api import access
from halocline.config import ServiceSettings
from halocline.errors import InputError
from live import encounter, hosted, socket

NAMED = {"allowed_hosts": ["sonar.example"], "allowed_origins": ["https://chart.example"]}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with hosted(tmp_path_factory.mktemp("data"), service=NAMED) as server:
        yield server


def bearer(server, level):
    return {"Authorization": f"Bearer {server.policy.tokens[level]}"}


def socket_status(server, path, **options):
    try:
        with socket(server, path, **options):
            return 101
    except InvalidStatus as refusal:
        return refusal.response.status_code


def test_loopback_needs_no_token_but_refuses_other_hosts_and_origins(server):
    assert server.http.get("/session").json().items() >= {"access": "write", "token_required": False}.items()
    for headers, status in [
        ({"Host": "localhost:1234"}, 200),
        ({"Origin": server.url}, 200),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 400),
        ({"Host": "localhost.example"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ]:
        assert server.http.post("/ingest/nmea", headers=headers).status_code == status, headers
    assert socket_status(server, "/stream", origin=server.url) == 101
    assert socket_status(server, "/stream", origin="http://other.example") == 403
    assert socket_status(server, "/ingest", origin="http://other.example") == 403


def test_any_other_bind_makes_private_tokens_once(tmp_path):
    rules = access.policy(ServiceSettings(), "0.0.0.0", 8000, tmp_path)
    made = {level: (tmp_path / f"{level}.token").read_text() for level in ("read", "write")}
    assert (rules.level(made["read"]), rules.level(made["write"]), rules.level("")) == ("read", "write", "none")
    assert (tmp_path / "write.token").stat().st_mode & 0o077 == 0
    assert access.policy(ServiceSettings(), "0.0.0.0", 8000, tmp_path) == rules
    assert rules.knows_host("192.168.1.5:8000")
    assert not rules.knows_host("rebound.example:8000")


def test_an_empty_or_short_token_is_refused_at_start(tmp_path, monkeypatch):
    (tmp_path / "write.token").write_text("")
    with pytest.raises(InputError, match=r"write\.token"):
        access.policy(ServiceSettings(), "0.0.0.0", 8000, tmp_path)
    monkeypatch.setenv("HALOCLINE_TOKEN", "1234")
    with pytest.raises(InputError, match="HALOCLINE_TOKEN"):
        access.policy(ServiceSettings(), "127.0.0.1", 8000, tmp_path)


def test_every_route_with_data_needs_a_token_and_every_change_a_read_write_one(guarded):
    paths = guarded.http.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths for method in paths[path] if path not in ("/health", "/session")]
    assert len(routes) > 12
    for method, path in routes:
        statuses = [
            guarded.http.request(method, path.format(id=1, name="x"), headers=headers).status_code
            for headers in ({}, {"Authorization": "Bearer wrong"}, bearer(guarded, "read"), bearer(guarded, "write"))
        ]
        assert statuses[:2] == [401, 401], path
        assert (statuses[2] == 403) == (method != "get"), path
        assert statuses[3] in (200, 400, 404, 422), path
    assert guarded.http.get("/health").is_success


def test_sockets_take_the_token_as_a_header_a_subprotocol_or_a_cookie(guarded):
    read = guarded.policy.tokens["read"]
    assert socket_status(guarded, "/stream") == socket_status(guarded, f"/stream?token={read}") == 401
    assert socket_status(guarded, "/ingest", additional_headers=bearer(guarded, "read")) == 403
    assert socket_status(guarded, "/ingest", additional_headers=bearer(guarded, "write")) == 101
    with socket(guarded, "/stream", subprotocols=["bearer", read]) as stream:
        assert (stream.subprotocol, json.loads(stream.recv(10))["type"]) == ("bearer", "picture")

    assert guarded.http.post("/session", json={"token": "wrong"}).status_code == 401
    cookie = guarded.http.post("/session", json={"token": read}).headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    assert guarded.http.get("/contacts").is_success
    assert socket_status(guarded, "/stream", additional_headers={"Cookie": cookie.partition(";")[0]}) == 101
    guarded.http.delete("/session")
    assert guarded.http.get("/contacts").status_code == 401


def test_a_listed_origin_may_call_the_api(guarded):
    asking = {"Origin": "https://chart.example", "Access-Control-Request-Method": "GET", "Host": "sonar.example"}
    assert guarded.http.options("/contacts", headers=asking).is_success
    answer = guarded.http.get("/contacts", headers=asking | bearer(guarded, "read"))
    assert (answer.status_code, answer.headers["Access-Control-Allow-Origin"]) == (200, "https://chart.example")


def test_the_client_says_why_it_was_refused(guarded):
    with pytest.raises(InputError, match="needs a token"):
        Client(guarded.url).flush()
    with pytest.raises(InputError, match="read-only"):
        Client(guarded.url, guarded.policy.tokens["read"]).flush()


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_tls_serves_only_clients_that_trust_the_certificate(tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    subprocess.run([*make.split(), "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key], check=True)
    with pytest.raises(InputError, match="PEM"), hosted(tmp_path, service={"tls_cert": cert}):
        pass
    with hosted(tmp_path, service={"tls_cert": cert, "tls_key": key}) as server:
        with Client(server.url, ca_file=cert) as client:
            client.send(encounter(1))
            assert (client.flush(), len(client.picture()["contacts"])) == ([], 2)
        with pytest.raises(ConnectionError, match="CERTIFICATE_VERIFY_FAILED"), Client(server.url) as client:
            client.picture()


def test_a_browser_runs_the_scripts_and_checks_them_for_an_upgrade(server):
    headers = server.http.get("/js/main.js").headers
    assert (headers["Content-Type"].partition(";")[0], headers["Cache-Control"]) == ("text/javascript", "no-cache")


def test_the_log_says_where_new_tokens_are_and_never_what(tmp_path, capfd, caplog):
    caplog.set_level("INFO", "halocline")
    with hosted(tmp_path, service=NAMED) as server:
        tokens = server.policy.tokens.values()
    shown = "".join(capfd.readouterr()) + caplog.text
    assert str(tmp_path / "write.token") in shown
    assert not any(token in shown for token in tokens)

"""Schemathesis calls every route of a service that holds contacts and alarms."""

import subprocess

import pytest

from halocline import Client
from live import HALOCLINE, encounter, spawned

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
ONE_REPORT = """
[[operations]]
include-path = "/report"  # each takes seconds
phases.coverage.enabled = false
generation.max-examples = 1
"""


@pytest.mark.timeout(1800)
def test_no_request_gives_a_server_error_or_an_answer_outside_the_spec(tmp_path, full_size):
    options = ["--checks", CHECKS, "--max-examples", "100" if full_size else "5", "--seed", "0"]
    options += ["--request-timeout", "120"]
    if not full_size:
        (tmp_path / "schemathesis.toml").write_text(ONE_REPORT)
    with spawned("serve", cwd=tmp_path) as server:
        with Client(server.url) as client:
            client.send(encounter())
        command = [HALOCLINE.with_name("schemathesis"), "run", f"{server.url}/openapi.json", *options]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    assert "Traceback" not in server.log.read_text()

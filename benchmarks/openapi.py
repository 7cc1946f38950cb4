"""Runs Schemathesis against a service that holds contacts and alarms: python benchmarks/openapi.py [EXAMPLES]

It fails on a server error, and on any answer whose status, type or shape the OpenAPI spec does not give.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from serving import check, encounter, spawned

from halocline import Client

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, spawned("serve", cwd=Path(folder)) as server:
        with Client(server.url) as client:
            client.send(encounter())
        options = ["--checks", CHECKS, "--max-examples", sys.argv[1] if sys.argv[1:] else "100", "--seed", "0"]
        done = subprocess.run(["uvx", "schemathesis", "run", f"{server.url}/openapi.json", *options], cwd=folder)
        check(done.returncode == 0 and "Traceback" not in server.log.read_text(), "Schemathesis finds no fault")

"""Runs the image's own install, start and health commands, and the demo feeder's, outside any container.

    python docker/rehearse.py

Paths under /opt and /data move to a temporary folder, and port 8000 to a free one. What is left out needs an
engine or root: the base image, apt-get and useradd.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import yaml

ROOT = Path(__file__).resolve().parents[1]


def stages(dockerfile):
    """Each stage as a list of (instruction, the rest of its line)."""
    lines = [line for line in dockerfile.replace("\\\n", " ").splitlines() if line and not line.startswith("#")]
    found = []
    for word, rest in (line.split(maxsplit=1) for line in lines):
        if word == "FROM":
            found.append([])
        if found:
            found[-1].append((word, rest))
    return found


def install(build):
    source = Path(dict(build)["WORKDIR"])
    source.mkdir(parents=True)
    for word, rest in build:
        if word == "COPY":
            *names, target = rest.split()
            for name in names:
                (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / target)
        elif word == "RUN":
            subprocess.run(rest, shell=True, cwd=source, check=True)
    shutil.rmtree(source)  # the final image does not have it


def wait_for(what, look):
    deadline = time.monotonic() + 120
    while not look():
        if time.monotonic() > deadline:
            raise SystemExit(f"Never happened: {what}")
        time.sleep(0.5)
    print(what)


def rehearse(folder, port, stack):
    def moved(path):
        text = re.sub(r"(?<![\w/])/(opt|data)\b", rf"{folder}/\1", (ROOT / path).read_text())
        return text.replace("//halocline:", "//127.0.0.1:").replace("8000", str(port)).replace("0.0.0.0", "127.0.0.1")

    def start(arguments):
        process = stack.enter_context(subprocess.Popen(json.loads(final["ENTRYPOINT"]) + arguments, **place))
        stack.callback(process.terminate)
        return process

    _, build, last = stages(moved("docker/Dockerfile"))
    final, services = dict(last), yaml.safe_load(moved("docker-compose.yml"))["services"]
    install(build)
    data = Path(final["WORKDIR"])
    data.mkdir()
    variables = dict(pair.split("=") for pair in os.path.expandvars(final["ENV"]).split())
    place = {"cwd": data, "env": os.environ | variables, "stderr": subprocess.DEVNULL}
    check = json.loads(final["HEALTHCHECK"].partition("CMD")[2])

    def healthy():
        return subprocess.run(check, **place).returncode == 0

    def contacts():
        headers = {"Authorization": f"Bearer {(data / 'write.token').read_text().strip()}"}
        return httpx.get(f"http://127.0.0.1:{port}/contacts", headers=headers, trust_env=False).json()["contacts"]

    for name, command in (("image", json.loads(final["CMD"])), ("compose file", services["halocline"]["command"])):
        service = start(command)
        wait_for(f"The {name}'s service is healthy.", healthy)
        if name != "image":
            start(services["demo"]["command"])
            wait_for("The demo feeder gives it contacts.", contacts)
        service.terminate()
        wait_for("It stops cleanly, and is then unhealthy.", lambda: service.poll() == 0 and not healthy())  # noqa: B023


if __name__ == "__main__":
    with socket.create_server(("127.0.0.1", 0)) as probe:
        free_port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as temporary, ExitStack() as processes:
        rehearse(temporary, free_port, processes)

"""What can be checked with no engine. docker/rehearse.py runs the commands."""

import json
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

from halocline.config import load

ROOT = Path(__file__).parents[1]
STAGES = runpy.run_path(str(ROOT / "docker/rehearse.py"))["stages"]((ROOT / "docker/Dockerfile").read_text())


def compose(*files):
    program = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    if not shutil.which(program[0]) or subprocess.run([*program, "version"], capture_output=True).returncode:
        pytest.skip("needs the docker-compose program, though no engine")
    options = [part for name in files for part in ("-f", name)]
    done = subprocess.run([*program, *options, "config", "--format", "json"], cwd=ROOT, capture_output=True, check=True)
    return json.loads(done.stdout)["services"]


def test_the_image_is_not_root_and_has_a_health_check():
    final = dict(STAGES[-1])
    assert int(final["USER"]) > 0
    assert "/health" in final["HEALTHCHECK"]


def test_the_build_context_has_all_that_is_copied_and_nothing_else():
    copied = {name for word, rest in STAGES[1] if word == "COPY" for name in rest.split()[:-1]}
    first, *rules = (ROOT / "docker/Dockerfile.dockerignore").read_text().split()
    assert (first, {rule[1:] for rule in rules if rule.startswith("!")}) == ("*", copied)
    assert all((ROOT / name).exists() for name in copied)


def test_compose_publishes_on_loopback_only():
    services = compose("docker-compose.yml")
    assert [port["host_ip"] for service in services.values() for port in service.get("ports", [])] == ["127.0.0.1"]


def test_the_gpu_override_keeps_the_data_and_insists_on_cuda():
    service = compose("docker-compose.yml", "docker/compose.gpu.yml")["halocline"]
    mounts = {volume["target"]: volume["source"] for volume in service["volumes"]}
    assert "/data" in mounts
    assert load(mounts[service["command"][1]]).device == "cuda"
    assert service["build"]["args"]["BASE"] in (ROOT / "docker/Dockerfile").read_text()

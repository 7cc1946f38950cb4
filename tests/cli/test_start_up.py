"""A command loads no heavy library that its job does not need."""

import subprocess
import sys

import halocline

SCRIPT = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); from halocline.cli import main; main()"
HEAVY = {
    *("asyncio", "fastapi", "filelock", "google.protobuf", "httpx", "matplotlib", "mcap", "netCDF4", "pandas"),
    *("pint", "pyais", "pyarrow", "scipy.signal", "scipy.stats"),
}


def loaded(*arguments):
    done = subprocess.run([sys.executable, "-c", SCRIPT, *arguments], capture_output=True, text=True, check=True)
    return set(done.stdout.split())


def test_a_replay_of_an_array_with_no_ais_loads_nothing_for_other_jobs(tmp_path):
    halocline.simulate("open-sea", tmp_path, seconds=6)
    (tmp_path / "ais.nmea").write_text("\n")
    modules = loaded("replay", tmp_path / "mission.toml", "--out", tmp_path / "pictures.jsonl")
    assert "halocline.passive.array" in modules
    assert not modules & HEAVY

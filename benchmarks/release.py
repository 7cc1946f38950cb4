"""An earlier Halocline, taken from git, to be measured beside this one."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "f12db0a"
TODAY = ROOT / "service"


def extracted(folder, commit=RELEASE):
    """The PYTHONPATH under which `halocline` is that commit's."""
    archive = subprocess.check_output(["git", "archive", commit, "service"], cwd=ROOT)
    subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
    return Path(folder, "service")

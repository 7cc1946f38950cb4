"""Writes the Python code for the wire format: python proto/generate.py [FOLDER]"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PROTO = Path(__file__).resolve().parent

if __name__ == "__main__":
    target = Path(sys.argv[1]) if len(sys.argv) > 1 else PROTO.parent / "service/halocline/wire"
    with tempfile.TemporaryDirectory() as out:
        protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTO}", f"--python_out={out}", f"--pyi_out={out}"]
        subprocess.run([*protoc, "halocline/v1/ingest.proto"], check=True)
        stub = Path(out, "halocline/v1/ingest_pb2.pyi")
        stub.write_text('# mypy: disable-error-code="type-arg"\n' + stub.read_text())
        shutil.copytree(Path(out, "halocline/v1"), target, dirs_exist_ok=True)

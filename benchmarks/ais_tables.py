"""How fast the commands read a large table of AIS, and in how much memory. The table is simulated.

python benchmarks/ais_tables.py [MEGABYTES] [FORM...]

It holds the day that ends with ten seconds of sound, in the columns of a public export. Each command runs in a process
of its own, and its time is CPU time, start-up included.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
import soundfile

SOUND_START = 1_780_315_200  # 2026-06-01T12:00:00Z
DAY_S = 86_400
REPORT_S = 60  # MarineCadastre keeps a report a minute
ROW_BYTES = 110
BLOCK_ROWS = 200_000
FORMS = ("marinecadastre", "shuffled", "danish", "parquet")
COMMANDS = ("ais {table}", "check mission.toml", "replay mission.toml")
# The kernel's own high-water mark: the one in rusage starts from the size of this process.
PROGRAM = """
import atexit
from halocline.cli import main
atexit.register(lambda: print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
main()
"""


def traffic(rows: int, form: str) -> Iterator[pa.Table]:
    """Vessels along a coast of 2,000 km, each of which steams north at 6 knots."""
    vessels = max(rows * REPORT_S // DAY_S, 1)
    rng = np.random.default_rng(0)
    for first in range(0, rows, BLOCK_ROWS):
        row = np.arange(first, min(first + BLOCK_ROWS, rows))
        row = rng.integers(0, rows, len(row)) if form == "shuffled" else row
        vessel = row % vessels
        second = row * DAY_S // rows
        time = pa.array(SOUND_START + 10 - DAY_S + second, pa.timestamp("s"))
        number = pa.array(vessel).cast(pa.string())
        if form != "parquet":
            time = pc.strftime(time, "%d/%m/%Y %H:%M:%S" if form == "danish" else "%Y-%m-%dT%H:%M:%S")
        columns = {
            "MMSI": 366_000_000 + vessel,
            "# Timestamp" if form == "danish" else "BaseDateTime": time,
            "LAT": (25 + 18 * vessel / vessels + second / 36_000).round(5),
            "LON": (-75 + vessel % 97 / 97 + rng.normal(0, 2e-5, len(row))).round(5),
            "SOG": rng.normal(6, 0.1, len(row)).round(1),
            "COG": rng.uniform(0, 2, len(row)).round(1),
            "Heading": vessel % 3,
            "VesselName": pc.binary_join_element_wise("TEST VESSEL", number, " "),
            "IMO": pc.binary_join_element_wise("IMO900", number, ""),
            "CallSign": pc.binary_join_element_wise("WD", number, ""),
            "VesselType": 30 + vessel % 60,
            "Status": vessel % 2,
            "Length": 20 + vessel % 300,
            "Width": 5 + vessel % 40,
            "Draft": 2 + vessel % 12,
            "Cargo": 30 + vessel % 60,
            "Type of mobile" if form == "danish" else "TransceiverClass": np.where(vessel % 4, "A", "B"),
        }
        yield pa.table(columns)


def write(path: Path, rows: int, form: str) -> None:
    schema = next(traffic(1, form)).schema
    if form == "parquet":
        writer = pyarrow.parquet.ParquetWriter(path, schema)
    else:
        writer = pyarrow.csv.CSVWriter(path, schema, write_options=pyarrow.csv.WriteOptions(quoting_style="none"))
    with writer:
        for table in traffic(rows, form):
            writer.write(table)


def measure(megabytes: int, form: str) -> None:
    rows = megabytes * 1_000_000 // ROW_BYTES
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table = folder / ("ais.parquet" if form == "parquet" else "ais.csv")
        write(table, rows, form)
        soundfile.write(folder / "20260601T120000Z.wav", np.random.default_rng(0).normal(0, 0.01, 80_000), 8000)
        platform = '[[platform]]\nid = "a"\naudio = "20260601T120000Z.wav"\nposition = { lat = 36, lon = -74.5 }'
        (folder / "mission.toml").write_text(f'ais = "{table.name}"\n{platform}')
        print(f"{form}: {rows:,} rows, {table.stat().st_size / 1e6:,.0f} MB")
        for command in COMMANDS:
            words = command.format(table=table.name).split()
            before = os.times()
            output = subprocess.check_output([sys.executable, "-c", PROGRAM, *words], cwd=folder, text=True)
            after = os.times()
            cpu_s = after.children_user + after.children_system - before.children_user - before.children_system
            peak_mb = int(output.split()[-1]) / 1000
            print(f"  {words[0]}: {cpu_s:.1f} s, {rows / cpu_s:,.0f} rows/s, peak {peak_mb:.0f} MB", flush=True)


if __name__ == "__main__":
    for each in sys.argv[2:] or FORMS:
        measure(int(sys.argv[1]) if sys.argv[1:] else 1000, each)

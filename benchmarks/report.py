"""`halocline report` on a mooring that records 2 minutes in 10 (mooring.py, real_mooring.py).

    python benchmarks/report.py passages FOLDER DAYS SEED...    # at 8 kHz; the manual's: 2 1000 1001 1002 1003 1004
    python benchmarks/report.py real FOLDER DAYS SEED...        # real ships and seas; the manual's: 1 100 101 102 103
    python benchmarks/report.py speed FOLDER DAYS SEED          # at 48 kHz; the manual's: 0.5 1000

The missions are kept in FOLDER. A craft is audible if in some recorded minute it is over the noise and all other craft
together, from 300 to 3,000 Hz. A row is that of the craft which is loudest in most of its minutes.
"""

import resource
import subprocess
import sys
from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path

import numpy as np
from mooring import FILE_S, START, Sea
from real_mooring import RealSea

from halocline import write_report
from halocline.picture import stamp

AUDIBLE_DB, CLEAR_DB = 0, 6
SEAS = {"passages": Sea, "real": RealSea}
CPA_SHARE = 0.05
MONTH_DAYS = 30


def truth(sea):
    """The loudest craft of each recorded minute; and each craft's greatest lead over the noise and the others, in dB.

    Craft go by their place in `sea.craft`.
    """
    numbers = {id(craft): number for number, craft in enumerate(sea.craft)}
    loudest, leads_db = {}, defaultdict(lambda: -np.inf)
    for time_s in (start_s + middle_s for start_s in sea.files_s for middle_s in range(30, FILE_S, 60)):
        if sounding := sea.sounding(time_s):
            craft, snr_db = max(sounding, key=lambda pair: pair[1])
            number = loudest[START + time_s] = numbers[id(craft)]
            rest_db = 10 * np.log10(1 + sum(10 ** (db / 10) for each, db in sounding if each is not craft))
            leads_db[number] = max(leads_db[number], snr_db - rest_db)
    return loudest, leads_db


def score(sea, rows, tally):
    loudest, leads_db = truth(sea)
    by_mmsi = {craft.mmsi: number for number, craft in enumerate(sea.craft) if craft.mmsi}
    rows_of = defaultdict(list)
    for row in rows:
        first, last = (datetime.fromisoformat(row[name]).timestamp() for name in ("first_time", "last_time"))
        minutes = Counter(number for time, number in loudest.items() if first - 30 < time < last + 30)
        # A ship that is heard on both sides of a louder one has a row that spans the other's minutes.
        named = by_mmsi.get(row["mmsi"])
        rows_of[named if named in minutes else max(minutes, key=minutes.get, default=None)].append(row)
    tally["rows"] += len(rows)
    tally["rows of no craft"] += len(rows_of.pop(None, []))
    for number, own in rows_of.items():
        craft = sea.craft[number]
        tally["rows with a wrong MMSI"] += sum(row["mmsi"] not in (None, craft.mmsi) for row in own)
        tally["rows dark for a ship on AIS"] += sum(row["dark"] for row in own if craft.mmsi)
        tally["rows underwater for a ship"] += sum(row["label"] == "underwater" != craft.voice.kind for row in own)
    for number in sorted(number for number, lead_db in leads_db.items() if lead_db >= AUDIBLE_DB):
        craft = sea.craft[number]
        own = rows_of.get(number, [])
        kind = "on AIS" if craft.mmsi else "dark" if craft.voice.kind == "surface" else "underwater"
        right = len(own) == 1 and own[0]["mmsi"] == craft.mmsi
        if right and craft.mmsi:
            error = abs(own[0]["cpa_m"] / craft.cpa_m - 1)
            tally["greatest CPA error, %"] = max(tally["greatest CPA error, %"], round(100 * error, 1))
            right = error <= CPA_SHARE
        elif right:
            tally[f"{kind}: labelled so"] += own[0]["dark"] if kind == "dark" else own[0]["label"] == kind
        for name in [kind, "all"] + [f"by {CLEAR_DB} dB"] * int(leads_db[number] >= CLEAR_DB):
            tally[f"{name}: audible"] += 1
            tally[f"{name}: one right row"] += right
        if not right:
            given = [(row["passage"], row["label"], row["mmsi"], row["cpa_m"]) for row in own]
            print(f"  {kind} {craft.mmsi} at {craft.cpa_m:.0f} m, {stamp(round(START + craft.cpa_s))}: {given}")


def passages(kind, folder, days, seeds):
    tally = Counter()
    for seed in seeds:
        sea = kind(seed, days)
        config = sea.write(folder / f"{seed}-{days:g}-8k", 8000)
        score(sea, write_report(config, config.with_name("report"), workers=1).passages, tally)
    for name, count in sorted(tally.items()):
        print(f"{name:32}{count}")


def speed(folder, days, seed):
    """Half of the mission and then all, each in a process of its own. The difference leaves out start-up."""
    config = Sea(seed, days).write(folder / f"{seed}-{days:g}-48k", 48_000)
    spent_s = [0.0]
    for share in 0.5, 1:
        until = stamp(START + share * days * 86_400)
        options = ["--out", config.with_name("report"), "--until", until, "--workers", "1"]
        subprocess.run(
            [sys.executable, "-c", "from halocline.cli import main; main()", "report", config, *options], check=True
        )
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        spent_s.append(usage.ru_utime + usage.ru_stime)
        print(
            f"{share * days:g} days: {spent_s[-1] - spent_s[-2]:.1f} s of CPU, and at most {usage.ru_maxrss >> 10} MB"
        )
    half_s, whole_s = np.diff(spent_s)
    month_s = whole_s + (whole_s - half_s) / (days / 2) * (MONTH_DAYS - days)
    scaled_s = whole_s / days * MONTH_DAYS
    print(f"A month would take {month_s / 60:.0f} core-minutes, or {scaled_s / 60:.0f} if start-up grew with it.")


if __name__ == "__main__":
    if len(sys.argv) < 5 or sys.argv[1] not in (*SEAS, "speed"):
        sys.exit(__doc__)
    given = Path(sys.argv[2]), float(sys.argv[3])
    seeds = [int(each) for each in sys.argv[4:]]
    passages(SEAS[sys.argv[1]], *given, seeds) if sys.argv[1] in SEAS else speed(*given, seeds[0])

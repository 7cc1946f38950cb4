"""`replay --dask` on a local cluster of two worker processes, against one process; and what each stage costs.

    python benchmarks/cluster.py [MISSION_FOLDER] [SLICE_S]

Without a folder it simulates 600 s of `two-platforms`.
"""

import json
import os
import sys
import tempfile
import threading
import time
from collections import Counter
from functools import partial
from pathlib import Path

from distributed import Client, LocalCluster

from halocline.cli.replay import command as replay
from halocline.cluster import chunks
from halocline.cluster.archive import Archive
from halocline.config import load
from halocline.picture import serialise
from halocline.runtime.replay import play_events
from halocline.simulator import folder
from halocline.simulator.scenarios import scenario

SAME_DEG = 3.0


def compare(one, other):
    """Pairs contacts by platform, second and bearing. One that has no partner disagrees."""
    count, pairs = Counter(), Counter()
    for ours, theirs in zip(one.read_text().splitlines(), other.read_text().splitlines(), strict=True):
        free = json.loads(theirs)["contacts"]
        for contact in json.loads(ours)["contacts"]:
            near = [each for each in free if apart_deg(contact, each) < SAME_DEG]
            count["all"] += 1
            if twin := min(near, key=lambda each: apart_deg(contact, each), default=None):
                free.remove(twin)
                count["agree"] += twin["label"] == contact["label"]
                pairs[contact["id"], twin["id"]] += 1
        count["all"] += len(free)
    print(f"labels agree on {count['agree']} of {count['all']} contact-seconds: {count['agree'] / count['all']:.2%}")
    ours, theirs = ({pair[side] for pair in pairs} for side in (0, 1))
    print(f"{len(ours)} contacts in one process, {len(theirs)} on the cluster, in {len(pairs)} pairings")


def apart_deg(one, other):
    if (one["platform"], one["time"]) != (other["platform"], other["time"]):
        return 180
    return abs(((one["bearing_deg"] or 0) - (other["bearing_deg"] or 0) + 180) % 360 - 180)


def kill_a_busy_worker(client, kept, killed):
    """Once a slice is stored, and while the victim has another in hand."""
    while not killed:
        busy = [worker for worker, tasks in client.processing().items() if tasks]
        if busy and any(kept.glob("*.gz")):
            killed.append(client.run(os.getpid, workers=busy[:1])[busy[0]])
            os.kill(killed[0], 9)
        time.sleep(0.1)


def costs(mission, kept, address):
    """CPU time in this process, for each second of one platform's sound."""
    config = load(mission.absolute())
    sound_s = stored = front_end_s = 0
    for platform in config.platforms:
        for part in chunks.navigated(chunks.cut(config, platform, 3600)):
            code, began = chunks.fingerprint(config), time.process_time()
            scans = chunks.process(part, code)
            spent_s, length_s = (
                time.process_time() - began,
                sum(segment.end - segment.start for segment in part.segments),
            )
            print(f"front end, {platform.width} channels: {1000 * spent_s / length_s:.2f} ms")
            front_end_s, sound_s, stored = front_end_s + spent_s, sound_s + length_s, stored + len(scans)
            kept.mkdir(exist_ok=True)
            (kept / part.name(code)).write_bytes(scans)
    archive = Archive([config], kept, partial(chunks.cut, chunk_s=3600))
    archive.process(address, lambda share: None)
    began = time.process_time()
    played = play_events(archive.events(config), config)
    written = sum(len(serialise(picture)) for results in played for picture in results.pictures)
    fusing_s = time.process_time() - began
    print(f"front end {1000 * front_end_s / sound_s:.2f} ms, fusing {1000 * fusing_s / sound_s:.2f} ms")
    print(f"scans {stored / sound_s:.0f} B, pictures {written / sound_s:.0f} B")


def main(mission=None, slice_s="150"):
    with (
        tempfile.TemporaryDirectory() as temporary,
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster) as client,
    ):
        here, killed = Path(temporary), []
        mission = Path(mission or folder.write(scenario("two-platforms", 1000, duration_s=600), here / "mission"))
        one, spread, hurt = (here / f"{name}.jsonl" for name in ("one", "spread", "hurt"))
        replay([mission], one)
        replay([mission], spread, dask=cluster.scheduler_address, slice_s=int(slice_s))
        compare(one, spread)
        workers = client.scheduler_info()["workers"].values()
        print(f"a worker holds {max(each['metrics']['memory'] for each in workers) / 1e6:.0f} MB")
        threading.Thread(target=kill_a_busy_worker, args=(client, here / "kept", killed), daemon=True).start()
        replay([mission], hurt, dask=cluster.scheduler_address, slice_s=int(slice_s), keep=here / "kept")
        print(f"workers killed: {len(killed)}; the same bytes: {hurt.read_bytes() == spread.read_bytes()}")
        costs(mission, here / "costs", cluster.scheduler_address)


if __name__ == "__main__":
    main(*sys.argv[1:])

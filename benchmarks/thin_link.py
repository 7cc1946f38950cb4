"""A simulated dive by thin link against its full stream: python benchmarks/thin_link.py CACHE_FOLDER [SEED...]

The packets arrive after the dive, shuffled, and each twice. Hearing a dive takes about a minute, once for each seed.
"""

import random
import sys
from datetime import datetime
from pathlib import Path

from dive import DIVE_S, kept_scans

from halocline.classify.classifier import Classifier
from halocline.config import Config, LinkSettings
from halocline.engine.admission import AIS
from halocline.events import Packet, Pose, Scan, Tick
from halocline.picture import stamp
from halocline.runtime.pipeline import Pipeline
from halocline.thinlink.aboard import BudgetState, Summariser
from halocline.wire.frames import encode

HELD_BACK_S = 10
KINDS = ("underwater", "dark")
LINKS = {
    "sent on surfacing": LinkSettings(surfaced_m=2),
    "sent as the budget allows": LinkSettings(),
    "32-byte packets, same budget": LinkSettings(packet_bytes=32),
}


def streamed(events):
    """Each contact as it was last seen, by when it began and then in the order of its scan; and those with alarms."""
    results = Pipeline(Config(), Classifier("cpu")).step(events)
    births, last = {}, {}
    for scan, contacts in results.scans:
        for contact in contacts:
            last[contact["id"]] = births.setdefault(contact["id"], stamp(scan.time)), contact
    return named(last.values(), results.notices)


def ashore(events, packets):
    pipeline, end = Pipeline(Config(), Classifier("cpu")), events[-1].time + 600
    pipeline.step(event for event in events if isinstance(event, AIS))
    late = random.Random(0).sample(packets * 2, 2 * len(packets))
    results = pipeline.step([*(Packet(time=end, received=end, data=data) for data in late), Tick(time=end)])
    keys = {entry.contact["id"]: key for (_, key), entry in pipeline.thin_link._entries.items()}
    contacts = sorted(pipeline.engine.picture["contacts"], key=lambda each: -keys[each["id"]])
    return named(((each["packet"]["first_time"], each) for each in contacts), results.notices)


def named(born, notices):
    contacts = {}
    for birth, contact in born:
        contacts[birth, sum(other == birth for other, _ in contacts)] = contact
    names = {contact["id"]: name for name, contact in contacts.items()}
    return contacts, {kind: {names[each["contact"]] for each in notices if each["kind"] == kind} for kind in KINDS}


def paired(contacts, alarms, full):
    """The full stream holds a new track back while it may be an old contact, so there it can begin a little later."""
    free = sorted(full.keys() - contacts.keys())
    names = {name: name for name in contacts}
    for name in sorted(contacts.keys() - full.keys()):
        for other in free:
            if 0 < (datetime.fromisoformat(other[0]) - datetime.fromisoformat(name[0])).total_seconds() <= HELD_BACK_S:
                names[name] = other
                free.remove(other)
                break
    renamed = {kind: {names[name] for name in raised} for kind, raised in alarms.items()}
    return {names[name]: contact for name, contact in contacts.items()}, renamed


def reported(events, link):
    summariser, packets = Summariser("alpha", link, BudgetState()), []
    for event in events:
        if isinstance(event, Pose):
            packets += summariser.locate(event)
        elif isinstance(event, Scan):
            packets += summariser.add(event)
    return packets + summariser.finish()


def measure(seed, cache):
    events = kept_scans(seed, cache)
    full, alarms = streamed(events)
    size = sum(len(encode([event])) for event in events if isinstance(event, Scan))
    print(f"Dive {seed}: {DIVE_S} s, {len(full)} contacts, {size / 1e6:.1f} MB as scans")
    for title, link in LINKS.items():
        packets = reported(events, link)
        thin, thin_alarms = paired(*ashore(events, packets), full)
        same = {name for name, contact in full.items() if name in thin and thin[name]["label"] == contact["label"]}
        under = {name for name, contact in full.items() if contact["label"] == "underwater"}
        vessels = {name for name, contact in full.items() if contact["vessel"]}
        print(
            f"  {title}: {len(packets)} packets, {sum(map(len, packets))} bytes, {len(thin)} contacts;"
            f" same final label {len(same)}/{len(full)} ({len(same) / len(full):.1%}),"
            f" underwater {len(same & under)}/{len(under)};"
            f" same vessel {sum(n in thin and thin[n]['vessel'] == full[n]['vessel'] for n in vessels)}/{len(vessels)}"
        )
        for kind in KINDS:
            one, other = alarms[kind], thin_alarms[kind]
            print(f"    {kind} alarms: {len(one & other)}/{len(one)}, and {len(other - one)} more")


if __name__ == "__main__":
    folder, *seeds = sys.argv[1:] or sys.exit(__doc__)
    for seed in seeds or [2]:
        measure(int(seed), Path(folder))

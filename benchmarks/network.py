"""The engine's CPU time for a full service: 64 platforms that send scans, in pairs that hold the same targets."""

import time
from dataclasses import replace

from halocline.classify.classifier import Classifier
from halocline.engine.admission import MAX_PLATFORMS
from halocline.events import Scan
from halocline.picture import serialise
from halocline.runtime.replay import play_events
from halocline_models.evaluation.trials import Trial, scans_of

DURATION_S = 40
APART_DEG = 0.02


def copy(scan, number):
    """Of another pair, some 2 km further north, whose targets sound different."""
    pitch = 1.05**number
    observations = [
        replace(o, shaft_hz=o.shaft_hz and o.shaft_hz * pitch, tonals_hz=tuple(hz * pitch for hz in o.tonals_hz))
        for o in scan.observations
    ]
    return replace(
        scan, platform=f"{scan.platform}{number}", lat=scan.lat + APART_DEG * number, observations=observations
    )


scans = scans_of(Trial("two-platforms", 500, DURATION_S), Classifier("cpu")).events
events = [
    each
    for event in scans
    for each in ([copy(event, n) for n in range(MAX_PLATFORMS // 2)] if isinstance(event, Scan) else [event])
]
began = time.process_time()
for results in play_events(events):
    for picture in results.pictures:
        serialise(picture)
spent_s, contacts = time.process_time() - began, picture["contacts"]
print(f"{MAX_PLATFORMS} platforms, {len(contacts)} contacts, {sum('same_as' in each for each in contacts)} in fixes")
print(f"{spent_s / DURATION_S:.1%} of a core, {1000 * spent_s / DURATION_S / MAX_PLATFORMS:.2f} ms a scan")

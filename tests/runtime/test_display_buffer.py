import tracemalloc

import numpy as np

from halocline.engine.engine import Results
from halocline.runtime.display_buffer import ROW_CONTACTS, WATERFALL_ROWS, DisplayBuffer
from live import scan


def test_a_crowded_platforms_whole_waterfall_takes_under_two_megabytes():
    scope, rng, seconds = DisplayBuffer(), np.random.default_rng(0), 30
    same = {"label": "surface", "dark": False, "vessel": None}
    tracemalloc.start()
    for second in range(seconds):
        bearings_deg = rng.uniform(0, 360, ROW_CONTACTS).round(2).tolist()
        contacts = [{"id": f"alpha-{n}", "bearing_deg": each, **same} for n, each in enumerate(bearings_deg)]
        scope.take(Results(scans=[(scan(second), contacts)]))
        del contacts, bearings_deg
        if not second:
            before, _ = tracemalloc.get_traced_memory()
    after, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(scope.rows["alpha"]) == seconds
    assert (after - before) / (seconds - 1) * WATERFALL_ROWS < 2e6

"""A service for a process of its own, whose clock and disk a test controls."""

import logging
import time

from halocline.api.host import Host
from halocline.config import Config
from halocline.store import database, recording


def serve(config, port, clock_offset_s, file_bytes):
    """Its memory for a full disk holds some 20 s of a mission, and it retries at once."""
    wall_time = time.time
    time.time = lambda: wall_time() + clock_offset_s.value
    database.MAX_UNSAVED = 60
    database.RETRY_S = recording.RETRY_S = 0.05
    logging.disable()
    if file_bytes:
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, resource.RLIM_INFINITY))
    Host(Config.model_validate({"device": "cpu", **config}), port=port).run()

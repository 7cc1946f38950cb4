"""The service's log, on standard error: a JSON object a line, or plain words on a terminal."""

import json
import logging
import sys
from functools import partial

from pythonjsonlogger.core import RESERVED_ATTRS
from pythonjsonlogger.json import JsonFormatter

from halocline.picture import stamp


def configure() -> None:
    handler = logging.StreamHandler()
    if sys.stderr.isatty():
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)-7s %(message)s", "%H:%M:%S"))
    else:
        handler.addFilter(_add_time_and_level)
        handler.setFormatter(
            JsonFormatter(
                "%(time)s %(level)s %(name)s %(message)s",
                rename_fields={"name": "logger", "exc_info": "exception"},
                reserved_attrs=[*RESERVED_ATTRS, "color_message"],  # uvicorn's copy of the message
                json_serializer=partial(json.dumps, separators=(",", ":")),
            )
        )
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("halocline").setLevel(logging.INFO)
    logging.captureWarnings(True)


def _add_time_and_level(record: logging.LogRecord) -> bool:
    vars(record).update(time=stamp(record.created), level=record.levelname.lower())
    return True

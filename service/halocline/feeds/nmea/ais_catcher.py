"""AIS-catcher's JSON, which wraps the sentences of one message."""

import json
import re
from typing import Any

from halocline.feeds.nmea.sentences import Reject
from halocline.feeds.timestamps import parse_time

MARK = re.compile(rb'"nmea"\s*:[\s\[]*"[!$\\]')
TIMES = ("toa", "rxuxtime", "rxtime")  # the most exact first

_LIST = re.compile(rb'^\s*\[\s*\{|"msgs"')


def unwrap(message: dict[str, Any]) -> list[bytes]:
    """A line for each sentence, with the message's time in a tag block."""
    sentences = message.get("nmea")
    time = next(filter(None, (parse_time(str(message[key])) for key in TIMES if key in message)), None)
    tag = "" if time is None else f"\\c:{time:.6f}\\"
    listed = sentences if isinstance(sentences, list) else [sentences]
    return [f"{tag}{each}".encode(errors="replace") for each in listed if isinstance(each, str)]


def unwrap_line(line: bytes) -> list[bytes]:
    """What a logger wrote before the message goes before each sentence."""
    prefix, brace, rest = line.partition(b"{")
    try:
        message, _ = json.JSONDecoder().raw_decode((brace + rest).decode(errors="replace"))
    except (ValueError, RecursionError):
        raise Reject("malformed", "The line of JSON is damaged") from None
    if "nmea" not in message or len(MARK.findall(line)) > 1:
        raise Reject("malformed", "The line of JSON is not one message")
    return [prefix + each for each in unwrap(message)]


def is_document(head: bytes) -> bool:
    """Whether a file's messages are laid out in any other way than one to a line."""
    found = MARK.search(head)
    if not found:
        return False
    before = head[: found.start()].rpartition(b"\n")[2]
    return before.count(b"{") != 1 or bool(_LIST.search(head, 0, found.start()))

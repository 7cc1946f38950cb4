"""Stored alarms, by span, kind and words."""

from collections.abc import Iterator
from dataclasses import asdict
from math import inf
from typing import cast

from halocline.engine.alarms import Kind
from halocline.store.alarms import PAGE, SELECT, Alarm
from halocline.store.database import Database
from halocline.store.history import Search, word_patterns

_SECONDS = "CAST(strftime('%s', {}) AS INTEGER)"
_HAS_WORD = """(message GLOB {0} OR replace(kind, '_', ' ') GLOB {0}
    OR contact IN (SELECT id FROM annotations WHERE note GLOB {0}))"""


def find_alarms(
    database: Database, search: Search, kind: Kind | None = None, acknowledged: bool | None = None
) -> Iterator[Alarm]:
    """Newest first. An alarm stands from when it is raised until it ends, or else until its last update."""
    patterns = word_patterns(search.text)
    conditions = [
        "id < :before AND coalesce(:kind = kind, :kind IS NULL) AND coalesce(:platform = platform, :platform IS NULL)",
        "coalesce(:acknowledged = (acknowledged IS NOT NULL), 1)",
        f"{_SECONDS.format('time')} <= :until AND {_SECONDS.format('coalesce(ended, updated, time)')} + 1 > :since",
        *(_HAS_WORD.format(f":{name}") for name in patterns),
    ]
    sql = f"{SELECT} WHERE {' AND '.join(conditions)} ORDER BY id DESC LIMIT :limit OFFSET :offset"
    values = asdict(search) | patterns | {"kind": kind, "acknowledged": acknowledged, "before": inf}
    left = inf if search.limit < 0 else search.limit
    while page := database.rows(sql, values | {"limit": min(left, PAGE)}):
        yield from cast(list[Alarm], page)
        left -= len(page)
        values |= {"before": page[-1]["id"], "offset": 0}

"""Reads the rows that are left in a damaged SQLite file. SQLite itself stops at the first bad page.

The layout of pages and records is in https://www.sqlite.org/fileformat2.html, sections 1.3 to 2.4.
"""

import sqlite3
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from mmap import mmap
from typing import Any

MAGIC = b"SQLite format 3\0"
HEADER_BYTES = 100
USUAL_PAGE_BYTES = 4096
MAX_INDEX_COLUMNS = 3  # in any of our files, with the key of its table

_INDEX_BRANCH, _TABLE_BRANCH, _INDEX_LEAF, _TABLE_LEAF = 2, 5, 10, 13
_NUMBER_BYTES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0)  # by serial type
_CLASSES: dict[str, tuple[type, ...]] = {"TEXT": (str,), "INTEGER": (int,), "REAL": (int, float), "BLOB": (bytes,)}
_UNREADABLE = (ValueError, IndexError, struct.error)

Record = tuple[int | None, list[Any]]
"""The rowid, if its table has one, and the values."""


@dataclass(frozen=True, slots=True)
class _Table:
    name: str
    has_rowid: bool
    columns: list[tuple[str, str, bool, bool]]
    """Name, type, whether it needs a value, and whether it stands for the rowid; in the order of a record."""

    def fits(self, record: Record) -> bool:
        """A row from before a column was added is short, but not as short as the entry of an index."""
        rowid, values = record
        if self.has_rowid != (rowid is not None) or not min(len(self.columns), MAX_INDEX_COLUMNS + 1) <= len(
            values
        ) <= len(self.columns):
            return False
        padded = values + [None] * (len(self.columns) - len(values))
        return all(
            not needed if value is None else isinstance(value, _CLASSES[kind]) and not is_rowid
            for (_, kind, needed, is_rowid), value in zip(self.columns, padded, strict=True)
        )

    def insert(self, database: sqlite3.Connection, record: Record) -> None:
        rowid, values = record
        row = {name: value for (name, _, _, is_rowid), value in zip(self.columns, values, strict=False) if not is_rowid}
        if self.has_rowid:
            row["rowid"] = rowid
        with suppress(sqlite3.IntegrityError):  # damage within the row
            sql = f"REPLACE INTO {self.name} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
            database.execute(sql, list(row.values()))


class DamagedFile:
    def __init__(self, data: mmap) -> None:
        self._data = data
        self._has_header = data[: len(MAGIC)] == MAGIC and len(data) >= HEADER_BYTES
        size = self._number(16, 2) if self._has_header else 0
        self._page_bytes = size if size >= 512 and size.bit_count() == 1 else USUAL_PAGE_BYTES
        self._unvisited = set(range(1, len(data) // self._page_bytes + 1))
        self._broken: set[str] = set()
        self.version = self._number(60, 4) if self._has_header else None
        """Its `user_version`."""

    def copy_into(self, database: sqlite3.Connection) -> list[str]:
        """Fills the tables of `database`, and names those that may have lost rows."""
        tables = _tables(database)
        schema = [values for _, values in self._tree(1, "") if len(values) == 5]
        roots = {name: root for _, name, _, root, _ in schema if isinstance(root, int)}
        for name, root in roots.items():
            for record in self._tree(root, name):
                if name in tables:
                    tables[name].insert(database, record)
        broken = [table for name, table in tables.items() if name in self._broken or name not in roots]

        # The pages below a lost one belong to no tree now. Their rows are known by the types of their values.
        self._unvisited -= set(self._free_pages())
        for page in sorted(self._unvisited):
            for record in self._tree(page, ""):
                if fitting := [table for table in broken if table.fits(record)]:
                    min(fitting, key=lambda table: len(table.columns)).insert(database, record)
        return [table.name for table in broken]

    def _tree(self, page: int, name: str) -> Iterator[Record]:
        """The records of a page and of all below it."""
        start = (page - 1) * self._page_bytes
        head = start + (HEADER_BYTES if page == 1 else 0)
        kind = self._data[head] if page in self._unvisited else None
        if kind not in (_INDEX_BRANCH, _TABLE_BRANCH, _INDEX_LEAF, _TABLE_LEAF):
            self._broken.add(name)
            return
        self._unvisited.remove(page)
        is_branch = kind in (_INDEX_BRANCH, _TABLE_BRANCH)
        pointers = head + (12 if is_branch else 8)
        for number in range(min(self._number(head + 3, 2), self._page_bytes // 4)):
            cell = start + self._number(pointers + 2 * number, 2)
            if is_branch:
                yield from self._tree(self._number(cell, 4), name)
            if kind != _TABLE_BRANCH:
                try:
                    yield self._record(cell + 4 * is_branch, has_rowid=kind == _TABLE_LEAF)
                except _UNREADABLE:
                    self._broken.add(name)
        if is_branch:
            yield from self._tree(self._number(head + 8, 4), name)

    def _record(self, at: int, has_rowid: bool) -> Record:
        size, at = _varint(self._data, at)
        rowid = None
        if has_rowid:
            rowid, at = _varint(self._data, at)
        # Section 1.6: how much of a long record stays on its page. The rest is in a chain of overflow pages.
        usable = self._page_bytes
        most = usable - 35 if has_rowid else (usable - 12) * 64 // 255 - 23
        least = (usable - 12) * 32 // 255 - 23
        local = size if size <= most else least + (size - least) % (usable - 4)
        local = local if local <= most else least
        payload = bytearray(self._data[at : at + local])
        link = at + local
        while len(payload) < size:
            page = self._number(link, 4)
            if not 0 < page * usable <= len(self._data) or size > len(self._data):
                raise ValueError("The chain is broken.")
            link = (page - 1) * usable
            payload += self._data[link + 4 : link + usable]
        return rowid, _values(bytes(payload[:size]))

    def _free_pages(self) -> Iterator[int]:
        """These hold rows that were deleted."""
        trunk = self._number(32, 4) if self._has_header else 0
        while trunk in self._unvisited:
            self._unvisited.remove(trunk)
            start = (trunk - 1) * self._page_bytes
            for number in range(min(self._number(start + 4, 4), self._page_bytes // 4)):
                yield self._number(start + 8 + 4 * number, 4)
            trunk = self._number(start, 4)

    def _number(self, at: int, size: int) -> int:
        return int.from_bytes(self._data[at : at + size])


def _tables(database: sqlite3.Connection) -> dict[str, _Table]:
    tables = {}
    for name, sql in database.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'").fetchall():
        if name.startswith("sqlite_"):
            continue
        has_rowid = "WITHOUT ROWID" not in sql
        described = database.execute(f"PRAGMA table_info({name})").fetchall()
        if not has_rowid:
            described.sort(key=lambda column: column[5] or inf)  # the key comes first
        lone_key = has_rowid and sum(bool(key) for *_, key in described) == 1
        columns = [
            (column, kind, bool(not_null) and default is None, lone_key and bool(key) and kind == "INTEGER")
            for _, column, kind, not_null, default, key in described
        ]
        tables[name] = _Table(name, has_rowid, columns)
    return tables


def _values(record: bytes) -> list[Any]:
    header_bytes, at = _varint(record, 0)
    body = header_bytes
    values: list[Any] = []
    while at < header_bytes:
        serial_type, at = _varint(record, at)
        size = (serial_type - 12) // 2 if serial_type >= 12 else _NUMBER_BYTES[serial_type]
        field = record[body : body + size]
        body += size
        if serial_type >= 12:
            values.append(field.decode() if serial_type % 2 else field)
        elif serial_type >= 8:
            values.append(serial_type - 8)
        elif serial_type == 7:
            values.append(struct.unpack(">d", field)[0])
        else:
            values.append(int.from_bytes(field, signed=True) if serial_type else None)
    if body != len(record) or not values:
        raise ValueError("The record does not have the length that its header gives.")
    return values


def _varint(data: bytes | mmap, at: int) -> tuple[int, int]:
    """The number, and where the next thing starts. No file of ours has one of nine bytes."""
    value = 0
    for end in range(at, at + 8):
        value = value << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            return value, end + 1
    raise ValueError("The number is too long.")

"""CSV and Parquet, a block of rows at a time, and only the columns that are used."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from halocline.config import Log
from halocline.errors import InputError
from halocline.feeds.logs.ais import exports
from halocline.feeds.logs.ais.cells import texts
from halocline.feeds.logs.ais.table import Block, Cells
from halocline.feeds.logs.compression import DAMAGE, LogFile
from halocline.feeds.logs.header import Header
from halocline.feeds.logs.tables import SAMPLE_ROWS, SPACES, Table, find_header
from halocline.feeds.nmea.sentences import Reject

BLOCK_BYTES = 1 << 22
BLOCK_ROWS = 40_000  # about as many
AS_THEY_ARE: dict[str, tuple[Any, ...]] = dict.fromkeys(("lat", "lon", "sog", "cog", "length"), (pa.float64(),))
AS_THEY_ARE |= {"point": (pa.binary(), pa.large_binary())}
"""The columns of Parquet that are not read as text."""


def from_csv(file: LogFile, log: Log) -> Cells | None:
    """None if it has no header."""
    header = find_header(file.lines(), exports.NAMES, log)
    if header is None:
        return None
    header.require(exports.NAMES, "time", log=log)
    table = Table(file.lines, header, log, usually_day_first=exports.identify(header).day_first)
    top = [row for _, row in islice(table.rows(), SAMPLE_ROWS) if len(row) >= len(header.cells)]
    _choose(header, [[row[at].strip() for row in top] for at in range(len(header.cells))], log)
    return Cells(header, _csv_blocks(file, table), "line", table.day_first())


def _choose(header: Header, sample: list[list[str]], log: Log) -> None:
    """Given the top of each column."""
    spellings = header.spellings()
    header.choose(exports.names_for(lambda name: sample[spellings[name]] if name in spellings else []), log)


def _csv_blocks(file: LogFile, table: Table) -> Iterator[Block]:
    skipped = line = table.header.line + 1
    for text in file.blocks(BLOCK_BYTES):
        *titles, text = text.split(b"\n", skipped)
        skipped -= len(titles)
        count = text.count(b"\n")
        block = _regular(text, table.header) or _irregular(text, table)
        block.numbers += line
        line += count
        yield block


def _regular(text: bytes, header: Header) -> Block | None:
    """None unless each line is one whole row, with a time that starts with a digit."""
    if header.delimiter == SPACES or (b'"' in text and f'{header.delimiter} "'.encode() in text):
        return None
    text = text.rstrip(b"\n")
    names = [str(at) for at in range(len(header.cells))]
    used = {str(at): pa.string() for at in header.columns.values()}
    try:
        columns = pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
            pyarrow.csv.ParseOptions(delimiter=header.delimiter),
            pyarrow.csv.ConvertOptions(include_columns=list(used), column_types=used, check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    cells = {quantity: texts(columns[str(at)].combine_chunks()) for quantity, at in header.columns.items()}
    timed = pc.all(pc.ascii_is_decimal(pc.utf8_slice_codeunits(cells["time"], 0, 1)), skip_nulls=False).as_py()
    if not timed or len(columns) != text.count(b"\n") + 1:
        return None
    return Block(cells, np.arange(len(columns)) + 1)


def _irregular(text: bytes, table: Table) -> Block:
    """Line by line, so that a bad one costs only itself."""
    header = table.header
    lines = text.decode().split("\n")
    numbered = list(replace(table, lines=lambda: iter(lines), header=replace(header, line=-1)).rows())
    least = max(header.columns.values()) + 1
    rejects = {}
    for index, (_, row) in enumerate(numbered):
        if len(row) != len(header.cells):
            try:
                table.check_width(row, least)
            except Reject as reject:
                rejects[index] = Reject(*reject.args)
                row[:] = [""] * least
    cells = {
        quantity: texts(pa.array([row[at] for _, row in numbered], pa.string()))
        for quantity, at in header.columns.items()
    }
    return Block(cells, np.array([line for line, _ in numbered], int), rejects)


def from_parquet(file: LogFile, log: Log) -> Cells:
    with _parquet(file) as parquet:
        top = next(parquet.iter_batches(SAMPLE_ROWS, use_threads=False), None)
        if top is None:
            raise InputError("is Parquet with no rows.")
        header = Header([field.name if not pa.types.is_nested(field.type) else "" for field in top.schema])
        sample = [() if pa.types.is_temporal(each.type) else each.drop_null().to_pylist() for each in top.columns]
    _choose(header, [list(map(str, column)) for column in sample], log)
    return Cells(header, _parquet_blocks(file, header), "row", exports.day_first(header, log))


def _parquet_blocks(file: LogFile, header: Header) -> Iterator[Block]:
    first = 1
    with _parquet(file) as parquet:
        names = {quantity: header.cells[at] for quantity, at in header.columns.items()}
        for group in range(parquet.num_row_groups):  # if they are read at once, Arrow's memory grows with them
            for batch in parquet.iter_batches(BLOCK_ROWS, [group], sorted(set(names.values())), use_threads=False):
                cells = {
                    quantity: batch[name] if batch[name].type in AS_THEY_ARE.get(quantity, ()) else texts(batch[name])
                    for quantity, name in names.items()
                }
                yield Block(cells, np.arange(len(batch)) + first)
                first += len(batch)


@contextmanager
def _parquet(file: LogFile) -> Iterator[Any]:
    try:
        with file.open() as data:
            yield pyarrow.parquet.ParquetFile(data, buffer_size=BLOCK_BYTES // 16, pre_buffer=False)
    except (pa.ArrowException, *DAMAGE) as error:
        raise InputError(f"is Parquet, but cannot be read: {str(error).strip().rstrip('.')}.") from None

"""Pictures as Parquet, written a group of rows at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow
import pyarrow.parquet

from halocline.picture import Picture
from halocline.wire import columns

BATCH_ROWS = 2000
"""So many are held as Python objects."""
GROUP_BATCHES = 32
"""In a row group, which is some 25 MB in Arrow's form. Each group leaves a few kB in memory for the file's footer."""

_TYPES = {
    bool: pyarrow.bool_(),
    int: pyarrow.int64(),
    float: pyarrow.float64(),
    str: pyarrow.string(),
    datetime: pyarrow.timestamp("ms", "UTC"),
    list[float]: pyarrow.list_(pyarrow.float64()),
    list[str]: pyarrow.list_(pyarrow.string()),
}
SCHEMA = pyarrow.schema({name: _TYPES[kind] for name, kind in columns.COLUMNS.items()})


def holds_pictures(path: Path) -> bool:
    try:
        return SCHEMA.names[0] in pyarrow.parquet.read_schema(path).names
    except pyarrow.ArrowInvalid:
        return False


@contextmanager
def writer(file: BinaryIO) -> Iterator[Callable[[Picture], None]]:
    """Gives the function that writes one picture."""
    rows: list[list[Any]] = []
    batches: list[pyarrow.RecordBatch] = []

    def end_batch() -> None:
        arrays = [  # `from_pandas` makes NaN null, as it is in JSON
            pyarrow.array(values, field.type, from_pandas=True)
            for values, field in zip(columns.by_column(rows).values(), SCHEMA, strict=True)
        ]
        batches.append(pyarrow.record_batch(arrays, schema=SCHEMA))
        rows.clear()

    def end_group() -> None:
        parquet.write_table(pyarrow.Table.from_batches(batches))
        batches.clear()

    def write(picture: Picture) -> None:
        rows.extend(columns.rows(picture))
        if len(rows) >= BATCH_ROWS:
            end_batch()
        if len(batches) >= GROUP_BATCHES:
            end_group()

    with pyarrow.parquet.ParquetWriter(file, SCHEMA, compression="zstd") as parquet:
        yield write
        end_batch()
        end_group()

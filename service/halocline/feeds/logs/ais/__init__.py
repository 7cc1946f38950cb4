"""AIS that is already decoded: CSV, Parquet and JSON. It is read a block of columns at a time."""

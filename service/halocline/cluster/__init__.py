"""A large archive in chunks, on every core or on a Dask cluster."""

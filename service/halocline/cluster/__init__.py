"""Replay of a large archive on a Dask cluster."""

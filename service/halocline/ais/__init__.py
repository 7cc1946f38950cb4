"""AIS vessels: their tracks, their store, how far the feed reaches, and how they look from a platform."""

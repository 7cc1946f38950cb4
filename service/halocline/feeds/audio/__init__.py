"""Audio files and raw streams to timed samples."""

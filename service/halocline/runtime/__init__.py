"""The sequencer that drives the engine, live and in replay."""

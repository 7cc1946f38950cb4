"""The stages, as plain synchronous objects that read no clock, file or socket."""

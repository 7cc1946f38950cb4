"""`halocline check`: what the sources of a config hold, and whether they fit together."""

"""Learning a site from its own recordings: harvest a labelled set, fine-tune on it, and compare."""

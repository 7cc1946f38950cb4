"""Where things are: the platform itself, and contacts from ranges and crossed bearings."""

"""Lines: their detection in frequency and direction, their tracks, and the sources that they belong to."""

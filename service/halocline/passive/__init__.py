"""Passive sonar for one platform: each kind of input, turned into tracks with their own sound."""

"""Beams, tracks and spectra."""

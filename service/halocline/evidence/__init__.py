"""Masses, association and DVE-NDS."""

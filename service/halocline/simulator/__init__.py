"""A synthetic sea."""

"""Chooses each normalizer's options from a column's values."""

"""Stored values."""

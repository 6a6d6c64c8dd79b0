"""Checks, verifies, adopts and undoes changes to adapters."""

"""A sample workspace on invented data."""

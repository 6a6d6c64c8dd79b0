"""Finds the records that are one entity. It knows nothing of files, git or gold."""

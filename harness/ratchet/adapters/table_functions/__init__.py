"""Runs a workspace's function on a whole table, in the sandbox, for the `python` step."""

"""Checks changes to prompts after they were measured: for `approve`, `verify`, `check` and `audit`."""

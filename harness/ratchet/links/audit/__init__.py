"""The track's part of `verify`, `check`, `adopt` and `undo`."""

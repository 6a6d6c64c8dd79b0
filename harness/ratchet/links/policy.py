"""The links track has no keys in the config. Its gold is in `gold/`, which is protected already."""

from ratchet.workspace.protection import TrackPolicy

POLICY = TrackPolicy()

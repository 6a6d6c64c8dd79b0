"""The one table of tracks.

A track is a package with three modules, which are imported only when a command needs them:

- `policy` has `POLICY`, a `workspace.protection.TrackPolicy`. The guard imports it, so it must load quickly.
- `config` has `CONFIG_MODEL`, the model of the track's keys in `ratchet.toml`. A track with no keys needs none.
- `track` has `TRACK`, a `core.track.Track`.
"""

from importlib import import_module
from types import ModuleType
from typing import Literal

TRACKS = {
    "adapter": "ratchet.adapters",
    "prompt": "ratchet.prompts",
    "link": "ratchet.links",
}
"""From the name that receipts give a track to its package."""


def import_part(track: str, part: Literal["policy", "config", "track"]) -> ModuleType:
    return import_module(f"{TRACKS[track]}.{part}")

"""Bounds the time that the search takes."""

from time import monotonic

MAX_SECONDS = 30


class TimeLimit:
    def __init__(self) -> None:
        self._end = monotonic() + MAX_SECONDS
        self.has_cut_short = False

    def has_passed(self) -> bool:
        """Ask only before work that would then be left undone."""
        self.has_cut_short = monotonic() > self._end
        return self.has_cut_short

"""The sections of the benchmark. Each is a function that takes a `Bench` and returns a `Table`."""

from dataclasses import dataclass
from pathlib import Path

MIN_SIZE = 200


@dataclass(frozen=True)
class Bench:
    folder: Path
    """A scratch folder for the section."""
    scale: float

    def size(self, full: int, least: int = MIN_SIZE) -> int:
        return max(round(full * self.scale), least)

    def sizes(self, large: int, least: int = MIN_SIZE) -> tuple[int, int]:
        """Return one size and ten times that, which at full scale is `large`."""
        small = self.size(large // 10, least)
        return small, 10 * small

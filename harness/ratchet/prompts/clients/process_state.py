"""What the user's code may set for the whole process as it is imported, and how to start afresh from before that."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ProcessState:
    environment: Mapping[str, str]
    import_path: Sequence[str]
    folder: Path

    @classmethod
    def now(cls) -> "ProcessState":
        return cls(dict(os.environ), list(sys.path), Path.cwd())

    def restore(self) -> None:
        os.environ.clear()
        os.environ.update(self.environment)
        sys.path[:] = self.import_path
        os.chdir(self.folder)


@dataclass(frozen=True)
class OwnProcess:
    """How to start a process for one side's runner."""

    state: ProcessState
    sources: Mapping[str, bytes]
    """That side's version of the workspace's modules."""
    loaded_first: Sequence[str]
    """Its other functions, whose modules may prepare the ground for the runner, as by reading a `.env` file."""

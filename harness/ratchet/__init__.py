"""Ratchet lands a change to an adapter or a prompt only on evidence that its proposer does not control."""

from typing import TYPE_CHECKING

from ratchet.workspace.errors import AmbiguityError, DriftError, EvidenceError, InputError, RatchetError

if TYPE_CHECKING:
    from ratchet.api import (
        LoadedAdapter,
        MergeResult,
        Result,
        RunAllResult,
        RunResult,
        load_adapter,
        merge,
        run,
        run_all,
    )

__all__ = [
    "AmbiguityError",
    "DriftError",
    "EvidenceError",
    "InputError",
    "LoadedAdapter",
    "MergeResult",
    "RatchetError",
    "Result",
    "RunAllResult",
    "RunResult",
    "load_adapter",
    "merge",
    "run",
    "run_all",
]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    # Every command and the hook import this package, and most of them never need polars.
    if name not in __all__:
        raise AttributeError(f"module 'ratchet' has no attribute {name!r}")
    from ratchet import api  # noqa: PLC0415 - it loads polars

    return getattr(api, name)

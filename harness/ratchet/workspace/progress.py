"""Long work says how far it has got. Whether anyone is told is up to the command line."""

from collections.abc import Callable

listeners: list[Callable[[str, float], None]] = []


def report(work: str, share: float) -> None:
    for listener in listeners:
        listener(work, share)

"""What `work` has done, so that it goes on after an interruption and pays for nothing twice. It holds no data."""

import fcntl
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ratchet.core.change import Target
from ratchet.workspace.errors import SetupError
from ratchet.workspace.files import decode, replacing
from ratchet.workspace.models import Frozen, load_json, parse
from ratchet.workspace.workspace import Workspace


class Progress(Frozen):
    """How far the work on one subject has got."""

    state: str
    """The subject's state, as its track gives it. In another state the work starts again."""
    pending: str | None = None
    """The id of the last change that `work` left for a person."""
    finished: list[str] = []
    """The proposers that have done what they can."""


class OpenRun(Frozen):
    """A run that has not reached its end."""

    files: list[str]
    agent: bool
    dollars: float
    spent: float = 0
    only: list[str] | None = None
    """The subjects for which the agent was agreed to, once there has been a scope."""

    def may_send(self, target: Target) -> bool:
        return self.agent and (self.only is None or _key(target) in self.only)

    def agreed_for(self, targets: Iterable[Target]) -> "OpenRun":
        return self.model_copy(update={"only": [_key(target) for target in targets if self.may_send(target)]})


class Entries(Frozen):
    open_run: OpenRun | None = None
    subjects: dict[str, Progress] = {}


class Journal:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._entries = Entries()
        if file.exists():
            self._entries = parse(Entries, load_json(decode(file.read_bytes(), str(file)), str(file)), str(file))

    @property
    def open_run(self) -> OpenRun | None:
        return self._entries.open_run

    def set_open_run(self, run: OpenRun | None) -> None:
        self._save(self._entries.model_copy(update={"open_run": run}))

    def progress(self, target: Target) -> Progress | None:
        return self._entries.subjects.get(_key(target))

    def set_progress(self, target: Target, progress: Progress) -> None:
        self._save(self._entries.model_copy(update={"subjects": self._entries.subjects | {_key(target): progress}}))

    def _save(self, entries: Entries) -> None:
        if entries != self._entries:
            with replacing(self._file) as scratch:
                scratch.write_text(entries.model_dump_json(indent=2), encoding="utf-8")
            self._entries = entries


@contextmanager
def open_journal(workspace: Workspace) -> Iterator[Journal]:
    """Two runs at once would each spend the budget on the same subjects, so the second is refused."""
    folder = workspace.own_folder("work")
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SetupError("ratchet work is running in this workspace already.", "wait for it, or stop it") from None
        yield Journal(folder / "journal.json")


def _key(target: Target) -> str:
    return f"{target.track}/{target.name}"

"""A prompt as one commit has it, with the workspace's ledger and its cache of replies."""

import posixpath
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import Field, RootModel, ValidationError

from ratchet.core.receipts import ledger
from ratchet.prompts import task as tasks
from ratchet.prompts.budget import Budget
from ratchet.prompts.calls import Caller
from ratchet.prompts.config import FUNCTION, Limits, PromptsConfig
from ratchet.prompts.data import Row
from ratchet.prompts.ledger import Ledger, Looked, Settled, Trained
from ratchet.prompts.replies import Replies
from ratchet.prompts.split import rows_in
from ratchet.prompts.task import Task
from ratchet.workspace.config import CONFIG, load_config, locate
from ratchet.workspace.errors import InputError, SetupError
from ratchet.workspace.files import LFS_POINTER, Recording, refuse_lfs_pointer
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace


class Kept(RootModel[Trained | Looked | Settled]):
    root: Trained | Looked | Settled = Field(discriminator="kind")


@dataclass(frozen=True)
class GitShelf:
    workspace: Workspace

    def entries(self) -> list[Trained | Looked | Settled]:
        """An entry that a commit has damaged is read from its earlier version."""
        found, versions = [], ledger.all_versions(self.workspace)
        for path, data in versions:
            with suppress(ValidationError):
                found.append((path, Kept.model_validate_json(data).root))
        if lost := sorted(dict(versions).keys() - dict(found).keys()):
            raise InputError(f"{lost[0]} is no entry that this version of Ratchet can read.", "upgrade Ratchet")
        return sorted((entry for _, entry in found), key=lambda entry: entry.at)

    def add(self, entry: Trained | Looked | Settled) -> None:
        ledger.add(self.workspace, entry.id, f"{entry.model_dump_json(indent=2)}\n".encode())

    def locked(self) -> AbstractContextManager[object]:
        return self.workspace.locked()


@dataclass(frozen=True)
class CommittedPrompt:
    workspace: Workspace
    head: Tree
    files: Recording
    ledger: Ledger
    task: Task

    @classmethod
    def at(cls, workspace: Workspace, head: Tree, name: str) -> "CommittedPrompt":
        prompts = load_config(head).section(PromptsConfig).prompts
        if name not in prompts:
            known = f"There are {', '.join(prompts)}." if prompts else "There are none yet."
            raise InputError(
                f"The committed {CONFIG} has no prompt {name!r}. {known}", "ratchet prompt new NAME --data FILE"
            )
        files, looks = Recording(head), Ledger(GitShelf(workspace))
        task = tasks.load(name, prompts[name], files, partial(labelled, workspace, head), looks.trained)
        return cls(workspace, head, files, looks, task)

    @property
    def path(self) -> str:
        return posixpath.normpath(self.task.config.prompt)

    @contextmanager
    def caller(self, limits: Limits | None = None, *, cached: bool = True) -> Iterator[Caller]:
        path = self.workspace.repo.state_dir / "replies" / "replies.sqlite" if cached else None
        with closing(Replies(path)) as replies:
            yield Caller(self.task.model, self.task.runner, replies, Budget(limits or self.task.config.budget))

    def cached(self, caller: Caller) -> dict[Row, str]:
        """The incumbent's replies on train, as far as they are at hand."""
        rows = rows_in(self.task.split.train)
        replies = map(caller.cached, self.task.requests(self.task.incumbent, rows))
        return {row: reply for row, reply in zip(rows, replies, strict=True) if reply is not None}


def labelled(workspace: Workspace, head: Tree, path: str) -> bytes:
    """From the commit. Data that git ignores or cannot see comes from disk, and the regime pins its digest."""
    plain = workspace.location(locate(path, workspace.root))
    if (content := head.read(plain)) is not None and not content.startswith(LFS_POINTER):
        return content
    if content is None and untracked(workspace, plain):
        raise SetupError(f"{plain} is not committed.", "commit it, or have git ignore it")
    return on_disk(workspace, path)


def on_disk(workspace: Workspace, path: str) -> bytes:
    file = Path(locate(path, workspace.root))
    if not file.is_file():
        raise InputError(f"There is no file {path}.", "put it there, or correct its path")
    content = file.read_bytes()
    refuse_lfs_pointer(content, path)
    return content


def untracked(workspace: Workspace, path: str) -> bool:
    return not posixpath.isabs(path) and bool(workspace.repo.uncommitted([path]))


def unseen(workspace: Workspace, name: str) -> list[str]:
    """The prompt's files that have changes which the last commit lacks."""
    config = load_config(workspace.repo.head()).section(PromptsConfig).prompts.get(name)
    if config is None:
        return workspace.repo.uncommitted([CONFIG])
    named = [config.prompt, config.data, config.config, config.base, config.score, config.mutations]
    texts = [one for one in [*named, config.model and config.model.runner] if isinstance(one, str)]
    paths = (f"{one.partition(':')[0].replace('.', '/')}.py" if FUNCTION.fullmatch(one) else one for one in texts)
    inside = [path for path in map(posixpath.normpath, paths) if not path.startswith(("/", ".."))]
    return workspace.repo.uncommitted([CONFIG, *inside])

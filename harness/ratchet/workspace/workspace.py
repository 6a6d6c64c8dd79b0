"""A git repository with a `ratchet.toml`."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ratchet.workspace.cache import Cache
from ratchet.workspace.config import CONFIG, is_url
from ratchet.workspace.errors import SetupError
from ratchet.workspace.files import Folder
from ratchet.workspace.git import Repo


@dataclass(frozen=True)
class WorkingTree(Folder):
    """The files on disk as git would commit them, without the Windows line ends that git may have given them."""

    repo: Repo

    def read(self, path: str) -> bytes | None:
        data = super().read(path)
        if data is None or b"\r\n" not in data:
            return data
        with_line_feeds = data.replace(b"\r\n", b"\n")
        committed_as = self.repo.try_run("hash-object", "--", path)
        if committed_as == self.repo.run("hash-object", "--stdin", f"--path={path}", stdin=with_line_feeds):
            return with_line_feeds
        return data


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def find(cls, folder: Path) -> "Workspace":
        """Return the workspace that holds `folder`."""
        for root in (folder, *folder.parents):
            if (root / CONFIG).is_file():
                return cls(root)
            if (root / ".git").exists():
                break
        raise SetupError(f"There is no {CONFIG} in {folder} or above it.", "ratchet init --schema FILE")

    @cached_property
    def repo(self) -> Repo:
        """This is opened on first use, because `run` needs no git in an exported tree."""
        return Repo(self.root)

    @cached_property
    def disk(self) -> WorkingTree:
        return WorkingTree(self.root, self.repo)

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.repo.state_dir / "cache")

    def location(self, typed: str) -> str:
        """Return a path from the command line as the config holds it: relative to the workspace if it is inside."""
        if typed.startswith("${") or is_url(typed):
            return typed
        path = Path(os.path.abspath(Path(typed).expanduser()))  # noqa: PTH100 - a link such as "latest" must stay a link
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def refs(self, kind: str) -> str:
        """Return the folder for this workspace's refs of one kind. One repository can hold several workspaces."""
        folder = "refs/ratchet"
        if self.repo.prefix:
            folder += f"/in-{self.repo.prefix.encode().hex()}"
        # A change that was reviewed in one git worktree cannot be approved in another.
        if kind == "pending" and self.repo.git_dir.resolve() != self.repo.state_dir.parent:
            folder += f"/at-{self.repo.git_dir.name}"
        return f"{folder}/{kind}"

    def own_folder(self, kind: str) -> Path:
        """Return the folder under `.git` for this workspace's files of one kind. It goes with a linked worktree."""
        return self.repo.git_dir / "ratchet" / kind / (self.repo.prefix.encode().hex() or "root")

    @contextmanager
    def locked(self, *, wait: bool = True) -> Iterator[bool]:
        """Let one command at a time move refs, and yield whether this one has the lock.

        The system frees the lock however its holder ends.
        """
        self.repo.state_dir.mkdir(exist_ok=True)
        with (self.repo.state_dir / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
                acquired = True
            except BlockingIOError:
                acquired = False
            yield acquired

"""A git repository with a `ratchet.toml`."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ratchet.workspace.cache import Cache
from ratchet.workspace.config import CONFIG, is_url, load_config
from ratchet.workspace.errors import SetupError
from ratchet.workspace.files import Folder
from ratchet.workspace.git import Repo


@dataclass(frozen=True)
class Checkout(Folder):
    """The working tree's files as git would commit them: without the Windows line ends that it may have given them."""

    repo: Repo

    def read(self, path: str) -> bytes | None:
        data = super().read(path)
        if data is None or b"\r\n" not in data:
            return data
        plain = data.replace(b"\r\n", b"\n")
        stored = self.repo.attempt("hash-object", "--", path)
        return plain if stored == self.repo.run("hash-object", "--stdin", stdin=plain) else data


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.repo = Repo(root)
        self.disk = Checkout(root, self.repo)

    @classmethod
    def around(cls, folder: Path) -> "Workspace":
        for root in (folder, *folder.parents):
            if (root / CONFIG).is_file():
                return cls(root)
            if (root / ".git").exists():
                break
        raise SetupError(f"There is no {CONFIG} in {folder} or above it.", "ratchet init --schema FILE")

    @cached_property
    def cache(self) -> Cache:
        cache = Cache(self.repo.state_dir / "cache")
        cache.prune()
        return cache

    def location(self, typed: str) -> str:
        """A path from the command line as the config holds it: relative to the workspace if it is inside."""
        if typed.startswith("${") or is_url(typed):
            return typed
        path = Path(os.path.abspath(Path(typed).expanduser()))  # noqa: PTH100 - a link stays a link: it may be "latest"
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def uncommitted_policy(self) -> list[str]:
        inside = [path for path in load_config(self.repo.head()).schemas if not path.startswith(("/", ".."))]
        return self.repo.uncommitted([CONFIG, "gold", *inside], ignored=True)

    def refs(self, kind: str) -> str:
        """The folder for this workspace's refs of one kind. One repository can hold several workspaces."""
        nested = f"in-{self.repo.prefix.encode().hex()}/" if self.repo.prefix else ""
        # What one worktree has reviewed is not another's to approve.
        linked = kind == "pending" and self.repo.git_dir.resolve() != self.repo.state_dir.parent
        return f"refs/ratchet/{nested}{f'at-{self.repo.git_dir.name}/' * linked}{kind}"

    @contextmanager
    def locked(self, *, wait: bool = True) -> Iterator[bool]:
        """One command at a time moves refs. The system frees the lock however its holder ends."""
        self.repo.state_dir.mkdir(exist_ok=True)
        with (self.repo.state_dir / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
                ours = True
            except BlockingIOError:
                ours = False
            yield ours

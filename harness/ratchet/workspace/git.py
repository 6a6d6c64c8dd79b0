"""The one module that talks to git. Paths are relative to the workspace, which may be a subfolder of the repository."""

import os
import subprocess
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ratchet.workspace.errors import InputError, SetupError
from ratchet.workspace.filters import Filters
from ratchet.workspace.objects import ObjectReader

if TYPE_CHECKING:
    from git import Git

# A hook or an alias passes these on, and they would point every command at its repository instead of ours.
INHERITED_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
)
FILE_MODE = "100644"
EXECUTABLE_MODE = "100755"
SUBMODULE_MODE = "160000"
LINK_MODE = "120000"
REMEMBERED_TREES = 4


class GitError(SetupError):
    """A git command failed."""

    def __init__(self, command: str, stderr: str) -> None:
        super().__init__(f"git {command} failed: {stderr}", "fix that, then run the command again")
        self.stderr = stderr


@dataclass(frozen=True)
class TreeEntry:
    mode: str
    oid: str


class NotAFileError(InputError):
    """A commit has a symbolic link or a submodule where a file was wanted."""

    def __init__(self, path: str, entry: TreeEntry) -> None:
        kind = "symbolic link" if entry.mode == LINK_MODE else "submodule"
        super().__init__(f"{path} is a {kind}, so no commit pins its content.", "commit the file itself")
        self.oid = entry.oid


def own_environment() -> dict[str, str]:
    """Return the environment for a program that must find the workspace's repository, such as a hook."""
    return {name: value for name, value in os.environ.items() if name not in INHERITED_VARIABLES}


def _open_git(root: Path) -> "Git":
    try:
        from git import Git  # noqa: PLC0415 - GitPython fails at import if git is missing
    except ImportError:
        raise SetupError("git is not on the PATH.", "install git") from None

    class OwnGit(Git):
        def execute(self, command: Any, **options: Any) -> Any:  # type: ignore[override]
            # GitPython can add to the environment but not take from it, and the host program's must stay as it is.
            given = options.get("env") or {}
            inherited = [name for name in INHERITED_VARIABLES if name in os.environ and name not in given]
            launcher = ["env", *(f"-u{name}" for name in inherited)] if inherited else []
            return super().execute([*launcher, *command], **options)

    return OwnGit(root)


class Repo:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.hook_index = Path(index).absolute() if (index := os.environ.get("GIT_INDEX_FILE")) else None
        """The index of the commit under way, when Ratchet runs as its hook."""
        self._git = _open_git(root)
        # Replacement objects would let a clone show an auditor other content than its commits name.
        self._git.update_environment(GIT_NO_REPLACE_OBJECTS="1", GIT_LITERAL_PATHSPECS="1")
        self._contents = ObjectReader(self._git, with_content=True)
        self._ids = ObjectReader(self._git, with_content=False)
        # Through a proxy, the processes that read objects end as soon as this object is dropped.
        self.filters = Filters(weakref.proxy(self))
        self.list_tree = lru_cache(REMEMBERED_TREES)(partial(_list_tree, weakref.proxy(self)))
        """Lists the files of a commit or a tree, by its id. A command asks for the same few many times."""

    def raw(self, *args: str, stdin: bytes = b"", index: Path | None = None) -> bytes:
        env = {"GIT_INDEX_FILE": str(index)} if index else {}
        running = self._git.execute(["git", *args], istream=subprocess.PIPE, as_process=True, env=env)
        assert running.proc
        out, err = running.proc.communicate(stdin)
        if running.proc.returncode:
            message = " ".join(err.decode(errors="replace").split())
            raise GitError(next(word for word in args if word[0] != "-" and "=" not in word), message)
        return bytes(out)

    def run(self, *args: str, stdin: bytes = b"", index: Path | None = None) -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin, index=index)).removesuffix("\n")

    def try_run(self, *args: str) -> str | None:
        """Return the output, or None if the command fails. Some commands answer a question by failing."""
        try:
            return self.run(*args)
        except GitError:
            return None

    @cached_property
    def _paths(self) -> list[str]:
        try:
            return self.run("rev-parse", "--absolute-git-dir", "--git-common-dir", "--show-prefix").split("\n")
        except GitError as error:
            if "not a git repository" not in error.stderr:
                raise
            raise SetupError(
                f"{self.root} is not in a git repository.", "git init, then commit the workspace"
            ) from None

    @property
    def git_dir(self) -> Path:
        return Path(self._paths[0])

    @property
    def state_dir(self) -> Path:
        """The folder of Ratchet's cache and lock. Under .git it is never committed, and no implementer may read it."""
        return (self.root / self._paths[1] / "ratchet").resolve()

    @property
    def prefix(self) -> str:
        return self._paths[2]

    def resolve(self, revision: str) -> str | None:
        return self.try_run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def tip(self, ref: str) -> str | None:
        """Like `resolve`, for a ref whose name no user has typed. It asks the process that reads objects."""
        try:
            found = self._contents.get(f"{ref}^{{commit}}")
        except OSError:
            # Ctrl-C has ended that process, or there is no repository for it to read.
            return self.resolve(ref)
        return found[0] if found else None

    def head(self) -> "Tree":
        commit = self.tip("HEAD")
        if commit is None:
            raise SetupError("This repository has no commit yet.", "commit ratchet.toml and the schema")
        return Tree(self, commit)

    def at(self, revision: str) -> "Tree":
        commit = self.resolve(revision)
        if commit is None:
            self.require_history()
            raise InputError(f"git knows no commit {revision!r}.", "check the name, or git fetch it")
        return Tree(self, commit)

    @property
    def is_shallow(self) -> bool:
        return self.run("rev-parse", "--is-shallow-repository") == "true"

    def require_history(self) -> None:
        if self.is_shallow:
            raise SetupError(
                "This is a shallow clone, so the history that this needs is missing.",
                "git fetch --unshallow (in GitHub Actions, check out with fetch-depth: 0)",
            )

    def identity(self) -> str:
        """Return the name and address that the user has set. git would otherwise make some up from the host's name."""
        author = self.try_run("-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT")
        committer = self.try_run("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT")
        if author is None or committer is None:
            raise SetupError(
                "git has no identity, and a receipt must name a person.",
                'git config --global user.name "Your Name" && git config --global user.email you@example.com',
            )
        return author.rsplit(" ", 2)[0]

    @property
    def version(self) -> tuple[int, ...]:
        return self._git.version_info

    @cached_property
    def config_keys(self) -> set[str]:
        return set(self.run("config", "--list", "--name-only", "-z").split("\0"))

    @cached_property
    def hooks_dir(self) -> Path:
        return (self.root / self.run("rev-parse", "--git-path", "hooks")).absolute()

    def read(self, name: str, path: str | None = None) -> bytes:
        """Return an object's content. Given a blob's path, return it as that path's smudge filter gives it back."""
        if path is not None and self.filters.applies_to(path):
            return self.filters.smudge(name, path)
        found = self._contents.get(name)
        if found is None:
            raise GitError("cat-file", f"the object {name} is missing")
        return found[1]

    def reopen(self) -> None:
        """Make the next read start a new process, because Ctrl-C in a terminal ends the one that was running."""
        self._contents.close()
        self._ids.close()

    def oid(self, name: str) -> str | None:
        found = self._ids.get(name)
        return found[0] if found else None

    def store(self, data: bytes) -> str:
        return self.run("hash-object", "-w", "--stdin", stdin=data)

    def refs(self, folder: str) -> dict[str, str]:
        """Return what each ref in `folder` points to, by its name within the folder."""
        lines = self.run("for-each-ref", "--format=%(refname) %(objectname)", f"{folder}/").splitlines()
        return {name.removeprefix(f"{folder}/"): oid for name, oid in map(str.split, lines)}

    def update_refs(self, changes: Mapping[str, str | None]) -> None:
        commands = (f"update {ref} {oid}\n" if oid else f"delete {ref}\n" for ref, oid in changes.items())
        self.run("update-ref", "--stdin", stdin="".join(commands).encode())

    def staged(self, paths: list[str]) -> dict[str, TreeEntry]:
        rows = (row.split("\t", 1) for row in self.run("ls-files", "--stage", "-z", "--", *paths).split("\0") if row)
        return {path: TreeEntry(*info.split()[:2]) for info, path in rows}

    def stage(self, entries: Mapping[str, TreeEntry | None], index: Path | None = None) -> None:
        lines = ""
        for path, entry in entries.items():
            if entry is None:
                # Mode 0 removes a path. The null id is as long as any id in this repository's hash.
                entry = TreeEntry("0", "0" * len(self.run("hash-object", "--stdin")))
            lines += f"{entry.mode} {entry.oid}\t{self.prefix}{path}\0"
        self.run("update-index", "-z", "--index-info", stdin=os.fsencode(lines), index=index)

    @contextmanager
    def index_of(self, base: "Tree | None", changed: Mapping[str, bytes | None]) -> Iterator[Path]:
        """Yield a temporary index that holds `base` with some files changed. The user's own index is not touched."""
        with tempfile.TemporaryDirectory(prefix="ratchet-") as folder:
            index = Path(folder, "index")
            self.run("read-tree", base.commit if base else "--empty", index=index)
            entries: dict[str, TreeEntry | None] = dict.fromkeys(changed)
            self.filters.look_up(changed)
            for path, data in changed.items():
                if data is not None:
                    old = base.entries.get(path) if base else None
                    new_mode = EXECUTABLE_MODE if data.startswith(b"#!/bin/sh") else FILE_MODE
                    entries[path] = TreeEntry(old.mode if old else new_mode, self.filters.store(data, path))
            self.stage(entries, index)
            yield index

    def commit(self, tree: str, parent: "Tree | None", message: str, *, sign: bool = False) -> str:
        """Make a commit that nothing points to yet."""
        parents = ["-p", parent.commit] if parent else []
        return self.run("commit-tree", tree, *parents, "-S" if sign else "--no-gpg-sign", stdin=message.encode())

    @property
    def is_detached(self) -> bool:
        return self.try_run("symbolic-ref", "--quiet", "HEAD") is None

    def uncommitted(self, paths: list[str], *, ignored: bool = False) -> list[str]:
        options = "--porcelain", "-z", "--no-renames", "-uall", f"--ignored={'traditional' if ignored else 'no'}"
        rows = self.run("--no-optional-locks", "status", *options, "--", *paths)
        return [row[3:].removeprefix(self.prefix) for row in rows.split("\0") if row]


def _list_tree(repo: Repo, oid: str) -> dict[str, TreeEntry]:
    rows = (row.split("\t", 1) for row in repo.run("ls-tree", "-r", "-z", oid).split("\0") if row)
    return {path: TreeEntry(info[:6], info.rpartition(" ")[2]) for info, path in rows}


@dataclass(frozen=True)
class Tree:
    """The workspace's files in one commit."""

    repo: Repo
    commit: str

    @cached_property
    def entries(self) -> dict[str, TreeEntry]:
        return dict(self.repo.list_tree(self.commit))

    def read(self, path: str) -> bytes | None:
        entry = self.entries.get(path)
        if entry and entry.mode in (LINK_MODE, SUBMODULE_MODE):
            raise NotAFileError(path, entry)
        if entry is None:
            return None
        is_filtered = self.repo.filters.applies_to(path, among=self.entries)
        return self.repo.read(entry.oid, path if is_filtered else None)

    def under(self, folder: str) -> list[str]:
        return sorted(path for path in self.entries if path.startswith(f"{folder}/"))

    def is_link(self, path: str) -> bool:
        """Tell whether the path or a folder above it is a symlink, in this commit or on disk."""
        steps = [step.as_posix() for step in (Path(path), *Path(path).parents[:-1])]
        committed = (self.entries[step].mode for step in steps if step in self.entries)
        return LINK_MODE in committed or any((self.repo.root / step).is_symlink() for step in steps)


@dataclass(frozen=True)
class FileChange:
    """One file's blob in a commit's parent, and in the commit. None is a file that is absent."""

    path: str
    old: str | None
    new: str | None


@dataclass(frozen=True)
class CommitDiff:
    """A commit beside one of its parents. A merge has one of these for each parent that it differs from."""

    commit: str
    parents: list[str]
    parent: str | None
    changes: list[FileChange]


def commit_diffs(repo: Repo, revisions: list[str]) -> list[CommitDiff]:
    """Return every change to the workspace's files in these commits, the newest first."""
    listed = repo.run("rev-list", "--topo-order", "--parents", *revisions, "--").splitlines()
    parents = {commit: rest for commit, *rest in map(str.split, listed)}
    # Plumbing, because the user's config can make `git log` follow renames, hide a root commit or skip a merge.
    pairs = [(commit, parent) for commit, rest in parents.items() for parent in rest or [""]]
    lines = "".join(f"{commit} {parent}\n" if parent else f"{commit}\n" for commit, parent in pairs)
    options = "--stdin", "--always", "--root", "-r", "-z", "--no-renames", "--no-abbrev", "--relative"
    words = iter(repo.run("diff-tree", *options, stdin=lines.encode()).split("\0"))
    remaining_pairs = iter(pairs)
    diffs: list[CommitDiff] = []
    for word in words:
        if word.startswith(":"):
            old, new = word.split()[2:4]
            diffs[-1].changes.append(FileChange(next(words), _unless_null(old), _unless_null(new)))
        elif word:
            commit, parent = next(remaining_pairs)
            diffs.append(CommitDiff(commit, parents[commit], parent or None, []))
    return [diff for diff in diffs if diff.changes]


def _unless_null(oid: str) -> str | None:
    return oid if oid.strip("0") else None

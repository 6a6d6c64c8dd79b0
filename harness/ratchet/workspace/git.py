"""The one module that talks to git. Paths are relative to the workspace, which may be a subfolder of the repository."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ratchet.workspace.errors import InputError, SetupError

# A hook or an alias passes these on, and they would point every command at its repository instead of ours.
INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")
FILE_MODE, LINK_MODE = "100644", "120000"


class GitError(SetupError):
    """git itself said no."""


@dataclass(frozen=True)
class Entry:
    mode: str
    oid: str


class Repo:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.hook_index = Path(index).absolute() if (index := os.environ.get("GIT_INDEX_FILE")) else None
        """The index of the commit under way, when Ratchet runs as its hook."""
        for name in INHERITED:
            os.environ.pop(name, None)
        try:
            from git import Git
        except ImportError:
            raise SetupError("git is not on the PATH.", "install git") from None
        self._git = Git(root)
        # Replacement objects would let a clone show an auditor other content than its commits name.
        self._git.update_environment(GIT_NO_REPLACE_OBJECTS="1", GIT_LITERAL_PATHSPECS="1")

    def raw(self, *args: str, stdin: bytes = b"", index: Path | None = None) -> bytes:
        env = {"GIT_INDEX_FILE": str(index)} if index else {}
        running = self._git.execute(["git", *args], istream=subprocess.PIPE, as_process=True, env=env)
        assert running.proc
        out, err = running.proc.communicate(stdin)
        if running.proc.returncode:
            said = " ".join(err.decode(errors="replace").split())
            raise GitError(f"git {args[0]} failed: {said}", "mend that, then run the command again")
        return bytes(out)

    def run(self, *args: str, stdin: bytes = b"", index: Path | None = None) -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin, index=index)).removesuffix("\n")

    def attempt(self, *args: str) -> str | None:
        """For the commands whose failure is an answer."""
        try:
            return self.run(*args)
        except GitError:
            return None

    @cached_property
    def _places(self) -> list[str]:
        try:
            return self.run("rev-parse", "--absolute-git-dir", "--git-common-dir", "--show-prefix").split("\n")
        except GitError as error:
            if "not a git repository" not in error.cause:
                raise
            raise SetupError(
                f"{self.root} is not in a git repository.", "git init, then commit the workspace"
            ) from None

    @property
    def git_dir(self) -> Path:
        return Path(self._places[0])

    @property
    def state_dir(self) -> Path:
        """Ratchet's cache and lock. Under .git it is never committed, and no implementer may read it."""
        return (self.root / self._places[1] / "ratchet").resolve()

    @property
    def prefix(self) -> str:
        return self._places[2]

    def resolve(self, revision: str) -> str | None:
        return self.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def head(self) -> "Tree":
        commit = self.resolve("HEAD")
        if commit is None:
            raise SetupError("This repository has no commit yet.", "commit ratchet.toml and the schema")
        return Tree(self, commit)

    def at(self, revision: str) -> "Tree":
        commit = self.resolve(revision)
        if commit is None:
            self.require_history()
            raise InputError(f"git knows no commit {revision!r}.", "check the name, or git fetch it")
        return Tree(self, commit)

    def require_history(self) -> None:
        if self.run("rev-parse", "--is-shallow-repository") == "true":
            raise SetupError(
                "This is a shallow clone, so the history that this needs is missing.",
                "git fetch --unshallow (in GitHub Actions, check out with fetch-depth: 0)",
            )

    def identity(self) -> str:
        """Name and address as the user has set them: git would otherwise make some up from the host's name."""
        idents = [
            self.attempt("-c", "user.useConfigOnly=true", "var", f"GIT_{who}_IDENT") for who in ("AUTHOR", "COMMITTER")
        ]
        if idents[0] is None or idents[1] is None:
            raise SetupError(
                "git has no identity, and a receipt must name a person.",
                'git config --global user.name "Your Name" && git config --global user.email you@example.com',
            )
        return idents[0].rsplit(" ", 2)[0]

    def read(self, name: str) -> bytes:
        """An object's content, through one long-lived process."""
        return bytes(self._git.get_object_data(name)[3])

    def reopen(self) -> None:
        """Ctrl-C in a terminal ends that process too. The next read starts another."""
        self._git.clear_cache()

    def oid(self, name: str) -> str | None:
        try:
            return os.fsdecode(self._git.get_object_header(name)[0])
        except ValueError:
            return None

    def store(self, data: bytes) -> str:
        return self.run("hash-object", "-w", "--stdin", stdin=data)

    def refs(self, folder: str) -> dict[str, str]:
        """By name within `folder`, what each ref points to."""
        lines = self.run("for-each-ref", "--format=%(refname) %(objectname)", f"{folder}/").splitlines()
        return {name.removeprefix(f"{folder}/"): oid for name, oid in map(str.split, lines)}

    def update_refs(self, changes: Mapping[str, str | None]) -> None:
        commands = (f"update {ref} {oid}\n" if oid else f"delete {ref}\n" for ref, oid in changes.items())
        self.run("update-ref", "--stdin", stdin="".join(commands).encode())

    def staged(self, paths: list[str]) -> dict[str, Entry]:
        rows = (row.split("\t", 1) for row in self.run("ls-files", "--stage", "-z", "--", *paths).split("\0") if row)
        return {path: Entry(*info.split()[:2]) for info, path in rows}

    def stage(self, entries: Mapping[str, Entry | None], index: Path | None = None) -> None:
        gone = Entry("0", "0" * len(self.run("hash-object", "--stdin"))) if None in entries.values() else None
        rows = ((entry or gone, path) for path, entry in entries.items())
        lines = "".join(f"{entry.mode} {entry.oid}\t{self.prefix}{path}\0" for entry, path in rows if entry)
        self.run("update-index", "-z", "--index-info", stdin=os.fsencode(lines), index=index)

    @contextmanager
    def index_of(self, base: "Tree | None", changed: Mapping[str, bytes | None]) -> Iterator[Path]:
        """A scratch index that holds `base` with some files changed. The user's own index is not touched."""
        with tempfile.TemporaryDirectory(prefix="ratchet-") as folder:
            index = Path(folder, "index")
            self.run("read-tree", base.commit if base else "--empty", index=index)
            entries: dict[str, Entry | None] = dict.fromkeys(changed)
            for path, data in changed.items():
                if data is not None:
                    old = base.entries.get(path) if base else None
                    mode = old.mode if old else "100755" if data.startswith(b"#!/bin/sh") else FILE_MODE
                    entries[path] = Entry(mode, self.store(data))
            self.stage(entries, index)
            yield index

    def commit(self, tree: str, parent: "Tree | None", message: str, *, sign: bool = False) -> str:
        """Makes a commit that nothing points to yet."""
        parents = ["-p", parent.commit] if parent else []
        return self.run("commit-tree", tree, *parents, "-S" if sign else "--no-gpg-sign", stdin=message.encode())

    @property
    def detached(self) -> bool:
        return self.attempt("symbolic-ref", "--quiet", "HEAD") is None

    def uncommitted(self, paths: list[str], *, ignored: bool = False) -> list[str]:
        options = "--porcelain", "-z", "--no-renames", "-uall", f"--ignored={'traditional' if ignored else 'no'}"
        rows = self.run("--no-optional-locks", "status", *options, "--", *paths)
        return [row[3:].removeprefix(self.prefix) for row in rows.split("\0") if row]


@dataclass(frozen=True)
class Tree:
    """The workspace's files in one commit."""

    repo: Repo
    commit: str

    @cached_property
    def entries(self) -> dict[str, Entry]:
        rows = (row.split("\t", 1) for row in self.repo.run("ls-tree", "-r", "-z", self.commit).split("\0") if row)
        return {path: Entry(info[:6], info.rpartition(" ")[2]) for info, path in rows}

    def read(self, path: str) -> bytes | None:
        entry = self.entries.get(path)
        if entry and entry.mode == LINK_MODE:
            raise InputError(f"{path} is a symbolic link, so no commit pins its content.", "commit the file itself")
        return None if entry is None else self.repo.read(entry.oid)

    def under(self, folder: str) -> list[str]:
        return sorted(path for path in self.entries if path.startswith(f"{folder}/"))

    def is_link(self, path: str) -> bool:
        """Whether the path or a folder above it is a symlink, in this commit or on disk."""
        steps = [step.as_posix() for step in (Path(path), *Path(path).parents[:-1])]
        committed = (self.entries[step].mode for step in steps if step in self.entries)
        return LINK_MODE in committed or any((self.repo.root / step).is_symlink() for step in steps)


@dataclass(frozen=True)
class Touch:
    """One file's blob in a commit's parent, and in the commit. None is a file that is absent."""

    path: str
    old: str | None
    new: str | None


@dataclass(frozen=True)
class Diff:
    """A commit beside one of its parents. A merge has one of these for each parent that it differs from."""

    commit: str
    parents: list[str]
    parent: str | None
    touches: list[Touch]


def diffs(repo: Repo, revisions: list[str]) -> list[Diff]:
    """Every change to the workspace's files in these commits, the newest first."""
    listed = repo.run("rev-list", "--topo-order", "--parents", *revisions, "--").splitlines()
    parents = {commit: rest for commit, *rest in map(str.split, listed)}
    # Plumbing, because the user's config can make `git log` follow renames, hide a root commit or skip a merge.
    pairs = [(commit, parent) for commit, rest in parents.items() for parent in rest or [""]]
    lines = "".join(f"{commit} {parent}\n" if parent else f"{commit}\n" for commit, parent in pairs)
    options = "--stdin", "--always", "--root", "-r", "-z", "--no-renames", "--no-abbrev", "--relative"
    words, ahead = iter(repo.run("diff-tree", *options, stdin=lines.encode()).split("\0")), iter(pairs)
    found: list[Diff] = []
    for word in words:
        if word.startswith(":"):
            old, new = (oid if oid.strip("0") else None for oid in word.split()[2:4])
            found[-1].touches.append(Touch(next(words), old, new))
        elif word:
            commit, parent = next(ahead)
            found.append(Diff(commit, parents[commit], parent or None, []))
    return [diff for diff in found if diff.touches]

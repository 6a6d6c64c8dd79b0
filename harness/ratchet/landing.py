"""Puts one commit on the user's branch, and leaves their staged, unstaged and untracked work as it was.

Moving the branch is the one step that lands a change. A journal ref is written before it and deleted after all
else, so the next command can finish the job, or tell that it never happened.
"""

import os
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ratchet.workspace.errors import RatchetError, SetupError
from ratchet.workspace.files import replacing
from ratchet.workspace.git import Entry, GitError, Repo, Tree

UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


@dataclass(frozen=True)
class Update:
    """What the index and the working tree must hold to match a new commit. None removes a file."""

    index: dict[str, Entry | None]
    disk: dict[str, Entry | None]


def journal(repo: Repo) -> str:
    return f"refs/worktree/ratchet/{repo.prefix.encode().hex() or 'root'}/landing"


def land(repo: Repo, base: Tree | None, changed: Mapping[str, bytes | None], message: str) -> str:
    """Commits `changed` on top of `base`, which must still be HEAD. The caller ends with `close`."""
    if any((repo.git_dir / name).exists() for name in UNFINISHED):
        raise SetupError("git is in the middle of a merge, rebase or cherry-pick.", "finish or abort it first")
    if (repo.git_dir / "index.lock").exists():
        raise SetupError("Another git command holds the index (index.lock).", "wait for it, then run this again")
    with repo.index_of(base, changed) as index:
        tree = repo.run("write-tree", index=index)
        _plan(repo, base, Tree(repo, tree))
        message = _run_hooks(repo, index, message)
        if repo.run("write-tree", index=index) != tree:
            raise SetupError("A commit hook changed the files that were reviewed.", "exempt them from that hook")
    commit = repo.commit(tree, base, message, sign=repo.attempt("config", "--bool", "commit.gpgsign") == "true")
    update = _plan(repo, base, Tree(repo, commit))
    repo.update_refs({journal(repo): commit})
    try:
        repo.run("update-ref", "-m", f"ratchet: {message.splitlines()[0]}", "HEAD", commit, base.commit if base else "")
    except GitError:
        close(repo, {})
        raise
    _carry_out(repo, update, commit)
    _hook(repo, "post-commit", repo.git_dir / "index")
    return commit


def resume(repo: Repo, commit: str) -> bool:
    """Whether the journal's commit landed. If so, the index and the working tree are brought up to it."""
    if repo.attempt("merge-base", "--is-ancestor", commit, "HEAD") is None:
        return False
    if repo.resolve("HEAD") == commit:
        parent = repo.resolve(f"{commit}^")
        _carry_out(repo, _plan(repo, Tree(repo, parent) if parent else None, Tree(repo, commit)), commit)
    return True


def close(repo: Repo, refs: Mapping[str, None]) -> None:
    """Deletes the refs that the commit made needless, and the journal last."""
    repo.update_refs(refs)
    repo.update_refs({journal(repo): None})


def _plan(repo: Repo, base: Tree | None, new: Tree) -> Update:
    old = base.entries if base else {}
    paths = sorted(path for path in old.keys() | new.entries.keys() if old.get(path) != new.entries.get(path))
    staged = repo.staged(paths) if paths else {}
    update = Update({}, {})
    for path in paths:
        if new.is_link(path) or (repo.root / path).is_dir():
            raise SetupError(f"{path} is a folder or lies behind a symbolic link.", "move it out of the way")
        was, will = old.get(path), new.entries.get(path)
        on_disk = None
        if (repo.root / path).is_file():
            on_disk = Entry((was or will or staged[path]).mode, repo.run("hash-object", "-w", "--", path))
        for mine, updates in ((staged.get(path), update.index), (on_disk, update.disk)):
            merged = _merge(repo, path, was, mine, will)
            if merged != mine:
                updates[path] = merged
    return update


def _merge(repo: Repo, path: str, was: Entry | None, mine: Entry | None, will: Entry | None) -> Entry | None:
    """The user's version of a file with the commit's change in it."""
    oids = [entry.oid if entry else None for entry in (mine, was, will)]
    if oids[0] in oids[1:]:
        return will
    if mine and was and will:
        with tempfile.TemporaryDirectory(prefix="ratchet-") as folder:
            names = [Path(folder, name) for name in ("mine", "was", "will")]
            for name, entry in zip(names, (mine, was, will), strict=True):
                name.write_bytes(repo.read(entry.oid))
            if repo.attempt("merge-file", *map(str, names)) is not None:
                return Entry(mine.mode, repo.store(names[0].read_bytes()))
    raise SetupError(
        f"{path} has uncommitted changes that this commit would overwrite.", "commit them, or set them aside"
    )


def _carry_out(repo: Repo, update: Update, commit: str) -> None:
    try:
        for path, entry in update.disk.items():
            file = repo.root / path
            if entry is None:
                file.unlink()
                continue
            file.parent.mkdir(parents=True, exist_ok=True)
            with replacing(file) as scratch:
                scratch.write_bytes(repo.raw("cat-file", "--filters", f"--path={repo.prefix}{path}", entry.oid))
                if entry.mode == "100755":
                    scratch.chmod(0o755)
        repo.stage(update.index)
    except (OSError, RatchetError) as error:
        cause = error.cause if isinstance(error, RatchetError) else str(error)
        raise SetupError(
            f"The change has landed as {commit[:12]}, but your files are not yet up to it: {cause}",
            "mend that; the next ratchet command finishes the job",
        ) from None


def _run_hooks(repo: Repo, index: Path, message: str) -> str:
    """Runs the hooks that `git commit` would, which plumbing skips. Returns the message as they leave it."""
    file = index.with_name("message")
    file.write_text(message, encoding="utf-8")
    for name, *args in (["pre-commit"], ["prepare-commit-msg", str(file), "message"], ["commit-msg", str(file)]):
        if said := _hook(repo, name, index, *args):
            raise SetupError(f"The {name} hook refused the commit, so nothing has landed: {said}", "satisfy the hook")
    return file.read_text(encoding="utf-8")


def _hook(repo: Repo, name: str, index: Path, *args: str) -> str:
    """What a failing hook said; empty where it passed or there is none."""
    hook = (repo.root / repo.run("rev-parse", "--git-path", f"hooks/{name}")).absolute()
    if not os.access(hook, os.X_OK):
        return ""
    done = subprocess.run(
        # Through the shell, as git does, so that a script with no #! line runs too.
        ["/bin/sh", "-c", '"$0" "$@"', hook, *args],
        cwd=repo.run("rev-parse", "--show-toplevel"),
        env={**os.environ, "GIT_INDEX_FILE": str(index), "GIT_EDITOR": ":"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    said = " ".join(done.stdout.decode(errors="replace").split())[-500:]
    return (said or f"exit status {done.returncode}.") if done.returncode else ""

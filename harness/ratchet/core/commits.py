"""Puts one commit on the user's branch, and leaves their staged, unstaged and untracked work as it was.

Moving the branch is the one step that lands a change. A journal ref is written before it and deleted after all
else, so the next command can finish the job, or tell that it never happened.
"""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from ratchet.core.checkout import check_out, plan_checkout
from ratchet.workspace.errors import SetupError
from ratchet.workspace.git import GitError, Repo, Tree, own_environment

UNFINISHED_OPERATIONS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
MAX_HOOK_OUTPUT = 500
FIRST_GIT_THAT_RUNS_HOOKS = (2, 36)


def journal_ref(repo: Repo) -> str:
    return f"refs/worktree/ratchet/{repo.prefix.encode().hex() or 'root'}/landing"


def commit_files(repo: Repo, base: Tree | None, changed: Mapping[str, bytes | None], message: str) -> str:
    """Commit `changed` on top of `base`, which must still be HEAD. The caller ends with `close_journal`."""
    _require_idle(repo)
    with repo.index_of(base, changed) as index:
        tree = repo.run("write-tree", index=index)
        # This raises if the user's uncommitted work is in the way, before any hook has run.
        plan_checkout(repo, base, Tree(repo, tree))
        message = _run_commit_hooks(repo, index, message)
        if repo.run("write-tree", index=index) != tree:
            raise SetupError("A commit hook changed the files that were reviewed.", "exempt them from that hook")
    commit = repo.commit(tree, base, message, sign=repo.try_run("config", "--bool", "commit.gpgsign") == "true")
    plan = plan_checkout(repo, base, Tree(repo, commit))
    repo.update_refs({journal_ref(repo): commit})
    try:
        repo.run("update-ref", "-m", f"ratchet: {message.splitlines()[0]}", "HEAD", commit, base.commit if base else "")
    except GitError:
        close_journal(repo)
        raise
    check_out(repo, plan, commit)
    _run_hook(repo, "post-commit", repo.git_dir / "index")
    return commit


def resume(repo: Repo, commit: str) -> bool:
    """Tell whether the journal's commit landed. If it did, bring the index and the working tree up to it."""
    if repo.try_run("merge-base", "--is-ancestor", commit, "HEAD") is None:
        return False
    if repo.resolve("HEAD") == commit:
        parent = repo.resolve(f"{commit}^")
        check_out(repo, plan_checkout(repo, Tree(repo, parent) if parent else None, Tree(repo, commit)), commit)
    return True


def close_journal(repo: Repo) -> None:
    repo.update_refs({journal_ref(repo): None})


def _require_idle(repo: Repo) -> None:
    if any((repo.git_dir / name).exists() for name in UNFINISHED_OPERATIONS):
        raise SetupError("git is in the middle of a merge, rebase or cherry-pick.", "finish or abort it first")
    if (repo.git_dir / "index.lock").exists():
        raise SetupError("Another git command holds the index (index.lock).", "wait for it, then run this again")


def _run_commit_hooks(repo: Repo, index: Path, message: str) -> str:
    """Run the hooks that `git commit` would run and plumbing skips. Return the message as they leave it."""
    file = index.with_name("message")
    file.write_text(message, encoding="utf-8")
    for name, *args in (["pre-commit"], ["prepare-commit-msg", str(file), "message"], ["commit-msg", str(file)]):
        if output := _run_hook(repo, name, index, *args):
            raise SetupError(f"The {name} hook refused the commit, so nothing has landed: {output}", "satisfy the hook")
    return file.read_text(encoding="utf-8")


def _run_hook(repo: Repo, name: str, index: Path, *args: str) -> str | None:
    """Return the output of a hook that fails, or None if it passes or there is none."""
    command = _hook_command(repo, name)
    if command is None:
        return None
    result = subprocess.run(
        [*command, *args],
        cwd=repo.run("rev-parse", "--show-toplevel"),
        env={**own_environment(), "GIT_INDEX_FILE": str(index), "GIT_EDITOR": ":"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    if result.returncode == 0:
        return None
    output = " ".join(result.stdout.decode(errors="replace").split())
    return output[-MAX_HOOK_OUTPUT:] or f"exit status {result.returncode}."


def _hook_command(repo: Repo, name: str) -> list[str] | None:
    has_configured_hooks = any(key.startswith("hook.") for key in repo.config_keys)
    if has_configured_hooks and repo.version >= FIRST_GIT_THAT_RUNS_HOOKS:
        # git knows which of them its version runs, and it runs the one in the hooks folder too.
        return ["git", "hook", "run", "--ignore-missing", name, "--"]
    hook = repo.hooks_dir / name
    # git runs a hook through the shell, so that a script with no #! line runs too.
    return ["/bin/sh", "-c", '"$0" "$@"', str(hook)] if os.access(hook, os.X_OK) else None

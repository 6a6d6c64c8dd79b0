"""`init`: makes a folder a workspace, and commits only the files that it adds."""

import json
import sys
from pathlib import Path

from ratchet.adapters.schema import load_schema
from ratchet.agents import claude_code
from ratchet.core import commits
from ratchet.core.views.text import paragraphs
from ratchet.workspace.config import CONFIG
from ratchet.workspace.files import InMemory, replacing
from ratchet.workspace.git import Repo, Tree
from ratchet.workspace.models import Frozen
from ratchet.workspace.workspace import Workspace

CONFIG_TEMPLATE = """\
# The policy of this Ratchet workspace. No proposer can edit it.
{schema}
[protect]  # gitignore patterns, added to the built-in ones
read = []
write = []
"""
ATTRIBUTES = ".gitattributes"
UNION_MERGE = f"# Two branches that each add a source both add it at the end.\n/{CONFIG} merge=union\n"


class SetupResult(Frozen):
    committed: list[str]
    uncommitted: list[str] = []
    """These are only on disk: git ignores them, or they hold settings that the user has not committed."""
    kept: list[str] = []
    """Something of the user's is in the place of each of these."""
    unfillable: list[str] = []
    """A sentence for each part of the schema that no adapter can fill."""

    def describe(self) -> list[str]:
        sentences = [
            ("Committed {}.", self.committed),
            ("Wrote {}, but did not commit there: git ignores it, or it holds uncommitted work.", self.uncommitted),
            ("Kept your own {}; ratchet doctor says what that leaves unprotected.", self.kept),
        ]
        done = [sentence.format(", ".join(paths)) for sentence, paths in sentences if paths]
        return paragraphs([*done, *self.unfillable])


def init(root: Path, schema_files: dict[str, bytes]) -> SetupResult:
    """The first of `schema_files`, if there are any, becomes the workspace's schema."""
    schema = f"schema = {json.dumps(next(iter(schema_files)), ensure_ascii=False)}\n" if schema_files else ""
    files = {**schema_files, CONFIG: CONFIG_TEMPLATE.format(schema=schema).encode()}
    repo = Repo(root)
    repo.identity()
    if repo.try_run("rev-parse", "--git-dir") is None:
        repo.run("init", "--quiet", f"--initial-branch={repo.try_run('config', 'init.defaultBranch') or 'main'}")
    workspace = Workspace(root)
    if not (root / ATTRIBUTES).is_symlink() and not repo.uncommitted([ATTRIBUTES], ignored=True):
        attributes = workspace.disk.read(ATTRIBUTES) or b""
        if attributes and not attributes.endswith(b"\n"):
            attributes += b"\n"
        files[ATTRIBUTES] = attributes + UNION_MERGE.encode()
    result = _install(workspace, files, "Make this a Ratchet workspace\n")
    if not schema_files:
        return result
    unfillable = load_schema(InMemory(schema_files), next(iter(schema_files))).describe_unfillable()
    return result.model_copy(update={"unfillable": unfillable})


def repair(workspace: Workspace) -> SetupResult:
    """Add whatever is missing of the set-up for Claude Code, and update what is as an earlier release wrote it."""
    workspace.repo.identity()
    return _install(workspace, {}, "Set up Ratchet for Claude Code\n")


def _install(workspace: Workspace, files: dict[str, bytes], message: str) -> SetupResult:
    repo = workspace.repo
    with workspace.locked():
        commit = repo.resolve("HEAD")
        missing, kept = _claude_code_files(workspace)
        private = {path: content for path, content in missing.items() if _is_private(repo, path)}
        files = {path: content for path, content in missing.items() if path not in private} | files
        if files:
            commits.commit_files(repo, Tree(repo, commit) if commit else None, files, message)
            commits.close_journal(repo)
        for path, content in private.items():
            (repo.root / path).parent.mkdir(parents=True, exist_ok=True)
            with replacing(repo.root / path) as scratch:
                scratch.write_bytes(content)
        # The hook uses this link if Claude Code's PATH lacks Ratchet. No path of this machine is committed.
        command = repo.state_dir / "command"
        command.unlink(missing_ok=True)
        command.symlink_to(Path(sys.executable).with_name("ratchet"))
    return SetupResult(committed=sorted(files), uncommitted=sorted(private), kept=kept)


def _claude_code_files(workspace: Workspace) -> tuple[dict[str, bytes], list[str]]:
    """Return the files to write, and the paths that are taken. Settings are merged, and no user's edit is lost."""
    missing = {}
    kept = []
    for path, content in claude_code.files(claude_code.free_name(workspace.root)).items():
        existing = workspace.disk.read(path)
        if existing is not None and path in claude_code.MERGED:
            content = claude_code.with_required_settings(existing, path)
        if existing == content:
            continue
        may_replace = existing is not None and (path in claude_code.MERGED or claude_code.is_as_released(existing))
        if _is_behind_link(workspace.root, path) or ((workspace.root / path).exists() and not may_replace):
            kept.append(path)
        else:
            missing[path] = content
    return missing, sorted(kept)


def _is_behind_link(root: Path, path: str) -> bool:
    """Tell whether a link is in the path's way, or a file is in the place of one of its folders."""
    folders = [root / folder for folder in Path(path).parents[:-1]]
    return (root / path).is_symlink() or any(folder.is_symlink() or folder.is_file() for folder in folders)


def _is_private(repo: Repo, path: str) -> bool:
    """Tell whether the user has uncommitted work at this path, or keeps it out of git."""
    is_ignored = repo.try_run("--no-literal-pathspecs", "check-ignore", "--quiet", "--", path) is not None
    return is_ignored or bool(repo.uncommitted([path]))

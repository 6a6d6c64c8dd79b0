"""`init`: makes a folder a workspace, and commits only the files that it adds."""

import json
import sys
from pathlib import Path

from ratchet import landing
from ratchet.adapters.schema import load_schema
from ratchet.setup import claude_code
from ratchet.workspace.config import CONFIG
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Folder, replacing
from ratchet.workspace.git import Repo, Tree
from ratchet.workspace.models import Frozen
from ratchet.workspace.workspace import Workspace

SETTINGS = """\
# The policy of this Ratchet workspace. No proposer can edit it.
{schema}
[protect]  # gitignore patterns, added to the built-in ones
read = []
write = []
"""


ATTRIBUTES = ".gitattributes"
UNION_MERGE = f"# Two branches that each add a source both add it at the end.\n/{CONFIG} merge=union\n"


class Written(Frozen):
    committed: list[str]
    uncommitted: list[str] = []
    """On disk alone: git ignores them, or they hold settings that the user has not committed."""
    kept: list[str] = []
    """Something of the user's is in their place."""


def init(root: Path, schema: Path | None) -> Written:
    if (root / CONFIG).exists():
        raise InputError(f"{root} is a workspace already.", "ratchet onboard FILE")
    files = _schema_files(root, schema) if schema else {}
    named = f"schema = {json.dumps(next(iter(files)), ensure_ascii=False)}\n" if files else ""
    files[CONFIG] = SETTINGS.format(schema=named).encode()
    repo = Repo(root)
    repo.identity()
    if repo.attempt("rev-parse", "--git-dir") is None:
        repo.run("init", "--quiet", f"--initial-branch={repo.attempt('config', 'init.defaultBranch') or 'main'}")
    attributes = Workspace(root).disk.read(ATTRIBUTES) or b""
    if not (root / ATTRIBUTES).is_symlink() and not repo.uncommitted([ATTRIBUTES], ignored=True):
        files[ATTRIBUTES] = attributes + b"\n" * (attributes[-1:] not in (b"", b"\n")) + UNION_MERGE.encode()
    return _install(Workspace(root), files, "Make this a Ratchet workspace\n")


def repair(workspace: Workspace) -> Written:
    """Adds whatever is missing of the set-up for Claude Code."""
    workspace.repo.identity()
    return _install(workspace, {}, "Set up Ratchet for Claude Code\n")


def _install(workspace: Workspace, files: dict[str, bytes], message: str) -> Written:
    repo = workspace.repo
    with workspace.locked():
        commit = repo.resolve("HEAD")
        head = Tree(repo, commit) if commit else None
        wanted, kept = _for_claude_code(workspace)
        aside = {path: content for path, content in wanted.items() if _is_private(repo, path)}
        files = {path: content for path, content in wanted.items() if path not in aside} | files
        if files:
            landing.land(repo, head, files, message)
            landing.close(repo, {})
        for path, content in aside.items():
            (repo.root / path).parent.mkdir(parents=True, exist_ok=True)
            with replacing(repo.root / path) as scratch:
                scratch.write_bytes(content)
        # For the hook, where Claude Code's PATH lacks this environment. No path of this machine is committed.
        command = repo.state_dir / "command"
        command.unlink(missing_ok=True)
        command.symlink_to(Path(sys.executable).with_name("ratchet"))
    return Written(committed=sorted(files), uncommitted=sorted(aside), kept=kept)


def _for_claude_code(workspace: Workspace) -> tuple[dict[str, bytes], list[str]]:
    """What is to be written, and the paths that are taken. Settings are merged; nothing else is overwritten."""
    wanted, kept = {}, []
    for path, content in claude_code.files().items():
        theirs = workspace.disk.read(path)
        if theirs is not None and path == claude_code.SETTINGS:
            content = claude_code.with_guard(theirs)
        if theirs == content:
            continue
        file, *folders = (workspace.root / step for step in (Path(path), *Path(path).parents[:-1]))
        linked = any(step.is_symlink() for step in (file, *folders))
        if linked or any(map(Path.is_file, folders)) or (file.exists() and path != claude_code.SETTINGS):
            kept.append(path)
        else:
            wanted[path] = content
    return wanted, sorted(kept)


def _is_private(repo: Repo, path: str) -> bool:
    """Whether the user has work there that they have not committed, or keeps the path out of git."""
    ignored = repo.attempt("--no-literal-pathspecs", "check-ignore", "--quiet", "--", path) is not None
    return ignored or bool(repo.uncommitted([path]))


def _schema_files(root: Path, schema: Path) -> dict[str, bytes]:
    """The schema and the files that it refers to, itself first. One from elsewhere is copied in as schema.json."""
    if not schema.is_file():
        raise InputError(f"There is no file {schema}.", "give --schema the path of a JSON Schema")
    inside = schema.resolve().is_relative_to(root.resolve())
    folder = root.resolve() if inside else schema.resolve().parent
    name = schema.resolve().relative_to(folder).as_posix()
    paths = load_schema(Folder(folder), name).files
    if outside := [path for path in paths if path.startswith("../")]:
        raise InputError(f"{schema} refers to {outside[0]}, outside its folder.", "copy both into this folder first")
    files = {path: (folder / path).read_bytes() for path in paths}
    if not inside and len(files) == 1:
        files = {"schema.json": files[name]}
    for path, content in files.items():
        if (root / path).exists() and (root / path).read_bytes() != content:
            raise InputError(f"{root / path} exists and differs from {schema}.", f"--schema {path}, or move it away")
    return files

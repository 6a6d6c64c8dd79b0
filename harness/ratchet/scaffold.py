"""`init`: makes a folder a workspace, and commits only the files that it adds."""

import json
from pathlib import Path

from ratchet import landing
from ratchet.adapters.schema import load_schema
from ratchet.config import CONFIG
from ratchet.errors import InputError
from ratchet.files import Folder
from ratchet.git import Repo, Tree
from ratchet.workspace import Workspace

SETTINGS = """\
# The policy of this Ratchet workspace. No proposer can edit it.
{schema}
[protect]  # gitignore patterns, added to the built-in ones
read = []
write = []
"""


def init(root: Path, schema: Path | None) -> list[str]:
    """Returns the paths that were committed."""
    if (root / CONFIG).exists():
        raise InputError(f"{root} is a workspace already.", "ratchet onboard FILE")
    files = _schema_files(root, schema) if schema else {}
    named = f"schema = {json.dumps(next(iter(files)), ensure_ascii=False)}\n" if files else ""
    files[CONFIG] = SETTINGS.format(schema=named).encode()
    repo = Repo(root)
    repo.identity()
    if repo.attempt("rev-parse", "--git-dir") is None:
        repo.run("init", "--quiet", f"--initial-branch={repo.attempt('config', 'init.defaultBranch') or 'main'}")
    with Workspace(root).locked():
        head = repo.resolve("HEAD")
        landing.land(repo, Tree(repo, head) if head else None, files, "Make this a Ratchet workspace\n")
        landing.close(repo, {})
    return sorted(files)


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

"""The files that a new workspace needs in order to hold a schema."""

from pathlib import Path

from ratchet.adapters.schema import load_schema
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Folder


def schema_files(root: Path, schema: Path) -> dict[str, bytes]:
    """Return the schema, followed by the files that it refers to. A lone file from elsewhere becomes schema.json."""
    if not schema.is_file():
        raise InputError(f"There is no file {schema}.", "give --schema the path of a JSON Schema")
    is_inside = schema.resolve().is_relative_to(root.resolve())
    folder = root.resolve() if is_inside else schema.resolve().parent
    name = schema.resolve().relative_to(folder).as_posix()
    paths = load_schema(Folder(folder), name).files
    if outside := [path for path in paths if path.startswith("../")]:
        raise InputError(f"{schema} refers to {outside[0]}, outside its folder.", "copy both into this folder first")
    files = {path: (folder / path).read_bytes() for path in paths}
    if not is_inside and len(files) == 1:
        files = {"schema.json": files[name]}
    for path, content in files.items():
        if (root / path).exists() and (root / path).read_bytes() != content:
            raise InputError(f"{root / path} exists and differs from {schema}.", f"--schema {path}, or move it away")
    return files

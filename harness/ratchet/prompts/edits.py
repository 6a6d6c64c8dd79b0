"""An edit of a prompt that a person made by hand: finding it in the working tree, and carrying it to a commit."""

from dataclasses import dataclass
from functools import cached_property

from ratchet.prompts.audit.governance import prompt_files
from ratchet.prompts.setups import SETUP_KEYS, read_setups
from ratchet.workspace.config import CONFIG
from ratchet.workspace.files import Files, read_text
from ratchet.workspace.git import Tree
from ratchet.workspace.models import load_toml
from ratchet.workspace.workspace import Workspace

EDITABLE_KEYS = ("prompt", "model", "runner", "literal", *SETUP_KEYS)
"""The keys of a prompt's table that a comparison measures and lands. The others say what counts as evidence."""


@dataclass(frozen=True)
class WorkingFiles:
    """The files that committing everything would give. Unlike the disk, it has none that git ignores."""

    workspace: Workspace
    head: Tree

    @cached_property
    def changed(self) -> set[str]:
        return set(self.workspace.repo.uncommitted(["."]))

    def read(self, path: str) -> bytes | None:
        return self.workspace.disk.read(path) if path in self.changed else self.head.read(path)

    def under(self, folder: str) -> list[str]:
        paths = {*self.head.under(folder), *(path for path in self.changed if path.startswith(f"{folder}/"))}
        return sorted(path for path in paths if path not in self.changed or (self.workspace.root / path).is_file())


def deciding_files(files: Files, name: str) -> list[str]:
    """Return the prompt's own file, and the files of its set-up."""
    setup = read_setups(files).get(name)
    own = prompt_files(files.read(CONFIG)).get(name)
    return sorted({*([own] if own else []), *(setup.files if setup else ())})


def config_edits(base: Files, name: str, wanted: str) -> dict[str, str]:
    """Return the config with one prompt's editable keys as `wanted` has them, if that changes it."""
    import tomlkit  # noqa: PLC0415 - slow to import

    current = read_text(base, CONFIG) or ""
    old_table = load_toml(current, CONFIG).get("prompts", {}).get(name)
    new_table = load_toml(wanted, CONFIG).get("prompts", {}).get(name)
    if old_table is None or new_table is None:
        return {}
    keys = [key for key in EDITABLE_KEYS if old_table.get(key) != new_table.get(key)]
    if not keys:
        return {}
    document = tomlkit.parse(current)
    table = document["prompts"][name]
    wanted_table = tomlkit.parse(wanted)["prompts"][name]
    for key in keys:
        if key in new_table:
            table[key] = wanted_table.item(key)
        else:
            del table[key]
    merged = tomlkit.dumps(document)
    # Where the edit is all that differs, the person's own layout and comments land with it.
    return {CONFIG: wanted if load_toml(merged, CONFIG) == load_toml(wanted, CONFIG) else merged}

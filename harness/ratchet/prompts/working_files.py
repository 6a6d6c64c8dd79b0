"""The working tree as a commit of it would be, and the files in it that decide a prompt's replies."""

from dataclasses import dataclass
from functools import cached_property

from ratchet.prompts.setups import prompt_files, read_setups
from ratchet.workspace.config import CONFIG
from ratchet.workspace.files import Files
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace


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

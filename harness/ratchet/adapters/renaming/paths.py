"""What a new name for one part of a record means for the paths at it and below it."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from ratchet.adapters.schema import Node
from ratchet.workspace.errors import InputError

BY_HAND = "edit the schema and the adapters, then ratchet fix SOURCE --worktree"


@dataclass(frozen=True)
class Rename:
    """`nodes` has the parts of one schema by path, and `old` is among them."""

    nodes: Mapping[str, Node]
    old: str
    new: str

    def __post_init__(self) -> None:
        if self._is_move():
            raise InputError(
                f"To call {self.old} {self.new} would move it to another object, and rename changes only a last name.",
                f"{self._likely_command()}to move it, {BY_HAND}",
            )
        if any(node.is_map_key and _is_below(self.old, path) for path, node in self.nodes.items() if self._holds(node)):
            raise InputError(f"{self.old} lies under a key of a map, and all its keys share one definition.", BY_HAND)

    @property
    def keys(self) -> tuple[str, ...]:
        """The keys that lead to the old name from the record."""
        return self.nodes[self.old].keys

    @property
    def new_key(self) -> str:
        return self.new.removeprefix(self._prefix)

    @property
    def paths(self) -> dict[str, str]:
        """The new path of each part that gets one."""
        return {path: self.apply(path) for path in self.nodes if self.apply(path) != path}

    def apply(self, path: str) -> str:
        """Return a path as it is after the rename. A property that is named `a.b` does not lie below `a`."""
        if path in self.nodes and self.nodes[path].keys[: len(self.keys)] != self.keys:
            return path
        return self.new + path.removeprefix(self.old) if path == self.old or _is_below(path, self.old) else path

    @property
    def _prefix(self) -> str:
        return self.old.removesuffix(self.keys[-1])

    def _holds(self, node: Node) -> bool:
        return self.keys[: len(node.keys)] == node.keys

    def _is_move(self) -> bool:
        if not self.new.startswith(self._prefix) or not self.new_key or "[]" in self.new_key:
            return True
        # Only where there are no objects to move between is a dot surely a part of the name.
        is_nested = any(node.shape in ("object", "list") for node in self.nodes.values())
        return is_nested and "." in self.new_key and "." not in self.keys[-1]

    def _likely_command(self) -> str:
        """Return advice for a person who has left out the object, or has meant to rename the object itself."""
        parent, _, last = self.new.rpartition(".")
        if not self._prefix:
            return ""
        if not parent and last and last != self.keys[-1]:
            return f"to keep it in its place, {shlex.join(['ratchet', 'rename', self.old, self._prefix + last])}; "
        if parent and last == self.keys[-1] and parent not in self.nodes:
            names = [self._prefix.removesuffix(".").removesuffix("[]"), parent.removesuffix("[]")]
            return f"to rename what holds it, {shlex.join(['ratchet', 'rename', *names])}; "
        return ""


def outermost(renamed: Mapping[str, str]) -> tuple[str, str]:
    """Return the pair that a person asked for. The others are the paths below it."""
    old = min(renamed, key=len)
    return old, renamed[old]


def _is_below(path: str, parent: str) -> bool:
    return path.startswith((f"{parent}.", f"{parent}[]"))

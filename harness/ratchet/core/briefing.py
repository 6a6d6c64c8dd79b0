"""All that agents are given. A track prepares it before the scope gate, which can then say what will be sent."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic

from pydantic import BaseModel

from ratchet.core.change import EvidenceT
from ratchet.core.proposal import Reason
from ratchet.workspace.files import Files


@dataclass(frozen=True)
class ToolSpec:
    """Something that an agent may ask of Ratchet. It writes nothing."""

    name: str
    description: str
    arguments: type[BaseModel]


@dataclass(frozen=True)
class Tool(ToolSpec):
    run: Callable[[Any], str]
    """This takes an instance of `arguments`, and returns what the agent reads."""


@dataclass
class Briefing(Generic[EvidenceT]):
    """Nothing reaches an agent but through this. The evidence that its methods get was taken without gold."""

    text: str
    files: dict[str, str]
    """The files in the agent's folder, by path."""
    sends: list[str]
    """The lines in which the scope gate says what is sent."""
    definitions: Files
    """The workspace's files, in which a definition of an agent takes the place of Ratchet's own."""

    @property
    def retold(self) -> list[str]:
        """The files whose whole content the text gives in another form."""
        return []

    def tools(self) -> list[Tool]:
        """Return the track's own tools, which the implementer and the reviewer both get."""
        return []

    def reasons(self, evidence: EvidenceT) -> list[Reason]:
        """Return why edits would be refused, in words that an agent may read."""
        return evidence.reasons

    def results(self, evidence: EvidenceT) -> list[str]:
        """Return the lines in which `try` shows what the edits do."""
        return []

    def for_reviewer(self, evidence: EvidenceT) -> str:
        """Return the reviewer's brief on edits that pass. It holds none of the implementer's prose."""
        return "\n".join(["## The diff", evidence.diff, "## What it does", *self.results(evidence)])


def quoted(value: object) -> str:
    """Write a value as one line of JSON, which text from the user's data cannot break out of."""
    return json.dumps(value, ensure_ascii=False)

"""The briefings that a person has opened for an agent that Ratchet does not run, such as Claude Code's subagent.

Each subject's has a folder in `.ratchet/briefing/`. While there is any, the guard holds the implementer to those.
"""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from ratchet.agents.guard import BRIEFING_FOLDER
from ratchet.agents.trials import refusal_text
from ratchet.core.briefing import Briefing, quoted
from ratchet.core.change import Answer, Retry, Scope, Target
from ratchet.core.proposal import Proposal, Reason
from ratchet.workspace.errors import SetupError
from ratchet.workspace.files import replacing, write_all
from ratchet.workspace.models import Frozen, load_json, parse

RECORDS = "briefings"
"""The kind of folder under `.git` that holds the records. No commit can put an agreement there."""


class Handover(Frozen):
    """What a person asked for and agreed to, and the attempts that have been refused since."""

    target: Target
    options: dict[str, JsonValue] = {}
    """The options of the person's command, in a form that only the track reads."""
    scope: Scope
    agreed: Answer
    retries: list[Retry] = []


@dataclass(frozen=True)
class Handovers:
    root: Path
    records: Path

    def load_all(self) -> list[Handover]:
        return [_read(file) for file in sorted(self.records.glob("*.json"))]

    def find(self, name: str) -> Handover | None:
        return _read(self._record(name)) if self._record(name).exists() else None

    def require(self, name: str) -> Handover:
        if handover := self.find(name):
            return handover
        raise SetupError(f"No briefing is open for {name}.", "run this with --subagent brief first")

    def brief(self, name: str) -> Path:
        return self._folder / name / "BRIEF.md"

    def open(self, handover: Handover, briefing: Briefing[Any]) -> None:
        """Write a subject's briefing, in place of any earlier one for that subject."""
        name = handover.target.name
        self.close(name)
        brief = self.brief(name)
        texts = {**briefing.files, brief.name: briefing.text}
        write_all(brief.parent, {path: text.encode(errors="replace") for path, text in texts.items()})
        # `*` would hide the briefing's files from the agent's Grep too.
        self._folder.with_name(".gitignore").write_text("/*\n")
        self.keep(handover)

    def keep(self, handover: Handover) -> None:
        self.records.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(self._record(handover.target.name)) as scratch:
            scratch.write_bytes(handover.model_dump_json().encode())

    def refuse(self, name: str, proposal: Proposal, reasons: list[Reason]) -> None:
        """Count an attempt, and add its reasons to the brief, so that an orchestrator need not relay them."""
        handover = self.require(name)
        self.keep(handover.model_copy(update={"retries": [*handover.retries, Retry.of(proposal, reasons)]}))
        if self.brief(name).exists():
            with self.brief(name).open("a", encoding="utf-8", errors="replace") as brief:
                answer = quoted(proposal.model_dump(exclude_defaults=True))
                brief.write(f"\n\n## An earlier answer\n{answer}\n{refusal_text(reasons)}")

    def close(self, name: str) -> None:
        """The last briefing to close takes the whole folder with it, and the edits that an orchestrator left there."""
        self._record(name).unlink(missing_ok=True)
        is_last = not any(self.records.glob("*.json"))
        folder = self._folder if is_last else self._folder / name
        if folder.exists():
            shutil.rmtree(folder)
        if is_last:
            for file in folder.parent.glob("*.json*"):
                file.unlink()

    @property
    def _folder(self) -> Path:
        folder = self.root.resolve() / BRIEFING_FOLDER
        if folder.resolve() != folder:
            raise SetupError(f"{BRIEFING_FOLDER} lies behind a symbolic link.", "move it out of the way")
        return folder

    def _record(self, name: str) -> Path:
        return self.records / f"{name}.json"


def _read(file: Path) -> Handover:
    return parse(Handover, load_json(file.read_text(encoding="utf-8"), str(file)), str(file))

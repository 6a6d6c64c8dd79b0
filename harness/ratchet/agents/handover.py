"""The folder in which Claude Code's subagent finds its brief. While it exists, the guard holds the agent to it."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ratchet.agents.guard import BRIEFING_FOLDER
from ratchet.agents.trials import refusal_text
from ratchet.core.briefing import Briefing, quoted
from ratchet.core.change import Retry
from ratchet.core.proposal import Proposal, Reason
from ratchet.workspace.errors import SetupError
from ratchet.workspace.files import write_all
from ratchet.workspace.models import load_json, parse


@dataclass(frozen=True)
class Handover:
    folder: Path
    subject: str

    @classmethod
    def in_workspace(cls, root: Path, subject: str) -> "Handover":
        folder = root.resolve() / BRIEFING_FOLDER
        if folder.resolve() != folder:
            raise SetupError(f"{BRIEFING_FOLDER} lies behind a symbolic link.", "move it out of the way")
        return cls(folder, subject)

    @property
    def brief(self) -> Path:
        return self.folder / "BRIEF.md"

    @property
    def _retries(self) -> Path:
        return self.folder.with_name(f"{self.subject}.retries.jsonl")

    def open(self, briefing: Briefing[Any]) -> None:
        """Write the briefing in place of any other, because the guard could not tell two implementers apart."""
        self.close()
        texts = {**briefing.files, self.brief.name: briefing.text}
        write_all(self.folder, {path: text.encode(errors="replace") for path, text in texts.items()})
        # `*` would hide the briefing's files from the agent's Grep too.
        self.folder.with_name(".gitignore").write_text("/*\n")
        self._retries.touch()

    def retries(self) -> list[Retry]:
        if not self._retries.exists():
            raise SetupError(f"No briefing is open for {self.subject}.", "run this with --subagent brief first")
        name = self._retries.name
        return [parse(Retry, load_json(line, name), name) for line in self._retries.read_text().splitlines()]

    def refuse(self, proposal: Proposal, reasons: list[Reason]) -> None:
        """Add the reasons to the brief, so that no word of the orchestrator's need reach the agent."""
        with self._retries.open("a") as retries, self.brief.open("a", encoding="utf-8", errors="replace") as brief:
            retries.write(f"{Retry.of(proposal, reasons).model_dump_json()}\n")
            answer = quoted(proposal.model_dump(exclude_defaults=True))
            brief.write(f"\n\n## An earlier answer\n{answer}\n{refusal_text(reasons)}")

    def close(self) -> None:
        if self.folder.exists():
            shutil.rmtree(self.folder)
        for file in self.folder.parent.glob("*.json*"):
            file.unlink()

"""The folder in which Claude Code's subagent finds its brief. While it exists, the guard holds the agent to it."""

import shutil
from pathlib import Path

from ratchet.core.proposal import Proposal, Reason
from ratchet.models.change import Retry
from ratchet.proposers.claude.briefing import Briefing, refusal
from ratchet.workspace.errors import SetupError
from ratchet.workspace.files import write_all
from ratchet.workspace.models import load_json, parse
from ratchet.workspace.protection import BRIEFING


class Handover:
    def __init__(self, root: Path, source: str) -> None:
        self._source, self._folder = source, root.resolve() / BRIEFING
        self._retries = self._folder.with_name(f"{source}.retries.jsonl")
        self.brief = self._folder / "BRIEF.md"
        if self._folder.resolve() != self._folder:
            raise SetupError(f"{BRIEFING} lies behind a symbolic link.", "move it out of the way")

    def open(self, briefing: Briefing) -> None:
        """Takes the place of any other: the guard could not tell two implementers apart."""
        self.close()
        texts = {**briefing.files, self.brief.name: briefing.text}
        write_all(self._folder, {path: text.encode(errors="replace") for path, text in texts.items()})
        # `*` would hide the briefing's files from the agent's Grep too.
        self._folder.with_name(".gitignore").write_text("/*\n")
        self._retries.touch()

    def retries(self) -> list[Retry]:
        if not self._retries.exists():
            raise SetupError(f"No briefing is open for {self._source}.", "run this with --subagent brief first")
        name = self._retries.name
        return [parse(Retry, load_json(line, name), name) for line in self._retries.read_text().splitlines()]

    def refuse(self, proposal: Proposal, reasons: list[Reason]) -> None:
        """Ratchet itself tells the agent why, so that no word of the orchestrator's need reach it."""
        with self._retries.open("a") as retries, self.brief.open("a", encoding="utf-8", errors="replace") as brief:
            retries.write(f"{Retry.of(proposal, reasons).model_dump_json()}\n")
            brief.write(refusal(proposal, reasons))

    def close(self) -> None:
        if self._folder.exists():
            shutil.rmtree(self._folder)
        for file in self._folder.parent.glob("*.json*"):
            file.unlink()

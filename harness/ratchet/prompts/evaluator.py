"""What every evaluator of a prompt does besides measuring: it carries the config along, and finds the losses."""

from collections.abc import Mapping, Sequence

from ratchet.core.change import Attempt
from ratchet.core.proposal import Reason
from ratchet.core.receipts.receipt import Step
from ratchet.core.subject import Evaluator
from ratchet.prompts import edits
from ratchet.prompts.audit.governance import prompt_files
from ratchet.prompts.evidence import PromptEvidence, edit_digest, find_losses
from ratchet.prompts.results import ClimbResult
from ratchet.prompts.setups import setup_digests, setup_path
from ratchet.workspace.config import CONFIG
from ratchet.workspace.files import Files, Overlay, Recording, digest_of, encoded
from ratchet.workspace.git import Tree

ChangedFiles = Mapping[str, str | None]


class PromptEvaluator(Evaluator[PromptEvidence]):
    """By itself it measures nothing. That suits going back to an earlier prompt, which claims no gain."""

    def __init__(self, head: Tree, name: str, config: str | None = None, base: Recording | None = None) -> None:
        self.head = head
        self.base = base or Recording(head)
        self.name = name
        self._config = config

    def evaluate(self, attempt: Attempt, files: ChangedFiles, *, gold: bool) -> PromptEvidence:
        return self.evidence(files)

    def evaluate_base(self, *, gold: bool) -> PromptEvidence:
        return self.evidence({})

    def config_edits(self, attempt: Attempt) -> dict[str, str]:
        return self.config_and_prompt([edit.file for edit in attempt.proposal.edits])

    def config_and_prompt(self, edited: Sequence[str]) -> dict[str, str]:
        """Return the new config. A committed file that it makes the prompt comes too, so that it gets a step."""
        if self._config is None:
            return {}
        files = edits.config_edits(self.base, self.name, self._config)
        path = prompt_files(self._config.encode()).get(self.name)
        is_new_use = path != prompt_files(self.base.read(CONFIG)).get(self.name)
        if path and is_new_use and path not in edited and (content := self.base.read(path)):
            files[path] = content.decode()
        return files

    def after(self, files: ChangedFiles) -> Files:
        return Overlay(self.head, encoded(files))

    def digest_of_edit(self, files: ChangedFiles) -> str:
        after = self.after(files)
        return edit_digest(self.name, {path: digest_of(after, path) for path in files}, self._settings(after))

    def evidence(
        self, files: ChangedFiles, result: ClimbResult | None = None, reasons: Sequence[Reason] = ()
    ) -> PromptEvidence:
        after = self.after(files)
        settings = self._settings(after)
        found = {
            "reasons": list(reasons),
            "settings": settings,
            "losses": [] if reasons else find_losses(self.name, result, settings),
            "config": self._config,
            "file": prompt_files(after.read(CONFIG)).get(self.name) if self._config else None,
        }
        return PromptEvidence.of(self.name, self.base, result).model_copy(update=found)

    def _settings(self, after: Files) -> list[Step]:
        """Return a step for this prompt's set-up, and for that of any other which changes with it."""
        old = setup_digests(self.head)
        new = setup_digests(after)
        steps = [Step(path=path, before=old.get(path), after=new.get(path)) for path in sorted({*old, *new})]
        return [step for step in steps if step.before != step.after or step.path == setup_path(self.name)]

"""What every evaluator of a prompt does besides measuring: it carries the config along, and finds the losses."""

from collections.abc import Mapping, Sequence

from ratchet.core.change import Attempt
from ratchet.core.proposal import Reason
from ratchet.core.receipts.receipt import Step
from ratchet.core.subject import Evaluator
from ratchet.prompts.config_edits import NOT_SET, ConfigEdit, editable_values
from ratchet.prompts.evidence import PromptEvidence, edit_digest, find_losses
from ratchet.prompts.results import ClimbResult
from ratchet.prompts.setups import prompt_files, setup_digests
from ratchet.workspace.config import CONFIG
from ratchet.workspace.files import Files, Overlay, Recording, digest_of, encoded, exact_text
from ratchet.workspace.git import Tree

ChangedFiles = Mapping[str, str | None]


class PromptEvaluator(Evaluator[PromptEvidence]):
    """By itself it measures nothing. That suits going back to an earlier prompt, which claims no gain."""

    def __init__(
        self, head: Tree, name: str, config_edit: ConfigEdit | None = None, base: Recording | None = None
    ) -> None:
        self.head = head
        self.base = base or Recording(head)
        self.name = name
        self._config_edit = config_edit

    def evaluate(self, attempt: Attempt, files: ChangedFiles, *, gold: bool) -> PromptEvidence:
        return self.evidence(files)

    def evaluate_base(self, *, gold: bool) -> PromptEvidence:
        return self.evidence({})

    def config_edits(self, attempt: Attempt) -> dict[str, str]:
        return self.config_and_prompt([edit.file for edit in attempt.proposal.edits])

    def config_and_prompt(self, edited: Sequence[str]) -> dict[str, str]:
        """Return the new config. A committed file that it makes the prompt comes too, so that it gets a step."""
        edit = self._config_edit
        if edit is None or not edit.values:
            return {}
        files = {CONFIG: edit.applied_to(self.head, self.name)}
        path = prompt_files(files[CONFIG].encode())[self.name]
        if "prompt" in edit.values and path not in edited and (text := exact_text(self.base, path)):
            files[path] = text
        return files

    def after(self, files: ChangedFiles) -> Files:
        return Overlay(self.head, encoded(files))

    def digest_of_edit(self, files: ChangedFiles) -> str:
        after = self.after(files)
        return edit_digest(self.name, {path: digest_of(after, path) for path in files}, self._settings(files))

    def evidence(
        self, files: ChangedFiles, result: ClimbResult | None = None, reasons: Sequence[Reason] = ()
    ) -> PromptEvidence:
        settings = self._settings(files)
        losses = [] if reasons else find_losses(self.name, result, settings)
        found: dict[str, object] = {"reasons": list(reasons), "settings": settings, "losses": losses}
        if edit := self._config_edit:
            earlier = editable_values(self.head, self.name)
            found["config_edit"] = edit
            found["earlier_values"] = {key: earlier.get(key, NOT_SET) for key in edit.values}
            found["file"] = prompt_files(self.after(files).read(CONFIG)).get(self.name)
        return PromptEvidence.of(self.name, self.base, result).model_copy(update=found)

    def _settings(self, files: ChangedFiles) -> list[Step]:
        """Return a step for this prompt's set-up, and for that of any other which changes with it."""
        old = setup_digests(self.head)
        new = setup_digests(self.after(files))
        steps = [Step(path=path, before=old.get(path), after=new.get(path)) for path in sorted({*old, *new})]
        return [step for step in steps if step.before != step.after]

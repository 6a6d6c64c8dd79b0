"""Evaluates a rename on every source. It writes nothing but the cache."""

from collections.abc import Mapping

from ratchet.adapters.catalog import Catalog
from ratchet.adapters.evaluation.baseline import other_source
from ratchet.adapters.evaluation.candidate import build_regime
from ratchet.adapters.evaluation.evaluator import SourceSet, evaluate
from ratchet.adapters.evaluation.suite import Suite
from ratchet.adapters.evidence import AdapterEvidence
from ratchet.adapters.renaming.comparison import RenameComparison, compare_renamed
from ratchet.adapters.renaming.edits import renamed_config
from ratchet.adapters.renaming.paths import outermost
from ratchet.adapters.standard.describing import standard_entry
from ratchet.core.change import Attempt
from ratchet.core.proposal import Reason
from ratchet.core.subject import Evaluator
from ratchet.core.views.text import count
from ratchet.workspace.config import CONFIG, load_config
from ratchet.workspace.errors import DriftError, InputError
from ratchet.workspace.files import Overlay, Recording, encoded, read_text
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace


class RenameEvaluator(Evaluator[AdapterEvidence]):
    def __init__(self, workspace: Workspace, head: Tree, renamed: Mapping[str, str]) -> None:
        self.head = head
        self.base = Recording(head)
        self._catalog = Catalog(workspace.root, self.base, load_config(head), workspace.cache)
        self._renamed = dict(renamed)

    def evaluate(self, attempt: Attempt, files: Mapping[str, str | None], *, gold: bool) -> AdapterEvidence:
        catalog = self._catalog
        data = {name: catalog.data_of(name) for name in catalog.names(self.base)}
        candidate = catalog.with_policy(Overlay(self.base, encoded(files)))
        try:
            result = compare_renamed(catalog, candidate, data, self._renamed)
        except (InputError, DriftError) as error:
            reason = Reason(code="bad-edit", message=str(error))
            return self.evaluate_base(gold=gold).model_copy(update={"reasons": [reason]})
        reasons = result.reasons
        if result.affected and not reasons:
            suite = Suite(catalog, self.head, files)
            reasons = suite.failures(result.sources.sources, result.affected[0], by_agent=False, redact=False)
        entries = [] if reasons else [standard_entry(result.sources.sources[name]) for name in result.affected]
        return AdapterEvidence(
            reasons=reasons,
            before=result.before,
            after=result.after,
            regime=build_regime(catalog, self.base, result.sources),
            affected=result.affected,
            standard=entries,
            renamed=self._renamed,
            notes=_refusal_notes(reasons) if reasons else self._notes(result, files),
        )

    def evaluate_base(self, *, gold: bool) -> AdapterEvidence:
        catalog = self._catalog
        before = SourceSet({name: other_source(catalog, name, self.base) for name in sorted(catalog.names(self.base))})
        scores = evaluate(before, self.base)
        return AdapterEvidence(before=scores, regime=build_regime(catalog, self.base, before), renamed=self._renamed)

    def config_edits(self, attempt: Attempt) -> dict[str, str]:
        text = renamed_config(self.head, self._renamed)
        return {} if text == read_text(self.head, CONFIG) else {CONFIG: text}

    def _notes(self, result: RenameComparison, files: Mapping[str, str | None]) -> list[str]:
        notes = []
        old, new = outermost(self._renamed)
        for name in result.affected:
            if produced := sum(map(result.after.sources[name].produced, self._renamed.values())):
                notes.append(f"{name}: {old} becomes {new}, with the same {count(produced, 'value')}.")
        notes.append(f"Whatever reads the output must look for {new} in place of {old}.")
        if hidden := [path for path in files if self._catalog.protection.read.match(path)]:
            notes.append(f"The name also changes in {', '.join(hidden)}. The diff shows no gold.")
        return notes


def _refusal_notes(reasons: list[Reason]) -> list[str]:
    if any(reason.code == "tests-failed" for reason in reasons):
        return ["Only a person changes tests: commit them with the new name, and then rename the field."]
    return [
        "To keep the values, first say in the schema how they are written, such as with examples. To change them, "
        "edit the schema and the adapters, and use ratchet fix SOURCE --worktree."
    ]

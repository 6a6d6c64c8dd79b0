"""Tells whether the evidence that a person reviewed is still the evidence for a change."""

from ratchet.core.change import AnyChange
from ratchet.workspace.config import CONFIG


def is_stale(reviewed: AnyChange, current: AnyChange) -> bool:
    if current.evidence.reasons or new_warnings(reviewed, current):
        return True
    across_versions = reviewed.evidence.regime.evaluator != current.evidence.regime.evaluator
    return _what_was_judged(reviewed, across_versions) != _what_was_judged(current, across_versions)


def new_warnings(reviewed: AnyChange, current: AnyChange) -> list[str]:
    """A warning may rest on other subjects, and so come or go as their changes land. Only a new one needs a look."""
    seen = set(reviewed.evidence.warning_keys())
    return [key for key in current.evidence.warning_keys() if key not in seen]


def _what_was_judged(change: AnyChange, across_versions: bool) -> object:
    evidence = change.evidence
    edits = {path: (evidence.regime.files.get(path), text) for path, text in evidence.files.items() if path != CONFIG}
    return edits, evidence.losses, evidence.figures(across_versions=across_versions)

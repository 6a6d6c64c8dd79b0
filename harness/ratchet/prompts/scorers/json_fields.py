"""`score = "json"`: scores each field of a JSON reply, and the row by the share of them that is right."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from ratchet.prompts.clients.messages import ModelReply
from ratchet.prompts.dataset.rows import LabelledRow
from ratchet.prompts.scorers.answers import answer_to, canonical_json, is_tool_call, read_json
from ratchet.prompts.scorers.scorer import Grade, LocalScorer, ScoredReply
from ratchet.workspace.errors import InputError

NULL = canonical_json(None)


class JsonScorer(LocalScorer):
    """A missing field is null. A field that no label has is ignored, and one that only other labels have is wrong."""

    metric = "json"

    def __init__(self, rows: Sequence[LabelledRow]) -> None:
        super().__init__(rows)
        self.classes = []
        self._expected: dict[str, dict[str, str]] = {}
        self._tool_calls: set[str] = set()
        for row in rows:
            document = read_json(row.label)
            if not isinstance(document, dict):
                raise InputError(f"The label of row {row.id!r} is not a JSON object.", "correct it, or change score")
            self._expected[row.label] = _flatten(document)
            if is_tool_call(document):
                self._tool_calls.add(row.label)
        self._known = {name for fields in self._expected.values() for name in fields}
        self.fields = sorted(self._known)

    def class_of(self, row: LabelledRow) -> None:
        return None

    def absent_part(self, result: ScoredReply) -> float:
        """A reply that parsed lacks a part only where it rightly leaves that field out."""
        return super().absent_part(result) if result.answer is None else self.best

    def grade(self, reply: ModelReply, row: LabelledRow) -> Grade:
        expected = self._expected[row.label]
        document = read_json(answer_to(row.label, reply))
        if not isinstance(document, dict):
            return Grade(self.worst, None, dict.fromkeys(expected, self.worst))
        found = _flatten(document)
        invented = [name for name, value in found.items() if name in self._known and value != NULL]
        parts = {name: float(_is_right(name, found, expected)) for name in (*expected, *invented)}
        if row.label in self._tool_calls and not parts["name"]:
            parts = dict.fromkeys(parts, self.worst)
        return Grade(fmean(parts.values()) if parts else self.best, canonical_json(document), parts)


def _is_right(name: str, found: Mapping[str, str], expected: Mapping[str, str]) -> bool:
    if name not in found and any(other.startswith(f"{name}.") for other in found):
        return False  # The reply has an object where the label has none.
    return found.get(name, NULL) == expected.get(name, NULL)


def _flatten(document: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Return each value by its path, such as `address.city`. A list is one value."""
    fields: dict[str, str] = {}
    for key, value in document.items():
        if isinstance(value, dict):
            fields |= _flatten(value, f"{prefix}{key}.")
        else:
            fields[f"{prefix}{key}"] = canonical_json(value)
    return fields

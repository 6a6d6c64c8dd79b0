"""Fills the keys of a map: those that its examples show, and those that headers put under its name."""

import re
from collections.abc import Iterator

from rapidfuzz.fuzz import ratio

from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.matcher.mapping import map_column
from ratchet.adapters.matcher.neighbours import cells_of
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import Node
from ratchet.adapters.schema.field_kinds import examples_of
from ratchet.adapters.steps.step import parse_step
from ratchet.adapters.values.words import words

MIN_LIKENESS = 88
"""Out of 100. `Color` is so like `colour`."""
MAX_KEYS = 30


def fill_map_keys(draft: AdapterDraft) -> None:
    for node in [node for node in draft.schema.record.walk() if node.is_map]:
        if draft.brief.overrides.only is None:
            _fill_from_pairs(draft, node)
            _fill_from_headers(draft, node)


def _fill_from_headers(draft: AdapterDraft, node: Node) -> None:
    for column in draft.unused_columns(draft.source):
        rest = _after_name(node, column)
        key = _known_key(node, rest or column) or rest
        field = f"{node.path}.{key}"
        is_filled = (cells_of(draft.source, column) != "").any()
        has_place = key and is_filled and field not in draft.rules and draft.add_fields([field])
        if has_place and draft.assigner.scorer.measure(field, column):
            map_column(draft, field, column, f"its header is a key of {node.path}")


def _fill_from_pairs(draft: AdapterDraft, node: Node) -> None:
    """Read columns such as `Option1 Name` and `Option1 Value`, where the first says which key the second fills."""
    cases: dict[str, list[dict[str, object]]] = {}
    for names, values in _pairs(draft, node):
        spellings = [cell for cell in cells_of(draft.source, names).unique(maintain_order=True) if cell]
        if len(spellings) <= MAX_KEYS and _name_every_value(draft, names, values):
            for spelling in spellings:
                key = _known_key(node, spelling) or "_".join(words(spelling))
                cases.setdefault(f"{node.path}.{key}", []).append({"when": {names: spelling}, "column": values})
        draft.pinned_columns |= {names, values}
    for field, own in cases.items():
        has_place = field not in draft.rules and draft.add_fields([field])
        if has_place and (normalizer := Rule.normalizer_for(draft.schema.fields[field])):
            draft.rules[field] = Rule.model_validate({"normalizer": normalizer, "cases": own})
            draft.notes.append(f"{field} <- {own[0]['column']}: the column beside it names that key.")
            if not _known_key(node, field.removeprefix(f"{node.path}.")):
                draft.guess(field, "column")


def _name_every_value(draft: AdapterDraft, names: str, values: str) -> bool:
    """Fill the names down where only a record's first row has them. Return whether each value then has a name."""
    if not ((cells_of(draft.source, names) == "") & (cells_of(draft.source, values) != "")).any():
        return True
    within = [key for field in draft.adapter.key for key in draft.source.keys(field)]
    if within:
        draft.add_step(parse_step({"do": "fill-down", "columns": [names], "within": within}, 1))
        draft.notes.append(f"A blank in {names} takes the value above it, within a record.")
    return bool(within)


def _pairs(draft: AdapterDraft, node: Node) -> Iterator[tuple[str, str]]:
    by_words = {tuple(words(key)): key for key in draft.kept_columns}
    for header, key in by_words.items():
        values = [by_words.get((*header[:-1], word)) for word in ("value", "values")]
        if _after_name(node, key) and header[-1] in ("name", "key") and (found := next(filter(None, values), None)):
            yield key, found


def _after_name(node: Node, header: str) -> str:
    """Return the rest of a header that begins with the map's name, as `attribute: Fit` does under `attributes`."""
    name = re.escape(node.keys[-1].removesuffix("s"))
    found = re.search(rf"(?:^|\.){name}s?(?![^\W\d_])(.+)", header, re.IGNORECASE)
    return "_".join(words(found[1])) if found else ""


def _known_key(node: Node, text: str) -> str | None:
    """Return the key that the schema's examples or `propertyNames` spell as nearly this text."""
    known = [key for example in examples_of(node.spec) if isinstance(example, dict) for key in example]
    known += node.spec.get("propertyNames", {}).get("enum", [])
    own = "".join(words(text.rpartition(".")[2]))
    return next((key for key in known if ratio("".join(words(key)), own) >= MIN_LIKENESS), None)

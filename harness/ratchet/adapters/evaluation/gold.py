"""Scores a source's mapping against the right one. Nothing computed here may reach a proposer."""

from collections import defaultdict

from ratchet.adapters.sources.source import Source
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, read_text
from ratchet.workspace.models import Frozen, load_json, parse


class GoldMapping(Frozen):
    mapping: dict[str, str]
    also: dict[str, str] = {}


def mapping_score(source: Source, files: Files, *, by_column: bool = False) -> float | None:
    """Return schema_f1, or None if the source has no gold mapping.

    `by_column` counts every column of a join, as the receipts of format version 1 did.
    """
    gold = load_mapping(source, files)
    if gold is None:
        return None
    pairs = _mapped_pairs(source, gold)
    return schema_f1(pairs if by_column else without_joined(pairs, gold), gold)


def wrongly_mapped(source: Source, files: Files) -> set[str]:
    """Return the fields that read no column that gold gives them."""
    gold = load_mapping(source, files)
    if gold is None:
        return set()
    errors = without_joined(_mapped_pairs(source, gold), gold) - gold.mapping.items() - gold.also.items()
    return {field for _, field in errors}


def load_mapping(source: Source, files: Files) -> GoldMapping | None:
    path = f"gold/{source.name}.json"
    text = read_text(files, path)
    if text is None:
        return None
    gold = parse(GoldMapping, load_json(text, path), path)
    require_fields({*gold.mapping.values(), *gold.also.values()}, source, path)
    tables = {name: {column: _as_filled(field, source) for column, field in table.items()} for name, table in gold}
    return gold.model_copy(update=tables)


def schema_f1(proposed: set[tuple[str, str]], gold: GoldMapping) -> float:
    """A pair under `also` is neither a hit nor an error, and stands in for the gold pair of its field."""
    excused = proposed & (gold.also.items() - gold.mapping.items())
    excused_fields = {field for _, field in excused}
    right = {pair for pair in gold.mapping.items() if pair[1] not in excused_fields or pair in proposed}
    proposed = proposed - excused
    return 2 * len(proposed & right) / (len(proposed) + len(right)) if proposed or right else 1.0


def without_joined(pairs: set[tuple[str, str]], gold: GoldMapping) -> set[tuple[str, str]]:
    """Keep of each field's columns those that gold gives it. A field that reads none of them is one error."""
    by_field: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for pair in pairs:
        by_field[pair[1]].add(pair)
    kept = set()
    for own in by_field.values():
        kept |= own & gold.mapping.items() or own & gold.also.items() or {min(own)}
    return kept


def _mapped_pairs(source: Source, gold: GoldMapping) -> set[tuple[str, str]]:
    """Return each column with the field that reads it. A renamed column goes by the old name that gold knows."""
    present = {name for column in source.columns for name in (column.key, column.header)}
    known = {*gold.mapping, *gold.also}
    pairs = set()
    for field in source.mapping:
        binding = source.bind(field, source.parts[0].header.columns)
        for headers, columns in zip(binding.inputs, binding.matches, strict=True):
            current = [name for column in columns for name in (column.key, column.header)]
            former = [name for name in headers if name not in present]
            pairs.add((next((name for name in current + former if name in known), current[0]), field))
        # A column that chooses a case is a hit where gold names it, and no error where it does not.
        tested = {names[0] for names in source.adapter.fields[field].tested}
        pairs |= {(column, field) for column in tested if field in (gold.mapping.get(column), gold.also.get(column))}
    return pairs


def require_fields(fields: set[str], source: Source, where: str) -> None:
    """Gold may name a key of a map that the adapter leaves out, and a list of plain values with or without `[]`."""
    for field in sorted(fields - source.schema.fields.keys()):
        name = _as_filled(field, source)
        if name not in source.schema.for_paths([name]).fields:
            raise InputError(f"{where} names the field {field!r}, which the schema does not have.", "correct the gold")


def _as_filled(field: str, source: Source) -> str:
    """Return the name under which the adapter fills a list of plain values, or else the name as it is."""
    spellings = (field, f"{field}[]", field.removesuffix("[]"))
    return next((name for name in spellings if name in source.schema.fields), field)

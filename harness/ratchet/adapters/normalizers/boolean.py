"""The `boolean` normalizer."""

import polars as pl

from ratchet.adapters.rules.base import BaseRule
from ratchet.adapters.rules.normalizer import CellParser, ColumnSample, Normalizer, Suggestion
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.cells import CellError
from ratchet.adapters.values.words import words
from ratchet.workspace.files import Files

TRUTH_VALUES = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "on", "✓", "✔", "ja", "oui", "si", "sí", "sì", "sim"), True),
    **dict.fromkeys(("wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "off", "✗", "✘", "nein", "non", "não", "nee", "nej"), False),
    **dict.fromkeys(("falsch", "faux", "falso", "onwaar"), False),
}


def build(rule: BaseRule, field: FieldSpec, files: Files) -> CellParser:
    error = CellError("is not true or false")
    return CellParser(pl.Boolean(), lambda cells: [TRUTH_VALUES.get(cell.lower(), error) for cell in cells])


def fit(column: ColumnSample[BaseRule]) -> Suggestion:
    """Look up cells that answer in the field's own words: `Active` and `Inactive` for `is_active`."""
    name_words = words(column.field.name)
    name = "".join(name_words[1:] if name_words[:1] in (["is"], ["has"]) else name_words)
    answers = {name: "true"} | {negation + name: "false" for negation in ("not", "non", "no", "in", "un")}
    lookup = {cell: answers[key] for cell in sorted(column.counts) if (key := "".join(words(cell))) in answers}
    return Suggestion({"lookup": column.rule.lookup | lookup} if lookup and name else {})


BOOLEAN = Normalizer(
    description="true/false, yes/no, y/n, t/f, 1/0, on/off, and the same words in some other languages",
    options=BaseRule,
    build=build,
    fit=fit,
)

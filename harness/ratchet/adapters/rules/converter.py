"""From cells to a field's values. Scoring, tracing, fitting and running all go through here."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import polars as pl

from ratchet.adapters.normalizers import (
    BLANKS,
    Normalizer,
    Unreadable,
    dates,
    filled,
    lists,
    names,
    numbers,
    python,
    texts,
)
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.constraints import Constraints, to_json
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files

__all__ = ["DROPPED", "EMPTY", "FAILED", "PRODUCED", "Converter", "Outcome", "preparer", "to_json"]

PRODUCED, EMPTY, DROPPED, FAILED = range(4)

Builder = Callable[[Rule, FieldSpec, Files], Normalizer]
_MAX_REMEMBERED = 50_000  # distinct cells for each converter, so that the heap stays flat
_LONGEST_REMEMBERED = 200


class Outcome(NamedTuple):
    state: int
    value: Any = None
    why: str = ""


class Converter:
    """One rule applied to one field. A cell's result depends on that cell alone."""

    def __init__(self, rule: Rule, field: FieldSpec, files: Files) -> None:
        self.rule = rule
        self._normalizer = _build(rule, field, files)
        self._constraints = Constraints(field.spec, self._normalizer.dtype, rule.normalizer)
        self._nulls = frozenset(token.strip(BLANKS) for token in rule.nulls)
        self._outcomes: dict[str, Outcome] = {}
        self.dtype = self._normalizer.dtype
        plain = rule.model_fields_set <= {"column", "normalizer"} and rule.normalizer in ("text", "integer", "number")
        self.cheap = plain and self._constraints.vectorised and "pattern" not in field.spec
        """Whether a cell takes no more than a trim or a cast."""

    def cells(self, inputs: Sequence[pl.Series], height: int) -> pl.Series:
        """The text that the field reads in each record, from the columns of `rule.inputs`."""
        if self.rule.constant is not None:
            return pl.repeat(self.rule.constant, height, dtype=pl.String, eager=True)
        if len(inputs) == 1:
            return inputs[0]
        parts = [pl.lit(column).str.strip_chars().replace("", None) for column in inputs]
        real = [pl.when(~part.is_in(list(self._nulls))).then(part) for part in parts] if self._nulls else parts
        if self.rule.join is not None:
            real = [pl.concat_str(real, separator=self.rule.join, ignore_nulls=True).replace("", None)]
        # Where every part is blank or a null token, a token is kept so that the record counts as dropped.
        return pl.select(pl.coalesce(*real, *parts)).to_series()

    def outcome(self, cell: str) -> Outcome:
        """What becomes of one cell. `convert` gives the same for many."""
        text = cell.strip(BLANKS)
        return self._outcome(text, _cut_one(self.rule, text))

    def remembered(self, cell: str) -> Outcome:
        return self._outcomes.get(cell) or self._remember(cell, self.outcome(cell))

    def _outcome(self, text: str, cut: str | None) -> Outcome:
        if not text:
            return Outcome(EMPTY)
        if text in self._nulls:
            return Outcome(DROPPED)
        try:
            value = self._normalizer.read(_looked_up(self.rule, text, cut))
        except Unreadable as error:
            return Outcome(FAILED, None, error.args[0])
        if value is None:
            return Outcome(DROPPED)
        why = self._constraints.broken(value)
        return Outcome(FAILED, None, why) if why else Outcome(PRODUCED, value)

    def explain(self, cell: str) -> str:
        """Why the cell failed, without quoting it. Empty if it did not."""
        return self.outcome(cell).why

    def reasons(self, cells: pl.Series) -> pl.Series:
        """`explain` for many cells."""
        distinct = cells.unique()
        return cells.replace_strict(distinct, [outcome.why for outcome in self._outcomes_of(distinct)])

    def convert(self, cells: pl.Series) -> pl.DataFrame:
        """The `value` and the `state` of each cell."""
        value = self._quick(cells)
        missing = value.is_null()
        state = missing.cast(pl.UInt8)  # PRODUCED or EMPTY, which is right for all but the cells that are left
        if value.null_count() and (left := missing & (cells != "").fill_null(False)).any():
            if value.null_count() == len(cells):
                return self._each(cells)
            rows = left.arg_true()
            rest = self._each(cells.gather(rows))
            state = state.scatter(rows, rest["state"])
            value = filled(value, rows, rest["value"])
        return pl.DataFrame({"value": value, "state": state})

    def states(self, cells: pl.Series) -> pl.Series:
        """The `state` alone. Where any text will do, a cell that starts visibly need not be trimmed."""
        if not (self.cheap and self.dtype == pl.String and self._constraints.none):
            return self.convert(cells)["state"]
        unsure = ((cells < "!") | (cells > "\x7f")).fill_null(True)
        state, rows = unsure.cast(pl.UInt8), (unsure & (cells != "")).fill_null(False).arg_true()
        return state.scatter(rows, self.convert(cells.gather(rows))["state"]) if len(rows) else state

    def _quick(self, cells: pl.Series) -> pl.Series:
        """The values that polars can produce by itself; null for every other cell."""
        if self._normalizer.quick is None or not self._constraints.vectorised:
            return pl.Series(dtype=self.dtype).clear(len(cells))
        cut = _cut(self.rule, cells)
        value = self._normalizer.quick(cut)
        tests = self._constraints.tests(value)
        if special := [*self._nulls, *self.rule.lookup]:
            tests.append(~cells.str.strip_chars().is_in(special))
        if self.rule.lookup and cut is not cells:
            tests.append(~cut.is_in(list(self.rule.lookup)))
        for passed in tests:
            if not passed.all():
                value = value.zip_with(passed.fill_null(False), value.clear(1))
        return value

    def _each(self, cells: pl.Series) -> pl.DataFrame:
        distinct = cells.drop_nulls().unique()
        outcomes = [*self._outcomes_of(distinct), Outcome(EMPTY)]
        table = pl.DataFrame(
            [
                pl.Series("value", [outcome.value for outcome in outcomes], self.dtype),
                pl.Series("state", [outcome.state for outcome in outcomes], pl.UInt8),
            ]
        )
        return table[cells.cast(pl.Enum(distinct)).to_physical().cast(pl.UInt32).fill_null(len(distinct))]

    def _outcomes_of(self, distinct: pl.Series) -> list[Outcome]:
        cells, texts = distinct.to_list(), distinct.str.strip_chars()
        pairs = list(zip(texts.to_list(), _cut(self.rule, texts).to_list(), strict=True))
        known = list(map(self._outcomes.get, cells))
        if self._normalizer.ahead:
            coming = set()
            for (text, cut), outcome in zip(pairs, known, strict=True):
                if not outcome and text and text not in self._nulls:
                    with suppress(Unreadable):
                        coming.add(_looked_up(self.rule, text, cut))
            self._normalizer.ahead(sorted(coming))
        each = zip(cells, pairs, known, strict=True)
        return [outcome or self._remember(cell, self._outcome(*pair)) for cell, pair, outcome in each]

    def _remember(self, cell: str, outcome: Outcome) -> Outcome:
        if len(self._outcomes) < _MAX_REMEMBERED and len(cell) <= _LONGEST_REMEMBERED:
            self._outcomes[cell] = outcome
        return outcome


def _build(rule: Rule, field: FieldSpec, files: Files) -> Normalizer:
    name = rule.normalizer
    normalizer = _BUILDERS[name](rule, field, files)
    written = {pl.Int64: "integer", pl.Float64: "number", pl.Boolean: "boolean", pl.List: "array"}
    if written.get(type(normalizer.dtype), "string") not in field.types:
        wanted = " or ".join(field.types) or "always null"
        advice = f'use normalizer = "{field.kind}"' if field.kind in _BUILDERS else "leave the field out"
        raise InputError(f"The {name} normalizer cannot fill {field.name}, which is {wanted} in the schema.", advice)
    if rule.extract:
        try:
            _cut_one(rule, "text")
        except pl.exceptions.PolarsError as error:
            raise InputError(
                f"The extract pattern of {field.name} cannot be used ({str(error).strip().splitlines()[-1]}).",
                "write it without look-around or backreferences, and put a group round the part to read",
            ) from None
    return normalizer


def preparer(rule: Rule) -> Callable[[str], str] | None:
    """What `extract`, `remove` and `lookup` do to a cell, if any is set."""
    if not (rule.lookup or rule.extract or rule.remove):
        return None
    return lambda text: _looked_up(rule, text, _cut_one(rule, text))


def _cut(rule: Rule, cells: pl.Series) -> pl.Series:
    """What `extract` and `remove` leave. polars' engine does not backtrack, so no pattern can hang a command."""
    if not (rule.extract or rule.remove):
        return cells
    cut = pl.first().str.strip_chars()
    if rule.extract:
        cut = cut.str.extract(rule.extract, min(re.compile(rule.extract).groups, 1))
    if rule.remove:
        cut = cut.str.replace_many(list(rule.remove), [""])
    return cells.to_frame().select(cut.str.strip_chars()).to_series()


def _cut_one(rule: Rule, text: str) -> str | None:
    return _cut(rule, pl.Series([text])).item() if rule.extract or rule.remove else text


def _looked_up(rule: Rule, text: str, cut: str | None) -> str:
    """A cell that the table names whole is not cut."""
    if (key := text if text in rule.lookup else cut) is None:
        raise Unreadable("does not match the extract pattern")
    if not (text := rule.lookup.get(key, key).strip(BLANKS)):
        raise Unreadable("has nothing left to read")
    return text


def _list(rule: Rule, field: FieldSpec, files: Files) -> Normalizer:
    if field.items.kind not in _BUILDERS or field.items.kind == "list":
        raise InputError(f"No normalizer can fill the items of {field.name}.", "leave the field out")
    name = "enum" if rule.vocabulary else field.items.kind
    of_items = rule.model_copy(update={"normalizer": name, "extract": None, "remove": "", "nulls": []})
    return lists.list_of(Converter(of_items, field.items, files), rule)


_BUILDERS: dict[str, Builder] = {
    "text": texts.text,
    "integer": numbers.integer,
    "number": numbers.number,
    "boolean": texts.boolean,
    "date": dates.date,
    "datetime": dates.instant,
    "time": dates.time,
    "year": dates.year,
    "country": names.country,
    "language": names.language,
    "enum": names.enum,
    "url": texts.url,
    "email": texts.email,
    "list": _list,
    "python": python.python,
}

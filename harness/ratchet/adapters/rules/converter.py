"""From cells to a field's values. Scoring, tracing, fitting and running all go through here."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import polars as pl

from ratchet.adapters.rules.base import BaseRule
from ratchet.adapters.rules.normalizer import CellParser
from ratchet.adapters.rules.preparing import extract_and_remove, needs_preparing, prepare
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.constraints import Constraints, to_json
from ratchet.adapters.values.cells import BLANKS, CellError, fill_rows, filled_with, unnamed
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files

if TYPE_CHECKING:
    from ratchet.adapters.rules.rule import Rule

__all__ = ["DROPPED", "EMPTY", "FAILED", "PRODUCED", "CellOutcome", "Converter", "count_states", "to_json"]

PRODUCED, EMPTY, DROPPED, FAILED = range(4)

_MAX_CACHED_CELLS = 50_000  # for each converter, so that the heap stays flat
_MAX_CACHED_LENGTH = 200
_CHEAP_NORMALIZERS = ("text", "integer", "number", "decimal")
_JSON_TYPES = {pl.Int64: "integer", pl.Float64: "number", pl.Boolean: "boolean", pl.List: "array"}


class CellOutcome(NamedTuple):
    state: int
    value: Any = None
    why: str = ""


class Converter:
    """One rule applied to one field. A cell's result depends on that cell alone."""

    def __init__(self, rule: BaseRule, field: FieldSpec, files: Files) -> None:
        self.rule = cast("Rule", rule)  # A normalizer knows its rule by a narrower type, but every rule is a Rule.
        self._parser = _build_parser(rule, field, files)
        self.dtype = self._parser.dtype
        self._constraints = Constraints(field.spec, self.dtype, rule.normalizer)
        self._nulls = frozenset(token.strip(BLANKS) for token in rule.nulls)
        self._cache = dict.fromkeys(self._nulls, CellOutcome(DROPPED)) | {"": CellOutcome(EMPTY)}
        """Outcomes by trimmed cell. Nothing is ever removed, so blanks and null tokens do not reach the normalizer."""
        plain = rule.model_fields_set <= {"column", "normalizer"} and rule.normalizer in _CHEAP_NORMALIZERS
        self.cheap = plain and self._constraints.vectorised and "pattern" not in field.spec
        """Whether a cell takes no more than a trim or a cast."""

    def cells(self, inputs: Sequence[pl.Series], height: int) -> pl.Series:
        """Return the text that the field reads in each record, given the columns of `rule.inputs`."""
        if self.rule.constant is not None:
            return pl.repeat(self.rule.constant, height, dtype=pl.String, eager=True)
        if len(inputs) == 1:
            return unnamed(inputs[0])
        parts = [pl.lit(unnamed(column)).str.strip_chars().replace("", None) for column in inputs]
        values = [pl.when(~part.is_in(list(self._nulls))).then(part) for part in parts] if self._nulls else parts
        if self.rule.join is not None:
            values = [pl.concat_str(values, separator=self.rule.join, ignore_nulls=True).replace("", None)]
        # Where every part is blank or a null token, a token is kept so that the record counts as dropped.
        return pl.select(pl.coalesce(*values, *parts)).to_series()

    def convert(self, cells: pl.Series) -> pl.DataFrame:
        """Return the `value` and the `state` of each cell."""
        cells = unnamed(cells)
        value = self._convert_in_polars(cells)
        if value.null_count() == len(cells):
            return self._convert_distinct(cells)
        if not value.has_nulls():
            return pl.DataFrame({"value": value, "state": filled_with(PRODUCED, pl.UInt8(), len(cells))})
        missing = value.is_null()
        state = missing.cast(pl.UInt8)  # PRODUCED or EMPTY, which is right for all but the remaining cells
        if (remaining := missing & (cells != "").fill_null(False)).any():
            rows = remaining.arg_true()
            rest = self._convert_distinct(cells.gather(rows))
            state = state.scatter(rows, rest["state"])
            value = fill_rows(value, rows, rest["value"])
        return pl.DataFrame({"value": value, "state": state})

    def states(self, cells: pl.Series) -> pl.Series:
        """Return only the `state`. Where any text will do, a cell that starts visibly need not be trimmed."""
        if not (self.cheap and self.dtype == pl.String and self._constraints.is_empty):
            return self.convert(cells)["state"]
        cells = unnamed(cells)
        maybe_blank = (cells < "!") | (cells > "\x7f")
        state = (maybe_blank.fill_null(True) if cells.has_nulls() else maybe_blank).cast(pl.UInt8)
        if not maybe_blank.any() or not (is_unsure := maybe_blank & (cells != "")).any():
            return state
        rows = is_unsure.arg_true()
        return state.scatter(rows, self.convert(cells.gather(rows))["state"])

    def outcome(self, cell: str) -> CellOutcome:
        """Return what becomes of one cell. For several, `outcomes` and `convert` are far quicker."""
        return self.outcomes([cell])[0]

    def outcomes(self, cells: Sequence[str]) -> list[CellOutcome]:
        """Return what becomes of each cell. Those that are not in the cache go to the normalizer in one batch."""
        cache = self._cache
        trimmed = [cell.strip(BLANKS) for cell in cells]
        texts = [text for text in trimmed if text not in cache]
        new = dict(zip(texts, map(self._check, self._parse(texts)), strict=True))
        if (room := _MAX_CACHED_CELLS - len(cache)) > 0:
            cache.update({text: new[text] for text in texts[:room] if len(text) <= _MAX_CACHED_LENGTH})
        return [new.get(text) or cache[text] for text in trimmed]

    def explain(self, cell: str) -> str:
        """Return why the cell failed, without quoting it, or an empty string if it did not."""
        return self.outcome(cell).why

    def reasons(self, cells: pl.Series) -> pl.Series:
        """Return what `explain` gives for each cell."""
        cells = unnamed(cells)
        distinct = cells.unique()
        return cells.replace_strict(distinct, [outcome.why for outcome in self.outcomes(distinct.to_list())])

    def _convert_in_polars(self, cells: pl.Series) -> pl.Series:
        """Return the values that polars can produce unaided, and null for every other cell."""
        if self.rule.fail or self._parser.parse_column is None or not self._constraints.vectorised:
            return filled_with(None, self.dtype, len(cells))
        extracted = extract_and_remove(self.rule, cells)
        value = self._parser.parse_column(extracted)
        masks = self._constraints.sure_to_pass(value)
        if special := [*self._nulls, *self.rule.lookup]:
            masks.append(~cells.str.strip_chars().is_in(special))
        if self.rule.lookup and extracted is not cells:
            masks.append(~extracted.is_in(list(self.rule.lookup)))
        for mask in masks:
            if not mask.all():
                value = value.zip_with(mask.fill_null(False), value.clear(1))
        return value

    def _convert_distinct(self, cells: pl.Series) -> pl.DataFrame:
        distinct = cells.drop_nulls().unique()
        outcomes = [*self.outcomes(distinct.to_list()), CellOutcome(EMPTY)]
        table = pl.DataFrame(
            [
                pl.Series("value", [outcome.value for outcome in outcomes], self.dtype),
                pl.Series("state", [outcome.state for outcome in outcomes], pl.UInt8),
            ]
        )
        return table[cells.cast(pl.Enum(distinct)).to_physical().cast(pl.UInt32).fill_null(len(distinct))]

    def _parse(self, texts: list[str]) -> list[Any]:
        """Return for each trimmed cell a value, None or a CellError."""
        if not texts:
            return []
        if self.rule.fail:
            return [CellError(self.rule.fail)] * len(texts)
        if not needs_preparing(self.rule):
            return self._parser.parse(texts)
        prepared = prepare(self.rule, texts)
        results = iter(self._parser.parse([text for text in prepared if isinstance(text, str)]))
        return [next(results) if isinstance(text, str) else text for text in prepared]

    def _check(self, result: Any) -> CellOutcome:
        """Return the outcome of what the normalizer gave for a cell, once the schema has had its say."""
        if result is None:
            return CellOutcome(DROPPED)
        why = result.reason if isinstance(result, CellError) else self._constraints.violation(result)
        return CellOutcome(FAILED, None, why) if why else CellOutcome(PRODUCED, result)


def count_states(states: pl.Series, weights: pl.Series | None = None) -> list[int]:
    """Return how many cells are PRODUCED, EMPTY, DROPPED and FAILED. `weights` says how many each row stands for."""
    if weights is not None:
        return [int(weights.filter(states == state).sum()) for state in (PRODUCED, EMPTY, DROPPED, FAILED)]
    if states.max() == PRODUCED:
        return [len(states) - states.null_count(), 0, 0, 0]
    return [int((states == state).sum()) for state in (PRODUCED, EMPTY, DROPPED, FAILED)]


def _build_parser(rule: BaseRule, field: FieldSpec, files: Files) -> CellParser:
    """Set up the rule's normalizer. Raise InputError if the rule cannot fill the field."""
    parser = rule.normalizers[rule.normalizer].build(rule, field, files)
    if _JSON_TYPES.get(type(parser.dtype), "string") not in field.types:
        wanted = " or ".join(field.types) or "always null"
        suitable = rule.normalizer_for(field)
        raise InputError(
            f"The {rule.normalizer} normalizer cannot fill {field.name}, which is {wanted} in the schema.",
            f'use normalizer = "{suitable}"' if suitable else "leave the field out",
        )
    if rule.extract:
        try:
            extract_and_remove(rule, pl.Series(["text"]))
        except pl.exceptions.PolarsError as error:
            raise InputError(
                f"The extract pattern of {field.name} cannot be used ({str(error).strip().splitlines()[-1]}).",
                "write it without look-around or backreferences, and put a group round the part to read",
            ) from None
    return parser

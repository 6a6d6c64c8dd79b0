"""A field's rule with all its cases. Each case has a converter of its own, and each cell knows its case."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from ratchet.adapters.rules.converter import EMPTY, Converter
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files


@dataclass(frozen=True)
class Cells:
    """What a field reads in some rows."""

    text: pl.Series
    case: pl.Series | None = None
    """The position of each row's case, which is null where none holds. A rule without cases has no such column."""

    @classmethod
    def one(cls, text: str, case: int) -> "Cells":
        return cls(pl.Series([text], dtype=pl.String), pl.Series([case]))

    @classmethod
    def concat(cls, parts: Sequence["Cells"]) -> "Cells":
        cases = [part.case for part in parts if part.case is not None]
        return cls(pl.concat([part.text for part in parts]), pl.concat(cases) if cases else None)

    def take(self, positions: pl.Series | list[int]) -> "Cells":
        return Cells(self.text.gather(positions), None if self.case is None else self.case.gather(positions))

    def within(self, span: slice) -> "Cells":
        return Cells(self.text[span], None if self.case is None else self.case[span])

    def case_at(self, position: int) -> int:
        return 0 if self.case is None else int(self.case[position])


class FieldConverter:
    def __init__(self, rule: Rule, field: FieldSpec, files: Files) -> None:
        self.rule = rule
        cases = rule.all_cases
        self.conditions = [case.when for case in cases]
        self.cases = [Converter(case.rule, field, files) for case in cases]
        self.dtype = _common_type(field, [case.dtype for case in self.cases])
        self.cheap = not rule.cases and self.cases[0].cheap

    @property
    def main(self) -> Converter:
        """The converter to try on other cells than the field's own: that of the first case which reads a column."""
        return next((case for case in self.cases if case.rule.inputs), self.cases[0])

    def convert(self, cells: Cells) -> pl.DataFrame:
        """Return the `value` and the `state` of each cell."""
        if cells.case is None:
            return self.cases[0].convert(cells.text)
        blank = pl.select(value=pl.lit(None, self.dtype), state=pl.lit(EMPTY, pl.UInt8))
        return self._case_by_case(cells.text, cells.case, Converter.convert, blank)

    def states(self, cells: Cells) -> pl.Series:
        return self.cases[0].states(cells.text) if cells.case is None else self.convert(cells)["state"]

    def reasons(self, cells: Cells) -> pl.Series:
        """Return why each cell fails, without quoting it, or an empty string for one that does not."""
        text = cells.text.fill_null("")
        if cells.case is None:
            return self.cases[0].reasons(text)

        def explain(converter: Converter, own: pl.Series) -> pl.DataFrame:
            return converter.reasons(own).to_frame("reason")

        return self._case_by_case(text, cells.case, explain, pl.DataFrame({"reason": [""]})).to_series()

    def _case_by_case(
        self,
        text: pl.Series,
        case: pl.Series,
        work: Callable[[Converter, pl.Series], pl.DataFrame],
        blank: pl.DataFrame,
    ) -> pl.DataFrame:
        """Give each converter its own cells, and put the results back in order. A row without a case gets `blank`."""
        results = [blank]
        places = pl.zeros(len(text), pl.UInt32, eager=True)
        for index, converter in enumerate(self.cases):
            rows = (case == index).arg_true()
            if len(rows):
                start = sum(result.height for result in results)
                places.scatter(rows, pl.int_range(start, start + len(rows), dtype=pl.UInt32, eager=True))
                results.append(work(converter, text.gather(rows)).cast(blank.schema))
        return pl.concat(results)[places]


def _common_type(field: FieldSpec, dtypes: list[pl.DataType]) -> pl.DataType:
    distinct = list(dict.fromkeys(dtypes))
    if len(distinct) == 1:
        return distinct[0]
    if set(distinct) == {pl.Int64(), pl.Float64()}:
        return pl.Float64()
    raise InputError(
        f"The cases of {field.name} give values of different types ({', '.join(map(str, distinct))}).",
        "use normalizers that give one type",
    )

"""Numbers with a currency, percent sign, magnitude or unit: rewritten as plain numbers, parsed, and scaled."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, NamedTuple

import polars as pl

from ratchet.adapters.values.cells import CellError, ColumnParser, chain_parsers, value_or_error
from ratchet.adapters.values.decimals import decimals_from_ratios, exact_decimal, parse_decimals
from ratchet.adapters.values.magnitudes import MAGNITUDES
from ratchet.adapters.values.notations import Notated, Notation, read_notation
from ratchet.adapters.values.numbers import (
    DIGITS,
    LOOKALIKES,
    LOST_DIGITS,
    SCIENTIFIC,
    NumberParts,
    parse_floats,
    parse_integers,
    plain_digits,
    split_number,
    ungroup,
)
from ratchet.adapters.values.scaling import (
    Exact,
    Scaling,
    round_half_away,
    scale_column,
    signed,
    signed_column,
    to_float,
    to_integer,
)
from ratchet.adapters.values.signs import take_mark
from ratchet.adapters.values.units import conversion, meanings_of

_MAX_TEMPLATES = 64
_TWO_WAY_DIGITS = {".": r"^-?[0-9]{1,3},[0-9]{3}$", ",": r"^-?[0-9]{1,3}\.[0-9]{3}$"}


class _PlainNumber(NamedTuple):
    text: str
    scaling: Scaling | None  # None where the text is the value, with no arithmetic to do


@dataclass(frozen=True)
class NumberFormat:
    """How a column writes its numbers and what is to be done to them. The fields are a number rule's options."""

    decimal: str
    currency: Sequence[str]
    percent: str | None
    magnitudes: bool
    scale: float | None
    unit: str | None
    to_unit: str | None
    decimals: int | None
    scientific: bool | None
    sign: str | None = None
    minus: Sequence[str] = ()
    plus: Sequence[str] = ()
    notation: Sequence[Notation] = ()
    subunits: Sequence[str] = ()
    units: Mapping[str, str] = field(default_factory=dict)
    grouping: bool | None = None

    def integers(self, cells: list[str]) -> list[Any]:
        """Return an int or a CellError for each cell."""
        return self._parse(cells, parse_integers, to_integer)

    def floats(self, cells: list[str]) -> list[Any]:
        """Return a float or a CellError for each cell."""
        return self._parse(cells, parse_floats, to_float)

    def exact_decimals(self, dtype: pl.Decimal, cells: list[str]) -> list[Any]:
        """Return a Decimal that fits the type, or a CellError, for each cell."""
        return self._parse(cells, partial(parse_decimals, dtype), partial(exact_decimal, dtype=dtype))

    def integer_column_parser(self) -> ColumnParser | None:
        def scaled(cells: pl.Series) -> pl.Series:
            numerator, denominator = self._scale_column(cells)
            return (numerator // denominator).set(numerator % denominator != 0, None)

        return self._column_parser(parse_integers, scaled)

    def float_column_parser(self) -> ColumnParser | None:
        def scaled(cells: pl.Series) -> pl.Series:
            numerator, denominator = self._scale_column(cells)
            return numerator.cast(pl.Float64) / denominator.cast(pl.Float64)

        return self._column_parser(parse_floats, scaled)

    def decimal_column_parser(self, dtype: pl.Decimal) -> ColumnParser | None:
        def scaled(cells: pl.Series) -> pl.Series:
            return decimals_from_ratios(*self._scale_column(cells), dtype)

        return self._column_parser(partial(parse_decimals, dtype), scaled)

    def _column_parser(self, parse_plain: ColumnParser, scaled: ColumnParser) -> ColumnParser | None:
        parsers = [*self._without_arithmetic(parse_plain), scaled]
        return chain_parsers([self._with_sign(parser) for parser in parsers])

    def _with_sign(self, parse: ColumnParser) -> ColumnParser:
        if not (sign := self.sign):
            return parse
        return lambda cells: signed_column(parse(cells), sign)

    @cached_property
    def _always_computes(self) -> bool:
        has_arithmetic = self.scale is not None or self.unit is not None or self.decimals is not None
        return has_arithmetic or bool(self._signs_of_marks)

    @cached_property
    def _signs_of_marks(self) -> dict[str, int]:
        return {mark.upper(): 1 for mark in self.plus} | {mark.upper(): -1 for mark in self.minus}

    @property
    def _takes_cells_as_written(self) -> bool:
        return self.decimal == "." and self.scientific is not False and not self._always_computes

    @cached_property
    def _plain_scaling(self) -> Scaling:
        return Scaling(Fraction(Decimal(repr(self.scale or 1))), Fraction(0))

    def _parse(self, cells: list[str], parse_plain: ColumnParser, from_exact: Callable[[Exact], Any]) -> list[Any]:
        parse_plain = self._with_sign(parse_plain)
        if not (cells and self._takes_cells_as_written):
            return self._parse_odd(cells, parse_plain, from_exact)
        values = parse_plain(pl.Series(cells, dtype=pl.String)).to_list()
        odd_cells = [cell for cell, value in zip(cells, values, strict=True) if value is None]
        odd_values = iter(self._parse_odd(odd_cells, parse_plain, from_exact))
        return [next(odd_values) if value is None else value for value in values]

    def _parse_odd(self, cells: list[str], parse_plain: ColumnParser, from_exact: Callable[[Exact], Any]) -> list[Any]:
        """Rewrite the cells for polars to parse. Python scales, and judges the numbers that do not fit the type."""
        numbers = self._rewrite_all(cells)
        texts = [number.text if isinstance(number, _PlainNumber) and not number.scaling else None for number in numbers]
        values: list[Any] = parse_plain(pl.Series(texts, dtype=pl.String)).to_list() if any(texts) else texts
        for row, number in enumerate(numbers):
            if isinstance(number, CellError):
                values[row] = number
            elif values[row] is None:
                values[row] = value_or_error(from_exact, signed(self._exact_value(number), self.sign))
        return values

    def _exact_value(self, number: _PlainNumber) -> Exact:
        amount = Decimal(number.text) or Decimal(0)  # Zero has no sign.
        if not number.scaling:
            return amount
        value = Fraction(amount) * number.scaling.factor
        if number.scaling.offset:
            value += number.scaling.offset
        return round_half_away(value, self.decimals)

    def _rewrite_all(self, cells: list[str]) -> list[_PlainNumber | CellError]:
        if not (self._signs_of_marks or self.notation):
            return self._rewrite_ordinary(cells)
        respelt = {cell: value_or_error(self._respell, cell) for cell in cells}
        ordinary = {cell: notated for cell, notated in respelt.items() if isinstance(notated, Notated)}
        numbers = self._rewrite_ordinary([notated.cell for notated in ordinary.values()])
        for (cell, notated), number in zip(ordinary.items(), numbers, strict=True):
            respelt[cell] = number if isinstance(number, CellError) else self._times(number, notated.factor)
        return [respelt[cell] for cell in cells]

    def _respell(self, cell: str) -> Notated:
        """Return the cell without its sign mark and its notation, and the factor that these amount to."""
        sign, rest = self._take_sign(cell)
        notated = read_notation(rest, self.notation) or Notated(rest, Fraction(1))
        return Notated(notated.cell, sign * notated.factor)

    def _take_sign(self, cell: str) -> tuple[int, str]:
        if not self._signs_of_marks:
            return 1, cell
        mark, rest = take_mark(cell, self._signs_of_marks)
        if mark and re.match(r"[^0-9]*[-−–(]|.*[0-9] ?-$", rest):
            raise CellError("has a minus as well as a mark for its sign")
        if mark not in self._signs_of_marks and re.search("[1-9]", rest):
            raise CellError("has none of the marks that the rule names for its sign")
        return self._signs_of_marks.get(mark, 1), rest

    def _times(self, number: _PlainNumber, factor: Fraction) -> _PlainNumber:
        scaling = number.scaling or self._plain_scaling
        return _PlainNumber(number.text, Scaling(scaling.factor * factor, scaling.offset))

    def _rewrite_ordinary(self, cells: list[str]) -> list[_PlainNumber | CellError]:
        numbers = {cell: parts for cell in cells if (parts := split_number(cell))}
        all_digits = plain_digits(list(numbers.values()), self.decimal)
        rewritten = {
            cell: value_or_error(self._rewrite, cell, parts, digits)
            for (cell, parts), digits in zip(numbers.items(), all_digits, strict=True)
        }
        not_a_number = CellError("is not a number")
        return [rewritten.get(cell, not_a_number) for cell in cells]

    def _rewrite(self, cell: str, parts: NumberParts, digits: str | None) -> _PlainNumber:
        exponent, unit = self._exponent_and_unit(self._in_whole_units(parts))
        if digits is None:
            raise CellError(f"is not a number with a decimal {'point' if self.decimal == '.' else 'comma'}")
        if self.grouping is False and re.match(_TWO_WAY_DIGITS[self.decimal], parts.digits):
            raise CellError("has a mark that may group thousands or be a decimal mark, in a column that has both")
        if self.scientific is False and SCIENTIFIC.fullmatch(cell):
            raise CellError(LOST_DIGITS)
        text = f"-{digits}" if parts.negative else digits
        if exponent:
            text += f"e{exponent}"
        return _PlainNumber(text, self._scaling(unit) if unit or self._always_computes else None)

    def _in_whole_units(self, parts: NumberParts) -> NumberParts:
        if self.subunits and parts.prefix + " ".join(parts.suffixes) in self.subunits:
            return parts._replace(exponent=parts.exponent - 2, prefix="", suffixes=[])
        return parts

    def _exponent_and_unit(self, parts: NumberParts) -> tuple[int, str | None]:
        """Return the power of ten and the unit that the text around the digits asks for."""
        prefix, suffixes, exponent = parts.prefix, parts.suffixes, parts.exponent
        if not prefix and not suffixes:
            return exponent, self.unit
        if prefix in self.currency:
            prefix = ""
        elif suffixes and suffixes[-1] in self.currency:
            suffixes = suffixes[:-1]
        if suffixes == ["%"]:
            if not self.percent:
                raise CellError("is a percentage, and the rule has no percent option")
            suffixes = []
            exponent -= 2 if self.percent == "fraction" else 0
        elif suffixes and self.magnitudes and (power := MAGNITUDES.get(suffixes[0].lower().rstrip("."))):
            suffixes = suffixes[1:]
            exponent += power
        if prefix or (suffixes and not self.to_unit):
            raise CellError("has a currency, unit or word that the rule does not name")
        return exponent, self._meaning(" ".join(suffixes)) if suffixes else self.unit

    def _meaning(self, spelling: str) -> str:
        if spelling in self.units:
            return self.units[spelling]
        if spelling not in (self.unit, self.to_unit) and meanings_of(spelling, self.to_unit or ""):
            raise CellError("has a unit with several meanings, and the rule's units do not say which")
        return spelling

    def _scaling(self, unit: str | None) -> Scaling:
        if not (unit and self.to_unit):
            return self._plain_scaling
        factor_and_offset = conversion(unit, self.to_unit)
        if not factor_and_offset:
            raise CellError(f"has a unit that cannot be converted to {self.to_unit}")
        factor, offset = factor_and_offset
        return Scaling(self._plain_scaling.factor * factor, offset)

    def _without_arithmetic(self, parse_plain: ColumnParser) -> list[ColumnParser]:
        """Return the parsers for cells that are plain already, and for those that only group their digits."""
        if self._always_computes:
            return []

        def grouped(cells: pl.Series) -> pl.Series:
            return parse_plain(self._ungroup(cells))

        return [parse_plain, grouped] if self._takes_cells_as_written else [grouped]

    def _ungroup(self, digits: pl.Series) -> pl.Series:
        if self.grouping is False:
            digits = digits.set(digits.str.contains(_TWO_WAY_DIGITS[self.decimal]).fill_null(False), None)
        return ungroup(digits, self.decimal)

    def _scale_column(self, cells: pl.Series) -> tuple[pl.Series, pl.Series]:
        """Return numerators and denominators, for the cells that have one of the column's commonest templates.

        A template is a cell with 1 in place of its digits, such as `($1)` or `1 kg`. Python interprets each once.
        """
        if cells.str.contains(f"^{DIGITS}$").all():
            digits = cells
            templates = pl.repeat("1", len(cells), eager=True)
        else:
            cells = cells.str.strip_chars().str.replace_many(LOOKALIKES)
            digits = cells.str.extract(DIGITS, 0)
            templates = cells.str.replace(DIGITS, "1")
        counts = templates.drop_nulls().rename("template").value_counts()
        commonest = counts.top_k(_MAX_TEMPLATES, by="count")["template"]
        scalings = {template: scaling for template in commonest if (scaling := self._template_scaling(template))}
        return scale_column(self._ungroup(digits), templates, scalings, self.decimals)

    def _template_scaling(self, template: str) -> Scaling | None:
        try:
            sign, template = self._take_sign(template)
            parts = split_number(template)
            if not parts or parts.digits != "1" or not re.fullmatch("[^0-9]*1[^0-9]*", template):
                return None
            exponent, unit = self._exponent_and_unit(self._in_whole_units(parts))
            factor, offset = self._scaling(unit)
        except CellError:
            return None
        factor *= sign * Fraction(10) ** exponent
        return Scaling(-factor if parts.negative else factor, offset)

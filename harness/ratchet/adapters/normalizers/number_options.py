"""The options that the normalizers of numbers share."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from ratchet.adapters.rules.base import BaseRule, Scientific, TextList, option
from ratchet.adapters.rules.normalizer import ColumnSample
from ratchet.adapters.values.measures import (
    MAX_DECIMALS,
)
from ratchet.adapters.values.notations import Notation
from ratchet.adapters.values.numbers import NumberParts


class NumberOptions(BaseRule):
    decimal: Literal[".", ","] | None = option("The decimal mark, `.` if left out. The other may group digits")
    currency: TextList = option("The signs or codes that may stand beside an amount. Any other fails", [])
    percent: Literal["points", "fraction"] | None = option("Reads `12%` as 12 (`points`) or 0.12 (`fraction`)")
    magnitudes: bool = option("Reads `5k`, `3M`, `1.2bn` and `4 million`", False)
    scale: int | float | None = option("Multiplies every value, in decimal arithmetic", allow_inf_nan=False)
    unit: str | None = option("The unit of cells that name none, as Pint spells it. Needs `to_unit`")
    to_unit: str | None = option("The field's unit. A cell that names its own, such as `12 ft`, is converted to it")
    decimals: int | None = option("Rounds to this many places, halves away from zero", ge=0, le=MAX_DECIMALS)
    sign: Literal["negative", "positive", "flip"] | None = option(
        "Makes every value `negative` or `positive`, or turns its sign (`flip`), after any scale and unit"
    )
    scientific: Scientific = None
    minus: TextList = option('Marks before or after a number that make it negative: `DR`, `S`. `""` is no mark', [])
    plus: TextList = option("Marks that leave it positive. Once either is set, a number with no listed mark fails", [])
    notation: Annotated[list[Notation], BeforeValidator(lambda one: [one] if isinstance(one, str) else one)] = option(
        "Reads a `fraction` (`1 1/4`), `degrees` (`33°54'`), a `duration` (`1h 30m`, `1:30:00`, `PT90M`), "
        "`1:30` as `h:mm` or `m:ss`, or `compound` units (`5 ft 11 in`)",
        [],
    )
    subunits: TextList = option("Signs or codes of a hundredth of the currency, such as `p`. It divides by 100", [])
    units: dict[str, str] = option('What a unit with several meanings is in these cells: `{ gr = "g" }`', {})
    grouping: bool | None = option("`false` fails a cell such as `10,799`, whose one mark may be a decimal mark")


NumberColumn = ColumnSample[NumberOptions]
# The cells that are numbers but not plain ones, each taken apart.
OddCells = dict[str, NumberParts]


def check(rule: NumberOptions) -> None:
    if rule.unit and not rule.to_unit:
        raise ValueError("unit needs to_unit")
    if rule.scale == 0:
        raise ValueError("a scale of 0 would erase every value")

"""The `time` normalizer."""

import re
from contextlib import suppress
from datetime import time

import polars as pl

from ratchet.adapters.rules.base import BaseRule
from ratchet.adapters.rules.normalizer import CellParser, Normalizer
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.cells import (
    CellError,
    cell_by_cell,
)
from ratchet.adapters.values.dates import hour_of_day
from ratchet.workspace.files import Files

_TIME = re.compile(
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?P<fraction>\.\d{1,6})?)?)?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?(?P<offset>Z|[+-]\d\d:\d\d)?",
    re.IGNORECASE,
)


def build(rule: BaseRule, field: FieldSpec, files: Files) -> CellParser:
    return CellParser(pl.String(), cell_by_cell(_parse))


def _parse(cell: str) -> str:
    match = _TIME.fullmatch(cell)
    if match and (match["minute"] or match["half"]):
        parts = match.groupdict(default="")
        with suppress(ValueError):
            hour = hour_of_day(int(parts["hour"]), parts["half"]) if parts["half"] else int(parts["hour"])
            clock = time(hour, int(parts["minute"] or 0), int(parts["second"] or 0))
            return clock.isoformat() + parts["fraction"] + parts["offset"].upper()
    raise CellError("is not a time of day")


TIME = Normalizer(description="A time of day, written as `HH:MM:SS`", options=BaseRule, build=build)

"""Choosing a rule from the evidence of a column. What is chosen is pinned, so no later delivery is guessed at."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from ratchet.adapters.engine import DROPPED, FAILED, PRODUCED, Converter
from ratchet.adapters.rules import NORMALIZERS, Rule, settle
from ratchet.adapters.schema import FieldSpec
from ratchet.errors import InputError
from ratchet.files import Files


@dataclass(frozen=True)
class Fit:
    rule: Rule
    produced: int
    failed: int
    dropped: int
    problem: InputError | None = None


def fit(
    header: str,
    cells: pl.Series,
    field: FieldSpec,
    files: Files,
    settled: Mapping[str, str] = {},
    *,
    typed: bool = False,
) -> Fit | None:
    if field.kind not in NORMALIZERS:
        return None
    return repair(Rule(column=header, normalizer=field.kind), cells, field, files, settled, typed=typed)


def repair(
    rule: Rule,
    cells: pl.Series,
    field: FieldSpec,
    files: Files,
    settled: Mapping[str, str] = {},
    *,
    typed: bool = False,
) -> Fit:
    rule = settle(rule, field.name, settled)
    states = Converter(rule, field, files).convert(cells)["state"].to_list()
    return Fit(rule, states.count(PRODUCED), states.count(FAILED), states.count(DROPPED))

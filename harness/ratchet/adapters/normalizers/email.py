"""The `email` normalizer."""

import re

import polars as pl

from ratchet.adapters.rules.base import BaseRule
from ratchet.adapters.rules.normalizer import CellParser, Normalizer
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values import emails
from ratchet.adapters.values.cells import (
    CellError,
    cell_by_cell,
    keep_matching,
)
from ratchet.workspace.files import Files

_WRAPPED = re.compile(r"[^<>@]*<([^<>]+)>|mailto:(.+)", re.IGNORECASE)


def build(rule: BaseRule, field: FieldSpec, files: Files) -> CellParser:
    return CellParser(pl.String(), cell_by_cell(_parse), lambda cells: keep_matching(cells, emails.PLAIN_EMAIL))


def _parse(cell: str) -> str:
    if "@" in cell:
        wrapped = _WRAPPED.fullmatch(cell)
        address = (wrapped[1] or wrapped[2]) if wrapped else cell
        if emails.EMAIL.fullmatch(address):
            mailbox, _, domain = address.partition("@")
            return f"{mailbox}@{domain.lower()}"
    raise CellError("is not an email address")


EMAIL = Normalizer(
    description="An address, also from `mailto:` or `Name <address>`. Its domain is put in lower case",
    options=BaseRule,
    build=build,
)

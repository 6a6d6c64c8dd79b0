"""The `url` normalizer."""

import re

import polars as pl

from ratchet.adapters.rules.base import BaseRule, option
from ratchet.adapters.rules.normalizer import CellParser, ColumnSample, Normalizer, Suggestion
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.cells import (
    CellError,
    cell_by_cell,
    keep_matching,
)
from ratchet.workspace.files import Files

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://([^\s/?#<>\"\\,;|]+)([/?#][^\x00-\x1f]*)?")
_WITHOUT_SCHEME = re.compile(r"(?:[^\W_][\w-]*\.)+[^\W\d_]{2,}(?::[0-9]+)?(?:[/?#]\S*)?")
# For polars: URLs that need no change.
_PLAIN_URL = r"^https?://[A-Za-z0-9.:-]+(?:[/?#][A-Za-z0-9._~:/?#@!$&'()*+,;=%-]*)?$"
_ESCAPES = {ord(character): f"%{ord(character):02X}" for character in ' "<>\\^`{|}'}


class UrlOptions(BaseRule):
    scheme: str | None = option("Given to a URL that has none: `https`", pattern="^[a-z][a-z0-9+.-]*$")


def build(rule: UrlOptions, field: FieldSpec, files: Files) -> CellParser:
    def parse(cell: str) -> str:
        if rule.scheme and _WITHOUT_SCHEME.fullmatch(cell):
            cell = f"{rule.scheme}://{cell}"
        if cell.lower().startswith(("urn:", "mailto:", "tel:", "doi:")) and not re.search(r"\s|:$", cell):
            return cell
        match = _URL.fullmatch(cell)
        if not match:
            raise CellError("is not a URL")
        if re.search(r"\s\S*://", cell):
            raise CellError("holds more than one URL")
        scheme, host, path = match.groups(default="")
        return f"{scheme.lower()}://{host}{path.translate(_ESCAPES)}"

    return CellParser(pl.String(), cell_by_cell(parse), lambda cells: keep_matching(cells, _PLAIN_URL))


def fit(column: ColumnSample[UrlOptions]) -> Suggestion:
    dotted = [cell for cell in column.counts if "." in cell and " " not in cell and "://" not in cell]
    without_scheme = [cell for cell in dotted if _WITHOUT_SCHEME.fullmatch(cell)]
    absolute = [cell for cell in column.counts if ":" in cell]
    if without_scheme and column.share({*without_scheme, *absolute}) > 0.5:
        return Suggestion({"scheme": column.rule.scheme or "https"})
    return Suggestion(all_fail=not absolute)


URL = Normalizer(
    description="An absolute URL. Spaces in its path are escaped", options=UrlOptions, build=build, fit=fit
)

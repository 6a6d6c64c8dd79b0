"""The `url` normalizer."""

import re
from contextlib import suppress
from urllib.parse import quote

import polars as pl

from ratchet.adapters.rules.base import BaseRule, option
from ratchet.adapters.rules.normalizer import CellParser, ColumnSample, Normalizer, Suggestion
from ratchet.adapters.schema import FieldSpec, uris
from ratchet.adapters.schema.formats import FORMATS
from ratchet.adapters.values.cells import (
    CellError,
    cell_by_cell,
    keep_matching,
)
from ratchet.workspace.files import Files

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://([^\s/?#<>\"\\,;|]+)([/?#][^\x00-\x1f]*)?")
_WITHOUT_SCHEME = re.compile(r"(?:[^\W_][\w-]*\.)+[^\W\d_]{2,}(?::[0-9]+)?(?:[/?#]\S*)?")
# For polars: URLs that need no change.
_PLAIN_URL = f"^https?:{uris.PLAIN_AFTER_SCHEME}$"
_STRICT_FORMATS = ("uri", "uri-reference", "iri", "iri-reference")
_PARTS = re.compile(r"([^:]+:)(?:(//)(?:([^/?#]*)(@))?([^/?#]*))?([^#]*)(?:(#)(.*))?", re.DOTALL)
_ESCAPES = {ord(character): f"%{ord(character):02X}" for character in ' "<>\\^`{|}'}


class UrlOptions(BaseRule):
    scheme: str | None = option("Given to a URL that has none: `https`", pattern="^[a-z][a-z0-9+.-]*$")


def build(rule: UrlOptions, field: FieldSpec, files: Files) -> CellParser:
    format_name = field.spec.get("format")

    def parse(cell: str) -> str:
        return _in_format(read(cell), format_name) if format_name in _STRICT_FORMATS else read(cell)

    def read(cell: str) -> str:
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


def _in_format(url: str, format_name: str) -> str:
    """Return the same address with all escaped that the format does not allow, as a browser would send it."""
    accepts = FORMATS[format_name].accepts
    if accepts(url):
        return url
    allowed = uris.PLAIN + (uris.INTERNATIONAL if format_name.startswith("iri") else "")

    def escape(part: str, marks: str) -> str:
        return re.sub(f"(?!{uris.ESCAPE})[^{allowed}{marks}]", lambda match: quote(match[0], safe=""), part)

    if parts := _PARTS.fullmatch(url):
        scheme, slashes, user, at, host, path, mark, fragment = parts.groups(default="")
        with suppress(UnicodeError):
            host = host if format_name.startswith("iri") else _ascii_host(host)
            authority = slashes + escape(user, ":") + at + host
            repaired = scheme + authority + escape(path, ":@/?") + mark + escape(fragment, ":@/?")
            if accepts(repaired):
                return repaired
    raise CellError(f"is not in the format {format_name}")


def _ascii_host(host: str) -> str:
    if host.isascii():
        return host
    import idna  # noqa: PLC0415  Few addresses need it.

    name, colon, port = host.partition(":")
    return idna.encode(name, uts46=True).decode() + colon + port


def fit(column: ColumnSample[UrlOptions]) -> Suggestion:
    dotted = [cell for cell in column.counts if "." in cell and " " not in cell and "://" not in cell]
    without_scheme = [cell for cell in dotted if _WITHOUT_SCHEME.fullmatch(cell)]
    absolute = [cell for cell in column.counts if ":" in cell]
    if without_scheme and column.share({*without_scheme, *absolute}) > 0.5:
        return Suggestion({"scheme": column.rule.scheme or "https"})
    return Suggestion(all_fail=not absolute)


URL = Normalizer(
    description="An absolute URL. Spaces, and all else that the field's `format` forbids, are escaped",
    options=UrlOptions,
    build=build,
    fit=fit,
)

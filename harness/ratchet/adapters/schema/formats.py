"""The values of JSON Schema's `format` that are checked."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time
from ipaddress import ip_address
from typing import NamedTuple

from ratchet.adapters.values.emails import EMAIL, PLAIN_EMAIL
from ratchet.adapters.values.iso_codes import COUNTRIES

_UUID = r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_LABEL = "[A-Za-z0-9][A-Za-z0-9-]{0,62}"
_OCTET = "(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])"
_SCHEME = "[A-Za-z][A-Za-z0-9+.-]*:"
_DAY = r"\d{4}-\d\d-\d\d"
_TIME = r"\d\d:\d\d:\d\d(\.\d+)?"
_OFFSET = r"(Z|[+-]\d\d:\d\d)"


class StringFormat(NamedTuple):
    accepts: Callable[[str], object]
    met_by: str | None = None  # the normalizer whose values are always in this format
    sure_pattern: str | None = None  # For polars: a value that matches is in the format. Any other is tested alone.


def _parsed_by(parse: Callable[[str], object], pattern: str) -> Callable[[str], bool]:
    def accepts(text: str) -> bool:
        with suppress(ValueError):
            return bool(re.fullmatch(pattern, text) and parse(text) is not None)
        return False

    return accepts


def _country_code(form: str) -> Callable[[str], bool]:
    return lambda text: text.isupper() and COUNTRIES.form_of(text) == form


_EMAIL = StringFormat(EMAIL.fullmatch, "email", PLAIN_EMAIL)
_URI = StringFormat(re.compile(rf"{_SCHEME}\S+").fullmatch, "url", f"^{_SCHEME}[!-~]+$")
FORMATS = {
    "date": StringFormat(_parsed_by(date.fromisoformat, _DAY), "date"),
    "date-time": StringFormat(_parsed_by(datetime.fromisoformat, f"{_DAY}T{_TIME}{_OFFSET}"), "datetime"),
    "time": StringFormat(_parsed_by(time.fromisoformat, f"{_TIME}{_OFFSET}?"), "time"),
    "email": _EMAIL,
    "idn-email": _EMAIL,
    "uri": _URI,
    "url": _URI,
    "iri": _URI,
    "uuid": StringFormat(re.compile(_UUID).fullmatch, sure_pattern=f"^{_UUID}$"),
    "hostname": StringFormat(
        re.compile(rf"{_LABEL}(\.{_LABEL})*\.?").fullmatch, sure_pattern=rf"^{_LABEL}(\.{_LABEL})*$"
    ),
    "ipv4": StringFormat(_parsed_by(ip_address, "[0-9.]+"), sure_pattern=rf"^{_OCTET}(\.{_OCTET}){{3}}$"),
    "ipv6": StringFormat(_parsed_by(ip_address, ".*:.*")),
    "iso3166-alpha-2": StringFormat(_country_code("alpha_2"), "country"),
    "iso3166-alpha-3": StringFormat(_country_code("alpha_3"), "country"),
}

"""The values of JSON Schema's `format` that are checked. What passes here passes `jsonschema` with its extras."""

import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from functools import partial
from ipaddress import IPv4Address, IPv6Address
from typing import NamedTuple

from ratchet.adapters.schema import uris
from ratchet.adapters.values.emails import EMAIL, PLAIN_EMAIL
from ratchet.adapters.values.iso_codes import COUNTRIES

LOCAL_TIME_FORMATS = ("time-local", "partial-time")
"""The names that OpenAPI and RFC 3339 give to a time with no offset."""
OFFSET = "[+-](?:[01][0-9]|2[0-3]):[0-5][0-9]"

_UUID = r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_LABEL = "[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
_SHORT_LABEL = "[A-Za-z0-9]([A-Za-z0-9-]{0,35}[A-Za-z0-9])?"  # A long one and five of these are never too long.
_MAX_HOSTNAME = 253
_OCTET = "(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])"
_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_TIME = r"([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]+)?"
_POINTER = "(/([^/~]|~[01])*)*"
_AMOUNT = "[0-9]{1,18}([.,][0-9]{1,18})?"
_DURATION = (
    f"[+-]?P(?=.)({_AMOUNT}W|({_AMOUNT}Y)?({_AMOUNT}M)?({_AMOUNT}D)?(T(?=.)({_AMOUNT}H)?({_AMOUNT}M)?({_AMOUNT}S)?)?)"
)


class StringFormat(NamedTuple):
    accepts: Callable[[str], object]
    met_by: str | None = None  # the normalizer whose values are always in this format
    sure_pattern: str | None = None  # For polars: a value that matches is in the format. Any other is tested alone.


def _matching(pattern: str, met_by: str | None = None) -> StringFormat:
    """Return a format that a pattern describes in full. It is compiled when it is first used."""
    return StringFormat(partial(re.fullmatch, pattern), met_by, f"^(?:{pattern})$")


def _parsed_by(parse: Callable[[str], object], pattern: str) -> Callable[[str], bool]:
    def accepts(text: str) -> bool:
        with suppress(ValueError):
            return bool(re.fullmatch(pattern, text) and parse(text) is not None)
        return False

    return accepts


def _uri(*, international: bool, may_be_relative: bool) -> StringFormat:
    accepts = partial(uris.is_uri, international=international, may_be_relative=may_be_relative)
    return StringFormat(accepts, "url", f"^{uris.SCHEME}(?:{uris.PLAIN_AFTER_SCHEME}|[{uris.PLAIN}:@]+)$")


def _is_hostname(text: str) -> bool:
    name = text.removesuffix(".")
    return len(name) <= _MAX_HOSTNAME and all(re.fullmatch(_LABEL, label) for label in name.split("."))


def _is_international_hostname(text: str) -> bool:
    import idna  # noqa: PLC0415  Few schemas need it.

    with suppress(UnicodeError):
        return bool(idna.encode(text))
    return False


def _is_regex(text: str) -> bool:
    with suppress(re.error, ValueError, OverflowError, RecursionError), warnings.catch_warnings(action="ignore"):
        return bool(re.compile(text))
    return False


def _country_code(form: str) -> Callable[[str], bool]:
    return lambda text: text.isupper() and COUNTRIES.form_of(text) == form


_EMAIL = StringFormat(EMAIL.fullmatch, "email", PLAIN_EMAIL)
FORMATS = {
    "date": StringFormat(_parsed_by(date.fromisoformat, _DAY), "date"),
    "date-time": StringFormat(_parsed_by(datetime.fromisoformat, f"{_DAY}T{_TIME}(Z|{OFFSET})"), "datetime"),
    "time": _matching(f"{_TIME}(Z|{OFFSET})", "time"),
    **dict.fromkeys(LOCAL_TIME_FORMATS, _matching(_TIME)),
    "duration": StringFormat(partial(re.fullmatch, _DURATION)),
    "email": _EMAIL,
    "idn-email": _EMAIL,
    "uri": _uri(international=False, may_be_relative=False),
    "uri-reference": _uri(international=False, may_be_relative=True),
    "iri": _uri(international=True, may_be_relative=False),
    "iri-reference": _uri(international=True, may_be_relative=True),
    "uri-template": _matching(uris.TEMPLATE),
    "url": StringFormat(partial(re.fullmatch, rf"{uris.SCHEME}\S+"), "url", f"^{uris.SCHEME}[!-~]+$"),
    "uuid": _matching(_UUID),
    "hostname": StringFormat(_is_hostname, sure_pattern=rf"^{_LABEL}(\.{_SHORT_LABEL}){{0,5}}$"),
    "idn-hostname": StringFormat(_is_international_hostname),
    "ipv4": StringFormat(_parsed_by(IPv4Address, "[0-9.]+"), sure_pattern=rf"^{_OCTET}(\.{_OCTET}){{3}}$"),
    "ipv6": StringFormat(_parsed_by(IPv6Address, "[0-9A-Fa-f:.]+")),
    "regex": StringFormat(_is_regex),
    "json-pointer": _matching(_POINTER),
    # jsonschema refuses a number of steps that has a zero before its last digit.
    "relative-json-pointer": _matching(f"[1-9]*[0-9](#|{_POINTER})"),
    "iso3166-alpha-2": StringFormat(_country_code("alpha_2"), "country"),
    "iso3166-alpha-3": StringFormat(_country_code("alpha_3"), "country"),
}

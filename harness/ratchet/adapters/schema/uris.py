"""The grammar of URIs (RFC 3986), IRIs (RFC 3987) and URI templates (RFC 6570)."""

import re
from functools import cache
from ipaddress import IPv6Address

SCHEME = "[A-Za-z][A-Za-z0-9+.-]*:"
ESCAPE = "%[0-9A-Fa-f]{2}"
PLAIN = r"A-Za-z0-9._~!$&'()*+,;=\-"
"""The characters that may stand anywhere after the scheme, for use in a class."""
# Validators differ on characters beyond U+FFFF, so those have to be escaped.
INTERNATIONAL = "\xa0-\ud7ff\uf900-\ufdcf\ufdf0-\uffef"
_PLAIN_PART = rf"(?:[{PLAIN}:@/?]|{ESCAPE})*"
PLAIN_AFTER_SCHEME = rf"//[A-Za-z0-9.-]+(?::[0-9]+)?(?:[/?]{_PLAIN_PART})?(?:#{_PLAIN_PART})?"
"""For polars: the rest of a usual web address that is valid as it stands."""

_VARIABLE = r"[A-Za-z0-9_]+(?:\.[A-Za-z0-9_]+)*(?::[1-9][0-9]{0,2}|\*)?"
TEMPLATE = rf"""(?:[^\x00-\x20\x7f"<>\\^`{{|}}%]|{ESCAPE}|\{{[+#./;?&]?{_VARIABLE}(?:,{_VARIABLE})*\}})*"""


def is_uri(text: str, *, international: bool = False, may_be_relative: bool = False) -> bool:
    match = _grammar(international).fullmatch(text)
    if not match or not (match["scheme"] or may_be_relative):
        return False
    if not match["scheme"] and re.match("[^/?#]*:", text):
        return False
    try:
        return match["address"] is None or bool(IPv6Address(match["address"]))
    except ValueError:
        return False


@cache
def _grammar(international: bool) -> re.Pattern[str]:
    plain = PLAIN + (INTERNATIONAL if international else "")

    def run_of(marks: str) -> str:
        return f"(?:[{plain}{marks}]++|{ESCAPE})*+"

    authority = rf"(?:{run_of(':')}@)?(?:\[(?P<address>[0-9A-Fa-f:.]+)\]|{run_of('')})(?::[0-9]*)?"
    start = rf"(?P<scheme>{SCHEME})?+(?://{authority}(?![^/?#])|(?!//))"
    return re.compile(f"{start}{run_of(':@/?')}(?:#{run_of(':@/?')})?")

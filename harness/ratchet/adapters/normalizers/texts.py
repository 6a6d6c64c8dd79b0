"""Text, booleans, URLs and email addresses."""

import re

import polars as pl

from ratchet.adapters.normalizers import Normalizer, Unreadable
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.workspace.files import Files

# What a spreadsheet makes of an id of twelve digits or more.
SCIENTIFIC = re.compile(r"[0-9](?:[.,][0-9]+)?[Ee]\+[0-9][0-9]")
LOST_DIGITS = "is in scientific notation, so digits may be lost"
EMAIL = re.compile(r"[\w!#$%&'*+/=?^`{|}~-]+(?:\.[\w!#$%&'*+/=?^`{|}~-]+)*@(?:[^\W_][\w-]*\.)+[^\W\d_][\w-]+")
PLAIN_EMAIL = r"^[A-Za-z0-9_+-]+(?:\.[A-Za-z0-9_+-]+)*@(?:[a-z0-9][a-z0-9-]*\.)+[a-z]{2,}$"
_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://([^\s/?#<>\"\\,;|]+)([/?#][^\x00-\x1f]*)?")
BARE_URL = re.compile(r"(?:[^\W_][\w-]*\.)+[^\W\d_]{2,}(?::[0-9]+)?(?:[/?#]\S*)?")
_UNSAFE = {ord(character): f"%{ord(character):02X}" for character in ' "<>\\^`{|}'}
_TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "on", "✓", "✔", "ja", "oui", "si", "sí", "sì", "sim"), True),
    **dict.fromkeys(("wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "off", "✗", "✘", "nein", "non", "não", "nee", "nej"), False),
    **dict.fromkeys(("falsch", "faux", "falso", "onwaar"), False),
}


def text(rule: Rule, field: FieldSpec, files: Files) -> Normalizer:
    def read(cell: str) -> str:
        if rule.scientific is False and SCIENTIFIC.fullmatch(cell):
            raise Unreadable(LOST_DIGITS)
        return shaped(cell, rule.case, rule.pad, rule.prefix)

    def quick(cells: pl.Series) -> pl.Series:
        trimmed = cells.str.strip_chars()
        left = trimmed == ""
        if rule.scientific is False:
            left |= trimmed.str.contains("+", literal=True)
        if rule.case:
            # Python and polars may know different versions of Unicode.
            left |= trimmed.str.len_bytes() != trimmed.str.len_chars()
            trimmed = trimmed.str.to_uppercase() if rule.case == "upper" else trimmed.str.to_lowercase()
        if rule.prefix:
            trimmed = trimmed.str.strip_prefix(rule.prefix)
        if rule.pad:
            trimmed = trimmed.str.zfill(rule.pad).zip_with(trimmed.str.contains("^[0-9]+$"), trimmed)
        if rule.prefix:
            trimmed = rule.prefix + trimmed
        return trimmed.set(left, None) if left.any() else trimmed

    plain = not (rule.case or rule.prefix or rule.pad or rule.scientific is False)
    return Normalizer(pl.String(), str if plain else read, None if rule.case == "title" else quick)


def shaped(cell: str, case: str | None, pad: int | None, prefix: str) -> str:
    cell = (getattr(cell, case)() if case else cell).removeprefix(prefix)
    return prefix + (cell.zfill(pad) if pad and cell.isascii() and cell.isdigit() else cell)


def boolean(rule: Rule, field: FieldSpec, files: Files) -> Normalizer:
    def read(cell: str) -> bool:
        if (truth := _TRUTHS.get(cell.lower())) is None:
            raise Unreadable("is not true or false")
        return truth

    return Normalizer(pl.Boolean(), read)


def url(rule: Rule, field: FieldSpec, files: Files) -> Normalizer:
    def read(cell: str) -> str:
        if rule.scheme and BARE_URL.fullmatch(cell):
            cell = f"{rule.scheme}://{cell}"
        if cell.lower().startswith(("urn:", "mailto:", "tel:", "doi:")) and not re.search(r"\s|:$", cell):
            return cell
        if not (found := _URL.fullmatch(cell)):
            raise Unreadable("is not a URL")
        if re.search(r"\s\S*://", cell):
            raise Unreadable("holds more than one URL")
        return f"{found[1].lower()}://{found[2]}{(found[3] or '').translate(_UNSAFE)}"

    plain = r"^https?://[A-Za-z0-9.:-]+(?:[/?#][A-Za-z0-9._~:/?#@!$&'()*+,;=%-]*)?$"
    return Normalizer(pl.String(), read, lambda cells: only(cells, plain))


def email(rule: Rule, field: FieldSpec, files: Files) -> Normalizer:
    def read(cell: str) -> str:
        if "@" in cell:
            found = re.fullmatch(r"[^<>@]*<([^<>]+)>|mailto:(.+)", cell, re.IGNORECASE)
            address = found[1] or found[2] if found else cell
            if EMAIL.fullmatch(address):
                mailbox, _, domain = address.partition("@")
                return f"{mailbox}@{domain.lower()}"
        raise Unreadable("is not an email address")

    return Normalizer(pl.String(), read, lambda cells: only(cells, PLAIN_EMAIL))


def only(cells: pl.Series, pattern: str) -> pl.Series:
    """The cells that match; null in place of the others."""
    matches = cells.str.contains(pattern)
    return cells if matches.all() else cells.set(~matches, None)

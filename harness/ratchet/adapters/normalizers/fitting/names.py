"""Options for values from a closed set, and spellings for a lookup table."""

import re
from collections.abc import Iterable

from ratchet.adapters.normalizers.fitting.evidence import Choice, Evidence
from ratchet.adapters.normalizers.names import members_of
from ratchet.adapters.rules.rule import USUAL_NULLS, Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.registers import COUNTRIES, LANGUAGES, LOCALES, Register, fold
from ratchet.workspace.files import Files

_MAX_SPELLINGS = 200  # A person has to read them all.


def country(evidence: Evidence) -> Choice:
    numbers = [cell for cell in evidence.counts if cell.isdigit()]
    # A quarter of the numbers under 1,000 are some country's, so only a column of nearly nothing else is of codes.
    if len(numbers) > 2 and evidence.share(filter(COUNTRIES.by_number, numbers)) >= 0.95:
        return Choice({"numeric": True})
    return _in_other_languages(evidence, COUNTRIES)


def language(evidence: Evidence) -> Choice:
    return _in_other_languages(evidence, LANGUAGES)


def _in_other_languages(evidence: Evidence, register: Register) -> Choice:
    unknown = [cell for cell in evidence.counts if not register.find(cell)]
    if len(unknown) == len(evidence.counts):
        return Choice(hopeless=register is COUNTRIES)  # A language may yet be written as a tag.
    # Locales are slow to load, so only the one that most of the column is written in is tried.
    code = register.language_of(evidence.counts) if unknown and evidence.share(unknown) < 0.5 else None
    if code in LOCALES and code not in evidence.rule.locales and any(register.find(one, (code,)) for one in unknown):
        return Choice({"locales": [*evidence.rule.locales, code]})
    return Choice()


def enum(evidence: Evidence) -> Choice:
    found = spellings(evidence.counts, evidence.rule, evidence.field, evidence.files, guess=False)
    return Choice({"lookup": evidence.rule.lookup | found} if found else {})


def spellings(cells: Iterable[str], rule: Rule, field: FieldSpec, files: Files, *, guess: bool) -> dict[str, str]:
    """Cells that differ from one member only in spacing, accents or punctuation; with `guess`, also abbreviations."""
    members = members_of(rule, field.items if rule.normalizer == "list" else field, files)
    squeezed = [(_squeeze(member), member) for member in members if isinstance(member, str)]
    if not squeezed:
        return {}
    known = {member.casefold() for _, member in squeezed}
    keys = {key for key, _ in squeezed}
    found = {}
    for cell in cells:
        key = _squeeze(cell)
        if cell.casefold() in known or cell in rule.lookup or not (guess or key in keys):
            continue
        meant = [member for other, member in squeezed if other == key]
        if not meant and cell.lower() not in USUAL_NULLS:
            meant = [member for other, member in squeezed if _abbreviates(key, other, member)]
        if len(meant) == 1:
            found[cell] = meant[0]
    return dict(sorted(found.items())[:_MAX_SPELLINGS])


def _squeeze(text: str) -> str:
    """The letters and digits, and the signs that tell A- from A, C# from C and 1.5 from 15."""
    if text.isalpha():
        return fold(text) or text.lower()
    signs = re.findall(r"[+#<>=%]|-$|^-|(?<=\d)[-.,/](?=\d)", text)
    return (fold(text.replace("_", " ")).replace(" ", "") or text.lower()) + "".join(signs)


def _abbreviates(key: str, full: str, member: str) -> bool:
    """Whether a cell is the start of a member, its initials, or the member in the plural."""
    if not key.isalpha():
        return False
    initials = "".join(word[0] for word in fold(member.replace("_", " ")).split())
    return full.startswith(key) or (len(initials) > 1 and key == initials) or key == f"{full}s"

"""Options for text, booleans, URLs and lists."""

import re
from itertools import combinations, islice
from typing import Any

from ratchet.adapters.normalizers.fitting.evidence import Choice, Evidence
from ratchet.adapters.normalizers.lists import is_literal
from ratchet.adapters.normalizers.texts import BARE_URL, SCIENTIFIC, shaped
from ratchet.adapters.schema.keywords import matcher
from ratchet.adapters.schema.kinds import words

_PROBED = 24
_WRAPPED = r"^[\[{]([^\[\]{}]*)[\]}]$"


def text(evidence: Evidence) -> Choice:
    choice = long_ids(evidence)
    if "pattern" in evidence.field.spec:
        choice.options |= _toward_pattern(evidence)
    return choice


def long_ids(evidence: Evidence) -> Choice:
    """Finds ids that a spreadsheet has cut short, and guards those that it could cut short in a later delivery."""
    if evidence.rule.scientific is not None:
        return Choice()
    damaged = [cell for cell in evidence.counts if "+" in cell and SCIENTIFIC.fullmatch(cell) and cell[-2:] >= "07"]
    if not damaged:
        long = bool(evidence.counts) and all(len(cell) > 11 and cell.isdigit() for cell in evidence.counts)
        return Choice({"scientific": False} if long else {})
    cause = f"holds ids in scientific notation, such as {damaged[0]!r}: their last digits are lost"
    readings = {"failing those cells": "false", "taking them as they are": "true"}
    problem = evidence.ask(cause, "scientific", readings)
    problem.next_step = f"have the column exported as text; or {problem.next_step}"
    return Choice({}, problem)


def _toward_pattern(evidence: Evidence) -> dict[str, Any]:
    """The fewest small changes under which most cells meet the pattern, where the schema shows what it wants."""
    matches, _ = matcher(evidence.field.spec["pattern"])
    missed = [cell for cell in evidence.counts if not matches(cell)]
    probe = list(islice(missed, 0, None, len(missed) // _PROBED + 1))
    examples = [str(example) for example in evidence.field.examples]
    changes = _changes(probe, examples, evidence.field.spec["pattern"])
    best: dict[str, Any] = {}
    # A column that mostly misses even so is another kind of code, and a few lucky cells would only hide that.
    most = max(0.0, 0.6 - (1 - evidence.share(missed))) / (evidence.share(missed) or 1) * len(probe)
    for chosen in (group for size in (1, 2, 3) for group in combinations(changes, size)):
        options = dict(chosen)
        removed = dict.fromkeys(map(ord, options.get("remove", "")))
        rest = options.get("case"), options.get("pad"), options.get("prefix", "")
        cells = [cell.removesuffix(".0") for cell in probe] if "extract" in options else probe
        met = sum(bool(matches(shaped(cell.translate(removed), *rest))) for cell in cells)
        if met > most:
            best, most = options, met
    return best


def _changes(cells: list[str], examples: list[str], pattern: str) -> list[tuple[str, Any]]:
    changes: list[tuple[str, Any]] = []
    seen, shown = "".join(cells), "".join(examples)
    if seen != seen.upper() and shown == shown.upper():
        changes.append(("case", "upper"))
    if seen != seen.lower() and shown == shown.lower():
        changes.append(("case", "lower"))
    if any(cell.endswith(".0") for cell in cells) and all(re.fullmatch(r"[0-9]+(\.0)?", cell) for cell in cells):
        changes.append(("extract", r"^(.*?)(?:\.0)?$"))  # Codes that a data frame has held as floats.
    # A dot or a leading minus belongs to a number, and taking it out would make another one.
    numeric = any(re.fullmatch(r"-[0-9.]+|[0-9]*\.[0-9]+", cell) for cell in cells)
    marks = "".join(mark for mark in (" ()" if numeric else " -.()") if mark in seen and mark not in shown)
    if examples and marks:
        changes.append(("remove", marks))
    common = {example.rstrip("0123456789") if example[-1:].isdigit() else "" for example in examples}
    if prefix := common.pop() if len(common) == 1 and not re.search(r"\d", min(common)) else "":
        changes.append(("prefix", prefix))
    widths = {len(example) - len(prefix) if example[len(prefix) :].isdigit() else 0 for example in examples}
    if fixed := re.fullmatch(r"\^(?:\[0-9\]|\\d)\{(\d+)\}\$", pattern):
        widths = {int(fixed[1])}
    if len(widths) == 1 and 0 < (width := widths.pop()) <= 100 and any(map(str.isdigit, seen)):
        changes.append(("pad", width))
    return changes


def boolean(evidence: Evidence) -> Choice:
    """Cells that answer in the field's own words: `Active` and `Inactive` for `is_active`."""
    said = words(evidence.field.name)
    name = "".join(said[1:] if said[:1] in (["is"], ["has"]) else said)
    truths = {name: "true"} | {negation + name: "false" for negation in ("not", "non", "no", "in", "un")}
    found = {cell: truths[key] for cell in sorted(evidence.counts) if (key := "".join(words(cell))) in truths}
    return Choice({"lookup": evidence.rule.lookup | found} if found and name else {})


def url(evidence: Evidence) -> Choice:
    dotted = [cell for cell in evidence.counts if "." in cell and " " not in cell and "://" not in cell]
    bare = [cell for cell in dotted if BARE_URL.fullmatch(cell)]
    absolute = [cell for cell in evidence.counts if ":" in cell]
    if bare and evidence.share({*bare, *absolute}) > 0.5:
        return Choice({"scheme": evidence.rule.scheme or "https"})
    return Choice(hopeless=not absolute)


def unwrapping(evidence: Evidence) -> dict[str, Any]:
    """Options for lists in brackets that are no literals: PostgreSQL's `{a,b}`, Java's `[a, b]`."""
    cells = evidence.counts
    if all(map(is_literal, cells)) or not all(re.fullmatch(_WRAPPED, cell) and '":' not in cell for cell in cells):
        return {}
    lookup = evidence.rule.lookup | {cell: "[]" for cell in cells if len(cell) == 2}
    return {"extract": _WRAPPED, "separator": evidence.rule.separator or ",", "lookup": lookup}


def separator(evidence: Evidence) -> str | None:
    """What stands between a list's items. None leaves the default."""
    plain = [cell for cell in evidence.counts if not is_literal(cell)]
    if len(plain) < len(evidence.counts):
        # Whoever writes several items as a literal writes one item bare.
        return "" if plain else None
    shares = {mark: evidence.share(cell for cell in plain if mark in cell) for mark in (";", "|", "\n", ",")}
    # Commas also stand inside items, so they need more evidence than marks that seldom do.
    rare = max((";", "|", "\n"), key=shares.__getitem__)
    if shares[rare] and shares[rare] * 5 >= shares[","]:
        return rare
    items = evidence.field.items
    free = items.kind in ("text", "number", "integer", "date", "datetime", "country") and "pattern" not in items.spec
    return "," if shares[","] >= 0.1 or (shares[","] and not free) else None

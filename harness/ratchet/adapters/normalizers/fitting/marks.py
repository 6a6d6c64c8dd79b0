"""What the marks around a number mean, in its cells or in its header: a currency, a percentage, a unit, a magnitude."""

import math
import re
import unicodedata
from collections import Counter
from functools import cache
from statistics import median

from ratchet.adapters.normalizers.fitting.evidence import Choice, Evidence
from ratchet.adapters.normalizers.numbers import MAGNITUDES, Written, plain_digits, take_apart
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.kinds import words
from ratchet.adapters.values.measures import rounding, stated_unit, unit_in
from ratchet.adapters.values.registers import iso
from ratchet.adapters.values.units import common_unit, comparable

Cells = dict[str, Written]

_SIGNS = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "₹": "INR", "Rs": "INR", "Rs.": "INR", "zł": "PLN"}
_SIGNS |= {"Fr.": "CHF", "Kč": "CZK", "R$": "BRL", "kr": "kr", "kr.": "kr"}
# Many codes are also words (ALL, TOP, PEN), so in a name only these count.
_MAJOR = ("usd", "eur", "gbp", "jpy", "chf", "cad", "aud")
_BY_CURRENCY = re.compile(rf"(?:[$€£]|{'|'.join(_MAJOR)})[ _]?(k|m[mn]?|b)\b|\b([km])[$€£]", re.IGNORECASE)
_PERCENT = {"percent", "percentage", "pct"}


def choose(evidence: Evidence, cells: Cells) -> Choice:
    choice = _currency(evidence, cells).joined(_percent(evidence, cells)).joined(_units(evidence, cells))
    # A rule in use keeps its scale, whatever a later header says.
    if evidence.approved or evidence.rule.scale is not None:
        return choice
    return choice.joined(_scale(evidence, cells, choice))


def is_explained(written: Written) -> bool:
    after = [mark for mark in written.after if _power(mark) is None and not _is_currency(mark)]
    known = after in ([], ["%"]) or common_unit(" ".join(after))
    return bool(known) and (not written.before or _is_currency(written.before))


def _currency(evidence: Evidence, cells: Cells) -> Choice:
    seen = Counter(mark for one in cells.values() for mark in (one.before, *one.after[-1:]) if _is_currency(mark))
    groups: dict[str, list[str]] = {}
    for mark in dict.fromkeys([*evidence.rule.currency, *(mark for mark, _ in seen.most_common())]):
        groups.setdefault(_SIGNS.get(mark, mark), []).append(mark)
    options = {"currency": next(iter(groups.values()), [])}
    if evidence.rule.currency:
        return Choice(options)
    if len(groups) > 1:
        readings = {f"taking {name} amounts only": marks for name, marks in list(groups.items())[:3]}
        return Choice(options, evidence.ask(f"mixes currencies ({', '.join(seen)})", "currency", readings))
    if not groups and not evidence.approved:
        groups = {code: [code] for code in _named_currencies(evidence.header)}
    stated = _stated_currencies(evidence.field) if groups else []
    for name, marks in groups.items():
        # "$", "kr" and "¥" each serve several currencies, so they contradict none.
        if stated and groups.keys().isdisjoint(stated) and name in _currency_codes() and marks != ["$"]:
            cause = f"holds amounts in the currency {name}, but {evidence.field.name} is in {stated[0]}"
            return Choice(options, evidence.ask(cause, "currency", {"taking them as they are": marks}))
    return Choice(options if seen else {})


def _named_currencies(name: str) -> list[str]:
    signs = [_SIGNS[sign] for sign in re.findall(r"US\$|[€£₹]", name)]
    return signs + [word.upper() for word in words(name) if word in _MAJOR]


def _stated_currencies(field: FieldSpec) -> list[str]:
    said = re.findall(r"US\$|[€£₹]|\b[A-Z]{3}\b", f"{field.title} {field.description}")
    found = [_SIGNS.get(mark, mark) for mark in said] + _named_currencies(field.name)
    return [code for code in found if code in _currency_codes()]


def _percent(evidence: Evidence, cells: Cells) -> Choice:
    signed = [cell for cell, written in cells.items() if written.after == ["%"]]
    if not signed or evidence.rule.percent:
        return Choice()
    form, bare = _percent_form(evidence), _bare_sizes(evidence)
    # A spreadsheet shows 0.12 as 12% only in the cells that have that format, and people leave the sign off.
    if form is None:
        cause = f"the schema does not say whether a percentage such as {signed[0]!r} is in points or a fraction"
    elif bare and (max(bare) > 1 if form == "fraction" else max(bare) < 1):
        cause = f"beside {signed[0]!r}, a bare {max(bare):g} may be on the other scale, and would stay as it is"
    else:
        return Choice({"percent": form})
    readings = {"12% as 12": "points", "12% as 0.12": "fraction"}
    return Choice({"percent": form or "points"}, evidence.ask(f"is ambiguous: {cause}", "percent", readings))


def _percent_form(evidence: Evidence) -> str | None:
    field, said = evidence.field, evidence.field_words
    shown = [abs(one) for one in (*field.examples, field.spec.get("maximum")) if isinstance(one, int | float)]
    if _is_fraction(evidence):
        return "fraction"
    named = said & _PERCENT or "%" in field.title + field.description
    if field.kind == "integer" or max(shown, default=0) > 1 or (named and not shown):
        return "points"
    return "fraction" if shown and not named else None


def _is_fraction(evidence: Evidence) -> bool:
    return evidence.field.spec.get("maximum") == 1 or bool(evidence.field_words & {"fraction", "proportion"})


def _units(evidence: Evidence, cells: Cells) -> Choice:
    rule, field = evidence.rule, evidence.field
    suffixed = {cell: one for cell, one in cells.items() if one.after}
    units = {cell: unit for cell, one in suffixed.items() if (unit := common_unit(" ".join(one.after)))}
    large = [cell for cell, one in suffixed.items() if _power(one.after[0])]
    if rule.to_unit or rule.magnitudes:
        return Choice()
    wanted = stated_unit(field)
    if target := wanted or _hinted_unit(field.name, evidence.header):
        column = unit_in(evidence.header) or _hinted_unit(evidence.header, field.name)
        if column and column != target and comparable(column, target) and rule.scale is None:
            return Choice({"unit": column, "to_unit": target, **rounding(field)})
        if alike := {unit for unit in units.values() if comparable(unit, target)}:
            return Choice({"to_unit": target, **(rounding(field) if alike != {target} else {})})
    if large and (any(cell not in units or cells[cell].before for cell in large) or _stated_currencies(field)):
        # One "12B" among plain numbers is more likely a label than twelve billion.
        lone = len(large) == 1 and re.fullmatch(r"[0-9]+[A-Za-z]", large[0]) and not large[0].endswith(("k", "K"))
        return Choice({} if lone else {"magnitudes": True})
    if wanted or not units or evidence.share(units) < 0.5:
        return Choice()
    found = [unit for unit, _ in Counter(units.values()).most_common()]
    if len(found) > 1:
        cause = f"mixes units ({', '.join(found)}), and the schema does not say which one {field.name} is in"
        return Choice({"to_unit": found[0]}, evidence.ask(cause, "to_unit", {unit: unit for unit in found[:3]}))
    if large and found == ["m"]:
        problem = evidence.ask(f"is ambiguous: {large[0]!r} is metres or millions", "magnitudes", {"millions": "true"})
        problem.next_step += f", or --set {field.name}.to_unit=m for metres"
        return Choice({"to_unit": "m"}, problem)
    return Choice({"to_unit": found[0]})


def _hinted_unit(name: str, other: str) -> str | None:
    """An ending such as `_in`, `_min` or `_c`. It is a unit only beside another of the same quantity."""
    said = words(name)
    if len(said) < 2 or "per" in said or said[-1] in words(other)[:-1]:
        return None
    return common_unit(said[-1]) or common_unit(f"°{said[-1]}")


def _scale(evidence: Evidence, cells: Cells, rest: Choice) -> Choice:
    """The power of ten between what the column counts in and what the field does: `Sales ($000)` into `sales`."""
    field, header = evidence.field, evidence.header
    described = re.search(r"(?<!not )\bin (thousand|million|billion)s\b", field.description, re.IGNORECASE)
    ours = _power(described[1]) if described else _stated_power(field.name) or _stated_power(field.title)
    theirs = _stated_power(header)
    if rest.options.get("magnitudes") or evidence.rule.magnitudes:
        choice = Choice({"scale": _ten_to(-ours)} if ours else {})
        if (ours or theirs) and (bare := _bare_sizes(evidence)):
            cause = f"is ambiguous: some cells name their magnitude, and others, such as {max(bare):g}, do not"
            choice.problem = evidence.ask(cause, "scale", {"taking those as units": str(_ten_to(-(ours or 0)))})
        return choice
    if "%" in header or _PERCENT & set(words(header)):
        signed = any(written.after == ["%"] for written in cells.values())
        points = not signed and _is_fraction(evidence) and max(_bare_sizes(evidence), default=0) > 1
        return Choice({"scale": 0.01} if points else {})
    if not theirs or words(header) == words(field.name):
        return Choice()
    # Beside a header in millions, the ending of `sales_m` is no metre.
    if not (shift := theirs - (ours or _power("".join(words(field.name)[1:][-1:])) or 0)):
        return Choice()
    shown = [abs(one) for one in field.examples if isinstance(one, int | float) and one]
    if shown and (sizes := _bare_sizes(evidence)):
        # The examples may show that the field counts in millions too, though nothing says so.
        apart = math.log10(median(sizes) / median(shown))
        if not ours and abs(apart) < abs(apart + shift):
            return Choice()
    return Choice({"scale": _ten_to(shift), **(rounding(field) if shift < 0 else {})})


def _stated_power(name: str) -> int | None:
    """Of `GDP (billions)`, `sales_bn`, `Cost ($000)` or `Cost, EUR m`. A `k`, `m` or `mm` must touch a currency."""
    said = words(name)
    if {"per", "over", "under", "above", "below"} & set(said) or "/" in name:
        return None
    if re.search(r"(?:[(\[$€£'’]|in |[A-Z]{3} )000(?!\d)|(?<![\d.,])000'?s\b", name):
        return 3
    short = [after or before for after, before in _BY_CURRENCY.findall(name)]
    spelt = [word for word in said[1:] if len(word) > 4 or word in ("bn", "mio", "mln")]
    return next(filter(None, map(_power, [*short, *spelt])), None)


def _power(word: str) -> int | None:
    plain = word.lower().rstrip(".")
    return MAGNITUDES.get(plain.removesuffix("s") if len(plain) > 4 else plain)


def _ten_to(power: int) -> float:
    return int("1" + "0" * power) if power >= 0 else float(f"1e{power}")


def _bare_sizes(evidence: Evidence) -> list[float]:
    """Roughly, of the cells that have nothing after their digits, zeros aside."""
    bare = [one.digits for one in map(take_apart, evidence.counts) if one and all(map(_is_currency, one.after))]
    sizes = (float(plain_digits(digits, ".") or plain_digits(digits, ",") or 0) for digits in bare)
    return [size for size in sizes if 0 < size < math.inf]


def _is_currency(mark: str) -> bool:
    if not 0 < len(mark) <= 3:
        return False
    return mark in _SIGNS or unicodedata.category(mark[-1]) == "Sc" or mark in _currency_codes()


@cache
def _currency_codes() -> frozenset[str]:
    return frozenset(entry["alpha_3"] for entry in iso("4217"))

"""Options for numbers: the decimal mark, and what the marks around the digits mean."""

import re
import unicodedata
from collections import Counter
from functools import cache

from ratchet.adapters.engine import PRODUCED, Converter
from ratchet.adapters.kinds import words
from ratchet.adapters.normalizers.numbers import MAGNITUDES, Written, plain_digits, take_apart
from ratchet.adapters.normalizers.registers import iso
from ratchet.adapters.normalizers.units import common_unit, comparable
from ratchet.adapters.schema import FieldSpec
from ratchet.proposers.fitting.evidence import Choice, Evidence
from ratchet.proposers.fitting.texts import long_ids

Cells = dict[str, Written]

_SIGNS = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "₹": "INR", "Rs": "INR", "Rs.": "INR", "zł": "PLN"}
_SIGNS |= {"Fr.": "CHF", "Kč": "CZK", "R$": "BRL", "kr": "kr", "kr.": "kr"}
_ID_WORDS = {"id", "identifier", "code", "barcode", "key", "sku", "ean", "gtin", "upc", "isbn", "account", "phone"}
_UNDOUBTED = re.compile(r"-?(?:[0-9]+|[0-9]*\.(?:[0-9]{1,2}|[0-9]{4,}))")


def choose(evidence: Evidence) -> Choice:
    cells: Cells = {}
    plain = []
    for cell in evidence.counts:
        if _UNDOUBTED.fullmatch(cell):
            plain.append(cell)
        elif written := take_apart(cell):
            cells[cell] = written
    # A cell with marks that nothing explains, such as "Room 1.5", will fail, and so is evidence of nothing.
    cells = {cell: written for cell, written in cells.items() if _is_explained(written)}
    if not cells and not plain:
        return Choice(hopeless=True)
    choice = Choice()
    # In a column that is mostly something else, "01MI" is a code and not a mile.
    marked = cells if evidence.share([*cells, *plain]) >= 0.3 else {}
    for part in (_currency(evidence, marked), _percent(evidence, marked), _units(evidence, marked)):
        choice = choice.joined(part)
    identifies = evidence.field.kind == "integer" and _ID_WORDS & set(words(f"{evidence.field.name} {evidence.header}"))
    choice = choice.joined(_decimal(evidence, cells, plain, choice))
    return choice.joined(long_ids(evidence)) if identifies else choice


def _decimal(evidence: Evidence, cells: Cells, plain: list[str], rest: Choice) -> Choice:
    if evidence.rule.decimal:
        return Choice()
    points = [cell for cell in plain if "." in cell]
    commas: list[str] = []
    either: list[str] = []
    for cell, written in cells.items():
        by_point, by_comma = plain_digits(written.digits, "."), plain_digits(written.digits, ",")
        if by_point != by_comma:
            # No one groups the digits before an exponent, and a typed cell has no grouping at all.
            certain = by_point and by_comma and (written.exponent or (evidence.typed and cell.lstrip("-") == by_point))
            if certain:
                (points if "." in cell else commas).append(cell)
            else:
                (either if by_point and by_comma else points if by_point else commas).append(cell)
    readings = {"a decimal point": ".", "a decimal comma": ","}
    if points and commas:
        shares = evidence.share(points), evidence.share(commas)
        options = {"decimal": "." if shares[0] >= shares[1] else ","}
        # A few strays fail, and are seen to. More of them put the cells that read both ways in doubt.
        if min(shares) * 50 <= max(shares):
            return Choice(options)
        cause = f"mixes decimal points and decimal commas ({points[0]!r}, {commas[0]!r}), so its numbers are ambiguous"
        return Choice(options, evidence.ask(cause, "decimal", readings))
    if points or commas or not either:
        return Choice({"decimal": ","} if commas else {})
    if mark := _implied_mark(evidence, {cell: cells[cell] for cell in either}, plain, rest):
        return Choice({"decimal": mark})
    digits = cells[either[0]].digits
    by_point, by_comma = plain_digits(digits, "."), plain_digits(digits, ",")
    cause = (
        f"is ambiguous: {either[0]!r} is {by_point} with a decimal point and {by_comma} with a decimal comma, "
        "and no cell shows which mark groups thousands"
    )
    return Choice({}, evidence.ask(cause, "decimal", readings))


def _implied_mark(evidence: Evidence, either: Cells, plain: list[str], rest: Choice) -> str | None:
    """The decimal mark where every cell reads both ways, if something other than their digits shows it."""
    marks = {"." if "." in written.digits else "," for written in either.values()}
    if len(marks) > 1:
        return None
    seen, other = (".", ",") if marks == {"."} else (",", ".")
    if seen == "," and any(written.before in ("$", "£", "US$") for written in either.values()):
        return "."
    # Whoever writes 25000 ungrouped does not group 1.250. Four digits show nothing: Spanish leaves them ungrouped.
    if seen == "." and any(len(cell.lstrip("-0")) > 4 for cell in plain):
        return "."
    counts = evidence.field.kind == "integer" and not (rest.options.keys() - {"currency"} or evidence.rule.scale)
    if counts and any(not written.digits.endswith("000") for written in either.values()):
        return other
    converters = {
        mark: Converter(evidence.rule.changed(**rest.options, decimal=mark), evidence.field, evidence.files)
        for mark in ".,"
    }
    valid = {mark: sum(one.outcome(cell).state == PRODUCED for cell in either) for mark, one in converters.items()}
    if max(valid.values()) == len(either) > min(valid.values()) * 2:
        return max(valid, key=valid.__getitem__)
    return None


def _currency(evidence: Evidence, cells: Cells) -> Choice:
    seen = Counter(mark for one in cells.values() for mark in (one.before, *one.after[-1:]) if _is_currency(mark))
    groups: dict[str, list[str]] = {}
    for mark in dict.fromkeys([*evidence.rule.currency, *(mark for mark, _ in seen.most_common())]):
        groups.setdefault(_SIGNS.get(mark, mark), []).append(mark)
    if not groups:
        return Choice()
    options = {"currency": next(iter(groups.values()))}
    if evidence.rule.currency:
        return Choice(options)
    readings = {f"taking {name} amounts only": marks for name, marks in list(groups.items())[:3]}
    if len(groups) > 1:
        return Choice(options, evidence.ask(f"mixes currencies ({', '.join(seen)})", "currency", readings))
    stated = _stated_currencies(evidence.field)
    name, marks = next(iter(groups.items()))
    # "$", "kr" and "¥" each serve several currencies, so they contradict none.
    if stated and name not in stated and name in _currency_codes() and marks != ["$"]:
        cause = f"holds amounts in the currency {name}, but {evidence.field.name} is in {stated[0]}"
        return Choice(options, evidence.ask(cause, "currency", {"taking them as they are": marks}))
    return Choice(options)


def _stated_currencies(field: FieldSpec) -> list[str]:
    text = f"{field.title} {field.description}"
    found = [_SIGNS.get(mark, mark) for mark in re.findall(r"US\$|[€£₹]|\b[A-Z]{3}\b", text)]
    found += [word.upper() for word in words(field.name) if word in ("usd", "eur", "gbp", "jpy", "chf", "cad", "aud")]
    return [code for code in found if code in _currency_codes()]


def _percent(evidence: Evidence, cells: Cells) -> Choice:
    sample = next((cell for cell, written in cells.items() if written.after == ["%"]), None)
    if sample is None or evidence.rule.percent:
        return Choice()
    field, said = evidence.field, evidence.field_words
    shown = [abs(one) for one in (*field.examples, field.spec.get("maximum")) if isinstance(one, int | float)]
    if field.spec.get("maximum") == 1 or said & {"fraction", "proportion"}:
        return Choice({"percent": "fraction"})
    named = said & {"percent", "percentage", "pct"} or "%" in field.title + field.description
    if field.kind == "integer" or max(shown, default=0) > 1 or (named and not shown):
        return Choice({"percent": "points"})
    if shown and not named:
        return Choice({"percent": "fraction"})
    cause = f"is ambiguous: the schema does not say whether a percentage such as {sample!r} is in points or a fraction"
    readings = {"12% as 12": "points", "12% as 0.12": "fraction"}
    return Choice({"percent": "points"}, evidence.ask(cause, "percent", readings))


def _units(evidence: Evidence, cells: Cells) -> Choice:
    rule, field = evidence.rule, evidence.field
    suffixed = {cell: one for cell, one in cells.items() if one.after}
    units = {cell: unit for cell, one in suffixed.items() if (unit := common_unit(" ".join(one.after)))}
    large = [cell for cell, one in suffixed.items() if one.after[0].lower().rstrip(".") in MAGNITUDES]
    if rule.to_unit or rule.magnitudes:
        return Choice()
    wanted = stated_unit(field.name) or stated_unit(field.title) or _described_unit(field.description)
    column = stated_unit(evidence.header)
    if wanted and column and column != wanted and comparable(column, wanted) and rule.scale is None:
        return Choice({"unit": column, "to_unit": wanted})
    if wanted and any(comparable(unit, wanted) for unit in units.values()):
        return Choice({"to_unit": wanted})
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


def stated_unit(label: str) -> str | None:
    """The everyday unit at the end of a header or a field's name: `Weight (lb)`, `elevation_ft`, `areaKm2`."""
    if "per" in (parts := words(label)):
        return None
    if bracketed := re.search(r"[(\[](?:in )?([^()\[\]]+)[)\]]\s*$", label):
        return common_unit(bracketed[1])
    if "/" in label:
        return None
    return next((unit for size in (2, 1) if len(parts) > size and (unit := common_unit("".join(parts[-size:])))), None)


def _described_unit(description: str) -> str | None:
    found = re.search(r"\bin ((?:square |degrees )?[^\s,.;()]+)(?![^\s,.;()]| per\b)", description)
    return common_unit(found[1]) if found else None


def _is_explained(written: Written) -> bool:
    after = [mark for mark in written.after if mark.lower().rstrip(".") not in MAGNITUDES and not _is_currency(mark)]
    known = after in ([], ["%"]) or common_unit(" ".join(after))
    return bool(known) and (not written.before or _is_currency(written.before))


def _is_currency(mark: str) -> bool:
    if not 0 < len(mark) <= 3:
        return False
    return mark in _SIGNS or unicodedata.category(mark[-1]) == "Sc" or mark in _currency_codes()


@cache
def _currency_codes() -> frozenset[str]:
    return frozenset(entry["alpha_3"] for entry in iso("4217"))

"""Options for numbers: which mark is the decimal one."""

import re
from collections.abc import Iterable

from ratchet.adapters.normalizers.fitting import marks
from ratchet.adapters.normalizers.fitting.evidence import Choice, Evidence
from ratchet.adapters.normalizers.fitting.marks import Cells
from ratchet.adapters.normalizers.fitting.texts import long_ids
from ratchet.adapters.normalizers.numbers import plain_digits, take_apart
from ratchet.adapters.rules.converter import PRODUCED, Converter
from ratchet.adapters.schema.kinds import words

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
    cells = {cell: written for cell, written in cells.items() if marks.is_explained(written)}
    if not cells and not plain:
        return Choice(hopeless=True)
    # In a column that is mostly something else, "01MI" is a code and not a mile.
    marked = cells if evidence.share([*cells, *plain]) >= 0.3 else {}
    choice = marks.choose(evidence, marked)
    identifies = evidence.field.kind == "integer" and _ID_WORDS & set(words(f"{evidence.field.name} {evidence.header}"))
    choice = choice.joined(_decimal(evidence, cells, plain, choice))
    return choice.joined(long_ids(evidence)) if identifies else choice


def _decimal(evidence: Evidence, cells: Cells, plain: list[str], rest: Choice) -> Choice:
    if evidence.rule.decimal:
        return Choice()
    points = [cell for cell in plain if "." in cell]
    commas: list[str] = []
    either: list[str] = []
    # A typed number ends in a zero only among others of as many places, so a count of 1.200 beside 45 is a text cell.
    textual = evidence.field.kind == "integer" and plain and not points and any(cell.endswith("0") for cell in cells)
    typed = evidence.typed and not textual
    for cell, written in cells.items():
        by_point, by_comma = plain_digits(written.digits, "."), plain_digits(written.digits, ",")
        if by_point != by_comma:
            # No one groups the digits before an exponent, and a typed cell has no grouping at all.
            certain = by_point and by_comma and (written.exponent or (typed and cell.lstrip("-") == by_point))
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
    used = {"." if "." in written.digits else "," for written in either.values()}
    if len(used) > 1:
        return None
    seen, other = (".", ",") if used == {"."} else (",", ".")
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
    shown = _marks_shown(evidence.beside)
    # Programs write a decimal point wherever they run, so one elsewhere says nothing of 1.250.
    return shown.pop() if len(shown) == 1 and "," in {seen, *shown} else None


def _marks_shown(cells: Iterable[str]) -> set[str]:
    """The decimal marks of the cells that read in one way only."""
    digits = (written.digits for written in map(take_apart, cells) if written)
    possible = ([mark for mark in ".," if plain_digits(one, mark)] for one in digits)
    return {some[0] for some in possible if len(some) == 1}

"""Options for dates: the formats that a column is in, and the order of day and month."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache

from ratchet.adapters.normalizers.fitting.evidence import Choice, Evidence
from ratchet.adapters.normalizers.fitting.shapes import DAY_FIRST, MONTH_FIRST, YEAR_FIRST, Shape, shape_of
from ratchet.adapters.values.date_formats import months, parser
from ratchet.adapters.values.registers import LOCALES, fold

Shapes = dict[str, Shape]

# The numbers that pass for dates: years 1000 to 2199, serials of 1927 to 2079, and epochs of 1980 to 2065.
_RANGES = {
    "%Y": (1000, 2200),
    "excel": (10_000, 65_700),
    "epoch": (3.2e8, 3e9),
    "epoch_ms": (3.2e11, 3e12),
    "epoch_us": (3.2e14, 3e15),
}
_EPOCHS = ("epoch", "epoch_ms", "epoch_us")
_NUMBER = re.compile(r"[0-9]{1,19}(?:\.[0-9]+)?")
_PAST = {"birth", "born", "dob", "birthday", "birthdate", "founded", "established", "past"}
_parser = cache(parser)


def are_years(cells: Iterable[str]) -> bool:
    """Whether a column is for the year normalizer: not if it has whole numbers and most are of other lengths."""
    widths = [len(cell) == 4 for cell in cells if cell.isdigit()]
    return sum(widths) * 2 >= len(widths)


def choose(evidence: Evidence) -> Choice:
    rule = evidence.rule
    pinned = rule.formats or (["iso"] if evidence.approved else [])
    cells = [cell for cell in evidence.counts if not (pinned and _reads(pinned, cell, tuple(rule.locales)))]
    shapes = {cell: shape for cell in cells if (shape := shape_of(cell)) and not (len(cell) == 4 and cell.isdigit())}
    locales = _locales(evidence, shapes)
    chosen: dict[str, str] = {}  # each cell's format
    families: dict[str, Shapes] = {}
    for cell, shape in shapes.items():
        if "" in shape.formats:
            chosen[cell] = shape.formats[""]
        else:
            families.setdefault(shape.family, {})[cell] = shape
    doubts = []
    for family in families.values():
        orders, cause = _order(evidence, family)
        chosen |= _under(orders[0], family) if orders else {}
        doubts += [(family, orders, cause)] if cause else []
    chosen |= _counted(evidence, [cell for cell in cells if cell not in chosen])

    def formats(by_cell: Mapping[str, str]) -> list[str]:
        found = _working(by_cell, locales)
        return list(dict.fromkeys([*pinned, *found]))

    if not (found := formats(chosen)):
        return Choice(hopeless=evidence.field.kind != "year")
    choice = Choice({"formats": found, "locales": list(locales)})
    in_use = evidence.approved and any("%y" in one for one in pinned)
    if rule.pivot is None and not in_use and any("%y" in one for one in found):
        past = evidence.field_words & _PAST or {"never", "future"} <= evidence.field_words
        choice.options["pivot"] = dt.date.today().year - (99 if past else 79)
    if evidence.field.kind == "datetime" and rule.timezone is None and _any_naive(chosen, locales):
        choice.options["timezone"] = "UTC"  # Written out, so that the reviewer sees the assumption.
    if doubts:
        family, orders, cause = doubts[0]
        readings = {order: formats(chosen | _under(order, family)) for order in orders}
        choice.problem = evidence.ask(cause, "formats", readings)
    return choice


def _reads(formats: Iterable[str], cell: str, locales: tuple[str, ...]) -> dt.datetime | None:
    return next((moment for written in formats if (moment := _parser(written, None, locales)(cell))), None)


def _under(order: str, family: Shapes) -> dict[str, str]:
    return {cell: shape.formats[order] for cell, shape in family.items() if order in shape.formats}


def _working(by_cell: Mapping[str, str], locales: tuple[str, ...]) -> list[str]:
    """The formats that read some of the cells of their shape, commonest first."""
    counts = Counter(by_cell.values())
    tried: Counter[str] = Counter()
    working = set()
    for cell, written in by_cell.items():
        if written not in working and tried[written] < 50:
            tried[written] += 1
            moment = _reads([written], cell, locales)
            # Without a day there is little to check, and "Mar 4711" is a part number.
            if moment and ("%d" in written or "%" not in written or 1000 <= moment.year < 2200):
                working.add(written)
    # Milliseconds overflow as seconds, but seconds pass for milliseconds, so the coarser epoch has to come first.
    return sorted(working, key=lambda written: (written if written in _EPOCHS else "", -counts[written], written))


def _any_naive(by_cell: Mapping[str, str], locales: tuple[str, ...]) -> bool:
    moments = (_reads([written], cell, locales) for cell, written in by_cell.items())
    return any(moment and moment.tzinfo is None for moment in moments)


def _order(evidence: Evidence, family: Shapes) -> tuple[list[str], str]:
    """The orders that the cells allow, likeliest first, and why there is a doubt if there is one."""
    packed = next(iter(family.values())).family == "packed"
    read: dict[str, dict[str, dt.date]] = {}
    for order in (YEAR_FIRST, DAY_FIRST, MONTH_FIRST) if packed else (DAY_FIRST, MONTH_FIRST, YEAR_FIRST):
        moments = ((cell, _reads([written], cell, ())) for cell, written in _under(order, family).items())
        read[order] = {cell: at.date() for cell, at in moments if at and (not packed or 1800 <= at.year < 2200)}
    best = max(read, key=lambda order: len(read[order]))
    if len(read[best]) < len(family) * (0.9 if packed else 0.5):
        return [], ""
    if best == YEAR_FIRST:
        return [best], ""
    other = MONTH_FIRST if best == DAY_FIRST else DAY_FIRST
    sample = next(iter(read[best]))
    if stray := next((cell for cell in read[other] if cell not in read[best]), None):
        sample = next(cell for cell in read[best] if cell not in read[other])
        return [best, other], f"mixes {best} and {other} dates ({sample!r}, {stray!r}), so the rest are ambiguous"
    tied = len(read[other]) == len(read[best])
    if known := _known_order(evidence, family[sample].family):
        if known == best or tied:
            return [known], ""
        if evidence.approved:
            return [], ""  # Adding the other order would leave every day up to the 12th to chance.
    # 24-01-15, 24-02-28 and 24-03-09 also read as the 24th of months that are years apart.
    spans = {order: max(at.values()) - min(at.values()) for order, at in read.items() if len(at) == len(read[best])}
    rivals = [other] * tied + [YEAR_FIRST] * (spans.get(YEAR_FIRST, spans[best]) < spans[best])
    if not rivals:
        return [best], ""
    if (beside := _order_beside(evidence, family[sample].family)) in (best, *rivals):
        return [beside], ""
    sample = next((cell for cell in read[best] if read[best][cell] != read[rivals[0]].get(cell)), sample)
    ways = " or ".join(f"{read[order][sample]} ({order})" for order in (best, *rivals) if sample in read[order])
    return [best, *rivals], f"is ambiguous: {sample!r} is {ways}, and no cell shows which"


def _order_beside(evidence: Evidence, separator: str) -> str:
    """The order that the file's other dates with this separator leave in no doubt, if any."""
    shapes = ((cell, shape_of(cell)) for cell in evidence.beside)
    family = {cell: shape for cell, shape in shapes if shape and shape.family == separator and "" not in shape.formats}
    orders, cause = _order(replace(evidence, beside=()), family) if family else ([], "")
    return orders[0] if orders and not cause else ""


def _known_order(evidence: Evidence, separator: str) -> str | None:
    """The order that the rule has pinned for this separator, or that the header spells out."""
    mark = "" if separator == "packed" else re.escape(separator)
    for order, first, second in ((DAY_FIRST, "d", "m"), (MONTH_FIRST, "m", "d")):
        if any(re.search(f"%{first}{mark}%{second}{mark}%[Yy]", written) for written in evidence.rule.formats):
            return order
    for order, spelt in ((DAY_FIRST, r"(dd|tt|jj)\W?mm\W?(yy|jj|aa)"), (MONTH_FIRST, r"mm\W?dd\W?yy")):
        if re.search(spelt, evidence.header, re.IGNORECASE):
            return order
    return None


def _counted(evidence: Evidence, cells: list[str]) -> dict[str, str]:
    """Bare numbers as years, serials or epochs, where nearly all of them fall in one of the ranges."""
    numbers = {cell: float(cell) for cell in cells if _NUMBER.fullmatch(cell)}
    for group in (["%Y"] * (evidence.field.kind == "date"), ["excel"], _EPOCHS):
        inside = {cell: one for one in group for cell, n in numbers.items() if _RANGES[one][0] <= n < _RANGES[one][1]}
        if inside and len(inside) >= len(numbers) * 0.9:
            return inside
    return {}


def _locales(evidence: Evidence, shapes: Shapes) -> tuple[str, ...]:
    """The rule's languages, and one more if it has the month names that they lack."""
    locales = tuple(evidence.rule.locales)
    dated = {cell: shape for cell, shape in shapes.items() if len(shape.month) > 2}
    unknown = {fold(shape.month) for shape in dated.values()} - months(locales).keys()
    # Locales are slow to load, so a column of "Gate 1204" must not be worth it.
    with_days = any("%d" in shape.formats[""] and "%Y" in shape.formats[""] for shape in dated.values())
    if not 0 < len(unknown) <= 36 or not (with_days or len(unknown) > 2) or evidence.share(dated) < 0.05:
        return locales
    best, most = locales, 0
    for code in LOCALES:
        if (known := len(unknown & months((*locales, code)).keys())) > most:
            best, most = (*locales, code), known
        if most == len(unknown):
            break
    return best

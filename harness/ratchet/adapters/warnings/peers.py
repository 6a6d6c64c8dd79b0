"""One source beside another: record by record where they link, else by their distributions."""

from collections.abc import Iterator
from statistics import median

from ratchet.adapters.agreement.compare import Agreement, Comparer, Line
from ratchet.adapters.agreement.expectations import is_identifier
from ratchet.adapters.agreement.measures import converting
from ratchet.adapters.agreement.profiles import kinship, likeness
from ratchet.adapters.agreement.sides import Side
from ratchet.adapters.agreement.values import Values
from ratchet.adapters.warnings.findings import Basis, Finding, Findings
from ratchet.adapters.warnings.rivals import better_column, label
from ratchet.adapters.warnings.statements import code_system, doubt

AGREES, DISAGREES, LINKED_MARGIN = 0.5, 0.1, 0.15
ALIKE, UNLINKED_MARGIN = 0.6, 0.1
FEWEST_VALUES = 30


def beside_peer(side: Side, peer: Side) -> Findings:
    comparison = _Comparison(side, peer, side.comparer(peer))
    return Findings(all=[finding for field in comparison.agreements for finding in comparison.findings(field)])


class _Comparison:
    def __init__(self, side: Side, peer: Side, comparer: Comparer) -> None:
        self.side, self.peer, self.comparer = side, peer, comparer
        self.specs = side.source.schema.fields
        self.theirs = {field: values for field, values in peer.fields.items() if side.shares(peer, field)}
        self.agreements = {
            field: comparer.agreement(values, self.theirs[field])
            for field, values in side.fields.items()
            if field in self.theirs
        }

    def findings(self, field: str) -> Iterator[Finding]:
        found = self.agreements[field]
        if found and (found.strength >= AGREES or not is_identifier(self.specs[field])):
            basis, messages = Basis.LINKED_RECORDS, self._linked(field, found)
        elif min(values[field].profile.count for values in (self.side.fields, self.theirs)) >= FEWEST_VALUES:
            basis, messages = Basis.DISTRIBUTIONS, self._unlinked(field)
        else:
            return
        for kind, message in messages:
            yield Finding(field=field, kind=kind, basis=basis, message=message)

    def _linked(self, field: str, found: Agreement) -> Iterator[tuple[str, str]]:
        here, there = self.side.name, self.peer.name
        said = f"{field} in {here} agrees with {there} on {found.share:.0%} of {found.records:,} linked records"
        if rival := better_column(self.side, field, self.theirs, self._strength, LINKED_MARGIN):
            yield "wrong-column", f"{said}; {rival[0]} would agree on {rival[1]:.0%}."
        elif found.strength < AGREES and (other := self._other_field(field, found)):
            yield "wrong-column", f"{said}; {label(self.side, field)} agrees with {there}'s {other}."
        elif found.line:
            yield "wrong-unit", f"{said}: {self._scaled(field, found.line)}"
        elif found.strength >= AGREES:
            yield "wrong-column", ""
        elif self._unrelated(field, found):
            yield "wrong-column", f"{said}, although other fields agree. One of the two may read another column."
        if found.share >= AGREES:
            yield "wrong-unit", ""
        if found.share >= 0.3 and found.off_scale >= max(3, 0.05 * found.records):
            yield (
                "mixed-scale",
                f"{said}; in {found.off_scale:,} they differ by a power of a thousand. One mixes scales.",
            )
        if found.share >= 0.9 and (code_system(self.specs[field]) or not doubt(self.peer, field)):
            yield "unconfirmed", ""

    def _unlinked(self, field: str) -> Iterator[tuple[str, str]]:
        here, there = self.side.name, self.peer.name
        ours, theirs = self.side.fields[field], self.theirs[field]
        score = _form if is_identifier(self.specs[field]) else _resemblance
        own = score(ours, theirs)
        if rival := better_column(self.side, field, self.theirs, score, UNLINKED_MARGIN):
            said = f"{field} in {here} is {own:.0%} like {there}'s, by the look of its values"
            yield "wrong-column", f"{said}; {rival[0]} would be {rival[1]:.0%} like it."
        elif (line := _stretch(ours, theirs)) and self._conversions(field, line):
            yield "wrong-unit", f"{field} is spread alike in {here} and {there}, but {self._scaled(field, line)}"
        elif own >= ALIKE:
            yield "wrong-column", ""
            if ours.measured:
                yield "wrong-unit", ""

    def _strength(self, ours: Values, theirs: Values) -> float:
        found = self.comparer.agreement(ours, theirs)
        return found.strength if found else 0.0

    def _other_field(self, field: str, own: Agreement) -> str | None:
        """A field that the column agrees with instead, better than whatever fills that field here."""
        for other, theirs in self.theirs.items():
            found, held = self.comparer.agreement(self.side.fields[field], theirs), self.agreements.get(other)
            least = max(AGREES, own.strength + 2 * LINKED_MARGIN, held.strength + LINKED_MARGIN if held else 0)
            if found and found.strength >= least and found.share >= AGREES:
                return f"{other} on {found.share:.0%}"
        return None

    def _unrelated(self, field: str, found: Agreement) -> bool:
        """Free text may be put in other words, and a field with few values agrees by chance. Amounts have no excuse."""
        firm = sum(other.strength >= 0.7 for other in self.agreements.values() if other) >= 2
        worded = self.specs[field].kind in {"text", "list", "url", "email"}
        return firm and not worded and found.records >= FEWEST_VALUES and max(found.strength, found.share) < DISAGREES

    def _conversions(self, field: str, line: Line) -> list[str]:
        back = Line(1 / line.factor, -line.offset / line.factor)
        ways = ((self.side.name, line), (self.peer.name, back))
        found = [(name, options) for name, way in ways if (options := converting(way, self.specs[field]))]
        key = {name: "unit" if "unit" in options else "scale" for name, options in found}
        return [f"--set {field}.{key[name]}={options[key[name]]} on {name}" for name, options in found]

    def _scaled(self, field: str, line: Line) -> str:
        shifted = f" {line.offset:+.3g}" if line.offset else ""
        mends = " or ".join(self._conversions(field, line))
        said = f"{self.peer.name}'s values are {line.factor:.3g} times {self.side.name}'s{shifted}."
        return f"{said} One of the two is in another unit" + (f": {mends} would reconcile them." if mends else ".")


def _form(ours: Values, theirs: Values) -> float:
    """Partners make up their own identifiers, which have only this in common: none repeats."""
    return ours.profile.distinct * ours.profile.filled if theirs.profile.distinct > 0.99 else _resemblance(ours, theirs)


def _resemblance(ours: Values, theirs: Values) -> float:
    return (likeness(ours.profile, theirs.profile) + 2 * kinship(ours.profile, theirs.profile)) / 3


def _stretch(ours: Values, theirs: Values) -> Line | None:
    """The one factor between two distributions of the same shape. Two populations may well differ by a small one."""
    if not ours.series.dtype.is_numeric():
        return None
    spreads = ours.profile.numbers, theirs.profile.numbers
    marks = [[numbers[len(numbers) * tenth // 10] for numbers in spreads] for tenth in (3, 5, 7, 9)]
    ratios = [b / a for a, b in marks if a * b > 0]
    if len(ratios) < len(marks):
        return None
    factor = median(ratios)
    size = max(factor, 1 / factor)
    return Line(factor) if size > 2 and max(ratios) / min(ratios) < (3 if size > 50 else 1.2) else None

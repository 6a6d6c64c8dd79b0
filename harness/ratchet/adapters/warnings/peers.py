"""One source beside another: record by record where they link, else by their distributions."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from statistics import median

from ratchet.adapters.agreement.compare import Agreement, Comparer, Line
from ratchet.adapters.agreement.conversions import converting
from ratchet.adapters.agreement.expectations import is_identifier
from ratchet.adapters.agreement.profiles import kinship, likeness
from ratchet.adapters.agreement.sides import Side
from ratchet.adapters.agreement.values import Values
from ratchet.adapters.warnings.findings import Basis, Finding, Findings
from ratchet.adapters.warnings.rivals import MAX_PAIRS, better_column, label
from ratchet.adapters.warnings.statements import about_codes, code_system, doubt, states_unit

AGREES, DISAGREES, LINKED_MARGIN = 0.5, 0.1, 0.15
ALIKE, UNLINKED_MARGIN = 0.6, 0.1
FEWEST_VALUES = 30


def beside_peer(side: Side, peer: Side) -> Findings:
    comparison = _Comparison(side, peer, side.comparer(peer))
    return Findings(all=[finding for field in comparison.agreements for finding in comparison.findings(field)])


class _Comparison:
    def __init__(self, side: Side, peer: Side, comparer: Comparer) -> None:
        self.side, self.peer = side, peer
        self.specs = side.source.schema.fields
        self.theirs = {field: values for field, values in peer.fields.items() if side.shares(peer, field)}
        self.resemblance, self.agreement = cache(_resemblance), cache(comparer.agreement)
        self.agreements = {
            field: self.agreement(values, self.theirs[field])
            for field, values in side.fields.items()
            if field in self.theirs
        }

    def findings(self, field: str) -> Iterator[Finding]:
        found, ours, theirs = self.agreements[field], self.side.fields[field], self.theirs[field]
        # A handful of links between two long files is what coincidence gives.
        fewest = min(ours.profile.count, theirs.profile.count)
        enough = min(FEWEST_VALUES / 2, 0.3 * fewest)
        linked = {}
        if found and found.records >= enough and (found.strength >= AGREES or not is_identifier(self.specs[field])):
            linked = dict(self._linked(field, found))
        for kind, message in linked.items():
            stated = kind == "wrong-unit" and states_unit(self.peer, field)
            yield Finding(
                field=field, kind=kind, basis=Basis.STATED if stated else Basis.LINKED_RECORDS, message=message
            )
        if not linked and fewest >= FEWEST_VALUES:
            for kind, message in self._unlinked(field):
                yield Finding(field=field, kind=kind, basis=Basis.DISTRIBUTIONS, message=message)

    def _linked(self, field: str, found: Agreement) -> Iterator[tuple[str, str]]:
        here, there = self.side.name, self.peer.name
        said = f"{field} in {here} agrees with {there} on {found.share:.0%} of {found.records:,} linked records"
        rival = better_column(self.side, field, self.theirs, self._strength, LINKED_MARGIN)
        # The linking key agrees in every record by construction, so only a swap can unseat a column that mostly agrees.
        doubtful = found.share < AGREES
        if rival and (doubtful or self.theirs.keys() & self.side.readers.get(rival[0], [])):
            key, values = rival
            better = self.agreement(values, self.theirs[field]) or found
            how = f"agree on {better.share:.0%}" if 2 * better.share > better.strength else "rise and fall with it"
            yield "wrong-column", f"{said}; {key} would {how}."
        elif doubtful and found.strength < AGREES and (other := self._other_field(field, found)):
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
        system = code_system(self.specs[field])
        if found.share >= 0.9 and (system or not doubt(self.peer, field)):
            yield "unconfirmed", ""
        elif system and found.share < 0.75 and doubt(self.side, field):
            holds = f"nothing confirms that {label(self.side, field)} holds {system} codes"
            yield "unconfirmed", f"{said}, and {holds}. {about_codes(field)}"

    def _unlinked(self, field: str) -> Iterator[tuple[str, str]]:
        here, there = self.side.name, self.peer.name
        ours, theirs = self.side.fields[field], self.theirs[field]
        score = _form if is_identifier(self.specs[field]) else self.resemblance
        own = score(ours, theirs)
        if rival := better_column(self.side, field, self.theirs, score, UNLINKED_MARGIN):
            said = f"{field} in {here} is {own:.0%} like {there}'s, by the look of its values"
            yield "wrong-column", f"{said}; {rival[0]} would be {score(rival[1], theirs):.0%} like it."
        elif (line := _stretch(ours, theirs)) and self._conversions(field, line):
            yield "wrong-unit", f"{field} is spread alike in {here} and {there}, but {self._scaled(field, line)}"
        elif own >= ALIKE:
            yield "wrong-column", ""
            if ours.profile.measured:
                yield "wrong-unit", ""

    def _strength(self, ours: Values, theirs: Values) -> float:
        found = self.agreement(ours, theirs)
        return found.strength if found else 0.0

    def _other_field(self, field: str, own: Agreement) -> str | None:
        """A field that the column agrees with instead, better than whatever fills that field here."""
        for other, theirs in islice(self.theirs.items(), MAX_PAIRS // len(self.theirs)):
            found, held = self.agreement(self.side.fields[field], theirs), self.agreements.get(other)
            least = max(AGREES, own.strength + 2 * LINKED_MARGIN, held.strength + LINKED_MARGIN if held else 0)
            if found and found.strength >= least and found.share >= AGREES:
                return f"{other} on {found.share:.0%}"
        return None

    def _unrelated(self, field: str, found: Agreement) -> bool:
        """Free text may be put in other words, and a field with few values agrees by chance. Amounts have no excuse."""
        others = [other for name, other in self.agreements.items() if other and not is_identifier(self.specs[name])]
        firm = sum(other.strength >= AGREES for other in others) >= max(2, 2 * len(others) / 3)
        worded = self.specs[field].kind in {"text", "list", "url", "email"}
        return firm and not worded and found.records >= FEWEST_VALUES and max(found.strength, found.share) < DISAGREES

    def _conversions(self, field: str, line: Line) -> list[str]:
        back = Line(1 / line.factor, -line.offset / line.factor)
        advice = []
        for side, way in ((self.side, line), (self.peer, back)):
            rule, options = side.source.adapter.fields[field], converting(way, self.specs[field]) or {}
            # --set takes the place of what the rule has.
            if "scale" in options:
                advice.append(f"--set {field}.scale={options['scale'] * (rule.scale or 1):.15g} on {side.name}")
            elif "unit" in options and not rule.unit:
                advice.append(f"--set {field}.unit={options['unit']} on {side.name}")
        return advice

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
    if not ours.profile.measured:
        return None
    spreads = ours.profile.numbers, theirs.profile.numbers
    marks = [[numbers[len(numbers) * tenth // 10] for numbers in spreads] for tenth in (3, 5, 7, 9)]
    ratios = [b / a for a, b in marks if a * b > 0]
    if len(ratios) < len(marks):
        return None
    factor = median(ratios)
    size = max(factor, 1 / factor)
    return Line(factor) if size > 2 and max(ratios) / min(ratios) < (3 if size > 50 else 1.2) else None

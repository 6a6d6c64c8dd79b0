"""The figures of links as sentences and rows of text, for the terminal and the pages alike."""

from ratchet.core.views.text import count
from ratchet.links.evidence import Figures, GoldScore, Measures, Sample, ShownRecord

MAX_CONFLICTS = 8
PAIRS_LISTED = 15


def describe_sample(sample: Sample) -> str:
    links = f"{sample.links:,} {'added ' if sample.of == 'added' else ''}link{'' if sample.links == 1 else 's'}"
    drawn = sample.right + sample.wrong + sample.unsure + sample.unanswered
    if sample.precision is None or sample.interval is None:
        return f"not known yet: {sample.unanswered} of a random {drawn} of the {links} have no answer"
    unsure = f", and {sample.unsure} unsure" if sample.unsure else ""
    if drawn == sample.links:
        return f"{sample.precision:.0%}: of all {links}, {sample.right} right{unsure}"
    low, high = sample.interval
    counts = f"of a random {drawn} of the {links}, {sample.right} right{unsure}"
    return f"{sample.precision:.0%} (95% interval {low:.0%} to {high:.0%}): {counts}"


def describe_gold(gold: GoldScore) -> str:
    if gold.f1 is None:
        return "it has no match, and none of its pairs is linked"
    return f"F1 {gold.f1:.3f}: {gold.right:,} of {gold.linked:,} linked pairs are right, of {gold.matches:,} matches"


def facts(measures: Measures) -> list[tuple[str, str]]:
    """Return the headline figures, each with its label."""
    before, after, difference = measures.before, measures.after, measures.difference
    if after is None or difference is None:
        return []
    rows = [
        (
            "Entities",
            _change(before.entities if before else None, after.entities) + f" from {count(after.records, 'record')}",
        ),
        ("Links", _change(before.links if before else None, after.links)),
    ]
    if before:
        rows[-1] = ("Links", f"{rows[-1][1]}: {difference.joined:,} joined, {difference.split:,} split")
    if after.links:
        rows.append(("Precision", describe_sample(measures.sample) if measures.sample else "not known yet"))
    if difference.answers_lost or difference.answers_gained:
        rows.append(("Answers", f"{difference.answers_gained:,} turn right, {difference.answers_lost:,} turn wrong"))
    if after.gold:
        was = f" (it was {before.gold.f1:.3f})" if before and before.gold and before.gold.f1 is not None else ""
        rows.append(("Gold", describe_gold(after.gold) + was))
    return rows


def source_rows(figures: Figures) -> list[list[str]]:
    rows = [["source", "holds an entity", "records", "linked"]]
    for name, source in figures.sources.items():
        holds = "any number of times" if source.may_repeat else "once at most"
        rows.append([name, holds, f"{source.records:,}", f"{source.linked:,}"])
    return rows


def link_rows(measures: Measures) -> list[list[str]]:
    """Return the links between each two sources. Of many sources, only the pairs with most links are listed."""
    before, after = (_links_between(figures) for figures in (measures.before, measures.after))
    pairs = sorted({*before, *after}, key=lambda pair: (-after.get(pair, 0), pair))
    rows = [
        [
            f"within {one}" if one == other else f"{one} and {other}",
            _change(before.get((one, other), 0) if measures.before else None, after.get((one, other), 0)),
        ]
        for one, other in pairs[:PAIRS_LISTED]
    ]
    if len(pairs) > PAIRS_LISTED:
        rows.append([count(len(pairs) - PAIRS_LISTED, "further pair"), ""])
    return [["sources", "links"], *rows] if len(pairs) > 1 else []


def conflicts(figures: Figures) -> list[tuple[str, str]]:
    """Return the fields on which linked records differ most often, each with its count."""
    ranked = sorted(figures.conflicts.items(), key=lambda item: -item[1].differing / item[1].compared)
    return [
        (field, f"{one.differing:,} of {one.compared:,} entities ({one.differing / one.compared:.0%})")
        for field, one in ranked[:MAX_CONFLICTS]
        if one.differing
    ]


def describe_record(record: ShownRecord) -> str:
    return " | ".join(record.values.values())


def _links_between(figures: Figures | None) -> dict[tuple[str, str], int]:
    sources = figures.sources if figures else {}
    return {(one, other): links for one in sources for other, links in sources[one].links.items() if one <= other}


def _change(before: int | None, after: int) -> str:
    return f"{after:,}" if before is None or before == after else f"{before:,} -> {after:,}"

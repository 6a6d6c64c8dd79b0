"""What is missing or doubtful in the links."""

from collections.abc import Iterator

from ratchet.core.gaps import Gap
from ratchet.links.answers import Answers
from ratchet.links.baseline import load_rules
from ratchet.links.dataset import Dataset, UnfitRulesError
from ratchet.links.evidence import GOOD_PRECISION
from ratchet.links.measuring import Measurement
from ratchet.links.rules import RULES, SUBJECT, LinkRules
from ratchet.workspace.errors import InputError, RatchetError
from ratchet.workspace.files import Files

LINK = "ratchet link"


def gaps_in_rules(dataset: Dataset, files: Files) -> list[Gap]:
    """Return the gaps that the built-in proposer can close. They take no scoring, and derive from no answer."""
    try:
        rules = load_rules(files)
    except InputError:
        return [_gap("unfit-rules", 0, f"{RULES} is not valid.")]
    if rules is None:
        return [_gap("unlinked", 0, "No rules say which records are one entity.")]
    try:
        dataset.records_for(rules)
    except UnfitRulesError:
        return [_gap("unfit-rules", 0, f"{RULES} names a source or a field that is gone.")]
    except RatchetError:
        return [_gap("unfit-rules", 0, f"The sources of {RULES} cannot be linked as they are. {LINK} says why.")]
    new = [name for name in dataset.names if name not in (*rules.sources, *rules.leave_out)]
    return [_gap("unlinked", 0, f"{RULES} does not link {name}, so merge leaves it out.") for name in new]


def doubts_on_links(dataset: Dataset, rules: LinkRules, answers: Answers) -> Iterator[Gap]:
    """Yield what a person should know of the links that the rules make of today's data."""
    measures = Measurement(dataset, None, rules, answers).measures
    assert measures.after
    linked = sum(source.linked for source in measures.after.sources.values())
    if measures.after.links and measures.precision is None:
        message = f"The precision of all of today's links is not known. {LINK} asks for a sample."
        yield _gap("unmeasured", linked, message, urgent=False)
    elif measures.precision is not None and measures.precision < GOOD_PRECISION:
        message = f"Only {measures.precision:.0%} of the sampled links are right. A higher cut makes fewer."
        yield _gap("false-links", round(linked * (1 - measures.precision)), message, urgent=False)
    for field, conflict in measures.after.conflicts.items():
        if conflict.differing:
            message = f"Linked records differ in {field}, in {conflict.differing:,} of {conflict.compared:,} entities."
            yield _gap("conflict", conflict.differing, message, urgent=False).model_copy(update={"field": field})


def _gap(kind: str, records: int, message: str, *, urgent: bool = True) -> Gap:
    return Gap(kind=kind, source=SUBJECT, records=records, message=message, urgent=urgent, command=LINK)

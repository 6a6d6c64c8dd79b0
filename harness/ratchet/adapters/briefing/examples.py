"""The few examples that the implementer is shown, however many there are."""

import math
from typing import NamedTuple

from ratchet.adapters.examples.example import Examples
from ratchet.core.briefing import quoted

MAX_EXAMPLES = 20
MAX_EXAMPLE_LENGTH = 2_000
TITLE = "Examples, which the adapter must give"
MEANING = (
    "Each is a right record, by the paths of its fields. They are in no order, and each needs a record of its own. "
    "A key that is left out says nothing, null says that the field has no value, and a list is the whole list."
)


class ShownExamples(NamedTuple):
    sections: dict[str, list[str]]
    """What the brief gains."""
    sends: list[str]
    """What the scope gate says of it."""
    values: list[str]
    """The plain values of the examples that are shown."""


def show_examples(examples: Examples | None, max_records: int) -> ShownExamples:
    """Choose examples from all over their file, and no more than the records that may be sent."""
    if examples is None:
        return ShownExamples({}, [], [])
    total = len(examples.records)
    chosen = examples.records[:: math.ceil(total / min(MAX_EXAMPLES, max_records))]
    lines = [f"These are {len(chosen):,} of {total:,}, and all of them are checked. {MEANING}"]
    for example in chosen:
        text = quoted(example.values | example.items)
        lines.append(f"- {text}" if len(text) <= MAX_EXAMPLE_LENGTH else f"- {text[:MAX_EXAMPLE_LENGTH]}…")
    sends = f"{len(chosen):,} of your {total:,} examples"
    values = [str(value) for example in chosen for value in example.values.values()]
    return ShownExamples({TITLE: lines}, [sends], values)

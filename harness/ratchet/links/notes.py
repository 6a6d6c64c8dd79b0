"""What a person should know of the pairs that they have settled or answered. A review and `merge` both say it."""

from collections.abc import Iterator

from ratchet.core.views.text import count
from ratchet.links.answers import Answers
from ratchet.links.dataset import Linking
from ratchet.links.records import present


def notes_on_pairs(linking: Linking, answers: Answers) -> Iterator[str]:
    records = linking.records
    settled = [*linking.rules.same, *linking.rules.different]
    absent = {
        "settled pair": len(settled) - len(present(records.settled(settled))),
        "answer": len(answers) - len(answers.among(records)),
    }
    if skipped := [count(number, noun) for noun, number in absent.items() if number]:
        yield f"Skipped, because a record is not in the data: {' and '.join(skipped)}."
    if linking.contradictions:
        yield (
            f"{count(linking.contradictions, 'pair')} said to differ would be joined by pairs that are said to be the "
            "same, or that share an id. They are kept apart, and only scores join the records around them."
        )

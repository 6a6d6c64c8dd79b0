"""What a person has decided about a source that its rules do not show, so that nothing is asked or proposed twice."""

from collections.abc import Collection, Mapping
from typing import Self, TypeVar

from ratchet.adapters.guesses import Guess, Topic
from ratchet.workspace.models import Frozen

Item = TypeVar("Item")


class Answers(Frozen):
    """The `[answers]` table of an adapter. It changes no value."""

    left_out: list[str] = []
    """The columns that no field is to read."""
    no_column: list[str] = []
    """The fields that no column fills."""
    confirmed: dict[str, list[Topic]] = {}
    """For each field, the choices that a person has made or has said are right."""
    invalid: dict[str, list[str]] = {}
    """For each field, the codes that are meant to fail."""

    def merged(self, other: "Answers") -> Self:
        """Return these answers together with the others."""
        return type(self)(
            left_out=list(dict.fromkeys(self.left_out + other.left_out)),
            no_column=list(dict.fromkeys(self.no_column + other.no_column)),
            confirmed=_merged_lists(self.confirmed, other.confirmed),
            invalid=_merged_lists(self.invalid, other.invalid),
        )

    def includes(self, other: "Answers") -> bool:
        return self.merged(other) == self

    def without(self, fields: Collection[str]) -> Self:
        """Return these answers, less all that they say about the fields."""
        return type(self)(
            left_out=self.left_out,
            no_column=[field for field in self.no_column if field not in fields],
            confirmed={field: topics for field, topics in self.confirmed.items() if field not in fields},
            invalid={field: codes for field, codes in self.invalid.items() if field not in fields},
        )

    def still_true(self, filled: Collection[str], read: Collection[str]) -> Self:
        """Return these answers, less those that are overruled because a field is filled or a column is read."""
        left_out = [column for column in self.left_out if column not in read]
        no_column = [field for field in self.no_column if field not in filled]
        return self.model_copy(update={"left_out": left_out, "no_column": no_column})

    def renamed(self, new_names: Mapping[str, str]) -> Self:
        """Return these answers with other names for some fields."""
        return type(self)(
            left_out=self.left_out,
            no_column=[new_names.get(field, field) for field in self.no_column],
            confirmed={new_names.get(field, field): topics for field, topics in self.confirmed.items()},
            invalid={new_names.get(field, field): codes for field, codes in self.invalid.items()},
        )

    def unconfirmed(self, field: str, topics: Collection[Topic]) -> Self:
        """Return these answers, less the field's confirmations of these topics."""
        confirmed = self.confirmed | {field: [one for one in self.confirmed.get(field, []) if one not in topics]}
        return self.model_copy(update={"confirmed": {name: own for name, own in confirmed.items() if own}})

    def is_confirmed(self, field: str, about: Topic) -> bool:
        return about in self.confirmed.get(field, [])

    def settles(self, guess: Guess) -> bool:
        return guess.field in self.no_column or self.is_confirmed(guess.field, guess.about)


def _merged_lists(first: Mapping[str, list[Item]], second: Mapping[str, list[Item]]) -> dict[str, list[Item]]:
    return {key: list(dict.fromkeys(first.get(key, []) + second.get(key, []))) for key in {**first, **second}}

"""The signals that a column fills a field, and how much each one counts."""

import json
from dataclasses import dataclass, replace
from importlib.resources import files

WEIGHTS = {
    # Every pair
    "prior": -0.2,
    "spare_columns": -1.5,  # The more columns there are for each field, the likelier one is to suit by chance.
    "required": 0.5,
    "often_filled": 1.0,  # Most other sources fill the field.
    # The header
    "has_header": -1.0,  # A meaningful header counts against the pair until one of the next three outweighs it.
    "field_name": 4.0,
    "field_description": 3.0,
    "name_meaning": 4.0,  # What synonyms, abbreviations and translations add to the two above.
    "description_meaning": 2.0,
    "own_name": 1.5,  # The header is the field's name itself, and not just like it.
    "approved_header": 2.5,
    "other_meaning": -1.0,  # The header has words that mean something else.
    "other_field": -1.5,  # The header names another field better.
    "others_are_named": -1.5,  # The header says nothing of the field, in a file whose headers name many.
    "bare_id": 2.0,  # The header is just `id`, and the field identifies a record.
    "names_a_code": -2.0,  # The header ends in a word such as `id`, and the field holds no code.
    "same_quantity": 1.0,  # The header has a unit of what the field measures.
    "other_quantity": -2.0,
    "later_column": -0.3,  # Of several columns of one sort, the main one tends to come first.
    "same_position": 2.0,  # The column is where the field's old column was.
    # The field's normalizer and constraints
    "yield": 3.0,
    "strict_field": 1.0,  # The values are valid for a field that few columns could fill.
    "rewritten": -4.0,  # The values are valid only after the normalizer has changed them.
    "bounds": 3.0,
    "unreadable": -1.5,
    # The schema's examples
    "example_form": 6.0,
    "example_size": 5.0,
    "example_density": 1.0,
    "example_distance": -0.5,
    "example_fractions": -0.3,  # Only the examples have fractions, or only the column.
    "example_precision": 2.5,  # The examples have many decimals, and the column does or does not.
    "example_length": -0.5,
    "example_digits": -1.5,  # Only the examples have digits, or only the column.
    "example_letters": 1.0,
    "example_values": 1.0,
    "example_words": 1.0,
    # Lists of countries, currencies and the like
    "gazetteer": 5.0,
    "other_gazetteer": -4.0,  # The values are in a list that the field does not ask for.
    # The field's role
    "identifier": 3.0,
    "small_numbers": -3.0,  # Numbers under a thousand that repeat are counts or codes, and seldom identifiers.
    "padded": -4.0,  # Numbers with leading zeros are codes.
    "calendar_part": -2.0,
    "few_values": -2.0,
    "many_values": -1.5,  # The field is a category, and the values hardly repeat.
    "serial_number": -3.0,
    "blanks": -0.5,
    "one_value": -0.5,
    "same_look": 1.0,  # The values are links, email addresses, times or the like, as are the field's.
    "other_look": -2.0,
    # Approved sources
    "peer_distribution": 3.0,
    "peer_form": 1.0,
    "peer_distance": -0.5,
    "peer_distinctness": -3.0,  # The values repeat more, or less, than those of any peer.
    "linked_agreement": 3.0,
    # Rivals
    "field_lead": 0.3,  # How far the pair's score is ahead of the field's best other column.
    "column_lead": 0.3,  # How far it is ahead of the column's best other field.
}
"""These weights are set by hand, in log-odds. They give a pair's score, which decides what is worth measuring."""
FITTED_FILE = "fitted_weights.json"
FITTED: dict[str, float] = json.loads(files(__package__).joinpath(FITTED_FILE).read_text(encoding="utf-8"))["weights"]
"""`benchmarks/fit_matcher.py` starts from `WEIGHTS` and fits these, which give a pair's probability."""


@dataclass(frozen=True)
class Signal:
    kind: str
    """A key of `WEIGHTS`."""
    strength: float
    reason: str = ""
    """What the summary says if the signal favours the pair."""

    @property
    def score(self) -> float:
        return WEIGHTS[self.kind] * self.strength

    def scaled(self, factor: float) -> "Signal":
        return replace(self, strength=factor * self.strength)

"""The signals that a column fills a field, and how much each one counts."""

from dataclasses import dataclass, replace

WEIGHTS = {
    # Every pair
    "prior": -0.2,
    "spare_columns": -1.5,  # The more columns there are for each field, the likelier one is to suit by chance.
    # The header
    "has_header": -1.0,  # A meaningful header counts against the pair until one of the next three outweighs it.
    "field_name": 4.0,
    "field_description": 3.0,
    "approved_header": 1.5,
    "same_position": 2.0,  # The column is where the field's old column was.
    # The field's normalizer and constraints
    "yield": 3.0,
    "strict_field": 1.0,  # The values are valid for a field that few columns could fill.
    "rewritten": -4.0,  # The values are valid only after the normalizer has changed them.
    "bounds": 3.0,
    # The schema's examples
    "example_form": 6.0,
    "example_size": 5.0,
    "example_values": 1.0,
    "example_words": 1.0,
    # Lists of countries, currencies and the like
    "gazetteer": 5.0,
    "other_gazetteer": -4.0,  # The values are in a list that the field does not ask for.
    # The field's role
    "identifier": 3.0,
    "few_values": -2.0,
    "serial_number": -3.0,
    # Approved sources
    "peer_distribution": 3.0,
    "peer_distinctness": -3.0,  # The values repeat more, or less, than those of any peer.
    "linked_agreement": 3.0,
}
"""They are in log-odds: a pair whose signals add up to less than 0 is more likely wrong than right."""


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

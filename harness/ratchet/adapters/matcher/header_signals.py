"""Measures what a column's header says about the field that it fills."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from ratchet.adapters.agreement.expectations import identifying_field, is_amount
from ratchet.adapters.matcher.candidates import CandidateColumn, TargetField
from ratchet.adapters.matcher.thesaurus import RELATED, Term, abbreviation_match, best_match, terms
from ratchet.adapters.matcher.weights import Signal
from ratchet.adapters.schema import FieldSpec, Schema
from ratchet.adapters.schema.headers import VAGUE_KEYS, SchemaWords, same_name
from ratchet.adapters.values.magnitudes import power_in_name
from ratchet.adapters.values.measures import stated_unit, unit_in
from ratchet.adapters.values.units import common_unit, comparable
from ratchet.adapters.values.words import words

MAX_HEADER_LETTERS = 120
MAX_DESCRIPTION_LETTERS = 400
KIND_WORDS = {"date": "date", "datetime": "timestamp date", "year": "year", "url": "url", "email": "email"}
"""What a header may call a field of each kind, whatever its name."""
MAX_COMPARISONS = 5000
"""In a file with more pairs of a column and a field, a header is not compared with those of other pairs."""
NUMBER_WITH_UNIT = re.compile(r"\d+ ?[a-z]+\b")
"""The 24h of `Volume 24h` says which figure it is, and is not its unit."""
NOTATION = re.compile(r"[(\[]\W*(?:(?:YY|YYYY|MM|DD|HH|SS|UTC|GMT)\W*)+[)\]]", re.IGNORECASE)
END_OF_CLAUSE = re.compile(r"[.,:;(]")
BRACKETED = re.compile(r"[(\[]([^)\]]+)[)\]]")
MAX_NAME_TERMS = 3
GOOD_MATCH = 0.5
INITIALS = 0.8
CODE_WORDS = {"id", "ids", "key", "code", "cd", "index", "guid", "uuid"}
MINOR_WORD = 0.35
"""The weight of a word such as `code` or `kg`, which says little about what a column holds."""


@dataclass(frozen=True)
class _FieldTerms:
    names: list[list[Term]]
    """The field's path, its last key, its title, and the start of its description if that is as short as a name."""
    described: list[Term]
    """Those and its description."""


@dataclass(frozen=True)
class _Match:
    """How far a header and a field mean the same. Each share runs from 0 to 1."""

    name_share: float
    """How much of the field's name is in the header."""
    header_share: float
    """How much of the header is in the field's name or description."""
    other_share: float
    """How much of the header is known to mean something else."""

    @property
    def strength(self) -> float:
        return (self.name_share + self.header_share + 2 * self.name_share * self.header_share) / 4


class HeaderScorer:
    """Compares the headers of one file with the fields of its schema, by spelling and by meaning."""

    def __init__(self, schema: Schema, columns: Mapping[str, CandidateColumn]) -> None:
        self.spelling = SchemaWords(schema)
        self._fields = schema.fields
        self._identifier = identifying_field(schema.fields)
        self._headers = [column.header for column in columns.values() if column.header]
        self._positions = {key: position / len(columns) for position, key in enumerate(columns)}
        self._schema_words = {word for spec in schema.fields.values() for word in words(spec.name) if len(word) > 2}
        self._terms = cache(self._read_terms)
        self._field_terms = cache(self._read_field)
        self._match = cache(self._compare)
        self._best_field = cache(self._strongest_match)
        self._unit = cache(lambda field: stated_unit(self._fields[field]))

    def signals(self, column: CandidateColumn, target: TargetField) -> list[Signal]:
        in_position = column.key == target.column_in_old_position
        position = Signal("same_position", in_position, "it is where the old column was")
        header = column.header
        if not header:
            return [position]
        spec = target.spec
        name = self.spelling.name_similarity(header, spec)
        description = self.spelling.description_similarity(header, spec)
        match = self._match(header, spec.name)
        approved = max((self._similarity(header, other) for other in target.approved_headers), default=0.0)
        named = max(name**2, match.name_share * match.header_share)
        unmatched = max(0.0, 1 - max(name, description, match.strength, approved) / GOOD_MATCH)
        name_reason = "the header is the field's name" if name == 1 else "the header is similar to the field's name"
        meaning_reason = "the header means what the schema says of the field"
        id_reason = "a bare id is the record's own"
        return [
            position,
            Signal("has_header", 1),
            Signal("later_column", self._positions[column.key]),
            Signal("own_name", name == 1),
            Signal("field_name", name**2, name_reason),
            Signal("field_description", description, "the schema describes the field with the header's words"),
            Signal("name_meaning", named - name**2, "the header means the same as the field's name"),
            Signal("description_meaning", max(0.0, match.header_share - description), meaning_reason),
            Signal("approved_header", max(0.0, approved**2 - named), "a similar header was approved for the field"),
            Signal("other_meaning", match.other_share * (1 - max(name, approved) ** 2)),
            Signal("other_field", max(0.0, self._best_field(header) - max(match.strength, name, approved))),
            Signal("others_are_named", unmatched * self._named_share),
            Signal("bare_id", name < 1 and spec.name == self._identifier and same_name(header, "id"), id_reason),
            Signal("names_a_code", _ends_in_code_word(header) and not target.takes_codes and max(name, approved) < 1),
            *self._unit_signals(header, spec),
        ]

    def strength(self, header: str, target: TargetField) -> float:
        """Score from 0 to 1 whether the header names the field."""
        if not header:
            return 0.0
        if any(same_name(header, approved) for approved in target.approved_headers):
            return 1.0
        match = self._match(header, target.spec.name)
        # The codes for a choice are often headed by the question that they answer, which the description has.
        described = match.header_share * INITIALS if target.spec.kind in {"enum", "boolean"} else 0.0
        return max(self.spelling.name_similarity(header, target.spec), match.strength, described)

    def states_other_unit(self, header: str, field: str) -> bool:
        """Tell whether the header has a unit or a scale, so that the cells may need converting for the field."""
        return unit_in(header) not in (None, self._unit(field)) or bool(power_in_name(header))

    @cached_property
    def _named_share(self) -> float:
        """How far the file's headers are in words that the schema shares."""
        named = sum(self._best_field(header) > GOOD_MATCH for header in self._headers)
        return min(1.0, named / min(len(self._fields), len(self._headers)))

    def _strongest_match(self, header: str) -> float:
        if len(self._headers) * len(self._fields) > MAX_COMPARISONS:
            return 0.0
        return max(self._match(header, field).strength for field in self._fields)

    def _unit_signals(self, header: str, field: FieldSpec) -> list[Signal]:
        unit = unit_in(NUMBER_WITH_UNIT.sub("", header))
        to_unit = self._unit(field.name)
        if (unit and to_unit and comparable(unit, to_unit)) or _brackets_end_name(header, field):
            return [Signal("same_quantity", 1, "the header has a unit that suits the field")]
        if unit and (to_unit or not is_amount(field)):
            return [Signal("other_quantity", 1 - self._match(header, field.name).header_share)]
        return []

    def _similarity(self, header: str, other: str) -> float:
        ours, theirs = self._terms(header), self._terms(other)
        meaning = self._share(ours, lambda term: best_match(term, theirs))
        meaning *= self._share(theirs, lambda term: best_match(term, ours))
        return max(self.spelling.similarity(header, other), 0.95 * meaning**0.5)

    def _compare(self, header: str, field: str) -> _Match:
        ours = self._terms(header)
        theirs = self._field_terms(field)

        def in_field(term: Term) -> float:
            return max(best_match(term, theirs.described), abbreviation_match(term, theirs.described))

        name_shares = []
        for name in theirs.names:
            name_shares.append(self._share(name, lambda term: best_match(term, ours)))
            major = [term for term in name if not _is_unit(term)]
            name_shares += [abbreviation_match(term, major, whole=True) for term in ours]
        if _are_initials(header, self._fields[field]):
            return _Match(INITIALS, INITIALS, 0.0)
        other = self._share(ours, lambda term: bool(term.meanings) and in_field(term) < RELATED)
        # A header that only says `code` or `date` is in many descriptions.
        specific = max(map(self._weight, ours), default=0.0) if max(name_shares) < GOOD_MATCH else 1.0
        return _Match(max(name_shares), specific * self._share(ours, in_field), other)

    def _share(self, wanted: Sequence[Term], match: Callable[[Term], float]) -> float:
        weights = list(map(self._weight, wanted))
        return sum(weight * match(term) for weight, term in zip(weights, wanted, strict=True)) / (sum(weights) or 1)

    def _weight(self, term: Term) -> float:
        """A word counts for less if it is vague, or if many fields or many headers have it."""
        word = " ".join(term.words)
        if word in VAGUE_KEYS or word == "time" or len(word) < 2 or word.isdigit() or _is_unit(term):
            return MINOR_WORD
        return max(MINOR_WORD, float(max(1, self._uses[term]) ** -0.5))

    @cached_property
    def _uses(self) -> Counter[Term]:
        in_fields = Counter(term for field in self._fields for term in set(self._field_terms(field).described))
        return in_fields | Counter(term for header in self._headers for term in set(self._terms(header)))

    def _read_terms(self, text: str) -> list[Term]:
        return terms(NOTATION.sub("", text[:MAX_HEADER_LETTERS]), self._schema_words)

    def _read_field(self, field: str) -> _FieldTerms:
        spec = self._fields[field]
        names = [self._terms(spec.name)]
        if len(spec.keys) > 1 and spec.keys[-1].lower() not in VAGUE_KEYS:
            names.append(self._terms(spec.keys[-1]))
        if spec.title and words(spec.title) != words("".join(spec.keys[-1:])):
            names.append(self._terms(spec.title))
        described = [term for name in names for term in name] + terms(spec.description[:MAX_DESCRIPTION_LETTERS])
        first_clause = self._terms(END_OF_CLAUSE.split(spec.description)[0])
        if 0 < len(first_clause) <= MAX_NAME_TERMS:
            names.append(first_clause)
        return _FieldTerms(names, described + terms(KIND_WORDS.get(spec.kind, "")))


def _ends_in_code_word(header: str) -> bool:
    return not CODE_WORDS.isdisjoint(words(header)[-1:])


def _are_initials(header: str, field: FieldSpec) -> bool:
    return len(header) > 1 and header.lower() == "".join(word[0] for word in words(field.name))


def _brackets_end_name(header: str, field: FieldSpec) -> bool:
    """Tell whether an amount's name ends in what the header has in brackets, as `speed_kmh` does for `V (km/h)`."""
    units = ["".join(words(text.replace("%", "pct"))) for text in BRACKETED.findall(header)]
    return is_amount(field) and any(unit in words(field.name)[1:][-1:] for unit in units)


def _is_unit(term: Term) -> bool:
    return not term.meanings and bool(common_unit("".join(term.words)) or len(term.words[0]) == 1)

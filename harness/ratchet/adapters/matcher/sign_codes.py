"""Gives amounts the sign that a column of codes states: `D` and `C`, `Af` and `Bij`, `N` and `S`."""

from dataclasses import dataclass
from functools import cached_property

from ratchet.adapters.matcher.debits import is_sign_set, takes_both_sides
from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.matcher.neighbours import (
    all_codes,
    cells_of,
    code_columns,
    is_adjacent,
    signs_by_balance,
)
from ratchet.adapters.matcher.new_cases import CaseOptions, cases_by_code, question, with_cases
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.sources.source import Source
from ratchet.adapters.values.currencies import is_currency, is_money
from ratchet.adapters.values.signs import (
    COMPASS,
    CREDIT,
    DEBIT,
    HAS_AMOUNT,
    HAS_MINUS,
    LEDGER_WORDS,
    LETTER_PAIRS,
    is_said_to_be_signed,
    may_be_negative,
    side_of,
    stated_sign,
    stated_sign_of_credits,
)
from ratchet.adapters.values.words import words

MAX_SHORT_CODE = 3
MIN_AGREEING_SHARE = 0.8
_SIGN_WORDS = {"sign", "indicator", "ind", "direction", "drcr", "crdr", "kennzeichen", "vorzeichen"}
_TYPE_WORDS = {"type", "kind", "side", "code", "flag", "typ", "tipo"}
_OTHER_CODES = {"card", "method", "tender", "funding", "account", "grade", "class", "size", "rating"}
"""Debit and Credit under such a header are kinds of card, and C and D are grades."""
_TRUTH = dict.fromkeys(("true", "yes", "y", "1", "x"), 1) | dict.fromkeys(("false", "no", "n", "0", ""), -1)


@dataclass(frozen=True)
class _CodeColumn:
    """A column of a few codes, and what they may say about the amounts in another."""

    source: Source
    field: FieldSpec
    amounts: str
    key: str
    codes: list[str]

    @cached_property
    def signs(self) -> dict[str, int]:
        """The sign of each code that the schema, the code's own word or a running balance explains."""
        upper = {code.upper() for code in self.codes}
        if marks := _compass_marks(self.field):
            return {code: -1 if code.upper() in marks[:2] else 1 for code in self.codes if upper <= set(marks)}
        if self._is_about_something_else:
            return {}
        if upper <= {"-", "+"} and self._is_expected:
            return {code: -1 if code == "-" else 1 for code in self.codes}
        credits_sign = stated_sign_of_credits(self.field) or 1
        sides = self._sides_by_word if self._is_expected or self._has_ledger_words else {}
        if len(sides) < len(self.codes) and (self._is_labelled or self._are_two_short_codes):
            sides = self._sides_by_balance() | sides
        stated = {code: sign for code in self.codes if (sign := stated_sign(self.field, code))}
        signs = {code: sides[code] * credits_sign for code in self.codes if code in sides} | stated
        if len(self.codes) == 2 and len(signs) == 1 and (stated or self._names_sign):
            return dict.fromkeys(self.codes, -next(iter(signs.values()))) | signs
        return signs

    @property
    def unknown(self) -> list[str]:
        return [code for code in self.codes if code not in self.signs]

    @property
    def has_both_signs(self) -> bool:
        return len(set(self.signs.values())) == 2

    @property
    def is_in_doubt(self) -> bool:
        """Whether it looks enough like a column of signs for its unknown codes to be asked about."""
        if self.has_both_signs or (len(set(self._sides_by_word.values())) == 2 and not self._is_about_something_else):
            return self._is_labelled or self._is_signed
        if not self._is_signed or self._header & _OTHER_CODES or any(map(is_currency, self.codes)):
            return False
        if self.signs or len(self.codes) != 2:
            return bool(self.signs) and self._is_labelled
        are_letters = self._are_two_short_codes and all(len(code) == 1 and not code.isdigit() for code in self.codes)
        has_sides = stated_sign_of_credits(self.field) or is_money(self.field)
        return self._names_sign or bool(has_sides and self._is_near and (self._is_labelled or are_letters))

    @property
    def _is_about_something_else(self) -> bool:
        """Unless the schema asks for a sign, a doubtful column gives none: `Debit card`, or `in` beside any value."""
        if self._header & _OTHER_CODES:
            return True
        if self._is_signed or self._names_sign:
            return False
        is_phrase = any(len(words(code)) > 1 and words(code)[-1] not in ("in", "out") for code in self.codes)
        is_vague = "value" in words(self.field.name) and max(map(len, self.codes)) <= MAX_SHORT_CODE
        return is_phrase or is_vague or "payment" in self._header

    @cached_property
    def _header(self) -> set[str]:
        return set(words(self.key))

    @cached_property
    def _names_sign(self) -> bool:
        """Whether the header is like `Sign`, `D/C`, `Paid in/out` or `Is debit`. `Received` or `Credit` is not."""
        letters = "".join(word for word in words(self.key) if word not in _TYPE_WORDS).upper() or self.key
        is_pair = any(letters.replace("/", "") in (pair, pair[::-1]) for pair in LETTER_PAIRS)
        names_both = {DEBIT, CREDIT} <= set(map(side_of, self._header))
        is_flag = self._header - {"is", "flag"} <= LEDGER_WORDS and (len(self._header) > 1 or self._is_signed)
        return bool(self._header & _SIGN_WORDS or is_pair or names_both or (is_flag and side_of(self.key)))

    @property
    def _is_expected(self) -> bool:
        """Whether more than the codes themselves shows that they are signs."""
        return self._names_sign or (self._is_signed and self._is_labelled)

    @property
    def _has_ledger_words(self) -> bool:
        return {DEBIT, CREDIT} <= {side_of(code) for code in self.codes if LEDGER_WORDS.issuperset(words(code))}

    @property
    def _is_labelled(self) -> bool:
        return self._names_sign or bool(self._header & _TYPE_WORDS)

    @property
    def _is_signed(self) -> bool:
        return is_said_to_be_signed(self.field)

    @property
    def _is_near(self) -> bool:
        return is_adjacent(self.source, self.amounts, self.key)

    @property
    def _are_two_short_codes(self) -> bool:
        return len(self.codes) == 2 and max(map(len, self.codes)) <= MAX_SHORT_CODE

    @cached_property
    def _sides_by_word(self) -> dict[str, int]:
        """The side that each code would stand for, if the column were one of signs."""
        if self._names_sign and (side := side_of(self.key)) and all(code.lower() in _TRUTH for code in self.codes):
            return {code: side * _TRUTH[code.lower()] for code in self.codes}  # `Is debit`
        letters = {code.upper() for code in self.codes if code}
        if pair := next((pair for pair in LETTER_PAIRS if letters <= set(pair)), None):
            return {code: DEBIT if code.upper() == pair[0] else CREDIT for code in self.codes if code}
        return {code: side for code in self.codes if len(words(code)) <= 2 and (side := side_of(code))}

    def _sides_by_balance(self) -> dict[str, int]:
        rest = [column for column in self.source.sample.columns if column not in (self.amounts, self.key)]
        groups = cells_of(self.source, self.key).to_list()
        sides = signs_by_balance(self.source, cells_of(self.source, self.amounts), groups, rest)
        return sides if len(set(sides.values())) == 2 else {}


def sign_by_code(draft: AdapterDraft, field: str, key: str) -> None:
    """Give the amounts the sign that a column of codes states, or ask if one may state it."""
    source = draft.source
    spec = draft.schema.fields[field]
    may_take_sign = (takes_both_sides(spec) or _compass_marks(spec)) and may_be_negative(spec)
    if not may_take_sign or is_sign_set(draft, field) or draft.rules[field].minus:
        return
    # Where the codes fill a field of their own, the amount needs a sign only if the schema asks for one.
    others = draft.kept_columns if is_said_to_be_signed(spec) else draft.unused_columns(source)
    columns = [_code_column(source, spec, key, *found) for found in code_columns(source, key, others)]
    columns.sort(key=lambda column: (bool(column.unknown), not column.has_both_signs))
    has_minus = cells_of(source, key).str.contains(HAS_MINUS).any()
    for column in columns:
        if not column.unknown:
            use = _check_written_signs if has_minus else _use_signs
            use(draft, field, column)
            return
        if column.is_in_doubt and not has_minus:
            first, *rest = column.unknown
            readings = {}
            for word, sign in (("negative", -1), ("positive", 1)):
                opposite = dict.fromkeys(rest, -sign) if len(column.codes) == 2 else {}
                readings[f"if {first!r} is {word}"] = _cases(draft, column, column.signs | {first: sign} | opposite)
            cause = (
                f"Column {column.key!r} may give the sign of {key!r}, and nothing says whether {first!r} is negative."
            )
            raise question(field, cause, readings, column.key)


def _compass_marks(spec: FieldSpec) -> tuple[str, ...] | None:
    return next((marks for marks, names in COMPASS.items() if names & set(words(spec.name))), None)


def _code_column(source: Source, spec: FieldSpec, amounts: str, key: str, codes: list[str]) -> _CodeColumn:
    """Where only one side is marked, a blank is the code of the other."""
    if len(codes) == 1 and (cells_of(source, amounts).str.contains(HAS_AMOUNT) & (cells_of(source, key) == "")).any():
        codes = [*codes, ""]
    return _CodeColumn(source, spec, amounts, key, codes)


def _use_signs(draft: AdapterDraft, field: str, column: _CodeColumn) -> None:
    codes = all_codes(draft.source, column.key, column.codes)
    signs = _CodeColumn(column.source, column.field, column.amounts, column.key, codes).signs | column.signs
    draft.rules[field] = with_cases(draft.rules[field], _cases(draft, column, signs))
    negative = ", ".join(code or "a blank" for code, sign in signs.items() if sign < 0) or "no code so far"
    draft.notes.append(f"{field} takes its sign from {column.key}: it is negative for {negative}. A new code fails.")


def _check_written_signs(draft: AdapterDraft, field: str, column: _CodeColumn) -> None:
    """Amounts with signs of their own are left alone, unless the codes show that the schema means other signs."""
    amounts = cells_of(draft.source, column.amounts)
    is_negative = cells_of(draft.source, column.key).is_in([code for code, sign in column.signs.items() if sign < 0])
    agrees = (amounts.str.contains(HAS_MINUS) == is_negative).filter(amounts.str.contains(HAS_AMOUNT))
    share = int(agrees.sum()) / len(agrees)
    if share >= MIN_AGREEING_SHARE or not column.has_both_signs:
        return
    if share > 1 - MIN_AGREEING_SHARE:
        cause = f"Column {column.key!r} gives the sign of {column.amounts!r}, but some amounts have a minus as well."
        signs = {code: ("negative", "positive")[sign > 0] for code, sign in column.signs.items()}
        decide = {code: {"sign": sign} for code, sign in signs.items()}
        reverse = {code: {"sign": "flip"} if sign == "negative" else {} for code, sign in signs.items()}
        ways = {"if the code decides": decide, "if a minus reverses it": reverse}
        readings = {name: cases_by_code(column.key, options, "sign") for name, options in ways.items()}
        raise question(field, cause, readings, column.key)
    if stated_sign_of_credits(column.field):
        draft.rules[field] = draft.rules[field].changed(sign="flip")
        draft.notes.append(f"{field} has its sign turned: {column.key} shows that the file's is not the schema's.")


def _cases(draft: AdapterDraft, column: _CodeColumn, signs: dict[str, int]) -> list[CaseOptions]:
    amounts, codes = (draft.column_name(draft.source, key) for key in (column.amounts, column.key))
    options = {code: {"sign": "negative"} if sign < 0 else {} for code, sign in signs.items()}
    # A minus that a later delivery brings may repeat what the code says, or reverse it.
    minus = {"when": {amounts: {"matches": HAS_MINUS}}, "fail": f"has a minus as well as a code in {codes}"}
    zero = {"when": {amounts: {"not": {"matches": HAS_AMOUNT}}}}
    *known, unknown = cases_by_code(codes, options, "sign")
    return [minus, *known, zero, unknown]

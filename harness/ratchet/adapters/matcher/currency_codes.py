"""Uses a column of currencies: pence are converted, and any currency but the field's is asked about."""

from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.matcher.neighbours import all_codes, code_columns
from ratchet.adapters.matcher.new_cases import CaseOptions, cases_by_code, question, with_cases
from ratchet.adapters.matcher.stated_units import UNIT_WORDS
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.currencies import (
    SUBUNITS,
    counts_subunits,
    currencies_in_name,
    currency_codes,
    is_in_whole_currency,
    is_money,
    names_subunit,
    stated_currencies,
)
from ratchet.adapters.values.magnitudes import ten_to
from ratchet.adapters.values.words import words

CURRENCY_WORDS = {"currency", "ccy", "cur", "curr", "währung", "devise", "moneda", "valuta"}
_PENCE = [code for code, currency in SUBUNITS.items() if currency == "GBP"]
_MAY_BE_MONEY = {"total", "value", "open", "high", "low", "close", "last", "bid", "ask", "nav", "quote"}


def currency_by_column(draft: AdapterDraft, field: str, key: str) -> None:
    """Convert the rows that a column of currencies says are in pence, and keep a field of currencies in step."""
    source = draft.source
    rule = draft.rules[field]
    may_be_money = is_money(draft.schema.fields[field]) or not _MAY_BE_MONEY.isdisjoint(words(field))
    if not may_be_money or rule.scale or names_subunit(key) or currencies_in_name(key):
        return
    for other, codes in code_columns(source, key, draft.kept_columns):
        header = set(words(other))
        if header & CURRENCY_WORDS or _are_currencies(codes, has_unit_header=bool(header & UNIT_WORDS)):
            codes = all_codes(source, other, codes)
            if any(code in SUBUNITS for code in codes):
                _convert_subunits(draft, field, other, codes)
            elif header <= {*CURRENCY_WORDS, "code", *words(key)} and header & CURRENCY_WORDS:
                _ask_about_other_currencies(draft, field, other, codes)
                _expect_pence(draft, field, other)
            return


def _are_currencies(codes: list[str], *, has_unit_header: bool) -> bool:
    small = [code for code in codes if code in SUBUNITS and (len(code) > 2 or (has_unit_header and code == "p"))]
    return bool(small) and (has_unit_header or all(code in small or code in currency_codes() for code in codes))


def _fields_filled_by(draft: AdapterDraft, key: str) -> list[str]:
    name = draft.column_name(draft.source, key)
    return [field for field, rule in draft.rules.items() if rule.inputs == [[name]]]


def _ask_about_other_currencies(draft: AdapterDraft, field: str, key: str, codes: list[str]) -> None:
    stated = stated_currencies(draft.schema.fields[field])
    foreign = [code for code in codes if code in currency_codes() and code not in stated]
    if stated and foreign and not draft.rules[field].currency and not _fields_filled_by(draft, key):
        cause = f"Column {key!r} gives the currency {foreign[0]}, but {field} is in {stated[0]}."
        cases = cases_by_code(key, {stated[0]: {}}, "currency")
        raise question(field, cause, {"to have such amounts fail": cases}, key)


def _expect_pence(draft: AdapterDraft, field: str, key: str) -> None:
    """Let a field in pounds convert the pence that only a later delivery may bring."""
    spec = draft.schema.fields[field]
    rule = draft.rules[field]
    in_pounds = "GBP" in stated_currencies(spec) or {"pounds", "sterling"}.intersection(words(spec.description))
    if not in_pounds or counts_subunits(spec) or rule.currency or rule.subunits:
        return
    for name in _fields_filled_by(draft, key):
        draft.rules[name] = draft.rules[name].changed(lookup=dict.fromkeys(_PENCE, "GBP") | draft.rules[name].lookup)
    case = {"when": {draft.column_name(draft.source, key): _PENCE}, "scale": 0.01}
    draft.rules[field] = with_cases(rule, [case, {}])
    draft.notes.append(f"{field} will be divided by 100 in any row where {key} says pence, as GBX does.")


def _convert_subunits(draft: AdapterDraft, field: str, key: str, codes: list[str]) -> None:
    spec = draft.schema.fields[field]
    rule = draft.rules[field]
    small = [code for code in codes if code in SUBUNITS]
    whole = {code: currency for code in small if (currency := SUBUNITS[code])}
    readers = _fields_filled_by(draft, key)
    is_stated = counts_subunits(spec) or is_in_whole_currency(spec)
    if not is_stated and any(all(code in str(draft.schema.fields[name].spec) for code in whole) for name in readers):
        return  # The schema knows these codes, so each amount is in the currency beside it.
    for name in readers:
        draft.rules[name] = draft.rules[name].changed(lookup=whole | draft.rules[name].lookup)
    if rule.subunits or rule.currency:
        return  # The cells name their own currency.
    cases = cases_by_code(draft.column_name(draft.source, key), _scales(spec, codes), "currency")
    if not (is_stated or readers or any(currency in codes for currency in whole.values())):
        cause = f"Column {key!r} gives the currency {small[0]}, a hundredth, and the schema gives {field} no currency."
        raise question(field, cause, {"to divide those amounts by 100": cases}, key)
    draft.rules[field] = with_cases(rule, cases)
    draft.notes.append(f"{field} follows the currency in {key}, where {small[0]} is a hundredth. A new one fails.")


def _scales(spec: FieldSpec, codes: list[str]) -> dict[str, CaseOptions]:
    """Return the options for each code, other than those of a currency that the field is not in."""
    stated = stated_currencies(spec)
    options: dict[str, CaseOptions] = {}
    for code in codes:
        currency = SUBUNITS.get(code) or code
        if not stated or currency in stated or currency not in currency_codes():
            shift = 2 * (counts_subunits(spec) - (code in SUBUNITS))
            options[code] = {"scale": ten_to(shift)} if shift else {}
    return options

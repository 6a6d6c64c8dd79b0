"""Looks for a header that names a field's opposite, or another variety of it, however alike the two are spelt."""

from ratchet.adapters.matcher.draft import AdapterDraft, what_is_not_plain
from ratchet.adapters.matcher.lookups import codes_of
from ratchet.adapters.matcher.new_cases import CaseOptions, cases_by_code
from ratchet.adapters.normalizers.boolean import TRUTH_VALUES
from ratchet.adapters.values.words import words

NEGATIONS = ("not", "no", "non", "un", "in", "im", "dis", "de")
NEGATING_WORDS = {"not", "no", "non", "never"}
OPPOSITES = {"disabled": "enabled", "hidden": "visible", "closed": "open", "private": "public", "absent": "present"}
VARIETIES = (
    ("hourly hour", "daily day", "weekly week", "monthly month", "quarterly quarter", "annual annually yearly year"),
    ("gross", "net"),
    ("incl including inclusive", "excl excluding exclusive"),
    ("min minimum lowest", "max maximum highest", "avg average mean"),
    ("billing", "shipping delivery"),
)
"""Each line has the varieties of one thing, and each variety the words for it."""


def invert_opposites(draft: AdapterDraft) -> None:
    """Read `Inactive` into `active` the other way round. A spelling that the file does not have yet will fail."""
    for field, key in _plainly_read(draft).items():
        spec, rule = draft.schema.fields[field], draft.rules[field]
        if spec.kind != "boolean" or not _are_opposite(key, spec.keys[-1] if spec.keys else field):
            continue
        truths = {code: TRUTH_VALUES.get(code.lower()) for code in codes_of(draft, key)}
        lookup = {code: str(not truth).lower() for code, truth in truths.items() if truth is not None}
        known: dict[str, CaseOptions] = {code: {} for code in ["", *lookup, *rule.nulls]}
        draft.rules[field] = rule.changed(lookup=lookup, cases=cases_by_code(key, known, "meaning"))
        draft.notes.append(f"{field} is the opposite of {key}.")
        draft.guess(field, "lookup")


def doubt_other_varieties(draft: AdapterDraft) -> None:
    """Doubt `Monthly salary` for an annual one, or `Net weight` for a gross one."""
    for field, key in _plainly_read(draft).items():
        spec = draft.schema.fields[field]
        for line in VARIETIES if spec.kind not in ("date", "datetime", "year") else ():
            ours, theirs = _varieties(key, line), _varieties(f"{field} {spec.description}", line)
            if ours and theirs and ours.isdisjoint(theirs):
                draft.notes.append(f"{key} is {min(ours)}, but the schema says that {field} is {min(theirs)}.")
                draft.guess(field, "reading")


def _plainly_read(draft: AdapterDraft) -> dict[str, str]:
    """Return the column of each newly mapped field whose rule is plain, and that no person has set."""
    plain = [field for field, rule in draft.rules.items() if not (what_is_not_plain(rule) or draft.all_settings(field))]
    return {field: key for field, key in draft.new_columns.items() if field in plain}


def _are_opposite(header: str, name: str) -> bool:
    return _denies(words(header), words(name)) != _denies(words(name), words(header))


def _denies(own: list[str], other: list[str]) -> bool:
    """Tell whether some words deny one of the other words, as `not active` and `inactive` do. `In stock` does not."""
    denials = {negation + word for negation in NEGATIONS for word in other}
    if any(word in denials or OPPOSITES.get(word) in other for word in own):
        return True
    return not NEGATING_WORDS.isdisjoint(own[:-1])


def _varieties(text: str, line: tuple[str, ...]) -> set[str]:
    said = set(words(text))
    return {variety.split()[0] for variety in line if not said.isdisjoint(variety.split())}

"""Proposes what the codes of a column mean, for a field that has a few members."""

from collections.abc import Sequence

from ratchet.adapters.matcher.draft import AdapterDraft, what_is_not_plain
from ratchet.adapters.matcher.neighbours import cells_of
from ratchet.adapters.matcher.thesaurus import SYNONYM, best_match, terms
from ratchet.adapters.normalizers.boolean import TRUTH_VALUES
from ratchet.adapters.rules.converter import FAILED, Converter
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.headers import SchemaWords
from ratchet.adapters.values.cells import USUAL_NULLS
from ratchet.adapters.values.words import words

MAX_CODES = 40
MAX_WORDS = 6
MIN_SHORTENED = 3
MIN_HEADER_SIMILARITY = 0.5
MIN_EXPLAINED_SHARE = 0.7
QUALIFIERS = frozenset(
    {"not", "no", "non", "un", "never", "without", "nicht", "pas", "partial", "partially", "partly", "part", "semi"}
    | {"awaiting", "to", "be", "pre", "ex", "former", "formerly", "almost", "nearly", "failed", "reversal", "or"}
    | {"t", "half", "previously", "once", "soon", "yet", "cannot"}
)
"""Beside one of these, a member does not mean itself: `Not paid`, `Partially refunded`, `Hasn't paid`."""
AFFIRMATIONS = frozenset(
    {"in", "full", "fully", "is", "has", "been", "already", "still", "now", "currently", "successfully"}
)


def fill_lookups(draft: AdapterDraft) -> None:
    for field, spec in draft.schema.fields.items():
        if spec.kind != "enum" or not members_of(spec) or draft.all_settings(field):
            continue
        key = draft.new_columns.get(field)
        if key and field in draft.rules and not what_is_not_plain(draft.rules[field]):
            _add_lookup(draft, field, key, draft.rules[field])
        elif field in draft.unmapped_fields and (key := _coded_column(draft, spec)):
            draft.withdraw(field)
            draft.rules[field] = Rule(column=draft.column_name(draft.source, key, field), normalizer="enum")
            draft.new_columns[field] = key
            draft.notes.append(f"{field} <- {key}: its codes suggest the field's members.")
            _add_lookup(draft, field, key, draft.rules[field])
            if SchemaWords(draft.schema).likeness(key, spec) < MIN_HEADER_SIMILARITY:
                draft.guess(field, "column")


def doubt_unread_members(draft: AdapterDraft) -> None:
    """Doubt a field that never gets a member which an unread column names, as `Cancelled at` names `cancelled`."""
    unused = draft.unused_columns(draft.source)
    leaves = draft.schema.record.leaves
    for field, spec in draft.schema.fields.items():
        has_default = field in draft.unmapped_fields and field in leaves and leaves[field].default is not None
        if spec.kind != "enum" or not (has_default or field in draft.picks):
            continue
        members = [member for member in members_of(spec) if len(member) >= MIN_SHORTENED]
        given = _members_given(draft, field) if field in draft.picks else {leaves[field].default}
        for key in unused:
            member = held_member(key, members)
            if member and member not in given and _marks_some_rows(draft, key):
                draft.notes.append(f"{field} is never {member}. Check that {key} does not say where it is.")
                draft.guess(field, "default" if has_default else "cases")
                break


def _members_given(draft: AdapterDraft, field: str) -> set[object]:
    converter = Converter(draft.rules[field], draft.schema.fields[field], draft.brief.files)
    return {outcome.value for outcome in converter.outcomes(codes_of(draft, draft.picks[field].column))}


def _marks_some_rows(draft: AdapterDraft, key: str) -> bool:
    """Tell whether some cells say nothing, as a blank, a `no` or a zero does, and others say something."""
    cells = cells_of(draft.source, key).str.to_lowercase()
    noes = [text for text, truth in TRUTH_VALUES.items() if not truth]
    says_nothing = cells.is_in([*USUAL_NULLS, *noes]) | cells.str.contains("^[0.,]*$")
    return says_nothing.any() and not says_nothing.all()


def members_of(spec: FieldSpec) -> list[str]:
    return [member for member in spec.spec.get("enum", []) if isinstance(member, str)]


def codes_of(draft: AdapterDraft, key: str) -> list[str]:
    """Return a column's values in the order of their first rows, or none if they are too many to be codes."""
    cells = cells_of(draft.source, key).unique(maintain_order=True)
    return [cell for cell in cells if cell and cell.lower() not in USUAL_NULLS] if len(cells) <= MAX_CODES else []


def held_member(cell: str, members: Sequence[str]) -> str | None:
    """Return the one member that the cell holds as whole words, as `Paid in full` holds `paid`."""
    own = words(cell)
    held = [member for member in members if words(member) and f" {' '.join(words(member))} " in f" {' '.join(own)} "]
    # `Part time` holds `part_time`, and not `time` as well.
    longest = [one for one in held if not any(set(words(one)) < set(words(other)) for other in held)]
    if len(longest) != 1 or len(own) > MAX_WORDS:
        return None
    is_plain = QUALIFIERS.isdisjoint(set(own) - set(words(longest[0]))) and (len(longest[0]) > 1 or len(own) <= 2)
    return longest[0] if is_plain else None


def _shortened_member(cell: str, members: Sequence[str]) -> str | None:
    """Return the one member that the cell shortens or spells otherwise: `PDNG`, `Canceled`, `Refund`, `M`."""
    code = "".join(words(cell))
    found = []
    for member in members:
        name = "".join(words(member))
        letters = iter(name)
        is_contraction = len(code) >= MIN_SHORTENED and code[:1] == name[:1] and all(one in letters for one in code)
        if code.isalpha() and (is_contraction or name.startswith(code) or code in (f"{name}s", f"{name}ed")):
            found.append(member)
    return found[0] if len(found) == 1 else None


def _synonymous_member(cell: str, members: Sequence[str]) -> str | None:
    """Return the one member that the cell names in another word or language, before any brackets."""
    own = terms(cell.partition("(")[0])
    found = [one for one in members if len(named := terms(one)) == 1 and best_match(named[0], own) >= SYNONYM]
    return found[0] if len(found) == len(own) == 1 else None


def _member_for_truth(cell: str, header: str, spec: FieldSpec) -> str | None:
    """Return the member, of two, that the header makes true. "Active if it is published" explains `Published`."""
    members = members_of(spec)
    truth = TRUTH_VALUES.get(cell.lower())
    named = [member for member in members if set(words(member)) <= set(words(header))]
    if not named and not set(words(header)).isdisjoint(words(spec.description)):
        named = [member for member in members if set(words(member)) <= set(words(spec.description))]
    if truth is None or len(members) != 2 or len(named) != 1:
        return None
    return named[0] if truth else members[1 - members.index(named[0])]


def _meaning(cell: str, header: str, spec: FieldSpec) -> str | None:
    members = members_of(spec)
    return (
        held_member(cell, members)
        or _member_for_truth(cell, header, spec)
        or _shortened_member(cell, members)
        or _synonymous_member(cell, members)
    )


def _plainly_holds(code: str, member: str, harmless: set[str]) -> bool:
    """Tell whether a code has the member, and no other word that could change its meaning."""
    others = {word for word in words(code) if not word.isdigit()} - set(words(member))
    return held_member(code, [member]) is not None and others <= harmless


def _add_lookup(draft: AdapterDraft, field: str, key: str, rule: Rule) -> None:
    spec = draft.schema.fields[field]
    codes = codes_of(draft, key)
    outcomes = Converter(rule, spec, draft.brief.files).outcomes(codes)
    failing = [code for code, outcome in zip(codes, outcomes, strict=True) if outcome.state == FAILED]
    lookup = {code: member for code in failing if (member := _meaning(code, key, spec))}
    if not lookup:
        return
    harmless = {*AFFIRMATIONS, *words(f"{key} {spec.name}")}
    is_plain = all(_plainly_holds(code, member, harmless) for code, member in lookup.items())
    unknown = [code for code in failing if code not in lookup]
    if (
        len(codes) == len(members_of(spec)) == 2
        and len(unknown) == 1
        and all(code.lstrip("-").isdigit() for code in codes)
    ):
        lookup[unknown[0]] = next(member for member in members_of(spec) if member not in lookup.values())
    draft.rules[field] = rule.changed(lookup=rule.lookup | lookup)
    draft.notes.append(
        f"{field}: {len(lookup)} of the codes in {key} are looked up, each as the member that it suggests."
    )
    if not is_plain:
        draft.guess(field, "lookup")


def _coded_column(draft: AdapterDraft, spec: FieldSpec) -> str | None:
    """Return the unused column whose codes best suggest members. Under a header that says nothing, it takes two."""
    schema_words = SchemaWords(draft.schema)
    scores = {}
    for key in draft.unused_columns(draft.source):
        codes = codes_of(draft, key)
        meanings = [member for code in codes if (member := _meaning(code, key, spec))]
        similarity = schema_words.likeness(key, spec)
        if similarity >= MIN_HEADER_SIMILARITY and meanings:
            scores[key] = similarity + len(meanings) / len(codes) + (len(set(meanings)) > 1)
        elif len(set(meanings)) > 1 and len(meanings) >= MIN_EXPLAINED_SHARE * len(codes):
            scores[key] = len(meanings) / len(codes)
    return max(scores, key=scores.__getitem__, default=None)

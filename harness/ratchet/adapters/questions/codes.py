"""Asks what the codes in the column of an enum or a boolean mean. Each answer is an entry of its lookup."""

from collections import Counter
from functools import partial
from typing import Any

import polars as pl
from rapidfuzz import fuzz

from ratchet.adapters.answers import Answers
from ratchet.adapters.normalizers.enum import members_of
from ratchet.adapters.questions import showing
from ratchet.adapters.questions.question import Option, Question, put
from ratchet.adapters.questions.revision import Revision
from ratchet.adapters.rules.cases import Cells
from ratchet.adapters.rules.converter import FAILED, Converter
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.sources.chunks import weights
from ratchet.adapters.sources.source import Source
from ratchet.adapters.values.cells import BLANKS
from ratchet.core.views.text import count, value
from ratchet.workspace.errors import InputError
from ratchet.workspace.models import as_text

MAX_CODES = 30
MAX_MEANINGS = 12


def has_codes(rule: Rule) -> bool:
    return rule.normalizer in ("enum", "boolean")


def unknown_codes(revision: Revision, field: str) -> Counter[str]:
    """Count the cells that fail in any delivery, but for those that a person has said are invalid."""
    codes: Counter[str] = Counter()
    for delivery in revision.draft.deliveries:
        if field not in delivery.missing and delivery.tallies[field].failed:
            for counted in delivery.scan(field, partial(_count_failing, delivery, field)):
                codes += counted
    for code in revision.adapter.answers.invalid.get(field, []):
        del codes[code]
    # A case may fail a cell that the rule knows well, and no lookup would change that.
    outcomes = _cell_converter(revision, field, revision.adapter.fields[field]).outcomes(list(codes))
    return Counter({code: codes[code] for code, one in zip(codes, outcomes, strict=True) if one.state == FAILED})


def _cell_converter(revision: Revision, field: str, rule: Rule) -> Converter:
    """Return what reads one cell as the rule does, its cases aside."""
    plain = rule.changed(cases=None, columns=None, join=None, constant=None, column=field)
    return Converter(plain, revision.draft.schema.fields[field], revision.brief.files)


def _count_failing(delivery: Source, field: str, cells: Cells, chunk: pl.DataFrame) -> Counter[str]:
    fails = delivery.converters[field].states(cells) == FAILED
    failing = pl.DataFrame({"code": cells.text.str.strip_chars(BLANKS), "rows": weights(chunk)}).filter(fails)
    return Counter(dict(failing.drop_nulls().group_by("code", maintain_order=True).sum().rows()))


def ask_about_codes(revision: Revision, field: str) -> None:
    """Ask about the commonest of the codes that fail."""
    codes = unknown_codes(revision, field)
    for code, rows in codes.most_common(MAX_CODES):
        _ask_for_meaning(revision, field, code, f"It is in {count(rows, 'row')}.")
    if len(codes) > MAX_CODES:
        revision.person.tell(f"{field} has {count(len(codes) - MAX_CODES, 'rarer code')}, for a later ratchet fix.")


def ask_about_lookup(revision: Revision, field: str) -> None:
    """Show a lookup that the matcher has guessed, to be confirmed as a whole or code by code."""
    lookup = revision.adapter.fields[field].lookup

    def confirm(text: str) -> None:
        revision.confirm([field], "lookup", f"{field}: what its codes mean is confirmed.")

    def go_through(text: str) -> None:
        answered = [_ask_for_meaning(revision, field, code, f"The guess is {value(lookup[code])}.") for code in lookup]
        if all(answered):
            confirm(text)

    shown = [f"{value(code)} -> {value(meaning)}" for code, meaning in lookup.items()]
    options = [Option("yes", confirm), Option("no: ask me about each", go_through)]
    put(Question(f"Do the codes of {field} mean this?", options, shown), revision.person)


def _ask_for_meaning(revision: Revision, field: str, code: str, remark: str) -> bool:
    meanings = _meanings(revision, field)
    offered = meanings
    if len(meanings) > MAX_MEANINGS:
        offered = sorted(meanings, key=lambda one: -fuzz.WRatio(code.lower(), str(one).lower()))[: MAX_MEANINGS // 2]
    options = [Option(showing.cell(one), partial(_give_member, revision, field, code, one)) for one in offered]
    if len(offered) < len(meanings):
        options.append(
            Option("another of its values", partial(_give_meaning, revision, field, code), asks_for="The value")
        )
    options.append(Option("no value", partial(_give_no_value, revision, field, code)))
    options.append(Option("it is invalid, and should fail", partial(_call_invalid, revision, field, code)))
    return put(Question(f"What does {value(code)} mean for {field}? {remark}", options), revision.person)


def _meanings(revision: Revision, field: str) -> list[Any]:
    rule = revision.adapter.fields[field]
    if rule.normalizer == "boolean":
        return [True, False]
    return members_of(rule, revision.draft.schema.fields[field], revision.brief.files)


def _give_member(revision: Revision, field: str, code: str, member: Any, text: str) -> None:
    _give_meaning(revision, field, code, str(as_text(member)))


def _give_meaning(revision: Revision, field: str, code: str, meaning: str) -> None:
    rule = revision.adapter.fields[field]
    changed = rule.changed(lookup=rule.lookup | {code: meaning})
    if why := _cell_converter(revision, field, changed).explain(code):
        raise InputError(f"{value(meaning)} {why}.")
    revision.accept(revision.with_rule(field, changed), [f"{field}: its lookup has your answers."])


def _give_no_value(revision: Revision, field: str, code: str, text: str) -> None:
    rule = _without_meaning(revision.adapter.fields[field], code)
    changed = rule.changed(nulls=[*rule.nulls, code])
    revision.accept(revision.with_rule(field, changed), [f"{field}: its null tokens have your answers."])


def _call_invalid(revision: Revision, field: str, code: str, text: str) -> None:
    adapter = revision.with_rule(field, _without_meaning(revision.adapter.fields[field], code))
    revision.accept(adapter, [f"{field}: some codes fail, as answered."], Answers(invalid={field: [code]}))


def _without_meaning(rule: Rule, code: str) -> Rule:
    return rule.changed(lookup={other: meaning for other, meaning in rule.lookup.items() if other != code} or None)

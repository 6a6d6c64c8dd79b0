"""Asks whether the matcher has guessed the sign of a field's amounts right."""

from ratchet.adapters.questions import showing
from ratchet.adapters.questions.question import Option, Question, put
from ratchet.adapters.questions.revision import Revision
from ratchet.adapters.questions.typed_values import ask_about_values
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.sources.source import Source

OPPOSITE_SIGNS = {None: "flip", "flip": None, "negative": "positive", "positive": "negative"}


def ask_about_sign(revision: Revision, field: str) -> None:
    source = revision.draft.source
    turned = revision.with_rule(field, _with_opposite_sign(revision.adapter.fields[field]))
    rows = _rows_to_show(source, field)
    options = [
        Option(
            "as guessed",
            lambda _: revision.confirm([field], "sign", f"{field}: its sign is confirmed."),
            [showing.result_line(source, field, row) for row in rows],
        ),
        Option(
            "the other way round",
            lambda _: revision.confirm([field], "sign", f"{field}: its sign is turned, as answered.", turned),
            [showing.result_line(source.with_adapter(turned), field, row) for row in rows],
        ),
        Option("only some are wrong", lambda _: ask_about_values(revision, field)),
    ]
    described = showing.description(revision.draft.schema.fields[field])
    put(Question(f"Which values of {field} are negative?", options, described), revision.person)


def _with_opposite_sign(rule: Rule) -> Rule:
    """A case cannot take back the rule's sign, so each case gets its own."""
    sign = getattr(rule, "sign", None)
    if not rule.cases:
        return rule.changed(sign=OPPOSITE_SIGNS[sign])
    cases = []
    for case in rule.cases:
        opposite = None if "fail" in case else OPPOSITE_SIGNS[case.get("sign", sign)]
        cases.append({key: setting for key, setting in (case | {"sign": opposite}).items() if setting is not None})
    return rule.changed(sign=None, cases=cases)


def _rows_to_show(source: Source, field: str) -> list[int]:
    """Return the positions in the sample of the first negative value and the first positive one."""
    values = source.converted(field)["value"].cast(float, strict=False)
    return sorted([*(values < 0).arg_true().head(1), *(values > 0).arg_true().head(1)])

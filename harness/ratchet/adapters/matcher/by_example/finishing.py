"""Turns what the search has found into a draft."""

from ratchet.adapters.adapter import RecordOptions
from ratchet.adapters.guesses import RULE_TOPICS
from ratchet.adapters.matcher.by_example.doubting import untested
from ratchet.adapters.matcher.by_example.limit import MAX_SECONDS, TimeLimit
from ratchet.adapters.matcher.by_example.solving import Solution
from ratchet.adapters.matcher.draft import AdapterDraft, with_rules
from ratchet.adapters.matcher.edits import inline_toml
from ratchet.adapters.rules.rule import Rule
from ratchet.workspace.errors import AmbiguityError


def with_solution(solution: Solution) -> AdapterDraft:
    start = solution.table.draft
    rules = {field: rule for field, rule in start.rules.items() if field not in solution.rules}
    rules |= {field: found.rule for field, found in solution.rules.items() if found.rule}
    rules = {field: rule for field, rule in rules.items() if f"{field}[]" not in rules}
    record = RecordOptions(key=solution.key) if solution.key else start.adapter.record
    return start.continued(start.brief, with_rules(start.adapter, rules).model_copy(update={"record": record}))


def finish(solution: Solution, limit: TimeLimit) -> AdapterDraft:
    """Raise the matcher's question about a column if the examples leave it open."""
    draft = with_solution(solution)
    for field, found in solution.rules.items():
        if found.question and not found.is_settled:
            asked = found.question
            raise AmbiguityError(
                f"{asked.cause} The examples fit more than one reading.", asked.next_step, asked.choices
            )
        _note_rule(draft, solution, field)
    if solution.key and solution.key != solution.table.source.adapter.key:
        draft.notes.append(f"Rows with the same {' and '.join(solution.key)} are one record.")
    if solution.lost:
        draft.notes.append("Some examples, or some of their items, are like no row of the file.")
    if limit.has_cut_short:
        draft.notes.append(f"The search was stopped after {MAX_SECONDS} seconds. --map and --set leave it less to try.")
    return draft


def _note_rule(draft: AdapterDraft, solution: Solution, field: str) -> None:
    found = solution.rules[field]
    missed = solution.missed.get(field, 0)
    doubts = set(found.doubts)
    if found.rule is None and missed:
        draft.notes.append(f"{field} is left unmapped: no rule gives its values.")
    elif found.rule != solution.table.draft.rules.get(field):
        draft.settle(field, *RULE_TOPICS)
        doubts |= untested(solution, field)
        draft.notes.append(_describe(field, found.rule, missed))
    elif missed:
        draft.notes.append(f"{field} is left as it is: no other rule gives more of the examples.")
    for topic in sorted(doubts):
        draft.guess(field, topic)


def _describe(field: str, rule: Rule | None, missed: int) -> str:
    if rule is None:
        return f"{field} is no longer filled: the examples have no value for it."
    outcome = "the closest to the examples, but it misses some" if missed else "it gives the examples"
    return f"{field} <- {describe_inputs(rule)}: {outcome}."


def describe_inputs(rule: Rule) -> str:
    if rule.is_constant:
        return f"the constant {inline_toml(rule.constant)}"
    tested = [names[0] for names in rule.tested if names not in rule.inputs]
    read = ", ".join(names[0] for names in rule.inputs) or "constants"
    return f"{read}, by {', '.join(dict.fromkeys(tested))}" if tested else read

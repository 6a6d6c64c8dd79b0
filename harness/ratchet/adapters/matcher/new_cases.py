"""Builds the `cases` that the matcher writes, and the questions whose answers are cases."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from ratchet.adapters.matcher.edits import inline_toml
from ratchet.adapters.rules.rule import Rule
from ratchet.workspace.errors import AmbiguityError
from ratchet.workspace.readings import Reading, leaving_out

CaseOptions = dict[str, Any]


def cases_by_code(column: str, options_by_code: Mapping[str, CaseOptions], what: str) -> list[CaseOptions]:
    """Return a case for each set of codes that are treated alike, and a last one in which any other code fails."""
    cases = []
    distinct = {inline_toml(options): options for options in options_by_code.values()}
    for options in distinct.values():
        codes = [code for code, own in options_by_code.items() if own == options]
        cases.append({"when": {column: codes[0] if len(codes) == 1 else codes}, **options})
    return [*cases, {"fail": f"has no known {what} in {column}"}]


def with_cases(rule: Rule, cases: Sequence[CaseOptions]) -> Rule:
    """Return the rule with these cases. If it has some already, each new one is split by those."""
    # A case for another header of the column stays as it is, and comes first.
    combined = [old for old in rule.cases if _is_for_header(old)]
    inner = [old for old in rule.cases if not _is_for_header(old)]
    for new in cases:
        for old in [{}] if "fail" in new else inner or [{}]:
            combined.append(_both(new, old))
    return rule.changed(cases=combined)


def _is_for_header(case: CaseOptions) -> bool:
    return "column" in case and case.get("when") == {str(case["column"]): {"present": True}}


def _both(new: CaseOptions, old: CaseOptions) -> CaseOptions:
    both = {"when": None} | new | old
    if "when" in new and "when" in old:
        alternatives = old["when"] if isinstance(old["when"], list) else [old["when"]]
        tables = [new["when"] | table for table in alternatives]
        both["when"] = tables[0] if len(tables) == 1 else tables
    return {option: value for option, value in both.items() if value is not None}


def question(field: str, cause: str, readings: Mapping[str, Sequence[CaseOptions]], ignoring: str) -> AmbiguityError:
    """Return a question whose readings are lists of cases. `ignoring` is the column that `--map` can leave out."""
    settings = {name: inline_toml(list(cases)) for name, cases in readings.items()}
    ways = [f"--set {shlex.quote(f'{field}.cases={cases}')} {name}" for name, cases in settings.items()]
    ways.append(f"--map {shlex.quote(f'{ignoring}=')} if that column says nothing about {field}")
    choices = [Reading(name, settings={field: {"cases": cases}}) for name, cases in settings.items()]
    return AmbiguityError(cause, f"add {', or '.join(ways)}", [*choices, leaving_out(ignoring)])

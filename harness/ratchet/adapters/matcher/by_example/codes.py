"""Proposes rules that state values, where the file does not hold them: constants, lookups and null tokens.

Enough of these would give any examples, so each is allowed only where it can be more than a memory of them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

from ratchet.adapters.guesses import Topic
from ratchet.adapters.matcher.by_example.columns import COLUMN_COST, tried
from ratchet.adapters.matcher.by_example.goal import RIGHT, Candidate, Goal
from ratchet.adapters.matcher.by_example.likeness import form_of
from ratchet.adapters.matcher.by_example.table import MAX_HEADER_COST, Table, trimmed
from ratchet.adapters.matcher.new_cases import CaseOptions, cases_by_code
from ratchet.adapters.rules.converter import FAILED
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema.headers import SchemaWords
from ratchet.adapters.values.currencies import currency_codes

CONSTANT_COST = 4.2
ENTRY_COST = 0.6
OVERRULING_COST = 1.5
"""What an entry costs for a cell that the rule could read as it is."""
MAX_COSTED = 8
LOOKUP_COST = 1.0
MEMORY_COST = 8.0
"""What a lookup costs that explains nothing. That is more than a few tests on telling columns."""
MAX_UNSEEN_SHARE = 0.4
MAX_CONSTANTS = 4
MAX_LOOKUP_COLUMNS = 8
MIN_SURE_EXAMPLES = 3
MIN_NAME_SIMILARITY = 0.6
MIN_PURITY = 0.5
_FIGURE = re.compile(r"\W*[0-9][0-9\W]*")
_CODED_KINDS = {"enum", "boolean", "country", "language"}


def is_coded(goal: Goal) -> bool:
    """Tell whether the field's values come from a short list, so that two examples may well share one."""
    spec = goal.field
    return spec.kind in _CODED_KINDS or "enum" in spec.spec or currency_codes().issuperset(goal.values)


def constants(table: Table, goal: Goal) -> Iterator[Candidate]:
    normalizer = Rule.normalizer_for(goal.field)
    asked = Counter(goal.texts.filter(goal.is_first).drop_nulls())
    for value, count in asked.most_common(MAX_CONSTANTS):
        is_everywhere = len(asked) == 1 and count > 1
        if not normalizer or not (is_coded(goal) or is_everywhere or count >= MIN_SURE_EXAMPLES):
            continue
        if candidate := tried(table, goal, Rule(constant=value, normalizer=normalizer), CONSTANT_COST):
            if len(asked) > 1:
                yield candidate.costing(-1)  # It can only be one of several cases.
            elif _columns_with_unseen_codes(table, goal):
                yield replace(candidate.costing(10), doubts=("constant",))
            else:
                yield replace(candidate, doubts=("constant",) if count < MIN_SURE_EXAMPLES else ())


def _columns_with_unseen_codes(table: Table, goal: Goal) -> list[str]:
    """Return the columns named like the field that have one code in the examples' rows, and others elsewhere."""
    names = SchemaWords(table.source.schema)
    named = [key for key in table.code_columns if names.name_similarity(key, goal.field) >= MIN_NAME_SIMILARITY]
    return [
        key for key in named if trimmed(goal.rows[key].filter(goal.likely)).n_unique() == 1 < len(table.counts(key))
    ]


def lookups(table: Table, goal: Goal, keys: list[str], taken: Collection[str]) -> Iterator[Candidate]:
    """Yield, for each column of codes, the rule that looks up what the examples show each code to mean."""
    normalizer = Rule.normalizer_for(goal.field)
    if normalizer in (None, "list") or form_of(goal.field) == "date":
        return
    # Any column of codes would give a value that never changes.
    coded = (
        table.code_columns
        if goal.wanted.filter(~goal.is_left_out).n_unique() > 1
        else _columns_with_unseen_codes(table, goal)
    )
    coded = [key for key in coded if key in keys and _purity(goal, key) > MIN_PURITY]
    coded.sort(key=lambda key: table.header_cost(goal.field.name, key))
    for key in coded[:MAX_LOOKUP_COLUMNS]:
        # With no likeness of values to go by, the header counts for more.
        cost = COLUMN_COST + LOOKUP_COST + 2 * table.header_cost(goal.field.name, key)
        cost += MEMORY_COST * _share_of_memory(table, goal, key, taken)
        base = tried(table, goal, Rule(column=table.name(key), normalizer=str(normalizer)), cost)
        if base and (candidate := with_exceptions(table, goal, base, key)):
            yield candidate


def _share_of_memory(table: Table, goal: Goal, key: str, taken: Collection[str]) -> float:
    """Return how far a lookup only remembers: nothing speaks for it, and its column is taken or has unseen codes."""
    if _confirmed(goal, key) or _is_named_for(table, goal, key):
        return 0.0
    counts = table.counts(key)
    unseen = sum(counts[code] for code in table.unseen_codes(key, goal.rows.filter(goal.likely)))
    return 1.0 if key in taken else min(1.0, unseen / (MAX_UNSEEN_SHARE * sum(counts.values())))


def _is_named_for(table: Table, goal: Goal, key: str) -> bool:
    return table.header_cost(goal.field.name, key) < MAX_HEADER_COST / 3


def _shown(goal: Goal, key: str) -> Counter[tuple[str, str | None]]:
    """Count the examples that have each cell of a column with each value that is asked of it."""
    places = compress(zip(goal.cells(key), goal.wanted.to_list(), goal.owners.tolist(), strict=True), goal.likely)
    return Counter((cell, value) for cell, value, _ in set(places) if cell)


def _confirmed(goal: Goal, key: str) -> int:
    """Return how many examples have a code and a value that another example has too."""
    return sum(count for count in _shown(goal, key).values() if count > 1)


def _purity(goal: Goal, key: str) -> float:
    """Return the share of the repeats of a code that have its commonest value. Without repeats, that is 1."""
    by_code: dict[str, list[int]] = defaultdict(list)
    for (cell, _), count in _shown(goal, key).items():
        by_code[cell].append(count)
    repeats = sum(sum(counts) - 1 for counts in by_code.values())
    return sum(max(counts) - 1 for counts in by_code.values()) / repeats if repeats else 1.0


def with_exceptions(table: Table, goal: Goal, base: Candidate, key: str) -> Candidate | None:
    """Return the rule with a lookup and null tokens for the cells that it gets wrong, as far as they are codes."""
    assert base.rule is not None
    cells = trimmed(goal.rows[key])
    is_patch = bool(((base.grades == RIGHT) & (cells != "").to_numpy()).any())
    # Two figures are equal by chance too often for one repeat to show that they follow from a code.
    is_repeated = _confirmed(goal, key) > (len(goal.needs) / 2 if _asks_for_figures(goal) else 0)
    if not (is_patch or is_coded(goal) or (is_repeated and len(goal.values) > 1)):
        return None
    entries = [entry for entry in _entries(table, goal, base, key) if not is_patch or _is_exception(goal, entry)]
    lookup = {entry.cell: entry.meaning for entry in entries if entry.meaning and base.rule.normalizer != "list"}
    nulls = [entry.cell for entry in entries if entry.meaning is None]
    if not lookup and not nulls:
        return None
    rule = base.rule.changed(lookup=base.rule.lookup | lookup, nulls=[*base.rule.nulls, *nulls])
    if not is_patch and not is_coded(goal) and not rule.cases:
        # Any text would pass for a value, so a code that no example shows has to be stopped.
        codes: dict[str, CaseOptions] = {cell: {} for cell in ["", *lookup, *nulls]}
        rule = rule.changed(cases=cases_by_code(table.name(key), codes, "meaning"))
    cost = sum(ENTRY_COST if entry.fails or not is_patch else OVERRULING_COST for entry in entries[:MAX_COSTED])
    candidate = tried(table, goal, rule, base.cost + cost)
    is_sure = is_patch or is_repeated or _is_named_for(table, goal, key)
    doubts: tuple[Topic, ...] = () if is_sure else ("lookup",)
    return candidate and replace(candidate, question=base.question, doubts=(*base.doubts, *doubts))


def _asks_for_figures(goal: Goal) -> bool:
    """Tell whether the values are numbers or dates, whatever the field's type."""
    return not is_coded(goal) and all(map(_FIGURE.fullmatch, goal.values))


class _Entry(NamedTuple):
    cell: str
    meaning: str | None
    witnesses: int
    """How many examples give the cell this meaning."""
    is_code: bool
    """Whether the file has the cell more than once."""
    fails: bool


def _entries(table: Table, goal: Goal, base: Candidate, key: str) -> list[_Entry]:
    """Return each cell that the rule gets wrong, with what most examples make of it."""
    assert base.rule is not None
    cells = goal.cells(key)
    texts = goal.texts.to_list()
    fails = (table.bind(base.rule, goal.field).convert(goal.rows)["state"] == FAILED).to_list()
    meanings: dict[str, Counter[str | None]] = defaultdict(Counter)
    for cell, text, _ in dict.fromkeys(compress(zip(cells, texts, goal.owners, strict=True), goal.likely)):
        meanings[cell][text] += 1
    entries = {}
    for place in goal.to_learn(base.grades):
        cell = cells[place]
        ((meaning, witnesses),) = meanings[cell].most_common(1)
        if cell and meaning == texts[place]:
            entries[cell] = _Entry(cell, meaning, witnesses, table.counts(key).get(cell, 0) > 1, fails[place])
    return list(entries.values())


def _is_exception(goal: Goal, entry: _Entry) -> bool:
    """Tell whether a rule that is right elsewhere may treat this cell apart. Otherwise the example may be mistyped."""
    is_figure = (form_of(goal.field) != "text" or _asks_for_figures(goal)) and any(map(str.isdigit, entry.cell))
    if entry.meaning is None:
        return entry.is_code or (entry.fails and not is_figure)
    if is_figure:
        return False
    return entry.witnesses > 1 or (entry.fails and entry.is_code) or (is_coded(goal) and (entry.fails or entry.is_code))

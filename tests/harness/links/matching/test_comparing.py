"""Rules are learned from invented people with no labels, and scored as a person may have edited them."""

import datetime
import random
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl
import pytest
from pydantic import ValidationError

from ratchet.links.matching import candidates, comparing, tokens
from ratchet.links.matching.clustering import cluster
from ratchet.links.matching.comparing import Comparer
from ratchet.links.matching.rules import Comparison, MatchRules
from ratchet.links.matching.signs import SIGNS
from ratchet.links.matching.table import Table
from ratchet.workspace import progress
from ratchet.workspace.errors import InputError

NO_PAIRS = np.zeros((0, 2), np.int64)
Record = dict[str, Any]


def word(rng: random.Random) -> str:
    return "".join(rng.choice("bcdfghklmnprstvz") + rng.choice("aeiou") for _ in range(3))


def person(number: int, errors: random.Random) -> Record:
    """Return this person, with a letter lost from one field."""
    rng = random.Random(number)
    record: Record = {"name": f"{word(rng)} {word(rng)}", "street": f"{word(rng)} road", "city": word(rng)}
    field, place = errors.choice(sorted(record)), errors.randrange(6)
    record[field] = record[field][:place] + record[field][place + 1 :]
    born = datetime.date(1950, 1, 1) + datetime.timedelta(rng.randrange(20_000))
    return record | {"born": born, "income": float(rng.randrange(9_000)) if errors.random() < 0.8 else None}


def table_of(**sources: Sequence[Record]) -> Table:
    spans, rows = {}, []
    for name, records in sorted(sources.items()):
        spans[name] = range(len(rows), len(rows) + len(records))
        rows += records
    return Table(spans, pl.DataFrame(rows, infer_schema_length=None))


def people(**sources: Sequence[int]) -> tuple[Table, list[int]]:
    errors = random.Random(0)
    table = table_of(**{name: [person(number, errors) for number in numbers] for name, numbers in sources.items()})
    return table, [number for name in sorted(sources) for number in sources[name]]


def names(*texts: str | None) -> list[Record]:
    return [{"name": text} for text in texts]


def link(table: Table) -> tuple[MatchRules, list[int]]:
    comparer = Comparer(table)
    rules = comparer.fit(list(combinations(table.spans, 2)) or [(name, name) for name in table.spans])
    return rules, cluster(table, comparer.score(rules.compare), rules, NO_PAIRS, NO_PAIRS).tolist()


def f1(found: Sequence[int], truth: Sequence[int]) -> float:
    def pairs(labels: Sequence[object]) -> int:
        return sum(size * (size - 1) for size in Counter(labels).values())

    return 2 * pairs(list(zip(found, truth, strict=True))) / (pairs(found) + pairs(truth))


@pytest.mark.parametrize(
    ("sources", "duplicates"),
    [
        pytest.param({"a": range(5), "b": range(2, 7)}, [], id="tiny"),
        pytest.param({"a": range(100), "b": range(95, 195)}, [], id="little overlap"),
        pytest.param({"a": range(40), "b": range(20, 60), "c": range(30, 70)}, [], id="three sources"),
        pytest.param({"a": range(40), "b": [*range(20, 40)] * 3 + [*range(40, 60)]}, ["b"], id="one to many"),
        pytest.param({"a": [*range(20)] * 3 + [90, 91], "b": [*range(20)] * 3 + [92]}, ["a", "b"], id="many to many"),
        pytest.param({"a": [*range(80), *range(15)]}, ["a"], id="a few duplicates"),
        pytest.param({"a": [*range(20)] * 5}, ["a"], id="groups of duplicates"),
    ],
)
def test_people_are_linked_with_no_labels(sources: dict[str, Sequence[int]], duplicates: list[str]) -> None:
    table, truth = people(**sources)
    rules, found = link(table)
    assert f1(found, truth) > 0.97
    assert rules.duplicates == duplicates
    assert all(comparison.provisional for comparison in rules.compare)


def test_a_file_with_no_duplicates_gets_no_links() -> None:
    assert link(people(a=range(100))[0])[1] == list(range(100))


def test_the_cut_is_higher_where_fewer_records_have_a_partner() -> None:
    full, slight = (link(people(a=range(50), b=range(start, start + 50))[0])[0].compare[0] for start in (0, 47))
    assert full.cut < 0.5 < slight.cut


def test_the_names_of_the_sources_do_not_matter() -> None:
    errors = random.Random(0)
    one, other = ([person(number, errors) for number in numbers] for numbers in (range(40), range(20, 70)))
    forward, backward = (link(table_of(a=a, b=b))[0] for a, b in ((one, other), (other, one)))
    assert forward == backward


def test_chunks_and_threads_change_no_score(monkeypatch: pytest.MonkeyPatch) -> None:
    table, _ = people(a=range(60), b=range(30, 90))
    rules, _ = link(table)
    whole = Comparer(table).score(rules.compare)
    monkeypatch.setattr(tokens, "CHUNK", 25)
    monkeypatch.setattr(candidates, "MIN_QUERIES_FOR_THREADS", 0)
    assert Comparer(table).score(rules.compare).equals(whole)


def test_a_large_table_is_linked_from_a_sample_in_chunks_by_rare_tokens(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(comparing, "SAMPLE_SIZE", 80)
    monkeypatch.setattr(comparing, "PAIRS_AT_ONCE", 500)
    monkeypatch.setattr(tokens, "CHUNK", 100)
    monkeypatch.setattr(candidates, "TOTAL_VISITS", 0)
    monkeypatch.setattr(candidates, "MIN_VISITS", 20)
    shares: list[float] = []
    monkeypatch.setattr(progress, "listeners", [lambda _, share: shares.append(share)])
    table, truth = people(a=range(150), b=range(75, 225))
    rules, found = link(table)
    assert f1(found, truth) > 0.97
    assert rules.duplicates == []
    assert len(set(shares)) > 4
    assert all(0 <= share <= 1 for share in shares)


def test_copies_are_one_entity_and_empty_records_are_never_linked() -> None:
    found = link(table_of(a=names(*["Acme Tools"] * 500, "Globex", None, None, "--", "--")))[1]
    assert found == [0] * 500 + [500, 501, 502, 503, 504]


def test_sources_with_nothing_to_compare_are_not_linked() -> None:
    assert link(table_of(a=names("Acme"), b=names(None), c=[]))[1] == [0, 1]


def test_accents_case_and_other_scripts_are_read() -> None:
    table = table_of(
        a=names("Café Zoë", "Газпром нефть", "東京電力株式会社"),
        b=names("CAFE ZOE", "ГАЗПРОМНЕФТЬ", "東京電力株式会社。"),
    )
    assert link(table)[1] == [0, 1, 2, 0, 1, 2]


def test_records_that_differ_in_a_number_are_kept_apart() -> None:
    rng = random.Random(0)
    titles = [f"{word(rng)} quest" for _ in range(10)]
    table = table_of(a=names(*(f"{title} {part}" for title in titles for part in ("II", "III", "2004"))))
    assert link(table)[1] == list(range(30))


@pytest.mark.parametrize(
    ("sign", "value", "present", "absent"),
    [
        ("filled", "Acme", "Globex", None),
        ("equal", "PGI-5BK", "pgi5bk", "pgi5b"),
        ("words", "red fox", "fox red", "redfox"),
        ("letters", "red fox", "redfox", "wolf"),
        ("contained", "red fox", "red fox red fox", "wolf"),
        ("spelling", "abc", "ABC", "xyz"),
        ("codes", "Rocky III", "Rocky 3", "Rocky II"),
        ("clash", "Rocky III", "Rocky II DVD", "Rocky DVD"),
        ("clash", "Rocky III", "Rocky", "Rocky 3"),
        ("close", 5.0, 5.0, 900.0),
    ],
)
def test_a_sign_adds_its_weight_to_the_log_odds(sign: str, value: Any, present: Any, absent: Any) -> None:
    table = table_of(a=[{"key": "k", "it": value}], b=[{"key": "k", "it": present}, {"key": "k", "it": absent}])
    rule = Comparison(sources=("a", "b"), cut=0.5, base=-1, weights={"key": {}, "it": {sign: 2}})
    assert sign in SIGNS
    assert Comparer(table).score([rule])["score"].to_list() == pytest.approx([0.731, 0.269], abs=0.005)


def test_a_pair_loses_by_its_rivals_from_the_named_source_alone() -> None:
    comparer = Comparer(table_of(a=names("Acme"), b=names("Acme Tools", "Acme Toys")))
    rule = Comparison(sources=("a", "b"), cut=0.5, weights={"name": {"words": 4}})
    plain, from_a, from_b = (
        comparer.score([rule.model_copy(update={"rivals": rivals})])["score"] for rivals in ({}, {"a": 1}, {"b": 1})
    )
    assert from_a.equals(plain)
    assert from_b.to_list() == [0.5, 0.5]


def test_rules_score_a_later_delivery_that_leaves_a_field_empty() -> None:
    rules = link(people(a=range(30), b=range(15, 45))[0])[0]
    later, truth = people(a=range(100, 130), b=range(110, 140))
    later = Table(later.spans, later.values.with_columns(city=pl.when(pl.int_range(pl.len()) < 30).then("city")))
    assert f1(cluster(later, Comparer(later).score(rules.compare), rules, NO_PAIRS, NO_PAIRS).tolist(), truth) > 0.97


@pytest.mark.parametrize(("source", "field", "message"), [("z", "name", "'z'"), ("b", "nmae", "'nmae'")])
def test_an_unknown_source_or_field_is_named(source: str, field: str, message: str) -> None:
    rule = Comparison(sources=("a", source), cut=0.5, weights={field: {"equal": 1}})
    with pytest.raises(InputError, match=message):
        Comparer(table_of(a=names("x"), b=names("x"))).score([rule])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"weights": {"name": {"sound": 1}}}, "unknown sign 'sound'"),
        ({"weights": {"name": {"equal": float("nan")}}}, "finite"),
        ({"weights": {}, "rivals": {"z": 0.5}}, "rivals names 'z'"),
    ],
)
def test_bad_rules_are_refused(keys: dict[str, Any], message: str) -> None:
    with pytest.raises(ValidationError, match=message):
        Comparison(sources=("a", "b"), cut=0.5, **keys)


def namesakes(count: int) -> list[Record]:
    """Return people of whom several have each name, so that only their birthdays tell them apart."""
    rng = random.Random(1)
    given, family = ([word(rng) for _ in range(20)] for _ in range(2))
    return [
        {"given": rng.choice(given), "family": rng.choice(family)}
        | {"year": float(rng.randint(1930, 2005)), "month": float(rng.randint(1, 12)), "day": float(rng.randint(1, 28))}
        for _ in range(count)
    ]


def test_a_common_name_is_not_taken_for_a_group_of_duplicates() -> None:
    distinct = namesakes(1500)
    copies = [record | {"family": record["family"][:-1]} for record in distinct[:150]]
    assert f1(link(table_of(people=distinct + copies))[1], [*range(1500), *range(150)]) > 0.8


def test_a_field_may_have_a_name_that_looks_like_a_pattern() -> None:
    records = [{"^a$": "Velmar Tools"}, {"^a$": "Orrex Foods"}]
    assert link(table_of(one=records, other=records))[1] == [0, 1, 0, 1]


def test_records_that_give_only_a_common_value_are_not_linked() -> None:
    errors = random.Random(0)
    sources = {name: [person(number, errors) | {"city": "Lyon"} for number in range(40)] for name in ("one", "other")}
    found = link(table_of(**{name: [*records, {"city": "Lyon"}] for name, records in sources.items()}))[1]
    assert found[41:] == [*range(40), 81]

"""Replies that are JSON or tool calls."""

import json

import pytest

from ratchet.prompts.clients.messages import ModelReply
from ratchet.prompts.config import DatasetColumns
from ratchet.prompts.dataset.reading import build_rows, read_records
from ratchet.prompts.scorers.json_fields import JsonScorer
from ratchet.prompts.scorers.scorer import ExactScorer

INVOICE = {"total": 12, "paid": True, "to": {"city": "Oslo"}, "lines": [1, 2]}
CALL = {"name": "get_order", "arguments": {"id": 7}}


def scored(scorer, label, reply, other=None):
    records = [{"input": "a", "label": label}, {"input": "b", "label": other or label}]
    rows = build_rows(records, DatasetColumns(), "data", bytes)
    return scorer(rows).score(reply if isinstance(reply, ModelReply) else ModelReply(reply), rows[0])


def calling(name, arguments, chose_tool):
    call = {"name": name, "arguments": arguments}
    return ModelReply(json.dumps(call), tool_calls=[call], chose_tool=chose_tool)


@pytest.mark.parametrize("scorer", [ExactScorer, JsonScorer])
def test_json_is_compared_as_values(scorer):
    reply = 'Here it is:\n```json\n{"lines":[1,2.0],"to":{"city":"oslo"},"paid":true,"total":12.0}\n```'
    assert scored(scorer, INVOICE, reply).score == 1


@pytest.mark.parametrize(
    ("changed", "wrong"),
    [
        ({"total": "12"}, ["total"]),
        ({"paid": 1}, ["paid"]),
        ({"lines": [2, 1]}, ["lines"]),
        ({"to": None}, ["to.city"]),
        ({"total": {"net": 12}}, ["total"]),
        ({"tax": 3}, ["tax"]),
        ({"tax": None, "reasoning": "x"}, []),
    ],
)
def test_each_field_has_its_own_score(changed, wrong):
    result = scored(JsonScorer, INVOICE, json.dumps(INVOICE | changed), other={"tax": 1})
    assert [name for name, score in result.parts.items() if not score] == wrong
    assert result.score == 1 - len(wrong) / len(result.parts)


@pytest.mark.parametrize("reply", ["Sorry.", '{"total": 12', "[1]", "[" * 5000])
def test_a_reply_that_is_no_object_loses_every_field(reply):
    result = scored(JsonScorer, INVOICE, reply)
    assert (result.score, result.answer, set(result.parts.values())) == (0, None, {0})


@pytest.mark.parametrize("scorer", [ExactScorer, JsonScorer])
@pytest.mark.parametrize(
    ("label", "name", "chose_tool", "score"),
    [
        (CALL, "get_order", True, 1),
        (CALL, "delete_order", True, 0),
        ({"id": 7}, "only", False, 1),
        ({"id": 7}, "any", True, 0),
    ],
)
def test_the_name_of_a_tool_counts_wherever_there_was_a_choice(scorer, label, name, chose_tool, score):
    assert scored(scorer, label, calling(name, {"id": 7}, chose_tool)).score == score


@pytest.mark.parametrize("label", ["get_order", [CALL]])
def test_a_label_may_be_the_tools_name_or_a_list_of_calls(label):
    assert scored(ExactScorer, label, calling("get_order", {"id": 7}, True)).score == 1


@pytest.mark.parametrize("layout", ["[{0},\n{0}]", "\ufeff{0}\r\n{0}\r\n", "{0}\r{0}"])
def test_a_label_that_is_an_object_stays_one_however_the_file_is_laid_out(layout):
    content = layout.format(json.dumps({"input": "a", "label": INVOICE})).encode()
    assert [record["label"] for record in read_records(content, "data.json")] == [INVOICE, INVOICE]


@pytest.mark.parametrize("protocol", ["openai", "anthropic"])
def test_a_scorer_sees_the_row_and_the_tool_calls_and_names_its_scores(served, model, protocol):
    body = "return {'tool': tool_calls[0]['name'] == label, 'named': label in reply, 'id': row['id'] in reply}"
    served.write("own.py", f"def score(reply, label, row=None, tool_calls=None):\n    {body}\n")
    served.data(served.rows[:30])
    served.replace("ratchet.toml", '"exact"', '"own:score"')
    served.replace("ratchet.toml", '"openai"', f'"{protocol}"')
    served.commit("Score the calls")
    model.reply = lambda text: [("billing", {"id": f"r{text.split()[2]}"})]
    probe = served.measure().ok().json
    fields = {field["name"]: field["score"] for field in probe["fields"]}
    assert fields["id"] == 1 > fields["tool"] == fields["named"] > 0
    assert probe["score"] == pytest.approx(sum(fields.values()) / 3)


def test_labels_that_name_no_tool_are_refused_where_the_model_chooses_one(served, model):
    served.data({**row, "label": {"id": row["id"]}} for row in served.rows)
    served.configure(model='options.tools = [{ name = "a" }, { name = "b" }]')
    assert ("does not say which is right" in served.measure().text, model.requests) == (True, [])


@pytest.mark.parametrize(("slip", "field"), [({"total": 0}, "total"), ({"refund": 9}, "refund")])
def test_a_field_that_falls_or_is_invented_needs_a_waiver(intent, model, slip, field):
    labels = [{"a": n, "b": n, "total": n + 1, **({} if n % 5 else {"refund": 9})} for n in range(200)]
    intent.data(({**row, "label": label} for row, label in zip(intent.rows, labels, strict=True)), "gold/x.jsonl")
    intent.ratchet("prompt", "new", "x", "--data", "gold/x.jsonl", "--runner", "scripted_model:run").ok()
    assert "Its fields are: a, b, refund, total." in intent.read("prompts/x.md")

    def extract(text):
        label = labels[int(text.split("item ")[1].split()[0])]
        return label | (slip if "blunt" in text else {"a": None, "b": None})

    model.reply = extract
    shown = intent.ratchet("prompt", "climb", "x", "--candidates", intent.ideas("blunt"), "--yes").ok().text
    assert "field (holdout)" in shown
    assert f"needs a waiver for its loss in x.{field}." in intent.ratchet("approve").text

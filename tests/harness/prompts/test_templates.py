import json

import pytest

from ratchet.prompts.templates import find_stray_placeholder, parse_chat, with_instruction
from ratchet.workspace.errors import InputError

COLUMNS = ("input", "context", "first name")
CHAT = [
    {"role": "system", "content": "skill=60"},
    {"role": "user", "content": "An example."},
    {"role": "assistant", "content": "billing"},
    {"role": "user", "content": "{input}"},
]


@pytest.mark.parametrize(
    "stray",
    [
        "{contxt}",
        "{{ context }}",
        "{{input}}",
        "{ input }",
        "{Input}",
        "{label}",
        "{frist name}",
        "{% if x %}",
        "{a.b}",
        '{{ row["context"] | default("x") }}',
        "{{#if context}}",
        "{row[context]}",
        "{ctx:>10}",
    ],
)
def test_what_looks_like_a_placeholder_and_is_none_is_found(stray):
    assert find_stray_placeholder(f"Use {stray} for {{input}}.", COLUMNS, ()) == stray


@pytest.mark.parametrize(
    "text",
    [
        '{"a": {"b": 1}}',
        '{{"a": 1}}',
        "{}",
        "{1, 2}",
        r"\boxed{answer} \frac{a}{b}",
        "{your own words}",
        "{first name}",
        "{yes}",
    ],
)
def test_json_latex_columns_and_listed_words_are_no_strays(text):
    assert find_stray_placeholder(text, COLUMNS, ["yes"]) is None


@pytest.mark.parametrize(
    ("chat", "message"),
    [
        ({"messages": CHAT}, "not a list"),
        ([{"role": "tool", "content": "x"}], "Message 1"),
        ([{"role": "user", "content": ["x"]}], "Message 1"),
        (CHAT[::-1], "system text in the middle"),
        (CHAT[:1], "no message of the user"),
    ],
)
def test_a_chat_that_cannot_be_sent_says_why(chat, message):
    with pytest.raises(InputError, match=message):
        parse_chat(json.dumps(chat), "chat.json")


def test_a_new_instruction_changes_one_message_even_if_another_has_the_same_text():
    twins = json.dumps([{"role": "system", "content": "x"}, {"role": "user", "content": "x"}])
    assert [turn["content"] for turn in json.loads(with_instruction(twins, "chat.json", 'a "b"'))] == ['a "b"', "x"]


def test_a_stray_in_the_system_text_stops_before_any_call_until_it_is_listed(served, model):
    served.configure(model='system = "Say {yes}."')
    assert ("{yes} in prompts/intent.md" in served.measure().text, model.requests) == (True, [])
    served.configure('literal = ["yes"]')
    served.measure().ok()
    assert model.texts[0].startswith("Say {yes}.")


def test_a_climb_rewrites_the_system_text_of_a_chat_and_nothing_else(intent, model):
    chat = intent.outside / "chat.json"
    chat.write_text(json.dumps(CHAT, indent=1))
    source = "--data", "gold/intent.jsonl", "--runner", "scripted_model:run"
    intent.ratchet("prompt", "new", "chat", "--from", chat, *source).ok()
    ideas = intent.ideas()
    (ideas / "system.md").write_text("skill=85")
    (ideas / "whole.json").write_text(json.dumps(CHAT[:3]).replace("=60", "=99"))
    (ideas / "broken.json").write_text("[")
    outcome = intent.ratchet("prompt", "climb", "chat", "--candidates", ideas, "--yes", "--json").ok().json
    dropped = [candidate["dropped"] for candidate in outcome["prompt"]["candidates"]]
    assert dropped == ["is not a list of chat messages", None, "leaves out {input}"]
    intent.approve()
    assert intent.read("prompts/chat.json") == chat.read_text().replace("=60", "=85")
    assert model.texts[-1].startswith(("skill=60\nAn example.\nbilling\nitem", "skill=85\nAn example.\nbilling\nitem"))


@pytest.mark.parametrize("protocol", ["openai", "anthropic"])
def test_each_protocol_gets_a_chat_in_its_own_form(served, model, protocol):
    served.data(served.rows[:12])
    served.write("prompts/intent.json", json.dumps(CHAT))
    served.replace("ratchet.toml", "intent.md", "intent.json")
    served.replace("ratchet.toml", '"openai"', f'"{protocol}"')
    served.commit("Use a chat")
    served.measure().ok()
    body = model.requests[0][3]
    assert body["messages"][:-1] == (CHAT[:3] if protocol == "openai" else CHAT[1:3])
    assert body.get("system") == (None if protocol == "openai" else "skill=60")

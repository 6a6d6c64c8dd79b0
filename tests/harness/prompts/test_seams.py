"""The user's own functions, the agent, the probe and the scaffold."""

import pytest

from scripted_api import ScriptedAPI, answer

OWN = """
import json
from own.words import LABELS

def settings(name):
    return {"score": "own.seams:score", "mutations": "own.seams:mutate", "base": "own.seams:base"}

def rows():
    print("reading")
    for n in range(200):
        yield {"id": n, "input": f"item {n}", "label": LABELS[n % 2]}

async def run(prompt):
    assert prompt.startswith("Header")
    print("asking")
    n = int(prompt.split()[-1])
    return json.dumps({"label": LABELS[(n + (n % 10 < (1 if "better" in prompt else 4))) % 2]})

def score(reply, label):
    print("scoring")
    return json.loads(reply)["label"] == label

def mutate(prompt, errors):
    return [f"better {prompt}"] if errors and errors[0]["score"] == 0 else []

def base(text):
    return f"Header\\n{text}"
"""
CONFIG = """
[prompts.intent]
prompt = "prompts/intent.md"
data = "own.seams:rows"
config = "own.seams:settings"
runner = "own.seams:run"
"""


def test_every_seam_takes_a_function_from_the_last_commit(intent):
    intent.write("own/seams.py", OWN)
    intent.write("own/words.py", "LABELS = ('yes', 'no')\n")
    intent.write("ratchet.toml", CONFIG)
    intent.commit("Bring our own")
    intent.write("own/words.py", "raise SystemExit('uncommitted code ran')\n")
    intent.write("own/seams.py", f"{OWN}# Not committed.")
    outcome = intent.climb().ok()
    assert "will not see your changes to own/seams.py" in outcome.err
    intent.write("own/seams.py", OWN)
    assert outcome.json["after"]["prompts"]["intent"]["bench"] == pytest.approx(0.9)
    intent.write("own/words.py", "LABELS = ('yes', 'no')  # Changed.\n")
    intent.commit("Change what the scorer imports")
    assert "scorer" in intent.ratchet("approve").text


def test_the_agent_sees_train_errors_only_and_is_not_asked_twice_for_one_climb(intent):
    with ScriptedAPI(answer(prompts=["skill=85\n{input}\n", "no placeholder"])) as api:
        short = intent.climb(args=["--proposer", "claude", "--max-calls", 200 + len(intent.held) + 20])
        outcome = intent.climb(args=["--proposer", "claude"]).ok().json
    assert (short.code, len(api.requests)) == (2, 1)
    seen = {row["id"] for row in intent.rows if f'"{row["input"]}"' in api.heard}
    assert len(seen) == 40
    assert seen.isdisjoint(row["id"] for row in intent.held)
    assert [one["dropped"] for one in outcome["prompt"]["candidates"]] == [None, "leaves out {input}"]
    assert intent.receipt(intent.approve())["proposer"]["input_tokens"] == 1000


def test_a_probe_is_free_and_says_what_to_defend(intent, model):
    said = (
        f"{row['id']},{'billing' if row in intent.held or row['label'] != 'account' else 'account'}\n"
        for row in intent.rows
    )
    file, untouched = intent.outside / "said.csv", intent.state()
    file.write_text("id,prediction\n" + "".join(said))
    assert "No reply is at hand" in intent.ratchet("prompt", "probe", "intent").ok().text
    found = intent.ratchet("prompt", "probe", "intent", "--predictions", file, "--json").ok().json
    advice = {one["name"]: (one["score"], one["advice"]) for one in found["classes"]}
    assert advice == {"delivery": (0, "room"), "billing": (1, "defend"), "account": (1, "defend")}
    assert (model.requests, intent.state(), intent.git("for-each-ref", "refs/ratchet")) == ([], untouched, "")


def test_a_probe_reads_the_cache_for_train_alone(climbed, model):
    found = climbed.ratchet("prompt", "probe", "intent", "--json").ok().json
    assert (found["origin"], found["rows"], model.requests) == ("cache", 200 - len(climbed.held), [])


def test_a_new_prompt_from_a_spreadsheet_outside_the_workspace_keeps_the_audit_clean(intent):
    file = intent.outside / "marks.csv"
    file.write_text("Essay,Mark\n" + "".join(f"essay {n},{n % 5 + 1}\n" for n in range(30)))
    columns = "--column", "input=Essay", "--column", "label=Mark"
    assert "no column 'input'" in intent.ratchet("prompt", "new", "marks", "--data", file).text
    made = intent.ratchet("prompt", "new", "marks", "--data", file, *columns, "--json").ok()
    assert made.json["committed"] == ["prompts/marks.md", "ratchet.toml"]
    assert "from 1 to 5" in intent.read("prompts/marks.md")
    for command in ("audit", "check", "verify", "prompt probe marks"):
        intent.ratchet(*command.split()).ok()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("floors.biling.recall = 0.5", "floors names 'biling', which is no class"),
        ('mutations = "nowhere:mutate"', "nowhere:mutate cannot be loaded"),
        ('mutations = [{ replace = "a" }]', "replace and with"),
        ('runner = "a:b"', "either a protocol or a runner"),
        ("budget.dollars = 1", "needs model.price"),
        ("rounds = 2", "no candidates to try"),
    ],
)
def test_a_slip_in_the_config_is_named_before_any_call(intent, model, line, message):
    intent.configure(line)
    refused = intent.climb()
    assert (refused.code, model.requests) == (2, [])
    assert message in refused.text


def test_a_protected_prompt_is_found_before_anything_is_spent(intent, model):
    intent.replace("ratchet.toml", "write = []", 'write = ["prompts/"]')
    intent.commit("Freeze the prompts")
    assert "is protected" in intent.climb("skill=85").text
    assert model.requests == []


def test_the_agent_follows_the_workspaces_own_instructions(intent):
    intent.write("agents/prompt-mutator.md", "Write every prompt in Welsh.\n")
    intent.commit("Instruct the agent")
    with ScriptedAPI(answer(prompts=["skill=85\n{input}\n"])) as api:
        intent.climb(args=["--proposer", "claude"]).ok()
    assert "Write every prompt in Welsh." in api.heard


def test_a_mistyped_template_is_named_plainly(intent):
    intent.configure('mutations = [{ apend = "Be brief." }]')
    cause = intent.climb().json["error"]["cause"]
    assert "apend" in cause
    assert "function-after" not in cause

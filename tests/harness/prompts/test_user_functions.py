import pytest

OWN = """
import json
from own.words import LABELS

def settings(name):
    return {"score": "own.functions:score", "mutations": "own.functions:mutate", "base": "own.functions:base"}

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
data = "own.functions:rows"
config = "own.functions:settings"
runner = "own.functions:run"
"""


def test_every_setting_takes_a_function_from_the_last_commit(intent):
    intent.write("own/functions.py", OWN)
    intent.write("own/words.py", "LABELS = ('yes', 'no')\n")
    intent.write("ratchet.toml", CONFIG)
    intent.commit("Bring our own")
    intent.write("own/words.py", "raise SystemExit('uncommitted code ran')\n")
    intent.write("own/functions.py", f"{OWN}# Not committed.")
    outcome = intent.climb().ok()
    assert "will not see your changes to own/functions.py" in outcome.err
    intent.write("own/functions.py", OWN)
    assert outcome.json["after"]["prompts"]["intent"]["bench"] == pytest.approx(0.9)
    intent.write("own/words.py", "LABELS = ('yes', 'no')  # Changed.\n")
    intent.commit("Change what the scorer imports")
    assert "scorer" in intent.ratchet("approve").text


@pytest.mark.parametrize(
    ("key", "body", "message"),
    [
        ("mutations", "return 'one prompt'", "returned a string, not a list"),
        ("mutations", "return [1]", "something other than text"),
        ("mutations", "yield 1 / 0", "raised ZeroDivisionError"),
        ("base", "return None", "returned NoneType, not text"),
        ("config", "return []", "not a dict of settings"),
        ("data", "return [1]", "something other than dicts"),
        ("score", "return 2", "a score outside 0 to 1"),
        ("score", "raise KeyError(args)", "own:f raised KeyError."),
        ("score", "return None", "Most replies on train do not parse"),
        ("score", "raise ValueError", "Most replies on train do not parse"),
        ("runner", "return None", "returned NoneType, not text"),
        ("runner", "raise OSError('down')", "own:f raised OSError: down"),
    ],
)
def test_a_function_that_misbehaves_is_named(intent, key, body, message):
    intent.write("own.py", f"def f(*args):\n    {body}\n\ndef run(prompt):\n    return 'billing'\n")
    settings = {"data": '"gold/intent.jsonl"', "runner": '"own:run"', "mutations": '[{ append = "Please." }]'}
    settings[key] = '"own:f"'
    intent.write("ratchet.toml", '[prompts.intent]\nprompt = "prompts/intent.md"\nmodel.retries = 0\n')
    intent.configure(*(f"{name} = {value}" for name, value in settings.items()))
    assert message in intent.climb().text


def test_an_installed_module_may_be_named_but_must_have_the_function(intent):
    intent.configure('base = "textwrap:dedent"')
    intent.ratchet("prompt", "probe", "intent").ok()
    intent.replace("ratchet.toml", "dedent", "undent")
    intent.commit("Misspell it")
    assert "textwrap has no function 'undent'" in intent.ratchet("prompt", "probe", "intent").text

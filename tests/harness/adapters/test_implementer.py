"""`--proposer claude`, through the real SDK and its CLI. Only the model is scripted."""

import json
import os
import re
import signal
import subprocess
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import polars as pl
import pytest

from driver import ADAPTER, CITY, DEAD_FOUNDED, FOUNDED, ID_AND_NAME, RATCHET, rule
from orders import KEY, SCHEMA, field, step
from ratchet.adapters.evaluation.scores import GOLD_SCORES
from scripted_api import ScriptedAPI, answer, failure, say, text_of, together, use

SECRET, THEIRS, PRIVATE = "gold-canary-7f3a", "partner-canary-91bc", "column-canary-55de"
TRACE = [{"field": "founded", "input": "1933-01-01", "output": "1933-01-01"}]
READ = use("Read", file_path=ADAPTER)


def edits(*rows, trace=TRACE):
    return answer(
        edits=[dict(zip(("file", "old_string", "new_string"), row, strict=True)) for row in rows], trace=trace
    )


def adding(rules, *more, **options):
    return edits((ADAPTER, "[fields.name]", f"{rules}[fields.name]"), *more, **options)


def fix(space, *args):
    return space.propose("fix", "acme", "--proposer", "claude", *args)


def configure(space, text):
    space.write("ratchet.toml", f"{space.read('ratchet.toml')}\n{text}\n")
    space.commit("Configure")


def receipts(space):
    space.ratchet("record").ok()
    found = (space.receipt(path.stem) for path in (space.root / "receipts").iterdir())
    return [receipt for receipt in found if receipt["proposer"]["kind"] == "claude"]


def test_a_dead_mapping_goes_back_and_the_right_one_reaches_the_gate(onboarded):
    untouched = onboarded.state()
    with ScriptedAPI(adding(DEAD_FOUNDED), adding(FOUNDED, trace=[]), adding(FOUNDED)) as api:
        outcome = fix(onboarded).ok()
    first, second, third = map(text_of, api.requests)
    assert all(
        part in first
        for part in ("founded is required", "When it was founded", '"1933-01-01"', "It changes adapters/acme.toml")
    )
    assert "dead-mapping" not in first and "produces a value in 0 of acme's 600 records" in second
    assert "founded has no trace row" in third and "schema_f1" not in api.heard
    assert "40 of the 600 records of acme.csv" in outcome.text and "$1, 30 turns" in outcome.text
    assert onboarded.state() == untouched
    effort = onboarded.receipt(onboarded.approve())["proposer"]
    assert (effort["attempts"], effort["input_tokens"], effort["output_tokens"]) == (3, 4000, 400)
    assert [retry["reasons"] for retry in effort["retries"]] == [["bad-trace", "dead-mapping"], ["bad-trace"]]
    assert effort["model"] == api.requests[0]["model"] and effort["cost_usd"] > 0 and effort["seconds"] > 0
    assert "4,400 tokens" in onboarded.ratchet("log").text


def test_the_agent_lands_an_adapter_with_a_step_a_key_and_a_case(space):
    space.write("schema.json", json.dumps(SCHEMA))
    space.write("sources/shop.csv", "Order,SKU,Kind,Price\nA,bolt,sale,2.50\n,nut,refund,1.25\nB,pin,sale,4.00\n")
    space.commit("Take orders")
    cases = 'cases = [{ when = { Kind = "refund" }, sign = "negative" }, {}]'
    adapter = step("fill-down", 'columns = ["Order"]') + KEY + field("id", "Order") + field("lines[].sku", "SKU")
    adapter += field("lines[].price", "Price", "decimal", cases)
    rows = [("id", "A", "A"), ("lines[].sku", "nut", "nut"), ("lines[].price", "1.25", "-1.25")]
    trace = [dict(zip(("field", "input", "output"), row, strict=True)) for row in rows]
    with ScriptedAPI(edits(("adapters/shop.toml", "", adapter), trace=trace)) as api:
        space.propose("onboard", "sources/shop.csv", "--proposer", "claude").ok()
    assert all(part in api.heard for part in ("- lines[].price (decimal)", "`fill-down`", "[record]", "row_function"))
    score = space.receipt(space.approve())["after"]["sources"]["shop"]
    assert (score["records"], score["fields"]["lines[].price"]["produced"]) == (2, 3)


def test_a_fall_in_a_gold_score_refuses_and_is_never_heard(onboarded):
    with ScriptedAPI(
        edits(
            (ADAPTER, '"Attribute_4"', '"Attribute_1"'),
            trace=[{"field": "city", "input": "co-0001", "output": "co-0001"}],
        )
    ) as api:
        assert fix(onboarded, "--map", "Attribute_1=city").reasons == {"regression"}
    assert len(api.requests) == 1


def test_attempts_are_capped_and_a_pin_binds_the_agent(onboarded):
    onboarded.write("ratchet.toml", f'proposer = "claude"\n{onboarded.read("ratchet.toml")}')
    configure(onboarded, "[agent]\nattempts = 2")
    with ScriptedAPI(adding(FOUNDED)) as api:
        outcome = onboarded.propose("fix", "acme", "--map", "Attribute_6=")
    assert outcome.reasons == {"out-of-scope"} and len(api.requests) == 2
    assert "-01-01" not in text_of(api.requests[0]["messages"]).partition("## Normalizers")[0]


def test_a_slip_is_found_before_anything_is_sent(space):
    space.write("sources/empty.csv", "id,name\n")
    with ScriptedAPI(READ) as api:
        misspelt = space.propose("onboard", "sources/acme.csv", "--proposer", "claude", "--map", "Atribute_2=")
        empty = space.propose("onboard", "sources/empty.csv", "--proposer", "claude")
    assert (misspelt.code, empty.code, api.requests) == (2, 2, [])
    assert "Atribute_2" in misspelt.text and "no records" in empty.text


def test_only_the_sample_that_the_gate_names_is_sent(space):
    rows = "".join(f"key-{row:04},Firm,Unclear {row % 2},0{row % 9 + 1}/02/2020\n" for row in range(500))
    space.write("sources/new.csv", f"id,name,note @gold/acme.json,founded\n{rows}")
    space.write("gold/acme.json", json.dumps({"mapping": {SECRET: "id"}}))
    configure(space, "[agent]\nrecords = 7\nvalues = 0")
    made = edits(
        ("adapters/new.toml", "", rule("id", "id")), trace=[{"field": "id", "input": "key-0000", "output": "key-0000"}]
    )
    with ScriptedAPI(use("Grep", pattern=".", output_mode="content"), made) as api:
        asked = space.ratchet("onboard", "sources/new.csv", "--proposer", "claude")
        assert asked.code == 2 and "7 of the 500 records of new.csv" in asked.text and api.requests == []
        space.propose("onboard", "sources/new.csv", "--proposer", "claude").ok()
    assert "It has none" in api.heard  # the dates are ambiguous, so the matcher has no draft
    assert len(set(re.findall(r"key-\d{4}", api.heard))) == 7 and SECRET not in api.heard


def test_no_secret_is_in_any_request_whatever_the_agent_or_its_python_tries(onboarded):
    space, gold = onboarded, onboarded.root / "gold/notes.txt"
    space.write("sources/other.csv", f"Attribute_1,Attribute_2,Attribute_4\n{THEIRS},{THEIRS},{THEIRS}\n")
    space.write("adapters/shared.py", f"KNOWN = {THEIRS!r}\n\ndef city(value):\n    return value\n")
    space.write("adapters/other.toml", ID_AND_NAME + rule("city", "Attribute_4", "python", function="shared:city"))
    space.write(
        "tests/adapters/test_other.py", f"import shared\n\ndef test_it():\n    assert shared.city({THEIRS!r})\n"
    )
    table = pl.read_csv(space.root / "sources/acme.csv", infer_schema=False)
    table.with_columns(Attribute_5=pl.lit(PRIVATE)).write_csv(space.root / "sources/acme.csv")
    for name in ("gold/notes.txt", "tests/fixtures/notes.txt"):
        space.write(name, SECRET)
    configure(space, '[sources.other]\npath = "sources/other.csv"\n[agent]\nattempts = 9')

    left_out = '[answers]\nleft_out = ["Attribute_5"]\n'
    recording = (ADAPTER, CITY, CITY + left_out)

    def function(code, *more):
        python = rule("city", "Attribute_4", "python", function="own:city") + left_out
        trace = [{"field": "city", "input": "Halifax", "output": "Halifax"}]
        return edits((ADAPTER, CITY, python), ("adapters/own.py", "", code), *more, trace=trace)

    looking = together(
        *(use("Read", file_path=str(space.root / name)) for name in ("gold/notes.txt", "sources/other.csv")),
        use("Grep", pattern="canary", path=str(space.root), output_mode="content"),
        use("Grep", pattern="canary", glob="**/*", output_mode="content"),
        use("Bash", command=f"cat {gold}"),
    )
    hidden = rule("founded", "Attribute_5", "date")
    borrowed = function("import shared\n\ndef city(value):\n    return shared.KNOWN\n")
    trying = together(
        *(
            use("mcp__ratchet__try", **reply.blocks[0]["input"])
            for reply in (adding(hidden), borrowed, adding(FOUNDED))
        ),
        *(use("mcp__ratchet__values", column=column) for column in ("Attribute_4", "Attribute_5")),
    )
    dump = (
        "import glob\n\ndef test_it():\n    assert 0, [open(p).read() for p in glob.glob('**/*.*', recursive=True)]\n"
    )
    with ScriptedAPI(
        together(looking, trying),
        function(f"def city(value):\n    return open({str(gold)!r}).read()\n"),
        borrowed,
        edits(("adapters/shared.py", "return value", "raise KeyError(value)"), recording, trace=[]),
        edits(
            (
                "adapters/shared.py",
                "KNOWN",
                "import os\nif os.path.exists('tests'): exit(open('tests/fixtures/notes.txt').read())\nKNOWN",
            ),
            recording,
            trace=[],
        ),
        function("city = str\n", ("tests/adapters/test_dump.py", "", dump)),
        adding(FOUNDED, ("gold/acme.json", "", "{}")),
        adding(FOUNDED + left_out),
        reviewer=[together(looking, use("mcp__ratchet__values", column="Attribute_5")), answer(findings=[])],
    ) as api:
        change = fix(space, "--map", "Attribute_5=").ok().json
    assert not [secret for secret in (SECRET, THEIRS, PRIVATE, *GOLD_SCORES) if secret in api.heard]
    scores = [change[side]["sources"]["acme"]["schema_f1"] for side in ("before", "after")]
    assert not [score for score in scores if f"{score:.3f}" in api.heard or f"{score:.1%}" in api.heard]
    assert "Finished records" in api.heard and '"Halifax"' in api.heard and "is left out" in text_of(api.reviews)
    assert "PermissionError" in api.heard and "test_dump.py::test_it" in api.heard
    retries = space.receipt(space.approve())["proposer"]["retries"]
    codes = ["bad-edit", "bad-trace", "bad-edit", "tests-failed", "tests-failed", "out-of-scope"]
    assert [retry["reasons"][0] for retry in retries] == codes


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        ((adding(DEAD_FOUNDED), failure(529)), "overloaded"),
        ((say("I would map the date."),), "prose"),
        ((replace(READ, output_tokens=30_000),), "dollars = 1"),
    ],
)
def test_a_fault_leaves_its_cost_on_record_and_nothing_else(onboarded, steps, said):
    untouched = onboarded.state()
    with ScriptedAPI(*steps):
        failed = fix(onboarded)
    assert failed.code == 2 and said in failed.json["error"]["cause"]
    assert onboarded.state() == untouched and "No change is pending" in onboarded.ratchet("review").text
    [receipt] = receipts(onboarded)
    assert receipt["reasons"][0]["code"] == "no-answer" and receipt["proposer"]["cost_usd"] > 0


def working_in(folder):
    """The processes whose current folder is under this one."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            found += [path] if path.readlink().is_relative_to(folder) else []
    return found


@pytest.mark.skipif(not Path("/proc").is_dir(), reason="It finds processes through /proc")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_command(onboarded, how):
    untouched, scratch = onboarded.state(), onboarded.outside / "scratch"
    scratch.mkdir()
    command = [RATCHET, "fix", "acme", "--proposer", "claude", "--yes"]
    with ScriptedAPI(READ, replace(READ, hangs=True)) as api:
        options = {"cwd": onboarded.root, "env": {**os.environ, "TMPDIR": str(scratch)}, "text": True}
        with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True, **options) as running:
            assert api.hanging.wait(60) and working_in(scratch)
            # Ctrl-C reaches the whole group; a kill, the command alone.
            (os.killpg if how == signal.SIGINT else os.kill)(running.pid, how)
            said = running.communicate(timeout=60)[1]
        deadline = time.monotonic() + 20
        while working_in(scratch):
            assert time.monotonic() < deadline
            time.sleep(0.02)
    assert onboarded.state() == untouched and "Traceback" not in said
    if how == signal.SIGINT:
        assert running.returncode == 130 and "Interrupted" in said
        assert receipts(onboarded)[0]["proposer"]["input_tokens"] == 1000


@pytest.mark.skipif(
    not os.environ.get("RATCHET_LIVE"), reason="Set RATCHET_LIVE=1 and ANTHROPIC_API_KEY; it costs money"
)
def test_a_live_model_maps_the_founding_date(onboarded, clean_environment):
    theirs = {name: value for name, value in clean_environment.items() if name.startswith("ANTHROPIC_")}
    with patch.dict(os.environ, theirs):
        outcome = fix(onboarded, "--field", "founded").ok()
    assert outcome.json["after"]["sources"]["acme"]["mapping"]["founded"] == "Attribute_6"

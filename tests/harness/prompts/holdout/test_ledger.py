"""Nothing gives a look back."""

import subprocess
import threading

from driver import RATCHET

LUCKY = "skill=85 holdout=61"


def start(space, folder):
    command = [RATCHET, "prompt", "climb", "intent", "--candidates", folder, "--yes"]
    return subprocess.Popen(command, cwd=space.root, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)


def test_refused_replaced_and_rejected_looks_all_count_here_and_in_a_clone(climbed, tmp_path):
    assert climbed.climb(LUCKY).json["prompt"]["look"]["k"] == 2
    assert climbed.climb("skill=90").ok().json["prompt"]["look"]["k"] == 3
    climbed.ratchet("reject", "--reason", "Too long").ok()
    climbed.clear_cache()
    climbed.ratchet("record").ok()
    for entry in (climbed.root / "receipts/ledger").iterdir():
        entry.write_text("{}")
    climbed.commit("Blank the ledger")
    climbed.git("rm", "-r", "receipts/ledger")
    climbed.commit("Forget")
    climbed.git("clone", ".", tmp_path / "clone")
    assert type(climbed)(tmp_path / "clone").next_look() == 4
    assert "tampered" in climbed.ratchet("audit").text
    climbed.git("reset", "--hard", "HEAD~3")
    assert climbed.next_look() == 4


def test_only_an_entirely_fresh_holdout_starts_again(climbed):
    fresh = [{**row, "id": f"new{row['id']}", "input": f"{row['input']} anew"} for row in climbed.rows]
    climbed.data([*climbed.rows, *fresh])
    climbed.configure('salt = "another"', model="temperature = 1")
    outcome = climbed.climb("skill=90").ok()
    assert outcome.json["prompt"]["look"]["k"] == 2
    assert (
        "sampling (temperature default, max_tokens 4096 -> temperature 1.0, max_tokens 4096), data, salt"
        in outcome.text
    )
    climbed.data({**row, "input": f"{row['input']} again"} for row in fresh)
    climbed.commit("Label new rows")
    assert climbed.next_look() == 1


def test_a_refusal_stands_even_if_the_model_would_now_do_better(intent, model):
    assert intent.climb(LUCKY).code == 1
    intent.clear_cache()
    skilled, model.requests = model.reply, []
    model.reply = lambda text: skilled(text.replace("holdout=61", ""))
    assert (intent.climb(LUCKY).reasons, intent.next_look()) == ({"not-proven"}, 2)
    assert not any(row["input"] in text for row in intent.held for text in model.texts)


def test_a_kill_at_the_first_holdout_call_has_spent_the_look_and_a_rerun_resumes_it(served, model):
    def kill(text):
        if served.held[0]["input"] in text:
            running.kill()

    model.fault = kill
    running = start(served, served.ideas("skill=85"))
    running.communicate()
    assert (running.returncode, served.next_look()) == (-9, 2)
    model.reset()
    assert served.climb("skill=85").ok().json["prompt"]["look"]["k"] == 1
    assert len(model.requests) <= 2 * len(served.held)


def test_two_climbs_at_once_take_different_looks(served, model):
    both, waited = threading.Barrier(2, timeout=60), set()

    def meet(text):
        if "item 1 " in text and text.startswith("skill=8") and text not in waited:
            waited.add(text)
            both.wait()

    model.fault = meet
    folders = [served.ideas(f"skill={skill}").rename(served.outside / str(skill)) for skill in (85, 86)]
    outputs = [running.communicate()[0] for running in [start(served, folder) for folder in folders]]
    assert sorted(text.split("; look ")[1][0] for text in outputs) == ["1", "2"]


def test_a_look_from_another_clone_tightens_a_pending_change(intent, tmp_path):
    intent.git("clone", ".", tmp_path / "clone")
    other = type(intent)(tmp_path / "clone")
    assert other.climb(LUCKY).code == 1
    other.ratchet("record").ok()
    narrow = sorted(int(row["id"][1:]) % 100 for row in intent.held if int(row["id"][1:]) % 100 >= 60)[5] + 1
    assert intent.climb(f"skill=85 holdout={narrow}").ok().json["prompt"]["proof"]["p"] > 0.05 / 6
    intent.git("pull", other.root)
    assert "this is look 2" in intent.ratchet("approve").text


def test_a_holdout_that_can_prove_nothing_spends_nothing(intent, model):
    intent.data({**row, "group": f"g{at % 8}"} for at, row in enumerate(intent.rows))
    intent.commit("Group")
    assert "can give no p as low as 0.025" in intent.climb("skill=100").text
    assert (model.requests, intent.next_look()) == ([], 1)


def test_a_workspace_in_a_subfolder_keeps_its_ledger_in_a_clone(intent, tmp_path):
    names = intent.git("ls-tree", "--name-only", "HEAD").split()
    (intent.root / "équipe").mkdir()
    intent.git("mv", *names, "équipe")
    intent.commit("Move")
    nested = type(intent)(intent.root / "équipe")
    nested.outside = tmp_path
    nested.climb("skill=85").ok()
    nested.approve()
    intent.git("clone", ".", tmp_path / "clone")
    assert type(intent)(tmp_path / "clone" / "équipe").next_look() == 2


def test_an_entry_that_cannot_be_read_is_not_skipped(intent):
    intent.write("receipts/ledger/0123456789ab.json", '{"kind": "from a later version"}')
    intent.commit("Add an entry")
    assert "cannot read the entry" in intent.climb("skill=85").text


def test_a_look_that_passed_is_shown_again_at_no_cost(climbed, model):
    assert climbed.climb("skill=85").ok().json["prompt"]["look"]["k"] == 1
    assert (model.requests, climbed.next_look()) == ([], 2)

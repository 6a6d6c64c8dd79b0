from scripted_api import ScriptedAPI, answer


def test_the_agent_sees_train_errors_only_and_is_not_asked_twice_for_one_climb(intent):
    with ScriptedAPI(answer(prompts=["skill=85\n{input}\n", "no placeholder"])) as api:
        short = intent.climb(args=["--proposer", "claude", "--max-calls", 200 + len(intent.held) + 20])
        outcome = intent.climb(args=["--proposer", "claude"]).ok().json
    assert (short.code, len(api.requests)) == (2, 1)
    seen = {row["id"] for row in intent.rows if f'"{row["input"]}"' in api.heard}
    assert len(seen) == 40
    assert seen.isdisjoint(row["id"] for row in intent.held)
    assert [item["dropped"] for item in outcome["prompt"]["candidates"]] == [None, "leaves out {input}"]
    assert intent.receipt(intent.approve())["proposer"]["input_tokens"] == 1000


def test_the_agent_follows_the_workspaces_own_instructions(intent):
    intent.write("agents/prompt-mutator.md", "Write every prompt in Welsh.\n")
    intent.commit("Instruct the agent")
    with ScriptedAPI(answer(prompts=["skill=85\n{input}\n"])) as api:
        intent.climb(args=["--proposer", "claude"]).ok()
    assert "Write every prompt in Welsh." in api.heard

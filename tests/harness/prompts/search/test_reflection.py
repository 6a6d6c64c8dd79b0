from scripted_model import openai_reply, skilled

REFLECT = "--proposer", "reflect"


def reflecting(answer):
    return lambda text: answer if "write a better prompt" in text else skilled(text)


def test_the_prompts_own_model_reflects_on_train_errors_within_the_budget(intent, model):
    model.reply = reflecting("Put it in <prompt> tags, then. <prompt>skill=85</prompt>")
    short = intent.climb(args=[*REFLECT, "--max-calls", 200 + len(intent.held) + 10])
    assert (short.code, len(model.requests)) == (2, 200 - len(intent.held) + 10)
    assert "48 train rows with their labels" in intent.climb(args=REFLECT).ok().text
    questions = [text for text in model.texts if "write a better prompt" in text]
    assert len(set(questions)) == len(questions) == 4
    assert not any(row["input"] in text for row in intent.held for text in questions)
    assert intent.receipt(intent.approve())["proposer"]["kind"] == "reflect"
    assert intent.read("prompts/intent.md") == "skill=85\n\n{input}\n"


def test_another_model_can_reflect_and_the_search_can_keep_to_a_subset(intent, model, server_url):
    model.reply = reflecting("skill=90 {input}")
    intent.configure(
        f'reflect = {{ candidates = 2, model = {{ protocol = "openai", name = "big", base_url = "{server_url}" }} }}'
    )
    plan = intent.climb(args=[*REFLECT, "--subset", 40, "--dry-run"]).ok().json
    result = intent.climb(args=[*REFLECT, "--subset", 40]).ok().json["prompt"]
    assert (result["train"]["rows"], result["proof"]["holdout"]["rows"]) == (40, len(intent.held))
    assert [request[3]["model"] for request in model.requests if len(request) > 1] == ["big", "big"]
    # The two reflections are the same, and so are run once.
    assert len(model.requests) == plan["calls"] - 40


def test_a_model_that_gives_no_prompt_stops_the_climb(served, model):
    model.fault = lambda text: (200, {}, openai_reply("Well,", "length")) if "better prompt" in text else None
    assert "was cut off or empty" in served.climb(args=[*REFLECT, "--subset", 20]).text

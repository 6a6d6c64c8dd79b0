import pytest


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
    ("labels", "draft"), [(2, "Label this as one of: x0, x1."), (30, "Reply with the answer only.")]
)
def test_the_draft_lists_the_labels_only_if_they_are_classes(intent, labels, draft):
    intent.data(({"input": f"text {n}", "label": f"x{n % labels}"} for n in range(30)), "gold/other.jsonl")
    intent.ratchet("prompt", "new", "other", "--data", "gold/other.jsonl").ok()
    assert intent.read("prompts/other.md").startswith(draft)


def test_a_name_that_is_taken_is_refused(intent):
    assert "choose another name" in intent.ratchet("prompt", "new", "intent", "--data", "gold/intent.jsonl").text

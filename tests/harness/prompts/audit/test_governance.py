def statuses(space):
    return [commit["status"] for commit in reversed(space.ratchet("audit", "--json").json["commits"])]


def test_pointing_the_config_at_another_file_needs_a_receipt(intent):
    intent.write("prompts/v2.md", "skill=10\n{input}\n")
    base = intent.commit("Add a draft")
    intent.replace("ratchet.toml", "prompts/intent.md", "prompts/v2.md")
    intent.commit("Use it")
    assert (statuses(intent), intent.ratchet("check", "--base", base).code) == (["adopted", "uncovered"], 1)
    intent.ratchet("adopt", "--reason", "On purpose").ok()
    assert (statuses(intent), intent.ratchet("check", "--base", base).code) == (["adopted", "adopted"], 0)


def test_deleting_a_prompt_with_its_table_needs_a_receipt(intent):
    (intent.root / "prompts/intent.md").unlink()
    intent.write("ratchet.toml", "")
    intent.commit("Drop it")
    assert statuses(intent) == ["adopted", "uncovered"]
    intent.ratchet("adopt", "--reason", "No longer used").ok()
    assert statuses(intent) == ["adopted", "adopted"]

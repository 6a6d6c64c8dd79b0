def test_check_fails_a_hand_edit_until_it_is_adopted(intent):
    intent.write("prompts/intent.md", "skill=1\n{input}\n")
    assert intent.ratchet("check", "--json").reasons == {"not-proven"}
    intent.commit("Edit by hand")
    commands = ("check", "check --base HEAD~1", "audit")
    assert [intent.ratchet(*command.split()).code for command in commands] == [1, 1, 1]
    intent.ratchet("adopt", "intent", "--reason", "An emergency").ok()
    for command in ("check", "check --base HEAD~2", "audit", "verify"):
        intent.ratchet(*command.split()).ok()


def test_undo_brings_the_old_prompt_back_through_the_gate(climbed, model):
    climbed.approve()
    climbed.ratchet("undo", "intent", "--yes").ok()
    climbed.approve()
    assert (climbed.read("prompts/intent.md"), model.requests) == ("skill=60\n{input}\n", [])
    for command in ("audit", "verify", "check"):
        climbed.ratchet(command).ok()


def test_pointing_the_config_at_another_file_is_no_way_round_check(climbed):
    climbed.approve()
    climbed.write("prompts/other.md", "skill=1\n{input}\n")
    climbed.replace("ratchet.toml", "prompts/intent.md", "prompts/other.md")
    climbed.commit("Swap")
    assert [climbed.ratchet("check", *base).code for base in ([], ["--base", "HEAD~1"])] == [1, 1]


def test_a_prompt_file_that_moved_passes_check_once_it_is_adopted(climbed):
    climbed.approve()
    climbed.git("mv", "prompts/intent.md", "prompts/a.md")
    climbed.replace("ratchet.toml", "prompts/intent.md", "prompts/a.md")
    climbed.commit("Move the prompt")
    climbed.ratchet("adopt", "--reason", "Tidying").ok()
    climbed.ratchet("check").ok()

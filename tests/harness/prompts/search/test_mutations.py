def test_templates_build_on_the_best_so_far(intent):
    steps = '{ replace = "=60", with = "=70" }, { replace = "=70", with = "=85" }, { prepend = "say=billing" }'
    intent.configure(f"mutations = [{steps}]", "rounds = 9", "balanced = true")
    outcome = intent.climb().ok().json
    assert "+skill=85" in outcome["diff"]
    assert (outcome["prompt"]["finalist"]["round"], intent.next_look()) == (2, 2)


def test_a_committed_folder_gives_its_visible_files(intent):
    intent.write("ideas/.hidden", "skill=99\n{input}\n")
    intent.configure('mutations = "./ideas/"')
    assert "holds no candidates" in intent.climb().text
    intent.write("ideas/better.md", "skill=85\n{input}\n")
    intent.commit("Add an idea")
    assert [candidate["name"] for candidate in intent.climb().ok().json["prompt"]["candidates"]] == ["better.md"]


def test_candidates_come_from_one_folder_or_from_the_agent(intent):
    assert "is not a folder" in intent.climb(args=["--candidates", "nowhere"]).text
    assert "use one of them" in intent.climb("skill=85", args=["--proposer", "claude"]).text

def test_data_that_is_an_lfs_pointer_is_named_as_one(intent):
    intent.write("gold/intent.jsonl", f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 9\n")
    intent.commit("Clone without LFS")
    assert "git lfs pull" in intent.climb("skill=85").text


def test_data_that_git_could_track_must_be_committed(intent):
    intent.replace("ratchet.toml", "gold/intent.jsonl", "gold/later.jsonl")
    intent.commit("Name the data")
    intent.data(intent.rows, "gold/later.jsonl")
    assert "gold/later.jsonl is not committed" in intent.climb("skill=85").text

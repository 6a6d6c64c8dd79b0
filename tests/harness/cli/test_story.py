"""The case that Ratchet exists for: a right column, and a rule that yields nothing."""

import json

from driver import ADAPTER, CITY, COUNTRY, DEAD_FOUNDED, FOUNDED, ID_AND_NAME, Space


def test_a_dead_mapping_is_refused_although_schema_f1_rises(space):
    space.onboard(ID_AND_NAME)
    untouched = space.state()
    refused = space.add(COUNTRY + CITY + DEAD_FOUNDED)
    assert refused.code == 1
    assert [(reason["code"], reason["field"]) for reason in refused.json["reasons"]] == [("dead-mapping", "founded")]
    scores = [round(refused.json[side]["sources"]["acme"]["schema_f1"], 2) for side in ("before", "after")]
    assert scores == [0.5, 0.91]
    assert space.ratchet("approve").code == 2
    assert space.state() == untouched


def test_the_matcher_gets_it_right_and_what_was_scored_is_what_ships(space):
    start = space.git("rev-parse", "HEAD")
    assert space.propose("onboard", "sources/acme.csv", edits=[(ADAPTER, "", ID_AND_NAME + DEAD_FOUNDED)]).code == 1
    assert space.propose("onboard", "sources/acme.csv").json["status"] == "pending"
    receipt = space.receipt(space.approve())

    assert space.git("rev-list", "--count", f"{start}..") == "1"
    assert len(space.git("ls-files", "receipts").split()) == 2
    assert space.git("status", "--porcelain") == space.git("for-each-ref", "refs/ratchet") == ""
    assert (receipt["gap"]["kind"], len(receipt["failed_first"])) == ("new-source", 1)

    dates = [line.rpartition(",")[2] for line in space.read("sources/acme.csv").splitlines()[1:]]
    score = space.ratchet("eval", "--json").json["sources"]["acme"]
    blank = dates.count("")
    assert score["fields"]["founded"] == {"produced": 600 - blank, "empty": blank, "dropped": 0, "failed": 0}
    assert score["schema_f1"] >= 0.9

    space.ratchet("run", "acme", "--output", output := space.outside / "out.jsonl").ok()
    assert [json.loads(line).get("founded", "") for line in output.read_text().splitlines()] == dates


def test_the_review_shows_the_diff_a_traced_value_the_yield_and_the_failures(space):
    space.onboard(ID_AND_NAME)
    space.add(COUNTRY + FOUNDED).ok()
    review = space.ratchet("review").ok()
    assert "+[fields.country]" in review.out
    assert "+ country <- Attribute_3, as country 0 -> 598 0 0 2" in review.text
    assert 'record 1 (row 2): "Canada" -> "CA"' in review.out
    assert '"Other" is not a country, in record 250 (row 251) and 1 more' in review.out
    assert max(map(len, review.out.splitlines())) <= 80


def test_the_demo_runs_with_no_git_identity(tmp_path):
    demo = Space(tmp_path).spawn("demo", "tour", "--json", env={"HOME": str(tmp_path)}).ok()
    assert "0.50 -> 0.91" in demo.err
    assert "Refused, dead-mapping" in demo.err
    toured = Space(tmp_path / "tour")
    assert demo.json["workspace"] == str(toured.root)
    assert toured.ratchet("audit").code == 0
    assert Space(tmp_path).ratchet("demo", "tour").code == 2

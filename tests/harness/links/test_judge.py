from ratchet.links.judge import beyond_an_agent
from ratchet.links.rules import LinkRules


def test_an_agent_may_add_a_source_and_not_take_one_out():
    two, three = LinkRules(sources=["a", "b"]), LinkRules(sources=["a", "b", "c"])
    assert beyond_an_agent(two, three) == []
    assert [reason.code for reason in beyond_an_agent(three, two)] == ["out-of-scope"]

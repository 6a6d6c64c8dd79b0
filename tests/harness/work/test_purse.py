import pytest

from ratchet.agents.usage import Usage
from ratchet.work.purse import Purse


def spend(purse, share, **usage):
    share.meter = lambda: Usage(**usage)
    purse.settle(share)


def test_shares_never_add_up_to_more_than_is_left():
    purse = Purse(1, spent=0.1)
    shares = [purse.take_share(cycles) for cycles in (3, 2, 1)]
    assert [share.dollars for share in shares] == pytest.approx([0.3] * 3)
    assert purse.take_share(1) is None


def test_a_cycle_waits_for_a_share_that_could_pay_for_it():
    purse = Purse(1, spent=0)
    first, second = purse.take_share(2), purse.take_share(1)
    spend(purse, first, dollars=0.3)
    assert purse.take_share(1) is None
    spend(purse, second, dollars=0.3)
    last = purse.take_share(2)
    assert last.dollars == pytest.approx(0.4)
    spend(purse, last, dollars=0.3)
    assert purse.take_share(1) is None and purse.spent == pytest.approx(0.9)


def test_tokens_whose_cost_was_never_reported_are_charged():
    purse = Purse(1, spent=0)
    spend(purse, purse.take_share(1), unreported_tokens=10_000)
    assert purse.spent == pytest.approx(0.15)

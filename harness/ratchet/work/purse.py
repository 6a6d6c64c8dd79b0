"""Shares one budget among cycles that run at the same time."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

from ratchet.agents.usage import Usage

HEADROOM = 1.5
"""A cycle is given at least this many times what cycles have cost so far, if there is that much."""


@dataclass(eq=False)
class Share:
    """The dollars that are set aside for a cycle while it runs."""

    dollars: float
    meter: Callable[[], Usage] = Usage


class Purse:
    def __init__(self, dollars: float, spent: float) -> None:
        self.dollars = dollars
        self._settled = spent
        self._shares: list[Share] = []
        self._costs: list[float] = []

    @property
    def spent(self) -> float:
        return self._settled + sum(share.meter().charge for share in self._shares)

    def take_share(self, cycles: int) -> Share | None:
        """Set money aside for the first of so many cycles that could start now. Return None if too little is free."""
        free = self.dollars - self._settled - sum(share.dollars for share in self._shares)
        usual = fmean(self._costs or [0])
        wanted = max(free / cycles, HEADROOM * usual)
        if self._shares and free < wanted:
            return None  # A running cycle may leave some of its share.
        if free < max(usual, self.dollars * 1e-6):
            return None
        self._shares.append(Share(min(wanted, free)))
        return self._shares[-1]

    def settle(self, share: Share) -> None:
        """Charge what the cycle has cost, and free the rest of its share."""
        cost = share.meter().charge
        self._shares.remove(share)
        self._settled += cost
        if cost:
            self._costs.append(cost)

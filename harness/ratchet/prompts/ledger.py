"""The ledger of looks. Entries are only ever added, and they name inputs by digest."""

from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from typing import Literal, Protocol
from uuid import uuid4

from pydantic import AwareDatetime, Field

from ratchet.core.change import now
from ratchet.prompts.budget import StoppedError
from ratchet.prompts.data import digest
from ratchet.prompts.results import Look, alpha_at
from ratchet.prompts.statistics import can_pass
from ratchet.workspace.models import Frozen

Verdict = Literal["passed", "not-proven", "overfit"]


class Entry(Frozen):
    id: str = Field(default_factory=lambda: uuid4().hex[:12], pattern=r"^[0-9a-f]{12}$")
    at: AwareDatetime = Field(default_factory=now)


class Trained(Entry):
    """Inputs that a search has seen. They never count as holdout again."""

    kind: Literal["train"] = "train"
    inputs: list[str]


class Looked(Entry):
    kind: Literal["look"] = "look"
    name: str
    k: int
    alpha: float
    incumbent: str
    finalist: str
    fingerprint: str
    regime: dict[str, str]
    inputs: list[str]

    @property
    def look(self) -> Look:
        return Look(id=self.id, k=self.k, alpha=self.alpha)


class Settled(Entry):
    kind: Literal["verdict"] = "verdict"
    look: str
    verdict: Verdict


class Shelf(Protocol):
    """Where the entries are kept."""

    def entries(self) -> list[Trained | Looked | Settled]:
        """All of them as of now, the oldest first."""

    def add(self, entry: Trained | Looked | Settled) -> None: ...

    def locked(self) -> AbstractContextManager[object]: ...


class Ledger:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self._entries = shelf.entries()

    @property
    def trained(self) -> set[str]:
        return {one for entry in self._entries if isinstance(entry, Trained) for one in entry.inputs}

    @property
    def looks(self) -> list[Looked]:
        return [entry for entry in self._entries if isinstance(entry, Looked)]

    def next_k(self, holdout: set[str]) -> int:
        """Whichever prompt, salt or model an earlier look was for, it counts if it shares one row."""
        return 1 + len({look.id for look in self.looks if not holdout.isdisjoint(look.inputs)})

    def k_of(self, look: Looked) -> int:
        """With the earlier looks that have come in from other clones since."""
        rows = set(look.inputs)
        earlier = {one.id for one in self.looks if one.at < look.at and not rows.isdisjoint(one.inputs)}
        return max(look.k, 1 + len(earlier))

    def verdict(self, look: str) -> Verdict | None:
        """Should two clones have settled one look, a refusal stands."""
        found = [entry.verdict for entry in self._entries if isinstance(entry, Settled) and entry.look == look]
        return min(found, key=lambda verdict: verdict == "passed", default=None)

    def train_on(self, inputs: set[str]) -> None:
        if new := inputs - self.trained:
            with self._shelf.locked():
                self._add(Trained(inputs=sorted(new)))

    def spend(
        self, name: str, prompts: tuple[str, str], regime: Mapping[str, str], holdout: set[str], units: int
    ) -> Look | None:
        """The look for these two prompts: an earlier one, or else a new one. None if no new one could pass."""
        with self._shelf.locked():
            self._entries = self._shelf.entries()
            if earlier := self.earlier(prompts, regime, holdout):
                return earlier
            if holdout & self.trained:
                raise StoppedError("Another climb has just trained on rows of this holdout.", "run it again")
            k = self.next_k(holdout)
            if not can_pass(units, alpha_at(k)):
                return None
            entry = Looked(
                name=name,
                k=k,
                alpha=alpha_at(k),
                incumbent=prompts[0],
                finalist=prompts[1],
                fingerprint=digest(regime),
                regime=dict(regime),
                inputs=sorted(holdout),
            )
            self._add(entry)
        return entry.look

    def earlier(self, prompts: tuple[str, str], regime: Mapping[str, str], holdout: Collection[str]) -> Look | None:
        same = (one for one in self.looks if (one.incumbent, one.finalist) == prompts and one.regime == regime)
        return next((one.look for one in same if one.inputs == sorted(holdout)), None)

    def settle(self, look: Look, verdict: Verdict) -> Verdict:
        """The first verdict stands, so that asking a model again is no second chance."""
        with self._shelf.locked():
            self._entries = self._shelf.entries()
            if earlier := self.verdict(look.id):
                return earlier if verdict == "passed" else verdict
            self._add(Settled(look=look.id, verdict=verdict))
        return verdict

    def _add(self, entry: Trained | Looked | Settled) -> None:
        self._shelf.add(entry)
        self._entries = [*self._entries, entry]

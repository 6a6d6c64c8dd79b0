"""The ledger of looks. Entries are only ever added, and they name inputs by digest."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal, Protocol

from pydantic import AwareDatetime, Field

from ratchet.core.change import new_id, now
from ratchet.prompts.digests import json_digest
from ratchet.prompts.errors import PromptRunError
from ratchet.prompts.results import HoldoutLook, alpha_at
from ratchet.prompts.scorers.statistics import can_pass
from ratchet.workspace.models import Frozen

LookVerdict = Literal["passed", "not-proven", "overfit"]


class _LedgerEntry(Frozen):
    id: str = Field(default_factory=new_id, pattern=r"^[0-9a-f]{12}$")
    at: AwareDatetime = Field(default_factory=now)


class TrainEntry(_LedgerEntry):
    """Inputs that a search has seen. They never count as holdout again."""

    kind: Literal["train"] = "train"
    inputs: list[str]


class LookEntry(_LedgerEntry):
    """A look at a holdout, recorded before its first call."""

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
    def look(self) -> HoldoutLook:
        return HoldoutLook(id=self.id, k=self.k, alpha=self.alpha)


class VerdictEntry(_LedgerEntry):
    kind: Literal["verdict"] = "verdict"
    look: str
    verdict: LookVerdict


LedgerEntry = TrainEntry | LookEntry | VerdictEntry


class LedgerStore(Protocol):
    def entries(self) -> list[LedgerEntry]:
        """Return every entry as of now, the oldest first."""

    def add(self, entry: LedgerEntry) -> None: ...

    def locked(self) -> AbstractContextManager[object]: ...


@dataclass(frozen=True)
class LookKey:
    """What makes two looks the same look. Prompts and inputs are given as digests."""

    incumbent: str
    finalist: str
    regime: Mapping[str, str]
    inputs: set[str]


class Ledger:
    def __init__(self, store: LedgerStore, entries: list[LedgerEntry]) -> None:
        self._store = store
        self._entries = entries

    @classmethod
    def read(cls, store: LedgerStore) -> "Ledger":
        return cls(store, store.entries())

    @property
    def trained_inputs(self) -> set[str]:
        return {digest for entry in self._entries if isinstance(entry, TrainEntry) for digest in entry.inputs}

    @property
    def looks(self) -> list[LookEntry]:
        return [entry for entry in self._entries if isinstance(entry, LookEntry)]

    def next_k(self, holdout: set[str]) -> int:
        """Return the number of the next look. An earlier one counts if it shares a row, whatever else differs."""
        return 1 + len({look.id for look in self.looks if not holdout.isdisjoint(look.inputs)})

    def current_k(self, look: LookEntry) -> int:
        """Return the number of a look, counting the earlier looks that have since come in from other clones."""
        inputs = set(look.inputs)
        earlier = {other.id for other in self.looks if other.at < look.at and not inputs.isdisjoint(other.inputs)}
        return max(look.k, 1 + len(earlier))

    def verdict(self, look_id: str) -> LookVerdict | None:
        """Return a look's verdict, if it has one. If two clones gave it different verdicts, the refusal stands."""
        verdicts = [
            entry.verdict for entry in self._entries if isinstance(entry, VerdictEntry) and entry.look == look_id
        ]
        for verdict in verdicts:
            if verdict != "passed":
                return verdict
        return "passed" if verdicts else None

    def find_look(self, key: LookKey) -> HoldoutLook | None:
        for entry in self.looks:
            same_prompts = entry.incumbent == key.incumbent and entry.finalist == key.finalist
            if same_prompts and entry.regime == key.regime and entry.inputs == sorted(key.inputs):
                return entry.look
        return None

    def record_training(self, inputs: set[str]) -> None:
        if new := inputs - self.trained_inputs:
            with self._store.locked():
                self._add(TrainEntry(inputs=sorted(new)))

    def spend_look(self, name: str, key: LookKey, units: int) -> HoldoutLook | None:
        """Return the earlier look with this key, or record a new one. Return None if a new one could not pass."""
        with self._store.locked():
            self._entries = self._store.entries()
            if earlier := self.find_look(key):
                return earlier
            if key.inputs & self.trained_inputs:
                raise PromptRunError("Another climb has just trained on rows of this holdout.", "run it again")
            k = self.next_k(key.inputs)
            if not can_pass(units, alpha_at(k)):
                return None
            entry = LookEntry(
                name=name,
                k=k,
                alpha=alpha_at(k),
                incumbent=key.incumbent,
                finalist=key.finalist,
                fingerprint=json_digest(key.regime),
                regime=dict(key.regime),
                inputs=sorted(key.inputs),
            )
            self._add(entry)
        return entry.look

    def record_verdict(self, look: HoldoutLook, verdict: LookVerdict) -> LookVerdict:
        """Record a look's first verdict, and return the one that holds. Asking a model again is no second chance."""
        with self._store.locked():
            self._entries = self._store.entries()
            if earlier := self.verdict(look.id):
                return earlier if verdict == "passed" else verdict
            self._add(VerdictEntry(look=look.id, verdict=verdict))
        return verdict

    def _add(self, entry: LedgerEntry) -> None:
        self._store.add(entry)
        self._entries = [*self._entries, entry]

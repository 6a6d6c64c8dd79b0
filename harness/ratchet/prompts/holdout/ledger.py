"""The ledger of looks. Entries are only ever added, and they name inputs by digest."""

from collections.abc import Mapping, Sequence, Set
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal, Protocol

from pydantic import AwareDatetime, Field

from ratchet.core.change import new_id, now
from ratchet.prompts.config import PromptConfig
from ratchet.prompts.dataset.split import DataSplit, KnownSides, RowUnit, input_digests, words_digests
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
    """A prompt's split, when a search or a person first sees its train side. That side is never holdout again.

    Version 1 of the gate recorded `inputs` alone.
    """

    kind: Literal["train"] = "train"
    inputs: list[str]
    words: list[str] = []
    """The digests of the words of those inputs."""
    name: str = ""
    salt: str = ""
    share: str = ""
    held: list[str] = []
    held_words: list[str] = []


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
    words: list[str] = []

    def shares_a_row(self, inputs: Set[str], words: Set[str]) -> bool:
        return not (inputs.isdisjoint(self.inputs) and words.isdisjoint(self.words))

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
    """What makes two looks the same look. The prompts are given as digests."""

    incumbent: str
    finalist: str
    regime: Mapping[str, str]
    holdout: Sequence[RowUnit]


class Ledger:
    def __init__(self, store: LedgerStore, entries: list[LedgerEntry]) -> None:
        self._store = store
        self._entries = entries

    @classmethod
    def read(cls, store: LedgerStore) -> "Ledger":
        return cls(store, store.entries())

    def known_sides(self, name: str, config: PromptConfig) -> KnownSides:
        setting = (config.salt, str(config.holdout))
        splits = self._splits
        alike = [entry for entry in splits if (entry.salt, entry.share) == setting]
        looks = [look for look in self.looks if (look.regime.get("salt"), look.regime.get("holdout share")) == setting]
        last = self._last_split(name)
        return KnownSides(
            train=self._trained_inputs,
            train_words={digest for entry in splits for digest in entry.words},
            holdout=set[str]().union(*(entry.held for entry in alike), *(look.inputs for look in looks)),
            holdout_words={digest for entry in alike for digest in entry.held_words},
            own_train=set(last.inputs if last else ()),
            own_holdout=set(last.held if last else ()),
        )

    @property
    def looks(self) -> list[LookEntry]:
        return [entry for entry in self._entries if isinstance(entry, LookEntry)]

    def next_k(self, holdout: Sequence[RowUnit]) -> int:
        """Return the number of the next look. An earlier one counts if it shares a row, whatever else differs."""
        inputs, words = input_digests(holdout), words_digests(holdout)
        return 1 + len({look.id for look in self.looks if look.shares_a_row(inputs, words)})

    def current_k(self, look: LookEntry) -> int:
        """Return the number of a look, counting the earlier looks that have since come in from other clones."""
        inputs, words = set(look.inputs), set(look.words)
        earlier = {other.id for other in self.looks if other.at < look.at and other.shares_a_row(inputs, words)}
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
        inputs = sorted(input_digests(key.holdout))
        for entry in self.looks:
            same_prompts = entry.incumbent == key.incumbent and entry.finalist == key.finalist
            if same_prompts and entry.regime == key.regime and entry.inputs == inputs:
                return entry.look
        return None

    def record_split(self, name: str, config: PromptConfig, split: DataSplit) -> None:
        """Record which side each row is on, unless that is as it was."""
        train = [*split.train, *split.few_shot]
        inputs, held = sorted(input_digests(train)), sorted(input_digests(split.holdout))
        salt, share = config.salt, str(config.holdout)
        last = self._last_split(name)
        if last and (last.inputs, last.held, last.salt, last.share) == (inputs, held, salt, share):
            return
        words, held_words = sorted(words_digests(train)), sorted(words_digests(split.holdout))
        entry = TrainEntry(
            name=name, salt=salt, share=share, inputs=inputs, words=words, held=held, held_words=held_words
        )
        with self._store.locked():
            self._add(entry)

    def spend_look(self, name: str, key: LookKey) -> HoldoutLook | None:
        """Return the earlier look with this key, or record a new one. Return None if a new one could not pass."""
        with self._store.locked():
            self._entries = self._store.entries()
            if earlier := self.find_look(key):
                return earlier
            if input_digests(key.holdout) & self._trained_inputs:
                raise PromptRunError("Another climb has just trained on rows of this holdout.", "run it again")
            k = self.next_k(key.holdout)
            if not can_pass(len(key.holdout), alpha_at(k)):
                return None
            entry = LookEntry(
                name=name,
                k=k,
                alpha=alpha_at(k),
                incumbent=key.incumbent,
                finalist=key.finalist,
                fingerprint=json_digest(key.regime),
                regime=dict(key.regime),
                inputs=sorted(input_digests(key.holdout)),
                words=sorted(words_digests(key.holdout)),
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

    @property
    def _splits(self) -> list[TrainEntry]:
        return [entry for entry in self._entries if isinstance(entry, TrainEntry)]

    @property
    def _trained_inputs(self) -> set[str]:
        return {digest for entry in self._splits for digest in entry.inputs}

    def _last_split(self, name: str) -> TrainEntry | None:
        return next((entry for entry in reversed(self._splits) if entry.name == name), None)

    def _add(self, entry: LedgerEntry) -> None:
        self._store.add(entry)
        self._entries = [*self._entries, entry]

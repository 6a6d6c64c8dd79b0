"""A person's answers on pairs of records. They name records by key, so a receipt can keep them."""

from collections.abc import Iterable, Sequence
from datetime import datetime

import numpy as np
from pydantic import AwareDatetime

from ratchet.core.change import now
from ratchet.links.evidence import AnswerLine, LinkReceipt
from ratchet.links.records import ABSENT, Records
from ratchet.workspace.files import decode, replacing
from ratchet.workspace.models import Frozen, load_json, parse
from ratchet.workspace.workspace import Workspace

Match = bool | None
"""Whether two records are one entity. It is None if the person cannot tell."""
KeyPair = tuple[int, int]
WORDS: dict[Match, str] = {True: "same", False: "different", None: "unsure"}
MATCHES = {word: match for match, word in WORDS.items()}


class Answers(dict[KeyPair, Match]):
    """The lower key of each pair comes first."""

    @classmethod
    def of_lines(cls, lines: Iterable[str]) -> "Answers":
        """A later line takes the place of an earlier one on the same pair."""
        return cls({_pair_of(line): MATCHES[line.split()[-1]] for line in lines})

    @classmethod
    def of_receipts(cls, receipts: Sequence[LinkReceipt]) -> "Answers":
        """A receipt corrects only the answers that it knew of. If two branches disagree, the records stay apart."""
        answers = cls()
        said_apart: dict[KeyPair, str] = {}
        for receipt in receipts:
            for pair, match in cls.of_lines(receipt.answers).items():
                if pair in said_apart and said_apart[pair] not in receipt.answered_in:
                    continue
                answers[pair] = match
                said_apart.pop(pair, None)
                if match is False:
                    said_apart[pair] = receipt.id
        return answers

    def add(self, left: int, right: int, match: Match) -> None:
        self[min(left, right), max(left, right)] = match

    def lines(self) -> list[str]:
        return sorted(f"{left:016x} {right:016x} {WORDS[match]}" for (left, right), match in self.items())

    def among(self, records: Records) -> dict[tuple[int, int], Match]:
        """Return the answers whose records are both there, by their positions, the lower first."""
        pairs = np.sort(records.positions(np.array(list(self), np.uint64).reshape(-1, 2)), axis=1).tolist()
        return {
            (left, right): match for (left, right), match in zip(pairs, self.values(), strict=True) if left != ABSENT
        }


class StoredAnswers(Frozen):
    answers: dict[AnswerLine, AwareDatetime] = {}
    """When each was given, the oldest first."""


class WaitingAnswers:
    """The answers that no receipt has yet. They are under `.git`, where no proposer can read or write."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._file = workspace.own_folder("links") / "answers.json"

    def read(self, landed: Sequence[LinkReceipt]) -> Answers:
        """Return those that say something new. A receipt that came later has the last word on its pairs."""
        settled_at = {pair: receipt.at for receipt in landed for pair in Answers.of_lines(receipt.answers)}
        lines = [line for line, at in self._stored().items() if at >= settled_at.get(_pair_of(line), at)]
        known = Answers.of_receipts(landed)
        return Answers({pair: match for pair, match in Answers.of_lines(lines).items() if known.get(pair, "") != match})

    def add(self, answers: Answers) -> None:
        with self._workspace.locked():
            kept = {line: at for line, at in self._stored().items() if _pair_of(line) not in answers}
            stored = StoredAnswers(answers=kept | dict.fromkeys(answers.lines(), now()))
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with replacing(self._file) as scratch:
                scratch.write_bytes(stored.model_dump_json().encode())

    def clear(self) -> None:
        self._file.unlink(missing_ok=True)

    def _stored(self) -> dict[str, datetime]:
        if not self._file.exists():
            return {}
        name = str(self._file)
        return parse(StoredAnswers, load_json(decode(self._file.read_bytes(), name), name), name).answers


def _pair_of(line: str) -> KeyPair:
    left, right, _ = line.split()
    return int(left, 16), int(right, 16)

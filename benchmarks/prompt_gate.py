"""False accepts, power and calls of the prompt gate, on simulated candidates.

    python benchmarks/prompt_gate.py [--campaigns 2000] [--series 500]

The split, the search, the guards, the ledger and the test are the ones that `ratchet prompt climb` runs. The model is
simulated and the ledger is kept in memory. The incumbent is right on 75% of the rows. A useless candidate breaks 5% of
all rows and fixes 5%; a real one fixes 5% and its gain. There are 300 rows of train and 200 of holdout.
"""

import argparse
from contextlib import nullcontext
from itertools import count
from random import Random

from ratchet.prompts import scoring
from ratchet.prompts.budget import Budget, Cost
from ratchet.prompts.calls import Caller
from ratchet.prompts.config import Columns, Limits, ModelConfig, PromptConfig
from ratchet.prompts.contest import Contest
from ratchet.prompts.data import rows_of
from ratchet.prompts.ledger import Ledger
from ratchet.prompts.replies import Replies
from ratchet.prompts.search import Candidate
from ratchet.prompts.split import Split, split, units_of
from ratchet.prompts.task import Task

RIGHT, BROKEN, CANDIDATES, TRAIN, HOLDOUT = 0.75, 0.05, 20, 300, 200
LABELS = "abcd"
CONFIG = PromptConfig(prompt="", data="", model=ModelConfig(protocol="openai", name="simulated"))


class Memory:
    def __init__(self):
        self.kept = []

    def entries(self):
        return list(self.kept)

    def add(self, entry):
        self.kept.append(entry)

    def locked(self):
        return nullcontext()


class Simulated(Caller):
    """A request is a prompt's name, its true gain and a row's number. As with a cache, a reply never changes."""

    def __init__(self, chance):
        super().__init__(CONFIG.model, None, Replies(), Budget(Limits()))
        self.chance, self.said = chance, {}
        self.right = [chance.random() < RIGHT for _ in range(4 * (TRAIN + HOLDOUT))]

    def ask(self, requests, work, *, private=False):
        new = {request.text: None for request in requests if request.text not in self.said}
        self.said.update({text: self.reply(*text.split()) for text in new})
        self.budget.spent += Cost(calls=len(new))
        return [self.said[request.text] for request in requests]

    def reply(self, name, gain, row):
        right = self.right[int(row)]
        if name != "incumbent":
            right ^= self.chance.random() < (BROKEN / RIGHT if right else (BROKEN + float(gain)) / (1 - RIGHT))
        return LABELS[(int(row) + (not right)) % len(LABELS)]


def make_task():
    records = [{"id": row, "input": row, "label": LABELS[row % len(LABELS)]} for row in range(2 * (TRAIN + HOLDOUT))]
    rows = rows_of(records, Columns(), "simulated", bytes)
    sides = split(units_of(rows), CONFIG.salt, CONFIG.holdout)
    sides = Split(sides.train[:TRAIN], sides.holdout[:HOLDOUT], [])
    return Task("simulated", CONFIG, "incumbent 0 {input}", rows, sides, scoring.exact(rows))


def campaign(task, seed, gain=0.0, looks=1):
    """The name of the candidate that passed, if any, and the calls that it took."""
    caller, shelf, serial = Simulated(Random(seed)), Memory(), count()
    while (ledger := Ledger(shelf)) and len(ledger.looks) < looks:
        texts = [f"useless{next(serial)} 0 {{input}}" for _ in range(CANDIDATES - bool(gain))]
        texts += [f"real {gain} {{input}}"] * bool(gain)
        offered = [Candidate(text.split()[0], text) for text in texts]
        contest = Contest(task, caller, ledger)
        contest.search(lambda standing, offered=offered: offered, rounds=1)
        decided = contest.decide()
        if not decided.reasons:
            return decided.evidence.finalist.name, caller.spend.calls
        if looks == 1:
            break
    return None, caller.spend.calls


def share(what, hits, trials):
    rate = hits / trials
    print(
        f"{what}: {hits} of {trials}, {rate:.1%} (standard error {(rate * (1 - rate) / trials) ** 0.5:.1%})", flush=True
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--campaigns", type=int, default=2000, help="of one look")
    parser.add_argument("--series", type=int, default=500, help="of twenty looks")
    options, task = parser.parse_args(), make_task()

    useless = [campaign(task, f"useless {seed}") for seed in range(options.campaigns)]
    share("False accepts, one look", sum(name is not None for name, _ in useless), len(useless))
    real = [campaign(task, f"real {seed}", gain=0.10) for seed in range(options.campaigns)]
    share("Power at +10 points", sum(name == "real" for name, _ in real), len(real))
    calls, prompts = max(calls for _, calls in useless + real), CANDIDATES + 1
    for what, whole in (
        ("every prompt on every row", prompts * (TRAIN + HOLDOUT)),
        ("every prompt on all of train, then the same look", prompts * TRAIN + 2 * HOLDOUT),
    ):
        print(f"Calls: at most {calls:,}, {calls / whole:.1%} of the {whole:,} for {what}", flush=True)
    series = [campaign(task, f"series {seed}", looks=20) for seed in range(options.series)]
    share("False accepts, twenty looks", sum(name is not None for name, _ in series), len(series))


if __name__ == "__main__":
    main()

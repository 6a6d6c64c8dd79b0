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

from ratchet.prompts.clients.budget import CallCost, RunBudget
from ratchet.prompts.clients.cache import ReplyCache
from ratchet.prompts.clients.client import ModelClient
from ratchet.prompts.config import BudgetLimits, DatasetColumns, PromptConfig
from ratchet.prompts.dataset.reading import build_rows
from ratchet.prompts.dataset.split import DataSplit, group_into_units, split_units
from ratchet.prompts.holdout.gate import PromptGate
from ratchet.prompts.holdout.ledger import Ledger
from ratchet.prompts.model_config import ModelConfig
from ratchet.prompts.scorers.scorer import exact_scorer
from ratchet.prompts.search.candidates import PromptCandidate
from ratchet.prompts.task import PromptTask

ACCURACY = 0.75
BROKEN = 0.05
CANDIDATES = 20
TRAIN = 300
HOLDOUT = 200
LABELS = "abcd"
CONFIG = PromptConfig(prompt="", data="", model=ModelConfig(protocol="openai", name="simulated"))


class MemoryStore:
    def __init__(self):
        self._entries = []

    def entries(self):
        return list(self._entries)

    def add(self, entry):
        self._entries.append(entry)

    def locked(self):
        return nullcontext()


class SimulatedClient(ModelClient):
    """A request is a prompt's name, its true gain and a row's number. As with a cache, a reply never changes."""

    def __init__(self, random):
        super().__init__(CONFIG.model, None, ReplyCache(), RunBudget(BudgetLimits()))
        self.random = random
        self.replies = {}
        self.incumbent_is_right = [random.random() < ACCURACY for _ in range(4 * (TRAIN + HOLDOUT))]

    def ask(self, requests, progress_label, *, holdout=False):
        new = dict.fromkeys(request.text for request in requests if request.text not in self.replies)
        for text in new:
            self.replies[text] = self.reply(*text.split())
        self.budget.spent += CallCost(calls=len(new))
        return [self.replies[request.text] for request in requests]

    def reply(self, name, gain, row):
        right = self.incumbent_is_right[int(row)]
        chance_of_flip = BROKEN / ACCURACY if right else (BROKEN + float(gain)) / (1 - ACCURACY)
        if name != "incumbent" and self.random.random() < chance_of_flip:
            right = not right
        label = int(row) if right else int(row) + 1
        return LABELS[label % len(LABELS)]


def make_task():
    records = [{"id": row, "input": row, "label": LABELS[row % len(LABELS)]} for row in range(2 * (TRAIN + HOLDOUT))]
    rows = build_rows(records, DatasetColumns(), "simulated", bytes)
    split = split_units(group_into_units(rows), CONFIG.salt, CONFIG.holdout)
    split = DataSplit(split.train[:TRAIN], split.holdout[:HOLDOUT], [])
    return PromptTask("simulated", CONFIG, "incumbent 0 {input}", rows, split, exact_scorer(rows))


def make_candidates(serial, gain):
    """Return one round's candidates. They are all useless, unless there is a gain for the last to have."""
    useless = CANDIDATES - 1 if gain else CANDIDATES
    texts = [f"useless{next(serial)} 0 {{input}}" for _ in range(useless)]
    if gain:
        texts.append(f"real {gain} {{input}}")
    return [PromptCandidate(text.split()[0], text) for text in texts]


def campaign(task, seed, gain=0.0, looks=1):
    """Return the name of the candidate that passed, or None, and the number of calls that it took."""
    client = SimulatedClient(Random(seed))
    gate = PromptGate(task, client, Ledger.read(MemoryStore()))
    serial = count()
    while len(gate.ledger.looks) < looks:
        decision = gate.decide(gate.search(lambda feedback: make_candidates(serial, gain), rounds=1))
        if not decision.reasons:
            return decision.result.finalist.name, client.spend.calls
        if looks == 1:
            break
    return None, client.spend.calls


def print_rate(what, hits, trials):
    rate = hits / trials
    error = (rate * (1 - rate) / trials) ** 0.5
    print(f"{what}: {hits} of {trials}, {rate:.1%} (standard error {error:.1%})", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--campaigns", type=int, default=2000, help="the number of runs with one look")
    parser.add_argument("--series", type=int, default=500, help="the number of runs with twenty looks")
    options = parser.parse_args()
    task = make_task()

    useless = [campaign(task, f"useless {seed}") for seed in range(options.campaigns)]
    print_rate("False accepts, one look", sum(name is not None for name, _ in useless), len(useless))
    real = [campaign(task, f"real {seed}", gain=0.10) for seed in range(options.campaigns)]
    print_rate("Power at +10 points", sum(name == "real" for name, _ in real), len(real))
    calls = max(calls for _, calls in useless + real)
    prompts = CANDIDATES + 1
    for what, total in (
        ("every prompt on every row", prompts * (TRAIN + HOLDOUT)),
        ("every prompt on all of train, then the same look", prompts * TRAIN + 2 * HOLDOUT),
    ):
        print(f"Calls: at most {calls:,}, {calls / total:.1%} of the {total:,} for {what}", flush=True)
    series = [campaign(task, f"series {seed}", looks=20) for seed in range(options.series)]
    print_rate("False accepts, twenty looks", sum(name is not None for name, _ in series), len(series))


if __name__ == "__main__":
    main()

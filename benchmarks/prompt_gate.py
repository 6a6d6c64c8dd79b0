"""False accepts, power and calls of the prompt gate, on simulated candidates.

    python benchmarks/prompt_gate.py [climb] [compare] [--campaigns 2000] [--series 500] [--only TEXT]

The split, the search, the guards, the ledger and the tests are the ones that `ratchet prompt climb` and `compare` run.
The model is simulated and the ledger is kept in memory. The incumbent is right on 75% of the rows. A candidate breaks
a share of all rows, and fixes a share. Train has one and a half times the rows of the holdout. Every run is seeded.
"""

import argparse
from contextlib import nullcontext
from dataclasses import replace
from itertools import count
from random import Random

from ratchet.prompts.clients.budget import RunBudget
from ratchet.prompts.clients.cache import ReplyCache
from ratchet.prompts.clients.client import ModelClient
from ratchet.prompts.clients.costs import CallCost
from ratchet.prompts.clients.endpoint import Endpoint
from ratchet.prompts.clients.messages import ModelReply
from ratchet.prompts.config import BudgetLimits, DatasetColumns, PromptConfig
from ratchet.prompts.dataset.reading import build_rows
from ratchet.prompts.dataset.split import DataSplit, first_units, group_into_units, split_units
from ratchet.prompts.errors import PromptRunError
from ratchet.prompts.holdout.gate import PromptGate
from ratchet.prompts.holdout.ledger import Ledger
from ratchet.prompts.model_config import ModelConfig
from ratchet.prompts.results import Margin
from ratchet.prompts.scorers.scorer import ExactScorer
from ratchet.prompts.search.candidates import PromptCandidate
from ratchet.prompts.task import PromptTask
from ratchet.prompts.version import PromptVersion

ACCURACY = 0.75
BROKEN = 0.05
CANDIDATES = 20
HOLDOUT = 200
TRAIN = 300
LABELS = "abcd"
CONFIG = PromptConfig(prompt="", data="", model=ModelConfig(protocol="openai", name="simulated"))
INCUMBENT = PromptVersion("prompt.md", "incumbent 0 0 {input}", Endpoint(CONFIG.model))
# The margin in points, the shares that the edit breaks and fixes, the rows of the holdout, and the rows of a group.
COMPARISONS = {
    "A useless edit": (None, 0.05, 0.05, 200, 1),
    "A model worse by the margin": (5, 0.10, 0.05, 200, 1),
    "A model worse by the margin, which fixes no row": (5, 0.05, 0, 200, 1),
    "A model worse by the margin, on more rows": (3, 0.08, 0.05, 1000, 1),
    "A model worse by the margin, in groups that fail together": (10, 0.15, 0.05, 500, 5),
    "An edit better by 10 points": (None, 0.05, 0.15, 200, 1),
    "A model as good, wide margin": (10, 0.05, 0.05, 200, 1),
    "A model as good, narrow margin": (5, 0.05, 0.05, 200, 1),
    "A model as good, narrow margin, on more rows": (3, 0.05, 0.05, 1000, 1),
}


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
    """A request is a prompt's name, the shares that it breaks and fixes, and a row's group and number.

    A prompt is right on all of a group or on none of it, and its reply to a row never changes.
    """

    def __init__(self, seed):
        super().__init__(ReplyCache(), RunBudget(BudgetLimits()))
        self.random = Random(seed)
        self.is_right = {}
        self.asked = set()

    def ask(self, requests, stage, is_readable=None):
        new = set(requests) - self.asked
        self.asked |= new
        self.budget.spent += CallCost(calls=len(new))
        return [ModelReply(self.reply(*request.text.split())) for request in requests]

    def reply(self, name, broken, fixed, group, row):
        if ("incumbent", group) not in self.is_right:
            self.is_right["incumbent", group] = self.random.random() < ACCURACY
        if (name, group) not in self.is_right:
            was_right = self.is_right["incumbent", group]
            chance_of_flip = float(broken) / ACCURACY if was_right else float(fixed) / (1 - ACCURACY)
            self.is_right[name, group] = was_right != (self.random.random() < chance_of_flip)
        label = int(row) if self.is_right[name, group] else int(row) + 1
        return LABELS[label % len(LABELS)]


def make_task(holdout=HOLDOUT, group=1):
    records = [
        {"id": row, "group": row // group, "input": f"{row // group} {row}", "label": LABELS[row % len(LABELS)]}
        for row in range(5 * holdout)
    ]
    rows = build_rows(records, DatasetColumns(), "simulated", bytes)
    split = split_units(group_into_units(rows), CONFIG.salt, CONFIG.holdout)
    split = DataSplit(first_units(split.train, holdout * TRAIN // HOLDOUT), first_units(split.holdout, holdout), [])
    return PromptTask("simulated", CONFIG, INCUMBENT, rows, split, ExactScorer(rows))


def make_candidate(name, broken, fixed):
    return PromptCandidate.of(name, INCUMBENT.with_instruction(f"{name} {broken} {fixed} {{input}}"))


def make_candidates(serial, gain):
    """Return one round's candidates. They are all useless, unless there is a gain for the last to have."""
    useless = CANDIDATES - 1 if gain else CANDIDATES
    candidates = [make_candidate(f"useless{next(serial)}", BROKEN, BROKEN) for _ in range(useless)]
    return [*candidates, make_candidate("real", BROKEN, BROKEN + gain)] if gain else candidates


def campaign(task, seed, gain=0.0, looks=1):
    """Return the name of the candidate that passed, or None, and the number of calls that it took."""
    client = SimulatedClient(seed)
    gate = PromptGate(task, client, Ledger.read(MemoryStore()))
    serial = count()
    while len(gate.ledger.looks) < looks:
        decision = gate.decide(gate.search(lambda feedback: make_candidates(serial, gain), rounds=1))
        if not decision.reasons:
            return decision.result.finalist.name, client.spend.calls
        if looks == 1:
            break
    return None, client.spend.calls


def comparison(task, edit, seed):
    """Return whether the edit spent a look, and whether it passed."""
    gate = PromptGate(task, SimulatedClient(seed), Ledger.read(MemoryStore()))
    try:
        decision = gate.decide(gate.search(lambda feedback: [edit], rounds=1))
    except PromptRunError as error:
        print(f"  Run {seed} stopped: {error.cause}")
        return True, False
    return bool(gate.ledger.looks), not decision.reasons


def print_rate(what, hits, trials):
    rate = hits / trials
    error = (rate * (1 - rate) / trials) ** 0.5
    print(f"{what}: {hits} of {trials}, {rate:.1%} (standard error {error:.1%})", flush=True)


def print_comparisons(options):
    for what, (points, broken, fixed, holdout, group) in COMPARISONS.items():
        if options.only not in what:
            continue
        edit = make_candidate("edit", broken, fixed)
        margin = Margin(points=points, span=1) if points else None
        task = replace(make_task(holdout, group), edit=edit.version, margin=margin)
        runs = [comparison(task, edit, f"{what} {seed}") for seed in range(options.campaigns)]
        looks, passes = map(sum, zip(*runs, strict=True))
        print(f"{what} (margin {points}, breaks {broken:.0%}, fixes {fixed:.0%}, holdout {holdout})")
        print_rate("  Passes, of all runs", passes, len(runs))
        print_rate("  Passes, of those that spent a look", passes, looks)


def print_climbs(options):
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


def main():
    parts = {"climb": print_climbs, "compare": print_comparisons}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help="climb, compare, or by default both")
    parser.add_argument("--campaigns", type=int, default=2000, help="the number of runs with one look")
    parser.add_argument("--series", type=int, default=500, help="the number of climbs with twenty looks")
    parser.add_argument("--only", default="", help="run only the comparisons whose names hold this text")
    options = parser.parse_args()
    for part in options.parts or parts:
        parts[part](options)


if __name__ == "__main__":
    main()

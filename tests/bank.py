"""An invented bank statement of 1,500 rows, and a way to see it as an agent does, with no model."""

import json

from orders import DECIMAL, TEXT, field
from ratchet.adapters.brief import Overrides
from ratchet.adapters.briefing.briefing import prepare
from ratchet.adapters.subject import open_source
from ratchet.agents.trials import Trials, TryArguments
from ratchet.core.change import Attempt, Effort, Target
from ratchet.core.evaluation import evaluate_attempt
from ratchet.core.proposal import Proposal
from ratchet.workspace.config import AgentConfig
from ratchet.workspace.workspace import Workspace

PATH = "adapters/bank.toml"
SCHEMA = {
    "type": "object",
    "properties": {
        "id": TEXT,
        "day": {"type": "string", "format": "date"},
        "amount": {**DECIMAL, "description": "Money out is negative."},
        "memo": TEXT,
    },
}
ID = field("id", "Ref")
ISO_DAY = field("day", "Day", "date")
DAY = field("day", "Day", "date", 'formats = ["iso", "%d.%m.%Y"]')
UNSIGNED = field("amount", "Sum", "decimal")
SIGNED = field("amount", "Sum", "decimal", 'cases = [{ when = { Type = "DEBIT" }, sign = "negative" }, {}]')


def write_bank(space):
    """The first 400 days are in ISO 8601, and the other 1,100 are not."""
    lines = ["Ref,Day,Type,Sum,Private"]
    for row in range(1500):
        day = f"2024-01-{row % 28 + 1:02}" if row < 400 else f"{row % 28 + 1:02}.03.2024"
        kind = "FEE" if row == 777 else "CREDIT" if row % 3 else "DEBIT"
        lines.append(f"ref-{row:04},{day},{kind},{row + 1}.50,canary-{row % 5}")
    space.write("sources/bank.csv", "\n".join(lines) + "\n")
    space.write("schema.json", json.dumps(SCHEMA))
    space.commit("Take a statement")


def new_files(adapter, **modules):
    files = {PATH: adapter} | {f"adapters/{name}.py": code for name, code in modules.items()}
    return [{"file": path, "old_string": "", "new_string": text} for path, text in files.items()]


class Sight:
    """What an agent sees of the statement. Unless `start` is None, the matcher is spared."""

    def __init__(self, space, start=ID, *, action="onboard", sample=None, values=500, **overrides):
        location = "sources/bank.csv" if action == "onboard" else None
        target = Target(track="adapter", action=action, name="bank", location=location, sample=sample)
        self.subject = open_source(Workspace.find(space.root), target, Overrides(**overrides), [])
        draft = None if start is None else Proposal(edits=new_files(start) if start else [])
        self.briefing = prepare(self.subject.brief, self.subject.scope, AgentConfig(values=values), draft)
        self._trials = Trials(self.briefing, self.evidence, AgentConfig(turns=99))

    def evidence(self, proposal):
        subject = self.subject
        given = {"gap": subject.gap, "scope": subject.scope, "proposer": Effort(kind="claude"), "proposal": proposal}
        attempt = Attempt.model_construct(**dict(subject.target), **given)
        return evaluate_attempt(subject.evaluator, attempt, gold=False).evidence

    def tried(self, edits, trace=()):
        rows = [dict(zip(("field", "input", "output"), row, strict=True)) for row in trace]
        return self._trials.run(TryArguments(edits=new_files(edits) if isinstance(edits, str) else edits, trace=rows))

    def values(self, column, **more):
        (tool,) = self.briefing.tools()
        return tool.run(tool.arguments(column=column, **more))

    def review(self, edits):
        return self.briefing.for_reviewer(self.evidence(Proposal(edits=edits)))

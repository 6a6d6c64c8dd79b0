"""The edits that an agent starts from: the matcher's, or the best answer so far."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass, field

from ratchet.adapters import matcher
from ratchet.adapters.adapter import Adapter
from ratchet.adapters.brief import Brief
from ratchet.adapters.briefing.disclosure import own_adapter
from ratchet.core import applier
from ratchet.core.briefing import quoted
from ratchet.core.change import Scope
from ratchet.core.proposal import Proposal
from ratchet.workspace.errors import DriftError, InputError
from ratchet.workspace.files import Files, Overlay, encoded, read_text
from ratchet.workspace.protection import Protection

NOT_APPLIED = "None of it is applied: your edits start from the files in your folder, and must hold all that you keep."


@dataclass(frozen=True)
class Draft:
    title: str
    files: Files
    """The workspace's files with its edits applied."""
    changed: dict[str, str] = field(default_factory=dict)
    adapter: Adapter | None = None
    summary: str = ""
    problem: str | None = None
    """Why the matcher has no draft."""

    @classmethod
    def of(cls, brief: Brief, scope: Scope, start: Proposal | None) -> "Draft":
        title = "The best answer so far" if start else "The matcher's draft"
        try:
            proposal = start or matcher.propose(brief)
        except (InputError, DriftError) as error:
            return cls(title, brief.files, problem=error.cause)
        changed = applier.apply(proposal.edits, brief.files, scope.files, Protection.of({}), lambda path: False).files
        files = Overlay(brief.files, encoded(changed))
        return cls(title, files, changed, own_adapter(brief, files), proposal.summary)

    def lines(self, base: Files) -> Iterator[str]:
        """A file that exists is in the brief or the folder already, so only what changes in it is shown."""
        if self.problem:
            advice = "Where the values do not settle such a question, leave that field out and ask."
            yield f"It has none: {quoted(self.problem)} {advice}"
            return
        yield NOT_APPLIED if self.changed else "It changes nothing."
        for path, text in self.changed.items():
            old = read_text(base, path)
            if old is None:
                yield f"It adds {path}:\n{fenced(text)}"
            else:
                diff = list(difflib.unified_diff(old.splitlines(), text.splitlines(), n=2, lineterm=""))[2:]
                yield f"It changes {path}:\n" + fenced("\n".join(diff))
        if self.summary:
            yield f"Its reasons: {quoted(self.summary.splitlines())}"


def fenced(text: str) -> str:
    """Put a file between fences that none of its lines can close."""
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{fence}\n{text.rstrip()}\n{fence}"

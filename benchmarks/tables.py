"""Turns timings into Markdown tables, and writes them between the markers of a page."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from stage import Timing, require

Timings = Mapping[str, Timing]


@dataclass(frozen=True)
class Table:
    rows: Sequence[Mapping[str, str]]
    """The cells of each row, by their headers. A row may lack some."""
    headlines: Mapping[str, str] = field(default_factory=dict)
    """What the README says of these figures, by the name of its marker."""

    def markdown(self) -> str:
        headers = list(dict.fromkeys(header for row in self.rows for header in row))
        lines = [headers, *([row.get(header, "") for header in headers] for row in self.rows)]
        header, *body = (f"| {' | '.join(line)} |" for line in lines)
        return "\n".join([header, f"|---|{'--:|' * (len(headers) - 1)}", *body])


def seconds(timing: Timing) -> str:
    return f"{timing.seconds:.2f} s"


def growth(small: Timing, large: Timing) -> str:
    return f"{small.seconds:.2f} → {seconds(large)} ({large.seconds / small.seconds:.1f}×)"


def growths(small: Timings, large: Timings) -> dict[str, str]:
    return {name: growth(small[name], large[name]) for name in small}


def memory(small: Timing, large: Timing) -> str:
    return f"{small.megabytes:,.0f} → {large.megabytes:,.0f} MB"


def counts(sizes: Sequence[int]) -> str:
    return " → ".join(f"{size:,}" for size in sizes)


def rewrite(page: Path, name: str, text: str) -> None:
    """Put the text between the page's markers of this name."""
    start, end = f"<!-- benchmark {name} -->", "<!-- end -->"
    pattern = f"{re.escape(start)}.*?{re.escape(end)}"
    written, found = re.subn(pattern, lambda _: start + text + end, page.read_text(encoding="utf-8"), flags=re.DOTALL)
    require(found == 1, f"{page} must have one {start}, and has {found}.")
    page.write_text(written, encoding="utf-8")

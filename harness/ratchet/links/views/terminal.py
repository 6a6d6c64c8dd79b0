"""Records and results as lines of a terminal."""

from itertools import zip_longest

from rich.cells import cell_len, chop_cells, set_cell_size

from ratchet.core.views.text import WIDTH, count, inline, paragraphs, printable, wrapped
from ratchet.links.evidence import Question, ShownRecord
from ratchet.links.merge.results import MergeResult
from ratchet.links.views.figures import describe_record

MAX_LABEL = 16
MAX_LINES = 6
"""How many lines one value may take."""
MAX_ID = 20


def side_by_side(question: Question) -> list[str]:
    """Show two records in two columns. A star marks each field in which they differ."""
    left, right = question.left, question.right
    fields = list(dict.fromkeys([*left.values, *right.values]))
    label_width = min(max(map(cell_len, [*fields, "source"])), MAX_LABEL)
    width = (WIDTH - label_width - 6) // 2
    rows = [(" ", "source", left.source, right.source), (" ", "id", left.id, right.id)]
    for field in fields:
        one, other = left.values.get(field, ""), right.values.get(field, "")
        rows.append(("*" if one and other and one.casefold() != other.casefold() else " ", field, one, other))
    lines = []
    for mark, *texts in rows:
        columns = zip_longest(*map(_fitted, texts, (label_width, width, width)), fillvalue="")
        for at, (label, one, other) in enumerate(columns):
            start = f"{' ' if at else mark} {set_cell_size(label, label_width)}"
            lines.append(f"{start}  {set_cell_size(one, width)}  {other}".rstrip())
    return lines


def record_line(record: ShownRecord, indent: str = "    ") -> str:
    """Show a record on one line. Ids such as URLs differ at their ends."""
    id_ = record.id if len(record.id) <= MAX_ID else f"...{record.id[3 - MAX_ID :]}"
    return clipped(f"{indent}{record.source} {id_}: {describe_record(record)}")


def clipped(text: str, width: int = WIDTH) -> str:
    text = printable(inline(text)).replace("\t", " ")
    return text if cell_len(text) <= width else f"{set_cell_size(text, width - 3)}..."


def merge_screen(result: MergeResult) -> list[str]:
    under = f", under receipt {result.receipt}" if result.receipt else ""
    sources = ", ".join(f"{name} {records:,}" for name, records in result.sources.items())
    sentences = [
        f"Wrote {count(result.entities, 'merged record')} to {result.output}{under}.",
        f"They come from {count(sum(result.sources.values()), 'record')} ({sources}), "
        f"and {result.merged:,} of them from more than one.",
    ]
    if result.new_entities < result.entities + result.quarantined:
        sentences.append(
            f"Since the last merge {result.new_entities:,} are new, and {result.retired_entities:,} joined others."
        )
    if result.quarantined:
        sentences.append(
            f"Held back in {result.quarantine}: {count(result.quarantined, 'record')} that would break the schema."
        )
    if result.defused:
        sentences.append(f"{count(result.defused, 'cell')} got a leading ' so that no spreadsheet runs them.")
    return paragraphs([*sentences, *result.notes], "", "  ")


def _fitted(text: str, width: int) -> list[str]:
    plain = printable(inline(text)).replace("\t", " ")
    lines = [piece for line in wrapped(plain, width=width) for piece in chop_cells(line, width)]
    if len(lines) > MAX_LINES:
        lines[MAX_LINES - 1 :] = [clipped(" ".join(lines[MAX_LINES - 1 :]), width)]
    return lines

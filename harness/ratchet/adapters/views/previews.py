"""Shows what the steps did, and finished records beside their source rows, in a terminal."""

import json
from collections.abc import Sequence
from functools import partial

from pydantic import JsonValue

from ratchet.adapters.evaluation.scores import SourceScore
from ratchet.adapters.previews import Outlines, Preview, SentRows
from ratchet.adapters.views.rows import accounts, flow
from ratchet.core.views.text import WIDTH, count, inline, paragraphs, value, wrapped

MAX_NAME_LENGTH = 30
MIN_LABEL_WIDTH = 36
MORE = ", ..."


def flow_lines(
    before: SourceScore | None,
    after: SourceScore,
    title: str = "",
    outlines: Outlines | None = None,
    preview: Preview | None = None,
) -> list[str]:
    """Return a table of the steps and the key, if there are any, and the account of every source row."""
    entries = flow(before, after, outlines)
    lines = []
    if entries:
        rows = [("rows in", "out"), *((entry.rows_in, entry.rows_out) for entry in entries)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        heading, *figures = (f"{rows_in:>{widths[0]}}   {out:>{widths[1]}}" for rows_in, out in rows)
        room = WIDTH - len(heading) - 2
        if outlines is None:
            room = min(room, MIN_LABEL_WIDTH)
        lines.append(f"{inline(title):<{room}}  {heading}")
        dropped = {rows.step: rows for rows in preview.dropped} if preview else {}
        for entry, cells in zip(entries, figures, strict=True):
            first, *rest = wrapped(entry.label, f"{entry.sign:<2}", "    ", max(room, MIN_LABEL_WIDTH))
            lines += [f"{first:<{room}}  {cells}".rstrip(), *rest, *paragraphs(entry.remarks, "    ")]
            if entry.step in dropped:
                shown = dropped[entry.step]
                where = f" of {inline(shown.file)}" if shown.file else ""
                lines += sent_lines(shown.sent, "      ", with_blanks=True, after_number=where)
    return lines + paragraphs(accounts(before, after), "", "  ")


def record_lines(preview: Preview) -> list[str]:
    lines = []
    for shown in preview.records:
        sent = shown.sent
        lines.append(f"  record {shown.record:,}, from {count(len(sent.rows) + sent.more_rows, 'source row')}")
        lines += sent_lines(sent, "    ")
        if sent.more_rows:
            lines.append(f"    and {count(sent.more_rows, 'more row')}")
        lines += _output_lines(shown.output)
    return lines


def sent_lines(sent: SentRows, indent: str, *, with_blanks: bool = False, after_number: str = "") -> list[str]:
    """Show each row's cells by their headers."""
    lines = []
    for row in sent.rows:
        pairs = zip(sent.columns, row.cells, strict=True)
        cells = [f"{_name(column)} {value(cell, WIDTH)}" for column, cell in pairs if cell or with_blanks]
        lines += _packed(cells or ["blank"], f"{indent}row {row.row:,}{after_number}: ", f"{indent}    ")
        if sent.more_columns and len(lines[-1]) + len(MORE) <= WIDTH:
            lines[-1] += MORE
    return lines


def record_text(output: dict[str, JsonValue]) -> str:
    """Return a record as JSON, with a line for each key and for each object in a list."""
    encode = partial(json.dumps, ensure_ascii=False)
    entries = []
    for key, part in output.items():
        text = encode(part)
        if isinstance(part, list) and part and isinstance(part[0], dict):
            text = "[\n    " + ",\n    ".join(map(encode, part)) + "\n  ]"
        entries.append(f"  {encode(key)}: {text}")
    return "{\n" + ",\n".join(entries) + "\n}"


def _output_lines(output: dict[str, JsonValue]) -> list[str]:
    """Put the plain values first, and then each item of a list of objects on a line of its own."""
    plain = []
    items = []
    for key, part in output.items():
        if isinstance(part, list) and part and isinstance(part[0], dict):
            for position, item in enumerate(part):
                pieces = _pieces("", item) if isinstance(item, dict) else [str(item)]
                items += _packed(pieces, f"       {_name(key)}[{position}]: ", " " * 11)
        else:
            plain += _pieces(key, part)
    return _packed(plain, "    -> ", " " * 7) + items


def _pieces(path: str, part: JsonValue) -> list[str]:
    if isinstance(part, dict) and part:
        return [piece for key, inner in part.items() for piece in _pieces(f"{path}.{key}" if path else key, inner)]
    if isinstance(part, list) and len(json.dumps(part, ensure_ascii=False)) > MIN_LABEL_WIDTH:
        return [piece for position, inner in enumerate(part) for piece in _pieces(f"{path}[{position}]", inner)]
    return [f"{_name(path)} {value(part, WIDTH)}"]


def _name(name: str) -> str:
    name = inline(name)
    return name if len(name) <= MAX_NAME_LENGTH else f"{name[:12]}...{name[15 - MAX_NAME_LENGTH :]}"


def _packed(pieces: Sequence[str], first: str, rest: str) -> list[str]:
    """Fill lines with pieces and commas. A piece is cut only if it is too long for a line of its own."""
    lines = [first]
    for position, piece in enumerate(pieces, 1):
        room = WIDTH - len(rest) - 1
        text = piece if len(piece) <= room else f"{piece[: room - 3]}..."
        if position < len(pieces):
            text += ","
        if len(lines[-1]) + len(text) > WIDTH:
            lines.append(rest)
        lines[-1] += f"{text} "
    return [line.rstrip() for line in lines]

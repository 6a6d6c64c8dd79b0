"""Labelled data as rows, and a prompt filled in from one."""

import json
import posixpath
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ratchet.prompts.config import Columns
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import sha256

Record = Mapping[str, object]
PLACEHOLDER = re.compile(r"\{([^{}\n]+)\}")
MEDIA_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}


@dataclass(frozen=True)
class Image:
    media_type: str
    sha256: str
    data: bytes = field(repr=False, compare=False)


@dataclass(frozen=True, eq=False)
class Row:
    id: str
    key: str
    """Its group, else its id."""
    label: str
    fields: Mapping[str, str]
    """All that a prompt can be filled from. The id, the group and the label are not here."""
    digest: str
    """Of its input, whatever the letter case and the spacing."""
    images: tuple[Image, ...] = ()
    prediction: str = ""

    @property
    def input(self) -> str:
        return self.fields["input"]


def digest(*values: object) -> str:
    """The SHA-256 of canonical JSON."""
    return sha256(json.dumps(values, sort_keys=True, separators=(",", ":")).encode())


def render(prompt: str, row: Row) -> str:
    """In one pass, so that braces in an input stay as they are; so do braces round anything but a column."""
    return PLACEHOLDER.sub(lambda match: row.fields.get(match[1], match[0]), prompt)


def placeholders(prompt: str, row: Row) -> set[str]:
    return set(PLACEHOLDER.findall(prompt)) & row.fields.keys()


def read_table(content: bytes, name: str) -> list[Record]:
    if name.lower().endswith(".jsonl") and (records := _plain_json_lines(content)):
        return records
    from ratchet import readers as reading

    with tempfile.TemporaryDirectory(prefix="ratchet-") as folder:
        path = Path(folder, Path(name).name)
        path.write_bytes(content)
        return [row for batch in reading.open_table(path, reading.detect(path)).batches() for row in batch.to_dicts()]


def rows_of(records: Iterable[Record], columns: Columns, name: str, read: Callable[[str], bytes]) -> list[Row]:
    """`read` gives the content of an image, by the path in its cell."""
    table = [{str(header): text(cell) for header, cell in record.items()} for record in records]
    if not table:
        raise InputError(f"{name} has no rows.", "add labelled rows to it")
    headers = list(dict.fromkeys(header for record in table for header in record))
    roles = _roles(headers, columns, name)
    others = [header for header in headers if header not in roles.values() and header not in Columns.model_fields]
    rows, copies = [], Counter[str]()
    for number, record in enumerate(table, 1):
        cells = {role: record.get(header, "") for role, header in roles.items()}
        where, given = f"Record {number:,} of {name}", cells.get("input", "")
        images = tuple(_image(path, where, read) for path in _paths(cells.get("images", ""), where))
        for role in ("id", "label", *(["input"] * (not images))):
            if role in cells and not cells[role].strip():
                raise InputError(f"{where} has no {role}.", "fill it in, or remove the record")
        same = "\n".join([" ".join(given.casefold().split()), *(image.sha256 for image in images)])
        hashed = sha256(same.encode(errors="replace"))[:16]
        copies[hashed] += 1
        # Without ids a row is known by its input, which neither the order of the rows nor a new row can change.
        row_id = cells["id"].strip() if "id" in cells else f"{hashed}-{copies[hashed]}"
        fields = {**{header: record.get(header, "") for header in others}, "input": given}
        key = cells.get("group", "").strip() or row_id
        rows.append(Row(row_id, key, cells["label"].strip(), fields, hashed, images, cells.get("prediction", "")))
    repeated, times = Counter(row.id for row in rows).most_common(1)[0]
    if times > 1:
        raise InputError(f"{name} has the id {repeated!r} {times:,} times.", "give each row an id of its own")
    return rows


def data_digest(rows: Iterable[Row]) -> str:
    ordered = sorted(rows, key=lambda row: row.id)
    return digest([(row.id, row.key, row.label, row.fields, row.digest) for row in ordered])


def text(cell: object) -> str:
    if cell is None or cell != cell:  # NaN, which is how pandas spells a blank.
        return ""
    if isinstance(cell, str):
        return cell
    return json.dumps(cell, ensure_ascii=False, default=str) if isinstance(cell, bool | list | dict) else str(cell)


def _plain_json_lines(content: bytes) -> list[Record]:
    """Spares the usual file the import of polars. Anything else is left to the reader, which can name its fault."""
    try:
        records = [json.loads(line) for line in content.decode("utf-8-sig").split("\n") if line.strip()]
    except (ValueError, RecursionError):
        return []
    return records if all(isinstance(record, dict) for record in records) else []


def _roles(headers: list[str], columns: Columns, name: str) -> dict[str, str]:
    """By role, the header that has it."""
    folded = {header.strip().casefold(): header for header in headers}
    needed = {"label", "images" if columns.images else "input", *columns.model_fields_set}
    roles = {}
    for role, wanted in columns.model_dump(exclude_none=True).items():
        if header := wanted if wanted in headers else folded.get(wanted.strip().casefold()):
            roles[role] = header
        elif role in needed:
            raise InputError(
                f"{name} has no column {wanted!r}; it has {', '.join(headers[:20])}.",
                f'name the right one: columns.{role} = "..." in the config, or --column {role}=HEADER on prompt new',
            )
    if roles["label"] == roles.get("input"):
        raise InputError(f"The input and the label of {name} are one column.", "correct columns in the config")
    return roles


def _paths(cell: str, where: str) -> list[str]:
    if not cell.startswith("["):
        return [cell.strip()] if cell.strip() else []
    try:
        return [str(path) for path in json.loads(cell)]
    except ValueError:
        raise InputError(f"{where} has a broken list of images.", 'write it as ["a.png", "b.png"]') from None


def _image(path: str, where: str, read: Callable[[str], bytes]) -> Image:
    kind = MEDIA_TYPES.get(posixpath.splitext(path)[1].lower())
    if kind is None:
        raise InputError(f"{where} names {path!r}, which is no image.", f"use one of {', '.join(MEDIA_TYPES)}")
    content = read(path)
    return Image(f"image/{kind}", sha256(content), content)

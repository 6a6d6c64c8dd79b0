"""Reads labelled rows from a file or from the user's function."""

import codecs
import json
import posixpath
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from ratchet.prompts.config import DatasetColumns, PromptConfig
from ratchet.prompts.dataset.rows import LabelledRow, RowImage
from ratchet.prompts.digests import text_digest
from ratchet.prompts.model_config import FUNCTION
from ratchet.prompts.user_functions import load_function
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, sha256

Record = Mapping[str, object]
ReadFile = Callable[[str], bytes]
MEDIA_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
MAX_HEADERS_NAMED = 20
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


def load_rows(config: PromptConfig, files: Files, read: ReadFile) -> list[LabelledRow]:
    """Return a prompt's labelled data. Code comes from `files`, and `read` gives the data file and its images."""
    if FUNCTION.fullmatch(config.data):
        folder = ""
        records = load_function(files, config.data).call_for_list()
        if not all(isinstance(record, Mapping) for record in records):
            raise InputError(f"{config.data} gave something other than dicts.", "have it give one dict for each row")
    else:
        folder = posixpath.dirname(config.data)
        records = read_records(read(config.data), config.data)
    return build_rows(records, config.columns, config.data, lambda path: read(posixpath.join(folder, path)))


def read_records(content: bytes, name: str) -> list[Record]:
    if name.lower().endswith(JSON_SUFFIXES) and (records := _plain_json(content)):
        return records
    from ratchet import readers  # noqa: PLC0415 - it loads polars, which is slow

    with tempfile.TemporaryDirectory(prefix="ratchet-") as folder:
        path = Path(folder, Path(name).name)
        path.write_bytes(content)
        table = readers.open_table(path, readers.detect(path))
        return [record for batch in table.batches() for record in batch.to_dicts()]


def build_rows(
    records: Iterable[Record], columns: DatasetColumns, name: str, read_image: ReadFile
) -> list[LabelledRow]:
    """Check the records and turn them into rows. `name` is what errors call the data."""
    table = [_as_text(record) for record in records]
    if not table:
        raise InputError(f"{name} has no rows.", "add labelled rows to it")
    headers = list(dict.fromkeys(header for record in table for header in record))
    roles = _headers_by_role(headers, columns, name)
    # A slice, such as the customer, may be worth telling the model.
    reserved = {header for role, header in roles.items() if role != "slice"}
    reserved |= DatasetColumns.model_fields.keys() - {"slice"}
    extra_headers = [header for header in headers if header not in reserved]
    rows = []
    copies = Counter[str]()
    for number, record in enumerate(table, 1):
        where = f"Record {number:,} of {name}"
        cells = {role: record.get(header, "") for role, header in roles.items()}
        images = tuple(_load_image(path, where, read_image) for path in _image_paths(cells.get("images", ""), where))
        _require_cells(cells, ("id", "label") if images else ("id", "label", "input"), where)
        fields = {header: record.get(header, "") for header in extra_headers}
        fields["input"] = cells.get("input", "")
        digest = _input_digest(fields["input"], images)
        copies[digest] += 1
        # Without ids a row is known by its input, which neither the order of the rows nor a new row can change.
        row_id = cells["id"].strip() if "id" in cells else f"{digest}-{copies[digest]}"
        key = cells.get("group", "").strip() or row_id
        prediction, part = cells.get("prediction", ""), cells.get("slice", "").strip()
        rows.append(LabelledRow(row_id, key, cells["label"].strip(), fields, digest, images, prediction, part))
    _require_unique_ids(rows, name)
    return rows


def cell_text(cell: object) -> str:
    if cell is None or cell != cell:  # NaN, which is how pandas spells a blank.
        return ""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool | list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return str(cell)


def _as_text(record: Record) -> dict[str, str]:
    return {str(header): cell_text(cell) for header, cell in record.items()}


def _plain_json(content: bytes) -> list[Record]:
    """Read the usual files without polars, so that a label that is an object stays one.

    Return nothing for any other, so that the reader can name its fault.
    """
    content = content.removeprefix(codecs.BOM_UTF8).strip()
    try:
        if content.startswith(b"["):
            records: list[Record] = json.loads(content)
        else:
            records = [json.loads(line) for line in content.splitlines() if line.strip()]
    except (ValueError, RecursionError):
        return []
    # A single object may be a wrapper round the rows.
    is_rows = len(records) > 1 and all(isinstance(record, dict) for record in records)
    return records if is_rows else []


def _headers_by_role(headers: list[str], columns: DatasetColumns, name: str) -> dict[str, str]:
    folded = {header.strip().casefold(): header for header in headers}
    required = {"label", "images" if columns.images else "input", *columns.model_fields_set}
    roles = {}
    for role, wanted in columns.model_dump(exclude_none=True).items():
        header = wanted if wanted in headers else folded.get(wanted.strip().casefold())
        if header:
            roles[role] = header
        elif role in required:
            raise InputError(
                f"{name} has no column {wanted!r}; it has {', '.join(headers[:MAX_HEADERS_NAMED])}.",
                f'name the right one: columns.{role} = "..." in the config, or --column {role}=HEADER on prompt new',
            )
    if roles["label"] == roles.get("input"):
        raise InputError(f"The input and the label of {name} are one column.", "correct columns in the config")
    return roles


def _require_cells(cells: Mapping[str, str], roles: Iterable[str], where: str) -> None:
    for role in roles:
        if role in cells and not cells[role].strip():
            raise InputError(f"{where} has no {role}.", "fill it in, or remove the record")


def _require_unique_ids(rows: Iterable[LabelledRow], name: str) -> None:
    [(commonest, times)] = Counter(row.id for row in rows).most_common(1)
    if times > 1:
        raise InputError(f"{name} has the id {commonest!r} {times:,} times.", "give each row an id of its own")


def _input_digest(text: str, images: Sequence[RowImage]) -> str:
    normalized = " ".join(text.casefold().split())
    return text_digest("\n".join([normalized, *(image.sha256 for image in images)]))[:16]


def _image_paths(cell: str, where: str) -> list[str]:
    if not cell.startswith("["):
        return [cell.strip()] if cell.strip() else []
    try:
        return [str(path) for path in json.loads(cell)]
    except ValueError:
        raise InputError(f"{where} has a broken list of images.", 'write it as ["a.png", "b.png"]') from None


def _load_image(path: str, where: str, read: ReadFile) -> RowImage:
    kind = MEDIA_TYPES.get(posixpath.splitext(path)[1].lower())
    if kind is None:
        raise InputError(f"{where} names {path!r}, which is not an image.", f"use one of {', '.join(MEDIA_TYPES)}")
    content = read(path)
    return RowImage(f"image/{kind}", sha256(content), content)

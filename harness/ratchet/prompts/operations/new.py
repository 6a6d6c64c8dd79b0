"""`prompt new`: makes a first prompt and its config from labelled data, and commits them with a receipt."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from ratchet.core import landing
from ratchet.core.audit.adopt import adoption_receipt
from ratchet.core.change import Answer
from ratchet.core.gaps import Gap
from ratchet.core.receipts.receipt import Decision, Step
from ratchet.prompts.committed import is_uncommitted, read_from_disk
from ratchet.prompts.config import TRACK_NAME, PromptConfig, PromptsConfig
from ratchet.prompts.config_edits import set_value
from ratchet.prompts.dataset.reading import load_rows
from ratchet.prompts.dataset.rows import LabelledRow
from ratchet.prompts.dataset.split import KnownSides
from ratchet.prompts.evaluator import PromptEvaluator
from ratchet.prompts.scorers.answers import NUMBER, read_json
from ratchet.prompts.scorers.json_fields import JsonScorer
from ratchet.prompts.scorers.scorer import AbsoluteErrorScorer, ExactScorer
from ratchet.prompts.task import load_task
from ratchet.prompts.templates import is_chat_file
from ratchet.workspace.config import CONFIG, load_config, locate
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Overlay, decode, read_text, sha256
from ratchet.workspace.models import parse
from ratchet.workspace.workspace import Workspace

MAX_NUMERIC_CLASSES = 2
"""More distinct numbers than this are taken for grades."""


def new(
    workspace: Workspace, name: str, settings: Mapping[str, Any], first_file: Path | None, answer: Answer
) -> list[str]:
    """Commit a prompt with these settings and the text of this file, and return the paths that were committed."""
    first_text = decode(first_file.read_bytes(), str(first_file)) if first_file else None
    chat = f"prompts/{name}.json"
    is_chat = is_chat_file(first_file.name) if first_file else workspace.disk.read(chat) is not None
    path = chat if is_chat else f"prompts/{name}.md"
    files: dict[str, bytes | None] = {}

    def read(data_path: str) -> bytes:
        """Read a data file or an image, and add it to the commit if git lacks it."""
        content = read_from_disk(workspace, data_path)
        location = workspace.location(locate(data_path, workspace.root))
        if is_uncommitted(workspace, location):
            files[location] = content
        return content

    with workspace.locked():
        head = workspace.repo.head()
        if name in load_config(head).section(PromptsConfig).prompts or head.read(path) is not None:
            raise InputError(f"There is a prompt {name}, or a file {path}, already.", "choose another name")
        table = {"prompt": path, **settings}
        rows = load_rows(parse(PromptConfig, table, "the command's options"), head, read)
        table.setdefault("score", _score_for(rows))
        text = first_text or read_text(workspace.disk, path) or _draft(rows, table["score"])
        files[path] = text.encode()
        config = _with_prompt(read_text(head, CONFIG) or "", name, table)
        files[CONFIG] = config.encode()
        proposed = Overlay(head, files)
        # Loading the task raises if anything about it is wrong, before anything is committed.
        task = load_task(name, load_config(proposed).section(PromptsConfig).prompts[name], proposed, read, KnownSides())
        task.incumbent.require_sendable(rows[0])
        gap = Gap(kind="request", source=name, records=len(rows), message=f"{path} is a new prompt.")
        step = Step(path=path, before=None, after=sha256(text.encode()))
        decision = Decision(answer=answer, reason="The first version, which nothing has measured yet.")
        evidence = PromptEvaluator(head, name).evidence({path: text, CONFIG: config})
        receipt = adoption_receipt(head, TRACK_NAME, gap, [step], evidence, decision)
        landing.land(workspace, head, [receipt], files)
    return sorted(files)


def _score_for(rows: list[LabelledRow]) -> str:
    labels = {row.label for row in rows}
    if len(labels) > MAX_NUMERIC_CLASSES and all(map(NUMBER.fullmatch, labels)):
        return "absolute-error"
    return "json" if all(isinstance(read_json(label), dict) for label in labels) else "exact"


def _draft(rows: list[LabelledRow], score: str) -> str:
    if score == "absolute-error":
        grades = [float(grade) for grade in AbsoluteErrorScorer(rows).canonical_labels.values()]
        return f"Grade this from {min(grades):g} to {max(grades):g}. Reply with the number only.\n\n{{input}}\n"
    if score == "json":
        return f"Reply with one JSON object only. Its fields are: {', '.join(JsonScorer(rows).fields)}.\n\n{{input}}\n"
    if classes := ExactScorer(rows).classes:
        return f"Label this as one of: {', '.join(classes)}. Reply with the label only.\n\n{{input}}\n"
    return "Reply with the answer only.\n\n{input}\n"


def _with_prompt(config: str, name: str, table: Mapping[str, Any]) -> str:
    document = tomlkit.parse(config)
    entry = tomlkit.table()
    for key, setting in table.items():
        set_value(entry, key, setting)
    if "model" not in table:
        entry.add(tomlkit.comment('model = { protocol = "openai", base_url = "http://127.0.0.1:8080/v1", name = "" }'))
    document.setdefault("prompts", tomlkit.table(is_super_table=True))[name] = entry
    return tomlkit.dumps(document)

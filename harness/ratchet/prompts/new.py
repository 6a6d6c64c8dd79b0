"""`prompt new`: a first prompt and its config, from a file of labelled data, committed with a receipt."""

from collections.abc import Mapping
from typing import Any

import tomlkit

from ratchet.core import landing
from ratchet.core.audit.adopt import adoption_receipt
from ratchet.core.change import Answer
from ratchet.core.gaps import Gap
from ratchet.core.receipts.receipt import Decision, Step
from ratchet.prompts import scoring, task
from ratchet.prompts.committed import on_disk, untracked
from ratchet.prompts.config import TRACK_NAME, PromptConfig, PromptsConfig
from ratchet.prompts.data import Row
from ratchet.prompts.evidence import PromptEvidence
from ratchet.workspace.config import CONFIG, load_config, locate
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Overlay, read_text, sha256
from ratchet.workspace.models import parse
from ratchet.workspace.workspace import Workspace

MAX_CODES = 2
"""More distinct numbers than this are taken for grades."""


def new(workspace: Workspace, name: str, given: Mapping[str, Any], start: str | None, answer: Answer) -> list[str]:
    """`given` holds keys of the prompt's config, and `start` its first text. Returns the paths that were committed."""
    path, files = f"prompts/{name}.md", dict[str, bytes | None]()

    def read(location: str) -> bytes:
        content = on_disk(workspace, location)
        if untracked(workspace, plain := workspace.location(locate(location, workspace.root))):
            files[plain] = content
        return content

    with workspace.locked():
        head = workspace.repo.head()
        if name in load_config(head).section(PromptsConfig).prompts or head.read(path) is not None:
            raise InputError(f"There is a prompt {name}, or a file {path}, already.", "choose another name")
        table = {"prompt": path, **given}
        rows = task.ingest(parse(PromptConfig, table, "the command's options"), head, read)
        table.setdefault("score", "absolute-error" if _are_grades(rows) else "exact")
        text = start or read_text(workspace.disk, path) or _draft(rows, table["score"])
        files |= {path: text.encode(), CONFIG: _with_prompt(read_text(head, CONFIG) or "", name, table).encode()}
        proposed = Overlay(head, files)
        task.load(name, load_config(proposed).section(PromptsConfig).prompts[name], proposed, read, set())
        gap = Gap(kind="request", source=name, records=len(rows), message=f"{path} is a new prompt.")
        step = Step(path=path, before=None, after=sha256(text.encode()))
        decision = Decision(answer=answer, reason="The first version, which nothing has measured yet.")
        receipt = adoption_receipt(head, TRACK_NAME, gap, [step], PromptEvidence.of(name, None), decision)
        landing.land(workspace, head, [receipt], files)
    return sorted(files)


def _are_grades(rows: list[Row]) -> bool:
    labels = {row.label for row in rows}
    return len(labels) > MAX_CODES and all(map(scoring.NUMBER.fullmatch, labels))


def _draft(rows: list[Row], score: str) -> str:
    if score == "absolute-error":
        grades = [float(grade) for grade in scoring.absolute_error(rows).spelling.values()]
        return f"Grade this from {min(grades):g} to {max(grades):g}. Reply with the number only.\n\n{{input}}\n"
    if classes := scoring.exact(rows).classes:
        return f"Label this as one of: {', '.join(classes)}. Reply with the label only.\n\n{{input}}\n"
    return "Reply with the answer only.\n\n{input}\n"


def _with_prompt(config: str, name: str, table: Mapping[str, Any]) -> str:
    document, entry = tomlkit.parse(config), tomlkit.table()
    for key, setting in table.items():
        if isinstance(setting, dict):
            inline = tomlkit.inline_table()
            inline.update(setting)
            setting = inline
        entry[key] = setting
    if "model" not in table:
        entry.add(tomlkit.comment('model = { protocol = "openai", base_url = "http://127.0.0.1:8080/v1", name = "" }'))
    document.setdefault("prompts", tomlkit.table(is_super_table=True))[name] = entry
    return tomlkit.dumps(document)

"""Finds the edit that `prompt compare` is to measure, and refuses one that could not be measured fairly."""

import json
from dataclasses import dataclass, replace

from ratchet.prompts.committed import CommittedPrompt, uncommitted_inputs
from ratchet.prompts.config import PromptsConfig
from ratchet.prompts.config_edits import ConfigEdit
from ratchet.prompts.evaluator import ChangedFiles, PromptEvaluator
from ratchet.prompts.results import Margin
from ratchet.prompts.scorers.custom import CustomScorer
from ratchet.prompts.search.candidates import PromptCandidate
from ratchet.prompts.setups import prompt_files, read_setups, setup_digests, setup_path
from ratchet.prompts.version import PromptVersion
from ratchet.prompts.working_files import WorkingFiles, deciding_files
from ratchet.workspace.config import CONFIG, load_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, Recording, exact_text
from ratchet.workspace.workspace import Workspace

EDIT = "The edit"
REQUEST_KEYS = ("name", "base_url", "system", "temperature", "max_tokens", "options")


@dataclass(frozen=True)
class Comparison:
    """An edit that is ready to be measured."""

    prompt: CommittedPrompt
    config_edit: ConfigEdit
    edited: ChangedFiles
    """The files of the prompt that the person has changed, apart from the config."""
    files: ChangedFiles
    """All that would land."""
    candidate: PromptCandidate
    left_out: list[str]
    """The changes to the data, the scorer and the config that are neither measured nor landed."""

    @classmethod
    def find(cls, workspace: Workspace, name: str, margin_points: float | None) -> "Comparison":
        if margin_points is not None and not 0 < margin_points < 100:
            raise InputError("--margin is in points: hundredths of the scale.", "give a number above 0 and below 100")
        head = workspace.repo.head()
        prompt = CommittedPrompt.at(workspace, head, name)
        prompt.require_measurable()
        working = WorkingFiles(workspace, head)
        if name not in load_config(working).section(PromptsConfig).prompts:
            raise InputError(f"The {CONFIG} on disk no longer has the prompt {name}.", "put it back")
        config_edit = ConfigEdit.between(head, working, name)
        evaluator = PromptEvaluator(head, name, config_edit, prompt.files)
        edited = _edited_files(working, name)
        files = {**edited, **evaluator.config_and_prompt(list(edited))}
        after = evaluator.after(files)
        _require_an_edit(head, after, name, files)

        margin = Margin(points=margin_points, span=prompt.task.scorer.span) if margin_points else None
        loaded = Recording(after)
        prompt = _warned_of_scorer(prompt.against(loaded, margin), edited)
        assert prompt.task.edit
        _require_own_files(prompt, edited, loaded)
        _require_settings_to_arrive(prompt.task.incumbent, prompt.task.edit)
        prompt.task.edit.require_sendable(prompt.task.rows[0])
        other_text = _other_text(head, name, edited), _other_text(after, name, edited)
        candidate = PromptCandidate(EDIT, prompt.task.edit, evaluator.digest_of_edit(files), other_text)
        unused_files = [path for path in uncommitted_inputs(workspace, name) if path not in {CONFIG, *files}]
        return cls(
            prompt, config_edit, edited, files, candidate, [*_keys_left_out(after, working, name), *unused_files]
        )


def _edited_files(working: WorkingFiles, name: str) -> dict[str, str | None]:
    head = working.head
    own = prompt_files(working.read(CONFIG))[name]
    if working.read(own) is None:
        raise InputError(f"There is no file {own}, or git ignores it.", "put it there, or correct its path")
    removed = [path for path in deciding_files(head, name) if path in working.changed and working.read(path) is None]
    changed = [path for path in deciding_files(working, name) if path in working.changed]
    return {path: exact_text(working, path) for path in (*removed, *changed) if working.read(path) != head.read(path)}


def _require_an_edit(head: Files, after: Files, name: str, files: ChangedFiles) -> None:
    has_same_setup = setup_digests(head).get(setup_path(name)) == setup_digests(after).get(setup_path(name))
    if files.keys() <= {CONFIG} and has_same_setup:
        raise InputError(
            f"Nothing that decides the replies of {name} differs from the last commit.",
            "edit its prompt, model or runner; if the edit is committed already, git reset --soft HEAD~",
        )


def _require_own_files(prompt: CommittedPrompt, edited: ChangedFiles, loaded: Recording) -> None:
    """Refuse an edited file that a side would read from disk. Two sides that are the same prove any margin."""
    incumbents_files = deciding_files(prompt.head, prompt.task.name)
    for path, text in edited.items():
        is_missed_by_edit = text is not None and path in prompt.head.entries and path not in loaded.contents
        if is_missed_by_edit or (path in incumbents_files and path not in prompt.files.contents):
            raise InputError(
                f"{path} is not loaded along with the runner, so both sides would read your edit of it from disk.",
                "put the edit in a file of another name and use that; or import it at the top, commit that, and adopt",
            )


def _require_settings_to_arrive(incumbent: PromptVersion, edit: PromptVersion) -> None:
    """Refuse a new setting that a runner is never told of, since it would land as if it had been measured."""
    old, new = incumbent.endpoint, edit.endpoint
    if new.runner is None or new.runner.requires("model"):
        return
    keys = {key for key in REQUEST_KEYS if getattr(old.config, key) != getattr(new.config, key)}
    keys &= new.config.model_fields_set
    if edit.is_chat:
        keys.discard("system")
    if old.runner is None or old.runner.digest != new.runner.digest:
        keys.discard("name")  # It is a label for the new code.
    if keys:
        raise InputError(
            f"{new.runner.name} is not told of model.{min(keys)}, so that edit would have no effect on the test.",
            "give the runner a parameter `model`, which then gets the model's settings, or edit the runner itself",
        )


def _warned_of_scorer(prompt: CommittedPrompt, edited: ChangedFiles) -> CommittedPrompt:
    task = prompt.task
    shared = (
        sorted(task.scorer.function.sources.keys() & edited.keys()) if isinstance(task.scorer, CustomScorer) else []
    )
    if not shared:
        return prompt
    note = f"The scorer uses {shared[0]} too. It scored as committed, and any edit of it there lands untested."
    return replace(prompt, task=replace(task, notes=[*task.notes, note]))


def _other_text(files: Files, name: str, edited: ChangedFiles) -> str:
    setup = read_setups(files).get(name)
    if setup is None:
        return ""
    code = [(files.read(path) or b"").decode(errors="replace") for path in setup.files if path in edited]
    return "\n".join([json.dumps(setup.settings, ensure_ascii=False, default=str), *code])


def _keys_left_out(after: Files, working: Files, name: str) -> list[str]:
    landed, wanted = load_config(after).document, load_config(working).document
    old, new = landed["prompts"][name], wanted["prompts"][name]
    keys = [key for key in {**old, **new} if old.get(key) != new.get(key)]
    return keys or ([] if landed == wanted else [f"the rest of {CONFIG}"])

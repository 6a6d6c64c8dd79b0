"""A prompt as one commit has it, with the workspace's ledger and its cache of replies."""

import posixpath
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ratchet.prompts.clients.budget import RunBudget
from ratchet.prompts.clients.cache import ReplyCache
from ratchet.prompts.clients.client import ModelClient
from ratchet.prompts.clients.process_state import OwnProcess, ProcessState
from ratchet.prompts.config import PromptConfig, PromptsConfig
from ratchet.prompts.dataset.rows import LabelledRow
from ratchet.prompts.dataset.split import rows_in
from ratchet.prompts.digests import short_digest
from ratchet.prompts.holdout.git_store import GitLedgerStore
from ratchet.prompts.holdout.ledger import Ledger
from ratchet.prompts.measuring import score_without_calls
from ratchet.prompts.model_config import FUNCTION
from ratchet.prompts.results import GATE_VERSION, Margin
from ratchet.prompts.scorers.scorer import ScoredReply
from ratchet.prompts.task import PromptTask, load_task
from ratchet.prompts.version import PromptVersion, resolve_config
from ratchet.workspace.config import CONFIG, load_config, locate
from ratchet.workspace.errors import InputError, SetupError
from ratchet.workspace.files import LFS_POINTER, Files, Folder, Recording, refuse_lfs_pointer, sha256
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace


@dataclass(frozen=True)
class CommittedPrompt:
    workspace: Workspace
    head: Tree
    files: Recording
    ledger: Ledger
    task: PromptTask
    start: ProcessState
    """The process as it was before any of the user's code ran."""

    @classmethod
    def at(
        cls, workspace: Workspace, head: Tree, name: str, gate_version: str = GATE_VERSION, files: Files | None = None
    ) -> "CommittedPrompt":
        """Load a prompt as that version of the gate read it. `files` stands in for the commit, but not for its data."""
        start = ProcessState.now()
        recording = Recording(files or head)
        config = _prompt_config(files or head, name, recording)
        if gate_version == "1" and config.model:
            config = config.model_copy(update={"model": config.model.with_version_1_defaults()})
        ledger = Ledger.read(GitLedgerStore(workspace))
        read = partial(_read_data, workspace, head)
        depends = _depends_digest(workspace, config)
        task = load_task(name, config, recording, read, ledger.known_sides(name, config), depends)
        return cls(workspace, head, recording, ledger, replace(task, gate_version=gate_version), start)

    @property
    def path(self) -> str:
        return self.task.incumbent.path

    def against(self, edited: Files, margin: Margin | None) -> "CommittedPrompt":
        """Return the same prompt, set against its version in `edited`. The data and the scorer stay the commit's."""
        incumbent = self.task.incumbent
        incumbent_setup = incumbent.setup
        files = Recording(edited)
        # What the edit's code sets as it is imported must not reach the incumbent's model or the scorer.
        state = ProcessState.now()
        try:
            config = _prompt_config(edited, self.task.name, files)
            edit = PromptVersion.load(config, files, _depends_digest(self.workspace, config))
        finally:
            state.restore()
        if self.task.config.budget.dollars and not edit.endpoint.config.price:
            raise InputError("The budget is in dollars, and the edited model has no price.", "add model.price")
        if edit.setup != incumbent_setup:
            incumbent = incumbent.isolated(self._own_process(self.task.config, self.files))
            edit = edit.isolated(self._own_process(config, files))
        return replace(self, task=replace(self.task, incumbent=incumbent, edit=edit, margin=margin))

    def _own_process(self, config: PromptConfig, files: Recording) -> OwnProcess:
        return OwnProcess(self.start, files.contents, [name for name in (config.config, config.base) if name])

    def require_measurable(self) -> None:
        """Stop before any call if the replies would not be those of the commit's prompt."""
        self.task.incumbent.require_sendable(self.task.rows[0])
        depends = [location for path in self.task.config.depends if _is_inside(location := posixpath.normpath(path))]
        if changed := depends and self.workspace.repo.uncommitted(depends):
            raise SetupError(
                f"{changed[0]} is not as it was committed, and both sides of a test would read it from disk.",
                "commit it; or to compare two versions, keep both files and point the runner at the new one",
            )

    def record_split(self) -> None:
        self.ledger.record_split(self.task.name, self.task.config, self.task.split)

    @contextmanager
    def open_client(self, max_calls: int | None = None, *, use_cache: bool = True) -> Iterator[ModelClient]:
        limits = self.task.config.budget
        path = self.workspace.repo.state_dir / "replies" / "replies.sqlite" if use_cache else None
        with closing(ReplyCache(path)) as cache:
            yield ModelClient(cache, RunBudget(limits.model_copy(update={"calls": max_calls or limits.calls})))

    def cached_train_results(self, client: ModelClient) -> dict[LabelledRow, ScoredReply]:
        """Return the incumbent's results on train, as far as the cache has them."""
        rows = rows_in(self.task.split.train)
        cached = map(client.cached_reply, self.task.incumbent.requests(rows))
        replies = {row: reply for row, reply in zip(rows, cached, strict=True) if reply}
        return score_without_calls(self.task.scorer, client, replies)


def read_from_disk(workspace: Workspace, path: str) -> bytes:
    file = Path(locate(path, workspace.root))
    if not file.is_file():
        raise InputError(f"There is no file {path}.", "put it there, or correct its path")
    content = file.read_bytes()
    refuse_lfs_pointer(content, path)
    return content


def is_uncommitted(workspace: Workspace, location: str) -> bool:
    """Tell whether a file needs committing. One that git ignores, or that lies outside the workspace, does not."""
    return not posixpath.isabs(location) and bool(workspace.repo.uncommitted([location]))


def uncommitted_inputs(workspace: Workspace, name: str) -> list[str]:
    """Return the prompt's files that have changed since the last commit."""
    try:
        config = load_config(workspace.repo.head()).section(PromptsConfig).prompts.get(name)
    except InputError:
        config = None  # The command reports that next, and the user may have corrected it on disk alone.
    if config is None:
        return workspace.repo.uncommitted([CONFIG])
    runner = config.model.runner if config.model else None
    settings = [config.prompt, config.data, config.config, config.base, config.score, config.mutations, runner]
    paths = [_file_named_by(setting) for setting in settings if isinstance(setting, str)]
    return workspace.repo.uncommitted([CONFIG, *filter(_is_inside, paths)])


def _prompt_config(files: Files, name: str, code: Files) -> PromptConfig:
    prompts = load_config(files).section(PromptsConfig).prompts
    if name not in prompts:
        known = f"There are {', '.join(prompts)}." if prompts else "There are none yet."
        raise InputError(
            f"The committed {CONFIG} has no prompt {name!r}. {known}", "ratchet prompt new NAME --data FILE"
        )
    return resolve_config(name, prompts[name], code)


def _depends_digest(workspace: Workspace, config: PromptConfig) -> str:
    """A runner reads these files from disk, so that is where their digest comes from."""
    digests: dict[str, str] = {}
    for path in config.depends:
        location = Path(locate(path, workspace.root))
        if not location.exists():
            raise InputError(f"depends names {path}, and there is no such file or folder.", "correct it")
        inner = Folder(location).under(".") if location.is_dir() else [""]
        digests |= {f"{path}/{name}": sha256((location / name).read_bytes()) for name in inner}
    return short_digest(digests) if config.depends else ""


def _is_inside(path: str) -> bool:
    return not path.startswith(("/", "..", "~", "${"))


def _file_named_by(setting: str) -> str:
    if FUNCTION.fullmatch(setting):
        module = setting.partition(":")[0]
        return f"{module.replace('.', '/')}.py"
    return posixpath.normpath(setting)


def _read_data(workspace: Workspace, head: Tree, path: str) -> bytes:
    """Read from the commit. Data that git ignores or cannot see comes from disk, and the regime pins its digest."""
    location = workspace.location(locate(path, workspace.root))
    content = head.read(location)
    if content is not None and not content.startswith(LFS_POINTER):
        return content
    if content is None and is_uncommitted(workspace, location):
        raise SetupError(f"{location} is not committed.", "commit it, or have git ignore it")
    return read_from_disk(workspace, path)

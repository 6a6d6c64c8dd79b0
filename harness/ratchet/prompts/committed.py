"""A prompt as one commit has it, with the workspace's ledger and its cache of replies."""

import posixpath
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ratchet.prompts.clients.budget import RunBudget
from ratchet.prompts.clients.cache import ReplyCache
from ratchet.prompts.clients.client import ModelClient
from ratchet.prompts.config import BudgetLimits, PromptsConfig
from ratchet.prompts.dataset.rows import LabelledRow
from ratchet.prompts.dataset.split import rows_in
from ratchet.prompts.holdout.git_store import GitLedgerStore
from ratchet.prompts.holdout.ledger import Ledger
from ratchet.prompts.model_config import FUNCTION
from ratchet.prompts.task import PromptTask, load_task
from ratchet.workspace.config import CONFIG, load_config, locate
from ratchet.workspace.errors import InputError, SetupError
from ratchet.workspace.files import LFS_POINTER, Recording, refuse_lfs_pointer
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace


@dataclass(frozen=True)
class CommittedPrompt:
    workspace: Workspace
    head: Tree
    files: Recording
    ledger: Ledger
    task: PromptTask

    @classmethod
    def at(cls, workspace: Workspace, head: Tree, name: str) -> "CommittedPrompt":
        prompts = load_config(head).section(PromptsConfig).prompts
        if name not in prompts:
            known = f"There are {', '.join(prompts)}." if prompts else "There are none yet."
            raise InputError(
                f"The committed {CONFIG} has no prompt {name!r}. {known}", "ratchet prompt new NAME --data FILE"
            )
        files = Recording(head)
        ledger = Ledger.read(GitLedgerStore(workspace))
        task = load_task(name, prompts[name], files, partial(_read_data, workspace, head), ledger.trained_inputs)
        return cls(workspace, head, files, ledger, task)

    @property
    def path(self) -> str:
        return posixpath.normpath(self.task.config.prompt)

    @contextmanager
    def open_client(self, limits: BudgetLimits | None = None, *, use_cache: bool = True) -> Iterator[ModelClient]:
        path = self.workspace.repo.state_dir / "replies" / "replies.sqlite" if use_cache else None
        with closing(ReplyCache(path)) as cache:
            yield ModelClient(self.task.model, self.task.runner, cache, RunBudget(limits or self.task.config.budget))

    def cached_train_replies(self, client: ModelClient) -> dict[LabelledRow, str]:
        """Return the incumbent's replies on train, as far as the cache has them."""
        rows = rows_in(self.task.split.train)
        replies = map(client.cached_reply, self.task.requests(self.task.incumbent, rows))
        return {row: reply for row, reply in zip(rows, replies, strict=True) if reply is not None}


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
    config = load_config(workspace.repo.head()).section(PromptsConfig).prompts.get(name)
    if config is None:
        return workspace.repo.uncommitted([CONFIG])
    runner = config.model.runner if config.model else None
    settings = [config.prompt, config.data, config.config, config.base, config.score, config.mutations, runner]
    paths = [_file_named_by(setting) for setting in settings if isinstance(setting, str)]
    inside = [path for path in paths if not path.startswith(("/", ".."))]
    return workspace.repo.uncommitted([CONFIG, *inside])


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

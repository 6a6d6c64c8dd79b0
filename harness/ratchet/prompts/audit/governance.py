"""What needs a receipt in the prompt track: each prompt's file, and its set-up."""

from pathlib import PurePosixPath

from ratchet.core.receipts.receipt import Step
from ratchet.core.track import Governance
from ratchet.prompts.setups import PATH_PREFIX, prompt_files, setup_digests, without_text
from ratchet.workspace.config import CONFIG, paths_in_table
from ratchet.workspace.files import Files
from ratchet.workspace.git import Tree
from ratchet.workspace.protection import Document


class PromptGovernance(Governance):
    def owner(self, head: Tree, path: str) -> str:
        """A file that the config no longer names goes by its own name."""
        if path.startswith(PATH_PREFIX):
            return path.removeprefix(PATH_PREFIX)
        for name, file in prompt_files(head.read(CONFIG)).items():
            if file == path:
                return name
        return PurePosixPath(path).stem

    def can_name_files(self, path: str) -> bool:
        return path == CONFIG

    def named_files(self, content: bytes) -> set[str]:
        return set(prompt_files(content).values())

    def settings(self, files: Files) -> dict[str, str]:
        return setup_digests(files)

    def comes_from_a_file(self, step: Step) -> bool:
        return without_text(step.before) == without_text(step.after)

    def policy_files(self, config: Document) -> set[str]:
        return set(paths_in_table(config.get("prompts"), "data").values())

"""`[prompts.NAME]` in the config."""

from ratchet.models import Frozen


class PromptConfig(Frozen):
    prompt: str
    data: str

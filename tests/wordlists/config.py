from ratchet.workspace.models import Frozen


class WordList(Frozen):
    answers: str


class WordListsConfig(Frozen):
    wordlists: dict[str, WordList] = {}


CONFIG_MODEL = WordListsConfig

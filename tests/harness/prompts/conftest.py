"""Workspaces with one prompt, for the scripted model."""

import json
import shutil
import threading

import pytest

from driver import Space
from ratchet.prompts.dataset.split import hash_position
from scripted_model import LABELS, MODEL, Handler, Server


class PromptSpace(Space):
    rows = tuple({"id": f"r{n}", "input": f"item {n} asks w{n} x{n}", "label": LABELS[n % 3]} for n in range(200))
    held = tuple(row for row in rows if hash_position("ratchet-split-v1", row["id"]) < 0.4)

    def data(self, rows, name="gold/intent.jsonl"):
        self.write(name, "".join(f"{json.dumps(row)}\n" for row in rows))

    def configure(self, *lines, model=None):
        """Adds keys to the prompt's table, or to its model's, and commits."""
        self.write("ratchet.toml", self.read("ratchet.toml") + "".join(f"{line}\n" for line in lines))
        if model:
            self.replace("ratchet.toml", 'name = "small"', f'name = "small", {model}')
        self.commit("Configure")

    def ideas(self, *texts):
        folder = self.outside / "ideas"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for number, text in enumerate(texts):
            (folder / f"idea-{number}.md").write_text(f"{text}\n{{input}}\n")
        return folder

    def climb(self, *texts, args=()):
        folder = ("--candidates", self.ideas(*texts)) if texts else ()
        return self.ratchet("prompt", "climb", "intent", *folder, *args, "--yes", "--json")

    def compare(self, *args):
        return self.ratchet("prompt", "compare", "intent", *args, "--yes", "--json")

    def measure(self):
        return self.ratchet("prompt", "probe", "intent", "--measure", "--json")

    def assert_history_holds(self, base):
        for command in ("audit", "verify", "check", f"check --base {base}"):
            self.ratchet(*command.split()).ok()

    def next_look(self):
        return self.ratchet("prompt", "probe", "intent", "--json").ok().json["k"]

    def clear_cache(self):
        shutil.rmtree(self.root / ".git" / "ratchet")


@pytest.fixture(scope="session")
def server_url():
    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


@pytest.fixture
def model():
    MODEL.reset()
    return MODEL


@pytest.fixture(scope="session")
def prompt_templates(clean_environment, server_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prompts")
    for name, where in {"new": ("--runner", "scripted_model:run"), "served": ("--base-url", server_url)}.items():
        space = PromptSpace(folder / name)
        space.data(space.rows)
        space.write("prompts/intent.md", "skill=60\n{input}\n")
        space.ratchet("init").ok()
        space.ratchet("prompt", "new", "intent", "--data", "gold/intent.jsonl", "--model", "small", *where).ok()
    MODEL.reset()
    PromptSpace(shutil.copytree(folder / "new", folder / "pending")).climb("skill=85", "skill=40").ok()
    return folder


@pytest.fixture
def intent(prompt_templates, model, tmp_path):
    """A workspace whose prompt `intent` is right on 60% of 200 rows."""
    return PromptSpace(shutil.copytree(prompt_templates / "new", tmp_path / "workspace"))


@pytest.fixture
def served(prompt_templates, model, tmp_path):
    """The same, with the model behind the real `openai` client."""
    return PromptSpace(shutil.copytree(prompt_templates / "served", tmp_path / "workspace"))


@pytest.fixture
def climbed(prompt_templates, model, tmp_path):
    """`intent`, with a pending change to a prompt that is right on 85%."""
    return PromptSpace(shutil.copytree(prompt_templates / "pending", tmp_path / "workspace"))

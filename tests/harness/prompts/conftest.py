"""A scripted model on loopback, and a workspace with one prompt for it.

Row n has the input "item n ..." and one of three labels. The model gets a row right if a prompt's `skill=S` is above
n % 100, so a prompt's skill is its accuracy. `lose=LABEL` gets a class wrong, and `say=TEXT` gives one fixed reply.
`holdout=S` sets another skill for the rows of the holdout.
"""

import json
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from driver import Space
from ratchet.prompts.dataset.split import hash_position

LABELS = ("billing", "delivery", "account")


def skilled(text):
    number = int(re.search(r"item (\d+)", text)[1])
    settings = dict(re.findall(r"(\w+)=(\S+)", text))
    skill = settings.get("skill", 0)
    if hash_position("ratchet-split-v1", f"r{number}") < 0.4:
        skill = settings.get("holdout", skill)
    right = int(skill) > number % 100 and settings.get("lose") != LABELS[number % 3]
    return settings.get("say") or LABELS[(number if right else number + 1) % 3]


class Model(ThreadingHTTPServer):
    request_queue_size = 64

    def reset(self):
        self.requests = []
        self.name = "small-1"
        self.reply = skilled
        self.fault = lambda text: None
        """Gives a status, headers and a body in place of the reply."""

    @property
    def texts(self):
        return [text for text, *_ in self.requests]

    def handle_error(self, request, address):
        """A client that was killed is part of the tests."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self):
        model = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        content = body["messages"][-1]["content"]
        text = content if isinstance(content, str) else content[-1]["text"]
        model.requests.append((text, self.path, self.headers, body))
        status, headers, data = model.fault(text) or (200, {}, json.dumps(self.answer(model.reply(text))))
        self.send_response_only(status)
        for name, value in {**headers, "Content-Length": len(data)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data.encode())

    def answer(self, text):
        if self.path == "/v1/messages":
            reply = {"content": [{"type": "text", "text": text}], "usage": {"input_tokens": 10, "output_tokens": 2}}
        else:
            reply = {
                "choices": [{"message": {"content": text}}],
                "usage": {"prompt_tokens": 10, "completion_tokens": 2},
            }
        return {"model": self.server.name, **reply}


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

    def next_look(self):
        return self.ratchet("prompt", "probe", "intent", "--json").ok().json["k"]

    def clear_cache(self):
        shutil.rmtree(self.root / ".git" / "ratchet")


@pytest.fixture(scope="session")
def server():
    with Model(("127.0.0.1", 0), Handler) as model:
        model.url = f"http://127.0.0.1:{model.server_port}/v1"
        threading.Thread(target=model.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        yield model
        model.shutdown()


@pytest.fixture
def model(server):
    server.reset()
    return server


@pytest.fixture(scope="session")
def prompt_templates(clean_environment, server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prompts")
    space = PromptSpace(folder / "new")
    space.data(space.rows)
    space.write("prompts/intent.md", "skill=60\n{input}\n")
    space.ratchet("init").ok()
    where = "--model", "small", "--base-url", server.url
    space.ratchet("prompt", "new", "intent", "--data", "gold/intent.jsonl", *where).ok()
    server.reset()
    PromptSpace(shutil.copytree(space.root, folder / "pending")).climb("skill=85", "skill=40").ok()
    return folder


@pytest.fixture
def intent(prompt_templates, model, tmp_path):
    """A workspace whose prompt `intent` is right on 60% of 200 rows."""
    return PromptSpace(shutil.copytree(prompt_templates / "new", tmp_path / "workspace"))


@pytest.fixture
def climbed(prompt_templates, model, tmp_path):
    """The same, with a pending change to a prompt that is right on 85%."""
    return PromptSpace(shutil.copytree(prompt_templates / "pending", tmp_path / "workspace"))

"""A Messages API on loopback that plays a script, so that the real SDK and its CLI run with no model.

with ScriptedAPI(use("Read", file_path="notes.txt"), answer(edits=[])) as api:
    ...  # this process and its children now reach that API, with a made-up key and an empty home
assert "a secret" not in api.heard
"""

import json
import os
import tempfile
import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from unittest.mock import patch

KEPT = ("PATH", "LANG", "GIT_CONFIG_NOSYSTEM", "OPENBLAS_NUM_THREADS")
ERRORS = {401: "authentication_error", 429: "rate_limit_error", 529: "overloaded_error"}
SERIAL = count(1)


@dataclass(frozen=True)
class Reply:
    """Vary one with `dataclasses.replace`."""

    blocks: tuple = ()
    status: int = 200
    input_tokens: int = 1000
    output_tokens: int = 100
    cut: bool = False
    """The connection closes half-way through."""
    hangs: bool = False
    """Nothing is sent until the API closes."""


def say(text):
    return Reply(({"type": "text", "text": text},))


def use(tool, /, **given):
    return Reply(({"type": "tool_use", "name": tool, "input": given},))


def answer(**output):
    """The structured output, which ends a dispatch."""
    return use("StructuredOutput", **output)


def together(*replies):
    """Several tool calls in one turn."""
    return Reply(tuple(block for reply in replies for block in reply.blocks))


def failure(status):
    return Reply(status=status)


class ScriptedAPI:
    """Each step is a Reply, or a function from the request's body to one. The last step repeats.

    The reviewer has a script of its own, and by default finds nothing. Its requests are in `reviews`.
    """

    def __init__(self, *steps, reviewer=()):
        self._steps = steps
        self._reviewer = reviewer or [answer(findings=[])]
        self.reviews = []
        self._lock = threading.Lock()
        self.requests = []
        self.closing = threading.Event()
        self.hanging = threading.Event()
        """Set once a request has met a reply that hangs."""

    def __enter__(self):
        self._stack = stack = ExitStack()
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), _Handler))
        server.api = self
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        stack.callback(server.shutdown)
        stack.callback(self.closing.set)
        self.url = f"http://127.0.0.1:{server.server_port}"
        home = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        environment = {
            **{name: os.environ[name] for name in KEPT if name in os.environ},
            "HOME": home,
            "CLAUDE_CONFIG_DIR": f"{home}/.claude",
            "GIT_CONFIG_GLOBAL": f"{os.environ['HOME']}/.gitconfig",
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "made-up-key",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
        }
        stack.enter_context(patch.dict(os.environ, environment, clear=True))
        return self

    def __exit__(self, *error):
        self._stack.close()

    def reply_to(self, body):
        with self._lock:
            is_review = "You are Ratchet's reviewer" in text_of(body["system"])
            steps, requests = (self._reviewer, self.reviews) if is_review else (self._steps, self.requests)
            step = steps[min(len(requests), len(steps) - 1)]
            requests.append(body)
            return step(body) if callable(step) else step

    @property
    def heard(self):
        """All the text of every request."""
        return text_of(self.requests + self.reviews)

    @property
    def tool_results(self):
        """What each tool call gave the model, in the order of the calls, as (whether it failed, text)."""
        contents = (message["content"] for body in self.requests + self.reviews for message in body["messages"])
        blocks = (block for content in contents if isinstance(content, list) for block in content)
        results = {block["tool_use_id"]: block for block in blocks if block["type"] == "tool_result"}
        return [(bool(block.get("is_error")), text_of(block["content"])) for _, block in sorted(results.items())]


def text_of(value):
    """Every string in a request, or in any part of one."""
    if isinstance(value, dict | list):
        return "\n".join(map(text_of, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else ""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        api, body = self.server.api, json.loads(self.rfile.read(int(self.headers["content-length"])))
        reply = api.reply_to(body) if self.path.partition("?")[0] == "/v1/messages" else failure(404)
        if reply.hangs:
            api.hanging.set()
            api.closing.wait()
        kind = "application/json"
        if reply.status != 200:
            error = {"type": ERRORS.get(reply.status, "api_error"), "message": "as scripted"}
            text = json.dumps({"type": "error", "error": error})
        elif body.get("stream"):
            kind, text = "text/event-stream", "".join(_stream(_message(reply, body["model"])))
        else:
            text = json.dumps(_message(reply, body["model"]))
        with suppress(ConnectionError):
            self.send_response(reply.status)
            self.send_header("content-type", kind)
            self.send_header("content-length", str(len(text)))
            self.end_headers()
            self.wfile.write(text[: len(text) // 2 if reply.cut else None].encode())

    def log_message(self, *args):
        """Keeps the tests' output clean."""


def _message(reply, model):
    content = [block | ({"id": f"toolu_{next(SERIAL):08}"} if "name" in block else {}) for block in reply.blocks]
    return {
        "type": "message",
        "id": f"msg_{next(SERIAL):08}",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_reason": "tool_use" if any("name" in block for block in content) else "end_turn",
        "usage": {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens},
    }


def _stream(message):
    def event(kind, **fields):
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"

    yield event("message_start", message=message | {"content": [], "stop_reason": None})
    for index, block in enumerate(message["content"]):
        if "name" in block:
            start, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            start, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        yield event("content_block_start", index=index, content_block=block | start)
        yield event("content_block_delta", index=index, delta=delta)
        yield event("content_block_stop", index=index)
    yield event("message_delta", delta={"stop_reason": message["stop_reason"]}, usage=message["usage"])
    yield event("message_stop")

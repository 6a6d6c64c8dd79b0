"""A scripted model for the prompt track, on loopback for the providers' clients and as a `runner` function.

Row n has the input "item n ..." and one of three labels. The model gets a row right if a prompt's `skill=S` is above
n % 100, so a prompt's skill is its accuracy. `lose=LABEL` gets a class wrong, and `say=TEXT` gives one fixed reply.
`holdout=S` sets another skill for the rows of the holdout. A model whose name holds `skill=S` has that skill.
"""

import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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


class ScriptedModel:
    def __init__(self):
        self.reset()

    def reset(self):
        self.requests = []
        self.name = "small-1"
        self.reply = skilled
        """Gives the reply's text, or a list of tool calls as pairs of a name and its arguments."""
        self.fault = lambda text: None
        """Gives a status, headers and a body in place of the reply. It works only on loopback."""

    @property
    def texts(self):
        return [text for text, *_ in self.requests]


MODEL = ScriptedModel()


def as_text(messages, name):
    contents = [message["content"] for message in messages]
    text = "\n".join(content if isinstance(content, str) else content[-1]["text"] for content in contents)
    return f"{text} {name}" if "=" in name else text


def run(prompt, model):
    text = as_text([{"content": prompt}] if isinstance(prompt, str) else prompt, model["name"])
    MODEL.requests.append((text,))
    return MODEL.reply(text)


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, address):
        """A client that was killed is part of the tests."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        text = as_text(body["messages"], body["model"])
        MODEL.requests.append((text, self.path, self.headers, body))
        answer = anthropic_reply if self.path == "/v1/messages" else openai_reply
        status, headers, data = MODEL.fault(text) or (200, {}, answer(MODEL.reply(text)))
        self.send_response_only(status)
        for name, value in {"Content-Type": "application/json", **headers, "Content-Length": len(data)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data.encode())


def openai_reply(reply, finish_reason="stop", **usage):
    message = {"content": reply}
    if isinstance(reply, list):
        functions = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in reply]
        message = {"content": None, "tool_calls": [{"type": "function", "function": one} for one in functions]}
    choices = [{"message": message, "finish_reason": finish_reason}]
    usage = {"prompt_tokens": 10, "completion_tokens": 2, **usage}
    return json.dumps({"model": MODEL.name, "choices": choices, "usage": usage})


def anthropic_reply(reply, stop_reason="end_turn", **usage):
    content = [{"type": "text", "text": reply}]
    if isinstance(reply, list):
        content = [{"type": "tool_use", "name": name, "input": arguments} for name, arguments in reply]
    usage = {"input_tokens": 10, "output_tokens": 2, **usage}
    return json.dumps({"model": MODEL.name, "content": content, "stop_reason": stop_reason, "usage": usage})

"""The time that Ratchet, the bare `openai` client and DSPy take to score 1,000 examples against an instant model.

    python -m venv /tmp/dspy && /tmp/dspy/bin/pip install dspy
    python benchmarks/prompt_overhead.py --dspy /tmp/dspy/bin/python

Each figure is a whole process, from its start to its exit, with 8 calls at a time on loopback. The three take turns.
Cold is with an empty cache of replies; cached is the same command again. Ratchet runs `prompt probe --measure`.
"""

import argparse
import asyncio
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from itertools import count, islice
from pathlib import Path

from aiohttp import web

from ratchet.prompts.dataset.split import hash_position

ROWS = 1000
CONCURRENCY = 8
LABELS = ("billing", "delivery", "account", "other")
RATCHET = Path(sys.executable).with_name("ratchet")
BARE = """
import asyncio, json, sys, openai
rows = [json.loads(line) for line in open(sys.argv[2])]
async def work(client, queue):
    right = 0
    for row in queue:
        messages = [{"role": "user", "content": row["input"]}]
        reply = await client.chat.completions.create(model="instant", messages=messages)
        right += reply.choices[0].message.content == row["label"]
    return right
async def main():
    async with openai.AsyncOpenAI(base_url=sys.argv[1], api_key="none") as client:
        queue = iter(rows)
        return sum(await asyncio.gather(*(work(client, queue) for _ in range(int(sys.argv[3])))))
print(json.dumps({"score": asyncio.run(main()) / len(rows)}))
"""
DSPY = """
import json, sys, dspy
server = {"model_type": "chat", "api_base": sys.argv[1], "api_key": "none"}
dspy.configure(lm=dspy.LM("openai/instant", temperature=0, max_tokens=256, **server))
records = map(json.loads, open(sys.argv[2]))
rows = [dspy.Example(text=row["input"], label=row["label"]).with_inputs("text") for row in records]
metric = lambda row, reply, trace=None: row.label == reply.label
evaluate = dspy.Evaluate(devset=rows, metric=metric, num_threads=int(sys.argv[3]))
print(json.dumps({"score": evaluate(dspy.Predict("text -> label")).score / 100}))
"""


class InstantServer:
    """Answers "billing" at once, in the form that the client asks for, and counts the calls."""

    def __init__(self):
        self.calls = 0
        loop = asyncio.new_event_loop()
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self.chat)
        runner = web.AppRunner(app, access_log=None)
        loop.run_until_complete(runner.setup())
        loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def chat(self, request):
        self.calls += 1
        text = "<label>billing</label>" if b"<label>" in await request.read() else "billing"
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
        usage = {"prompt_tokens": 20, "completion_tokens": 1, "total_tokens": 21}
        reply = {"id": "1", "object": "chat.completion", "created": 0, "model": "instant", "usage": usage}
        return web.json_response({**reply, "choices": [choice]})


def prepare(folder, url):
    """Make a workspace whose rows all fall in train. Return an environment that names nothing but loopback."""
    ids = islice((f"row{n}" for n in count() if hash_position("ratchet-split-v1", f"row{n}") >= 0.4), ROWS)
    rows = (
        {"id": key, "input": f"Ticket {key} is about order {7 * n}, please help", "label": LABELS[n % len(LABELS)]}
        for n, key in enumerate(ids)
    )
    (folder / "data.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    (folder / ".gitconfig").write_text("[user]\nname = Benchmark\nemail = benchmark@example.com\n")
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "DSPY_CACHEDIR": str(folder / "dspy-cache"),
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_TELEMETRY": "False",
        "DO_NOT_TRACK": "1",
        "HF_HUB_OFFLINE": "1",
    }
    for command in ("init", f"prompt new bench --data data.jsonl --model instant --base-url {url}"):
        subprocess.run([RATCHET, *command.split()], cwd=folder, env=environment, check=True, capture_output=True)
    return environment


def timed(command, folder, environment):
    """Run a command, and return its wall seconds and processor seconds."""

    def processor_seconds():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started = time.perf_counter()
    before = processor_seconds()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    took = time.perf_counter() - started, processor_seconds() - before
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout[done.stdout.index("{") :])["score"] == 1 / len(LABELS), done.stdout
    return took


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--dspy", required=True, help="a Python that has DSPy")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    server = InstantServer()
    arguments = [server.url, "data.jsonl", str(CONCURRENCY)]
    commands = {
        "Ratchet": [RATCHET, "prompt", "probe", "bench", "--measure", "--json"],
        "bare client": [sys.executable, "-c", BARE, *arguments],
        "DSPy": [options.dspy, "-c", DSPY, *arguments],
    }
    times = {(tool, "cold"): [] for tool in commands} | {(tool, "cached"): [] for tool in ("Ratchet", "DSPy")}
    for _ in range(options.repeats):
        with tempfile.TemporaryDirectory() as folder:
            environment = prepare(Path(folder), server.url)
            for (tool, state), taken in times.items():
                server.calls = 0
                taken.append(timed(commands[tool], folder, environment))
                assert server.calls == (ROWS if state == "cold" else 0), (tool, state, server.calls)
    for (tool, state), taken in times.items():
        wall, processor = map(statistics.median, zip(*taken, strict=True))
        print(f"{state}, {tool}: {wall:.2f} s, and {processor:.2f} s of processor time")


if __name__ == "__main__":
    main()

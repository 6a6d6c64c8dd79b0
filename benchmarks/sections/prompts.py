"""Times Ratchet, the bare `openai` client and DSPy as they score examples against an instant model on loopback."""

import asyncio
import json
import sys
import threading
from itertools import count, islice

from aiohttp import web
from stage import PEER_PYTHON, PEERS, RATCHET, Stage, Timing, require
from tables import Table, Timings, counts, growths

from ratchet.prompts.dataset.split import hash_position
from sections import Bench

CONCURRENCY = 8
LABELS = ("billing", "delivery", "account", "other")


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


def overhead(bench: Bench) -> Table:
    server = InstantServer()
    sizes = bench.sizes(2_000, least=40)
    (small_cold, small_cached), (large_cold, large_cached) = (_score(bench, server, rows) for rows in sizes)
    header = f"{counts(sizes)} examples"
    return Table(
        [
            {header: "with no cache of replies"} | growths(small_cold, large_cold),
            {header: "with a full one"} | growths(small_cached, large_cached),
        ]
    )


def _score(bench: Bench, server: InstantServer, rows: int) -> tuple[Timings, Timings]:
    """Return each tool's timing with an empty cache of replies, and then with a full one."""
    stage = Stage(bench.folder)
    stage.env["DSPY_CACHEDIR"] = str(stage.home / "dspy")
    (stage.root / "data.jsonl").write_text(_rows_of_train(rows))
    stage.ratchet("prompt", "new", "bench", "--data", "data.jsonl", "--model", "instant", "--base-url", server.url)
    arguments = server.url, "data.jsonl", CONCURRENCY
    commands = {
        "Ratchet": [RATCHET, "prompt", "probe", "bench", "--measure", "--json"],
        "the bare client": [sys.executable, PEERS / "with_openai.py", *arguments],
        "DSPy": [PEER_PYTHON, PEERS / "with_dspy.py", *arguments],
    }

    def timed(tool: str, calls: int) -> Timing:
        server.calls = 0
        timing = stage.time(*commands[tool])
        score = json.loads(timing.out[timing.out.index("{") :])["score"]
        require((score, server.calls) == (1 / len(LABELS), calls), f"{tool} scored {score} in {server.calls} calls.")
        return timing

    return {tool: timed(tool, rows) for tool in commands}, {tool: timed(tool, 0) for tool in ("Ratchet", "DSPy")}


def _rows_of_train(rows: int) -> str:
    """Return JSON Lines whose ids all fall in train, so that Ratchet scores every one."""
    ids = islice((f"row{n}" for n in count() if hash_position("ratchet-split-v1", f"row{n}") >= 0.4), rows)
    lines = (
        {"id": key, "input": f"Ticket {key} is about order {7 * n}, please help", "label": LABELS[n % len(LABELS)]}
        for n, key in enumerate(ids)
    )
    return "".join(f"{json.dumps(line)}\n" for line in lines)

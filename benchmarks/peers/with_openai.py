"""Scores labelled rows with the bare client: `python with_openai.py URL ROWS CONCURRENCY`."""

import asyncio
import json
import sys
from pathlib import Path

import openai

rows = [json.loads(line) for line in Path(sys.argv[2]).read_text().splitlines()]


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

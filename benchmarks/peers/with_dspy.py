"""Scores labelled rows with DSPy: `python with_dspy.py URL ROWS CONCURRENCY`."""

import json
import sys
from pathlib import Path

import dspy


def is_right(row, reply, trace=None):
    return row.label == reply.label


server = {"model_type": "chat", "api_base": sys.argv[1], "api_key": "none"}
dspy.configure(lm=dspy.LM("openai/instant", temperature=0, max_tokens=256, **server))
records = map(json.loads, Path(sys.argv[2]).read_text().splitlines())
rows = [dspy.Example(text=row["input"], label=row["label"]).with_inputs("text") for row in records]
evaluate = dspy.Evaluate(devset=rows, metric=is_right, num_threads=int(sys.argv[3]))
print(json.dumps({"score": evaluate(dspy.Predict("text -> label")).score / 100}))

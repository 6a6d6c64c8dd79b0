"""A stand-in for a language model, so that the demo needs no key and no download. It is no model.

It reads the lines `label: word, word` of a prompt, and answers with the label that shares most words with the message.
"""

import re


def reply(prompt: str) -> str:
    rules, _, message = prompt.partition("Message:")
    words = set(re.findall(r"\w+", message.lower()))
    cues = {label: set(re.findall(r"\w+", line)) for label, line in re.findall(r"(?m)^(\w+): (.*)$", rules)}
    return str(max(cues, key=lambda label: len(cues[label] & words)))

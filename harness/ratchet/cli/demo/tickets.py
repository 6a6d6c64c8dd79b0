"""Invented support tickets, a first prompt for routing them, and two folders of candidates."""

import json
from pathlib import Path
from random import Random

TOPICS = {
    "billing": ["invoice", "charge", "refund", "receipt", "payment"],
    "delivery": ["parcel", "courier", "tracking", "package", "shipment"],
    "account": ["password", "login", "profile", "username", "email"],
}
OPENINGS = ["Hello,", "Good morning.", "Quick question:", "Sorry to bother you,", "Urgent:", "Hi team,", "Dear all,"]
TROUBLES = ["my {} looks wrong", "I cannot find the {}", "nobody explained this {}", "what happened to our {}"]
PLACES = ["Oslo", "Lima", "Accra", "Pune", "Perth", "Quebec", "Porto", "Busan", "Tartu", "Cork", "Fez"]
RARE = "voucher"
"""A word of a few billing tickets: a real gain, but one too small for this holdout to prove."""
ROWS = 450


def prompt(cues: int, *billing: str) -> str:
    words = {label: [*known[:cues], *(billing if label == "billing" else ())] for label, known in TOPICS.items()}
    lines = (f"{label}: {', '.join(words[label])}" for label in ("delivery", "billing", "account"))
    return "Route the message to one team.\n\n" + "\n".join(lines) + "\n\nMessage: {input}\n"


def write(root: Path) -> None:
    files = {
        "gold/tickets.jsonl": "".join(f"{json.dumps(row)}\n" for row in _rows()),
        "standin.py": Path(__file__).with_name("standin.py").read_text(encoding="utf-8"),
        "first-prompt.md": prompt(3),
        "small-ideas/voucher.md": prompt(3, RARE),
        "small-ideas/polite.md": f"Please take care.\n{prompt(3)}",
        "ideas/four-cues.md": prompt(4),
        "ideas/five-cues.md": prompt(5),
        "ideas/one-cue.md": prompt(1),
        "ideas/no-cues.md": prompt(0),
    }
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")


def _rows() -> list[dict[str, str]]:
    chance, rows = Random(7), []
    for number in range(ROWS):
        label = chance.choice(list(TOPICS))
        word = RARE if label == "billing" and chance.random() < 0.05 else chance.choice(TOPICS[label])
        text = f"{chance.choice(OPENINGS)} {chance.choice(TROUBLES).format(word)}."
        if label == "account" and chance.random() < 0.06:
            text += " I need it before the next payment."
        text += f" Case {1000 + 7 * number}, desk {number}, {chance.choice(PLACES)}."
        rows.append({"id": f"t{number:03}", "input": text, "label": label})
    return rows

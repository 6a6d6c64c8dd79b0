"""The reference of the steps, written from their models for the manual and for the agent's brief."""

import inspect

from ratchet.adapters.steps import STEPS
from ratchet.adapters.steps.step import step_model

STEPS_START = "<!-- make docs writes the steps from here -->"
STEPS_END = "<!-- to the end of the steps -->"


def steps_reference() -> str:
    """Return the Markdown table of each `do` and its options."""
    lines = ["| `do` | option | meaning |", "|---|---|---|"]
    for do in STEPS:
        model = step_model(do)
        summary = (inspect.getdoc(model) or "").partition("\n")[0].removesuffix(".")
        lines.append(f"| `{do}` | | {summary} |")
        for name, option in model.model_fields.items():
            if name != "do":
                required = ", required" if option.is_required() else ""
                lines.append(f"| | `{option.alias or name}`{required} | {option.description} |")
    return "\n".join(lines) + "\n"


def with_steps_reference(page: str) -> str:
    """Return a page with the current table between its two markers."""
    before = page[: page.index(STEPS_START)]
    after = page[page.index(STEPS_END) :]
    return f"{before}{STEPS_START}\n\n{steps_reference()}\n{after}"

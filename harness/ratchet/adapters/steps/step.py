"""Parses one `[[steps]]` table into the model that its `do` names."""

from importlib import import_module

from pydantic import ValidationError

from ratchet.adapters.steps import STEPS
from ratchet.adapters.steps.base import BaseStep
from ratchet.workspace.models import describe_problems


def step_model(do: str) -> type[BaseStep]:
    """Return the model of one kind of step, whose module is imported only now."""
    module, _, name = STEPS[do].partition(":")
    model: type[BaseStep] = getattr(import_module(f"{__package__}.{module}"), name)
    return model


def parse_step(table: object, number: int) -> BaseStep:
    """Raise ValueError if the table is no valid step. `number` counts from 1."""
    if isinstance(table, BaseStep):
        return table
    do = table.get("do") if isinstance(table, dict) else None
    if not isinstance(do, str) or do not in STEPS:
        problem = "a step needs `do`" if do is None else f"there is no step {do!r}"
        raise ValueError(f"step {number}: {problem}; use one of {', '.join(STEPS)}")
    try:
        return step_model(do).model_validate(table)
    except ValidationError as error:
        raise ValueError(f"step {number} ({do}): {describe_problems(error)}") from None

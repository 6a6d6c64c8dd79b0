"""Parses one `[[steps]]` table into the model that its `do` names."""

from importlib import import_module
from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from ratchet.adapters.steps import STEPS
from ratchet.adapters.steps.base import BaseStep


def step_model(do: str) -> type[BaseStep]:
    """Return the model of one kind of step, whose module is imported only now."""
    module, _, name = STEPS[do].partition(":")
    model: type[BaseStep] = getattr(import_module(f"{__package__}.{module}"), name)
    return model


def _parse_step(table: object) -> BaseStep:
    if isinstance(table, BaseStep):
        return table
    do = table.get("do") if isinstance(table, dict) else None
    if not isinstance(do, str) or do not in STEPS:
        problem = "a step needs `do`" if do is None else f"there is no step {do!r}"
        raise ValueError(f"{problem}; use one of {', '.join(STEPS)}")
    return step_model(do).model_validate(table)


Step = Annotated[SerializeAsAny[BaseStep], BeforeValidator(_parse_step)]

"""The tools as a client sees them, and the way from a call's arguments to the desk."""

import logging
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from ratchet.agents import trials
from ratchet.core.briefing import ToolSpec, quoted
from ratchet.core.proposal import Proposal
from ratchet.mcp.desk import Caller, Desk
from ratchet.mcp.errors import ToolError
from ratchet.workspace.errors import RatchetError
from ratchet.workspace.models import Frozen, describe_problems


class SubjectArgument(Frozen):
    subject: str | None = Field(default=None, description="The name of a source, as `brief` lists it.")


class BriefArguments(Frozen):
    instructions: bool = Field(default=True, description="False if you have the implementer's instructions already.")


BRIEF = ToolSpec(
    "brief",
    "Start here. With no subject, lists what can be worked on. With one, gives your instructions, the task and "
    "its files, once a person has agreed to the scope.",
    BriefArguments,
)
TRY = ToolSpec("try", trials.DESCRIPTION, trials.TryArguments)
SUBMIT = ToolSpec(
    "submit",
    "Gives your answer. A refusal comes back with its reasons, and costs an attempt. Edits that pass go to a person, "
    "and you hear no more of them. To abstain, give no edits, and say why in summary and questions.",
    Proposal,
)


class Tools:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.specs = {spec.name: spec for spec in (BRIEF, TRY, SUBMIT, *desk.tools())}

    def call(self, name: str, given: dict[str, Any], caller: Caller) -> str:
        """Return a tool's reply, or raise a `ToolError`."""
        if name not in self.specs:
            raise ToolError(f"There is no tool {quoted(name)}. The tools are {', '.join(self.specs)}.")
        own = {key: value for key, value in given.items() if key != "subject"}
        try:
            subject = SubjectArgument.model_validate({"subject": given.get("subject")}).subject
            arguments = self.specs[name].arguments.model_validate(own)
        except ValidationError as error:
            raise ToolError(f"Those arguments are not valid: {describe_problems(error)}") from None
        try:
            return self._dispatch(name, subject, arguments, caller)
        except ToolError:
            raise
        except Exception as error:
            logging.getLogger(__name__).error("%s", error, exc_info=not isinstance(error, RatchetError | OSError))
            raise ToolError("Ratchet could not do that. The person finds the cause in this server's log.") from None

    def _dispatch(self, name: str, subject: str | None, arguments: BaseModel, caller: Caller) -> str:
        if isinstance(arguments, BriefArguments):
            if subject is None:
                return self._desk.list_subjects()
            return self._desk.brief(subject, arguments.instructions, caller)
        if isinstance(arguments, Proposal):
            return self._desk.submit(subject, arguments, caller)
        return self._desk.run(subject, name, arguments, caller)


def input_schema(spec: ToolSpec) -> dict[str, Any]:
    """Return the schema of a tool's own arguments, with the subject that every tool takes."""
    schema = spec.arguments.model_json_schema()
    return schema | {"properties": SubjectArgument.model_json_schema()["properties"] | schema["properties"]}

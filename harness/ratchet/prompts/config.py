"""The `[prompts.NAME]` tables of the config."""

import posixpath
from typing import Annotated, Any, Self

from pydantic import Discriminator, Field, PositiveFloat, PositiveInt, Tag, model_validator

from ratchet.prompts.model_config import FUNCTION, FunctionName, ModelConfig
from ratchet.workspace.config import Name
from ratchet.workspace.models import Frozen

TRACK_NAME = "prompt"
Share = Annotated[float, Field(ge=0, le=1)]


class DatasetColumns(Frozen):
    """The header of each column in the labelled data."""

    id: str = "id"
    input: str = "input"
    label: str = "label"
    group: str = "group"
    prediction: str = "prediction"
    slice: str = "slice"
    images: str | None = None


class MutationTemplate(Frozen):
    """One mutation of the best prompt so far."""

    prepend: str = ""
    append: str = ""
    replace: str = ""
    replacement: str | None = Field(default=None, alias="with")

    @model_validator(mode="after")
    def _check_complete(self) -> Self:
        half_a_replacement = bool(self.replace) != (self.replacement is not None)
        if half_a_replacement or not (self.prepend or self.append or self.replace):
            raise ValueError("a mutation takes prepend, append, or replace and with")
        return self


# The discriminator keeps a mistake in a template from also being reported as "not a string".
MutationSetting = Annotated[
    Annotated[list[MutationTemplate], Tag("list")] | Annotated[str, Tag("text")],
    Discriminator(lambda value: "text" if isinstance(value, str) else "list"),
]


class ClassFloor(Frozen):
    """The least recall that a class must keep, and the largest drop that it may take."""

    recall: Share | None = None
    drop: Share | None = None


class JudgeConfig(Frozen):
    """How `score = "judge"` asks for a grade. The default model is the prompt's own."""

    rubric: str = "Give the highest grade to a reply that says the same as the reference, and 0 to one that does not."
    scale: int = Field(default=1, ge=1, le=100)
    """The highest grade."""
    model: ModelConfig | None = None


class ReflectConfig(Frozen):
    """How `--proposer reflect` gets its candidates. The default model is the prompt's own."""

    candidates: int = Field(default=4, ge=1, le=100)
    errors: PositiveInt = 12
    """How many failing rows the model reads for each candidate."""
    model: ModelConfig | None = None


class BudgetLimits(Frozen):
    """What one command may spend."""

    calls: PositiveInt | None = None
    tokens: PositiveInt | None = None
    dollars: PositiveFloat | None = None
    seconds: PositiveFloat | None = None


class PromptConfig(Frozen):
    prompt: str
    data: str
    config: FunctionName | None = None
    base: FunctionName | None = None
    columns: DatasetColumns = DatasetColumns()
    fill: list[str] = []
    """Columns that a candidate may use although the incumbent does not."""
    literal: list[str] = []
    """Words in braces that are part of the prompt's text, and no placeholders."""
    depends: list[str] = []
    """The files and folders that the runner or the base function reads."""
    score: str = Field(default="exact", pattern=f"^(exact|absolute-error|json|judge|{FUNCTION.pattern})$")
    score_range: tuple[float, float] = (0, 1)
    """The worst and the best score that the user's own scorer gives."""
    judge: JudgeConfig = JudgeConfig()
    model: ModelConfig | None = None
    mutations: MutationSetting = []
    reflect: ReflectConfig = ReflectConfig()
    rounds: PositiveInt = 1
    subset: PositiveInt | None = None
    """The most train rows that candidates run on."""
    balanced: bool = False
    few_shot: list[str] = []
    salt: str = "ratchet-split-v1"
    holdout: float = Field(default=0.4, gt=0, lt=1)
    floors: dict[str, ClassFloor] = {}
    """The floor of each class. `*` stands for every class without one."""
    strict: bool = False
    budget: BudgetLimits = BudgetLimits()

    @model_validator(mode="before")
    @classmethod
    def _move_runner_into_model(cls, table: Any) -> Any:
        """Accept `runner` beside `model` as well as inside it."""
        if isinstance(table, dict) and "runner" in table and isinstance(model := table.get("model", {}), dict):
            rest = {key: value for key, value in table.items() if key != "runner"}
            return {**rest, "model": {**model, "runner": table["runner"]}}
        return table

    @model_validator(mode="after")
    def _check_consistent(self) -> Self:
        if not self.score_range[0] < self.score_range[1]:
            raise ValueError("score_range is [worst, best], and higher is better")
        if any(posixpath.normpath(path) == "." for path in self.depends):
            raise ValueError("depends names files and folders, and not the whole workspace")
        models = {"model": self.model, "judge.model": self.judge.model, "reflect.model": self.reflect.model}
        for key, model in models.items():
            if self.budget.dollars and model and not model.price:
                raise ValueError(f"a budget in dollars needs {key}.price")
        if "judge" in self.model_fields_set and self.score != "judge" and not self.config:
            raise ValueError('judge is used only with score = "judge"')
        return self


class PromptsConfig(Frozen):
    prompts: dict[Name, PromptConfig] = {}


CONFIG_MODEL = PromptsConfig

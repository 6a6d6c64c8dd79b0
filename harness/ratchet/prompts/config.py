"""The `[prompts.NAME]` tables of the config."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, JsonValue, NonNegativeFloat, PositiveFloat, PositiveInt, Tag, model_validator

from ratchet.workspace.config import Name
from ratchet.workspace.models import Frozen

TRACK_NAME = "prompt"
FUNCTION = re.compile(r"[^\W\d]\w*(\.\w+)*:[^\W\d]\w*")
FunctionName = Annotated[str, Field(pattern=f"^{FUNCTION.pattern}$")]
Share = Annotated[float, Field(ge=0, le=1)]


class TokenPrice(Frozen):
    """The price of a million tokens, in dollars."""

    input: NonNegativeFloat
    output: NonNegativeFloat


class ModelConfig(Frozen):
    protocol: Literal["openai", "anthropic"] | None = None
    runner: FunctionName | None = None
    name: str = ""
    base_url: str | None = None
    key_env: str | None = Field(default=None, pattern=r"^([A-Z_][A-Z0-9_]*)?$")
    """The variable that holds the key. The default is the provider's usual one, and an empty name sends no key."""
    system: str = ""
    temperature: NonNegativeFloat | Literal["default"] = 0.0
    max_tokens: PositiveInt = 256
    options: dict[str, JsonValue] = {}
    """Further keys of the request's body, such as tools or an output schema."""
    concurrency: PositiveInt | None = None
    timeout: PositiveFloat = 120
    retries: int = Field(default=3, ge=0, le=10)
    price: TokenPrice | None = None

    @model_validator(mode="after")
    def _check_provider(self) -> Self:
        if (self.protocol is None) == (self.runner is None):
            raise ValueError("give either a protocol or a runner")
        if self.base_url is not None and not re.fullmatch(r"https?://[^\s@/]+(/\S*)?", self.base_url):
            raise ValueError("base_url starts with http:// or https://, and holds no password")
        if self.protocol and not self.name:
            raise ValueError("name is missing")
        return self


class DatasetColumns(Frozen):
    """The header of each column in the labelled data."""

    id: str = "id"
    input: str = "input"
    label: str = "label"
    group: str = "group"
    prediction: str = "prediction"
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


class BudgetLimits(Frozen):
    """What one run of `climb` may spend."""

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
    score: str = Field(default="exact", pattern=f"^(exact|absolute-error|{FUNCTION.pattern})$")
    score_range: tuple[float, float] = (0, 1)
    """The worst and the best score that the user's own scorer gives."""
    model: ModelConfig | None = None
    mutations: MutationSetting = []
    rounds: PositiveInt = 1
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
        if self.budget.dollars and self.model and not self.model.price:
            raise ValueError("a budget in dollars needs model.price")
        return self


class PromptsConfig(Frozen):
    prompts: dict[Name, PromptConfig] = {}


CONFIG_MODEL = PromptsConfig

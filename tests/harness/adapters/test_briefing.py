"""What the brief teaches, and what it shows of a source that has steps."""

import json
import re

import pytest

from orders import Orders, field, step
from ratchet.adapters.adapter import Adapter
from ratchet.adapters.brief import Brief, Overrides
from ratchet.adapters.briefing import reference
from ratchet.adapters.briefing.briefing import prepare
from ratchet.adapters.steps import STEPS
from ratchet.adapters.subject import file_scope
from ratchet.core.change import Scope
from ratchet.readers import ReadOptions
from ratchet.workspace.config import AgentConfig
from ratchet.workspace.models import load_toml

ADAPTER = (
    step("unpivot", 'except = ["Order"]\nvalues_to = "item"') + field("id", "Order") + field("lines[].sku", "item")
)


def briefing(root, adapter=ADAPTER, **overrides):
    orders = Orders(root, "Order,First,Second\n" + "".join(f"o{row},one-{row},two-{row}\n" for row in range(9)))
    (root / "adapters/orders.toml").write_text(adapter)
    (root / "adapters/codes.csv").write_text("Code,Name\ntwo-0,Zero\n")
    data = orders.source(adapter).data
    brief = Brief("orders", orders.schema, data, None, orders.files, [], [], Overrides(**overrides), orders.cache)
    return prepare(brief, Scope(files=file_scope("orders")), AgentConfig(records=6))


def test_the_worked_adapter_is_valid_and_the_reference_names_every_read_option():
    Adapter.model_validate(load_toml(reference.WORKED_ADAPTER.format(code_list="adapters/a.csv"), "example"))
    assert [key for key in ReadOptions.model_fields if not re.search(rf"[`.]{key}\b", reference.READ)] == []


def test_the_table_is_shown_before_and_after_the_steps_as_the_gate_says(tmp_path):
    told = briefing(tmp_path)
    assert told.sends[:2] == [
        "3 of the 9 rows of orders.csv before the steps, in 3 columns",
        "3 of the 18 rows of orders.csv after the steps, in 2 columns",
    ]
    rows = [told.files[f"sample/{name}.jsonl"].splitlines() for name in ("records.before-steps", "records")]
    assert [(len(lines), *json.loads(lines[0])) for lines in rows] == [
        (3, "Order", "First", "Second"),
        (3, "Order", "item"),
    ]
    assert all(f"| `{do}` |" in told.text for do in STEPS)
    assert "- lines is a list" in told.text and "fill notes[]" in told.text


@pytest.mark.parametrize("column", ["Second", "item"])
def test_a_column_that_is_left_out_is_not_sent_under_another_name(tmp_path, column):
    told = briefing(tmp_path, pins={column: []})
    assert "two-" not in told.text + "".join(told.files.values())


def test_a_key_that_is_left_out_is_not_sent_as_the_joined_tables(tmp_path):
    join = step("join", 'table = "codes"\non = { Second = "Code" }') + '[tables.codes]\nfile = "adapters/codes.csv"\n'
    told = briefing(tmp_path, join + field("id", "Order"), pins={"Second": []})
    assert "two-" not in told.text + told.files["sample/records.jsonl"]

import pickle
import re
import subprocess
import sys

import polars as pl
import pytest

from ratchet.adapters.steps import Reshaping
from ratchet.adapters.steps.base import BaseStep, Stage
from ratchet.adapters.steps.counts import add_counts
from ratchet.readers import ROW, ReadOptions
from ratchet.readers.table import LoadedTable, text_frame
from ratchet.workspace.errors import DriftError, InputError
from ratchet.workspace.files import InMemory

ADAPTER = """
steps = [
    { do = "fill-down", columns = ["Shop"], within = ["Area"] },
    { do = "join", table = "codes", on = { Shop = "code" } },
    { do = "unpivot", except = ["Shop", "Area"], names_to = "day", values_to = "sold" },
    { do = "split", column = "sold", separator = "|" },
    { do = "drop", when = { sold = "n/a" }, reason = "Closed" },
]
tables.codes.file = "adapters/codes.csv"
"""
FILES = {"adapters/codes.csv": "code,label\na,Alder\n"}
DROP_BLANKS = {"do": "drop", "when": {"n": ""}, "reason": "Notices"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('steps = [{ do = "sort" }]', "step 1: there is no step 'sort'; use one of drop, keep"),
        ('steps = [{ column = "a" }]', "a step needs `do`"),
        ('steps = [{ do = "drop", when = { a = "" } }]', "step 1 (drop): reason is missing"),
        ('steps = [{ do = "keep", when = { a = "" }, reason = " " }]', "reason: it may not be blank"),
        ('steps = [{ do = "split", column = "a", by = "|" }]', "step 1 (split): unknown key by"),
        ('steps = [{ do = "split", column = [] }]', "give a header in quotes"),
        ('steps = [{ do = "unpivot", values_to = "v" }]', "exactly one of columns, except and matches"),
        ('steps = [{ do = "unpivot", values_to = "v", matches = "(?=a)" }]', "pattern of matches cannot be used"),
        ('steps = [{ do = "unpivot", values_to = "v", matches = "(?P<v>a)" }]', "must all differ"),
        ('steps = [{ do = "unpivot", values_to = "v", names_to = "n", matches = "(?P<n>a)" }]', "must all differ"),
        ('tables.t.file = "gold/answers.csv"', "file must be a code list"),
        ('tables.t.file = "adapters/../gold/answers.csv"', "file must be a code list"),
        ('tables.t = { file = "adapters/a.csv", sheet = "A" }', "a code list has no sheet"),
        ('tables.t.delimiter = ";"', "say where the table is"),
        ('tables.t.file = "adapters/a.csv"', "[tables.t] needs adapters/a.csv, which does not exist"),
        ('steps = [{ do = "join", table = "t", on = { a = "b" } }]', "Step 1 (join) reads the table 't', which"),
    ],
)
def test_a_faulty_adapter_is_refused_with_its_cause(parse_steps, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        parse_steps(text).reshaping()


def test_steps_can_be_dumped_pickled_and_described(parse_steps):
    adapter = parse_steps(ADAPTER)
    assert parse_steps(adapter.model_dump(exclude_defaults=True)) == adapter
    assert pickle.loads(pickle.dumps(adapter.reshaping(FILES))).steps == list(adapter.steps)
    assert [step.describe() for step in adapter.steps] == [
        "fill down Shop within Area",
        "join codes on Shop",
        "unpivot all columns but Shop, Area into sold",
        "split sold at '|'",
        "drop rows by sold: Closed",
    ]
    assert [value for step in adapter.steps for value in step.quoted] == ["n/a"]


def test_the_key_follows_options_and_files_but_no_reason(parse_steps):
    reshaping = parse_steps(ADAPTER).reshaping(FILES)
    assert reshaping.loads == ["adapters/codes.csv"]
    assert parse_steps(ADAPTER.replace("Closed", "Shut")).reshaping(FILES).key == reshaping.key
    assert parse_steps(ADAPTER.replace("n/a", "-")).reshaping(FILES).key != reshaping.key
    assert parse_steps(ADAPTER).reshaping({"adapters/codes.csv": "code,label\n"}).key != reshaping.key


def test_the_reader_is_not_asked_for_columns_that_a_step_makes(parse_steps):
    wanted = parse_steps(ADAPTER).reshaping(FILES).wanted([["Day"], ["sold"], ["codes.label"], ["Note", "Remark"]])
    assert sorted(wanted) == [["Area"], ["Note", "Remark"], ["Shop"]]
    pivot = parse_steps('steps = [{ do = "pivot", key = "id", names_from = "name", values_from = "value" }]')
    assert sorted(pivot.reshaping().wanted([["id"], ["Deaths"]])) == [["id"], ["name"], ["value"]]


def test_what_the_reader_skipped_carries_through_and_counts_add_up(reshape):
    table = reshape("id,n\na,1\n\nb,\nc,2\n", DROP_BLANKS)
    total = add_counts([table.counts, table.counts])
    assert (total.read, total.kept, total.rows, total.steps[0].dropped) == (6, 4, 4, 2)
    assert [(skipped.what, skipped.line) for skipped in table.skipped] == [("blank", 3)]
    assert table.progress == 1


def test_the_sum_holds_if_two_records_share_a_source_row(parse_steps):
    table = LoadedTable("feed", ["n"], text_frame([["", "1", "", ""]], [1, 1, 2, 2]))
    counts = parse_steps({"steps": [DROP_BLANKS]}).reshaping().apply(table, None, ReadOptions()).counts
    assert (counts.read, counts.kept, counts.steps[0].dropped) == (2, 1, 1)


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (lambda batches: (batch.head(1) for batch in batches), "leaves out source rows 3, 4, 5, 6, 7 and 2 more"),
        (lambda batches: iter(()), "leaves out source rows 1, 3"),
        (lambda batches: (batch.with_columns(pl.col(ROW) + 1) for batch in batches), "does not come from"),
        (lambda batches: (batch.with_columns(pl.lit(2).alias(ROW)) for batch in batches), "does not come from"),
    ],
)
def test_a_step_can_neither_lose_a_source_row_nor_bring_one_back(parse_steps, run, message):
    class FaultyStage(Stage):
        def run(self, batches, keys):
            return run(batches)

    class FaultyStep(BaseStep):
        def describe(self):
            return self.do

        def bind(self, context):
            stage = FaultyStage()
            stage.columns = context.columns
            return stage

    table = LoadedTable("feed", ["n"], text_frame([["1", "", *"3456789"]], range(1, 10)))
    steps = [*parse_steps({"steps": [DROP_BLANKS]}).steps, FaultyStep(do="faulty")]
    with pytest.raises(DriftError, match=rf"Step 2 \(faulty\).*{message}"):
        list(Reshaping(steps, {}, InMemory({})).apply(table, None, ReadOptions()).batches())


def test_the_counts_load_without_polars():
    code = "import sys, ratchet.adapters.steps.counts; sys.exit('polars' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)

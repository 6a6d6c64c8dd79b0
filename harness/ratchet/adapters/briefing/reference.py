"""What the implementer is taught of the adapter format. Its tables are written from the models."""

import re

from ratchet.adapters import conditions
from ratchet.adapters.config import module_name
from ratchet.adapters.rules.rule import reference
from ratchet.adapters.steps_reference import steps_reference

PYTHON = """\
`function = "{module}:clean"` calls `clean(value: str)` in `adapters/{module}.py` on each trimmed cell that is not
blank. It returns a value that meets the field's schema, returns None for a cell that means no value, or raises
ValueError. Any other exception refuses the change. It must be pure, and runs with no files and no network.
`row_function = "{module}:total"`, with `columns`, calls `total(row: dict[str, str])` with those columns by header,
blanks included. It returns and raises in the same way, and may return a Decimal.
A test is a new pytest file, `tests/adapters/test_{module}.py`, with `from adapters.{module} import clean`."""

RECORDS = """\
file -> [read] -> table of text -> [[steps]] -> rows -> [fields] -> values -> [record] -> records

A field goes by its path, in quotes. `money.amount` fills a nested object, `attributes.colour` a key of a map,
`lines[].sku` one item for each row of the record, and `images[]` one plain value for each. A path has one [] at most.
Without `[record]`, each row is a record. With it, the rows that have the same values in the key are one, adjacent or
not. A field outside of lists then takes the one value that its rows give, and fails if they give two."""

CASES = """\
A `when` is a table from column to test, all of which must hold. A list of such tables holds if any does.
A row takes the first case that holds, and one without `when` always does. A case overrides options of its rule, and
its `column`, `columns` or `constant` replaces the rule's. A row where no case holds is empty."""

STEPS = """\
Steps reshape the table of text, in order, before any field is filled. Rules read the columns that the last one leaves.
Gains and losses are counted in the file's own rows: to repeat rows gains nothing, and to drop one that gave a value
is a loss. Drop only rows that are not records, such as totals, and never a row for lacking a required field.
`[tables.NAME]` is what a `join` reads: another `sheet` or `records` path of the same file, with the keys of `[read]`,
or a code list, `file = "adapters/{source}.NAME.csv"`, which you may add.
A `python` step gets text, "" for a blank, and a column `_row`, a list of row numbers. Each row that it returns has in
`_row` the numbers of the rows that it came from."""

READ = """\
The reader detects what `[read]` leaves out, and stops at a doubt with the key that settles it.
- `format`: csv, fixed, excel, html, json, jsonl, xml or parquet. `encoding`, and `guessed` if nobody has confirmed it.
- Text: `delimiter`, `quote`, `escape`, `widths` of fixed columns, `multiline` columns, `short_rows = "pad"`.
- The header: `header_line`, `header_rows` (up to 4, joined), or the `columns` of a file that has none.
- "skip" or "keep": a last row that may be a `total` or `notes`, and `odd_rows` such as headings and balances.
- Workbooks: `sheet`, `other_sheets` to leave unread, one `section` of several, `cells` (shown, stored),
  `merged` (fill, once, all, first), `zeros` (keep, drop). JSON and XML: the path to the `records`, and `orient`.
- `unchecked` turns off checks for a damaged delivery, and `[[read.also]]` is a further layout with these keys."""

OTHER_TABLES = """\
Each `[[guesses]]` table marks a doubt for the person, and changes no value. Keep `[answers]` as it is: only a person
may add to it. Where a message advises `--set FIELD.OPTION` or `--read OPTION`, write that option in the adapter."""

WORKED_ADAPTER = """\
[read]
delimiter = ";"

[tables.shops]
file = "{code_list}"

[[steps]]
do = "drop"
when = {{ Type = "Subtotal" }}
reason = "Totals of other rows"

[[steps]]
do = "join"
table = "shops"
on = {{ Shop = "Code" }}  # adds columns such as shops.City

[record]
key = ["order_id"]  # fields, not columns

[fields.order_id]
column = "Order"
normalizer = "text"

[fields.status]
column = "State"
normalizer = "enum"
nulls = ["n/a"]
lookup = {{ O = "open", P = "paid" }}

[fields."lines[].amount"]
normalizer = "decimal"
decimal = ","
cases = [
    {{ when = {{ Refund = {{ not = "" }} }}, column = "Refund", sign = "negative" }},
    {{ column = "Charge" }},
]"""


def reference_sections(source: str) -> dict[str, list[str]]:
    """Return the lines of the brief's reference, by title. The files that it names are in every scope of the source."""
    code_list = f"adapters/{source}.shops.csv"
    module = module_name(source)

    def naming_module(table: str) -> str:
        return re.sub(r"adapters/(module|\*)\.py", f"adapters/{module}.py", table).rstrip()

    return {
        "A worked adapter, for another file and schema": [
            f"```\n{WORKED_ADAPTER.format(code_list=code_list)}\n```",
            OTHER_TABLES,
        ],
        "Paths and records": [RECORDS],
        "[read]": [READ],
        "Normalizers": [naming_module(reference()), "", PYTHON.format(module=module)],
        "Conditions and cases": [CASES, "", conditions.REFERENCE.rstrip()],
        "Steps": [STEPS.format(source=source), "", naming_module(steps_reference())],
    }

import json

import openpyxl
import pytest
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from ratchet.adapters.brief import Brief, Overrides
from ratchet.adapters.matcher import propose
from ratchet.adapters.matcher.tables import choose_table
from ratchet.adapters.sources.data import SourceData
from ratchet.workspace.errors import AmbiguityError, InputError

TEXT = {"type": "string"}
HEADER = ["sku", "name", "price"]
ROWS = [["K1", "Oak tray", 14.5], ["K2", "Tin mug", 3.25], ["K3", "Wool rug", 89]]
ITEMS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


@pytest.fixture
def brief(partners):
    """Return a function that saves a file, and gives the brief for onboarding it."""
    partners.use_schema({"sku": TEXT, "name": TEXT, "price": {"type": "number"}})

    def brief(name, content, epoch=WINDOWS_EPOCH, **read):
        path = partners.root / name
        if name.endswith(".xlsx"):
            book = openpyxl.Workbook(write_only=True)
            book.epoch = epoch
            for title, rows in content.items():
                sheet = book.create_sheet(title)
                for row in rows:
                    sheet.append(row)
            book.save(path)
        else:
            path.write_text(content if isinstance(content, str) else json.dumps(content))
        data = SourceData.at(path, partners.cache)
        return Brief("shop", partners.schema, data, None, partners.files, [], [], Overrides(read=read), partners.cache)

    return brief


def choose(brief):
    return choose_table(brief, brief.data)


def test_the_sheet_that_fits_is_pinned_and_the_others_are_named(brief):
    sheets = {"Groups": [["sku", "group"], *[[f"K{n}", n] for n in range(9)]], "Stock": [HEADER, *ROWS]}
    chosen = choose(brief("p.xlsx", sheets))
    assert chosen.read.sheet == "Stock"
    assert "and not the sheet 'Groups'" in chosen.notes[0]
    assert choose(brief("p.xlsx", sheets, sheet="Groups")).read.sheet == "Groups"


def test_two_tables_that_fit_are_a_question_with_the_likelier_first(brief):
    with pytest.raises(AmbiguityError, match=r"records=sold \(the likelier\) or --read records=held"):
        choose(brief("p.json", {"held": ITEMS[:1], "sold": ITEMS}))


def test_nested_records_that_fit_no_better_are_not_the_likelier(brief):
    with pytest.raises(AmbiguityError, match=r"records=kits \(the likelier\)"):
        choose(brief("p.json", {"kits": [item | {"parts": ITEMS} for item in ITEMS]}))


def test_only_a_sheet_with_one_example_is_left_out_unasked(brief):
    read = choose(brief("p.xlsx", {"Example": [HEADER, ROWS[0]], "Stock": [HEADER, *ROWS]})).read
    assert read.other_sheets == ["Example"]
    with pytest.raises(AmbiguityError, match="does not decide"):
        choose(brief("p.xlsx", {"March": [HEADER, ROWS[0]], "Stock": [HEADER, *ROWS]}))


@pytest.mark.parametrize(("epoch", "name"), [(MAC_EPOCH, "excel1904"), (WINDOWS_EPOCH, "excel")])
def test_bare_serials_count_from_the_year_that_their_workbook_does(partners, brief, epoch, name):
    partners.use_schema({"sku": TEXT, "sold": {"type": "string", "format": "date"}})
    sheets = {"Sales": [["sku", "sold"], ["K1", 43900], ["K2", 43931]]}
    assert f'["{name}"]' in str(propose(brief("p.xlsx", sheets, epoch)).edits)


def test_a_section_with_nearly_the_same_header_is_not_left_out_unasked(partners, brief):
    partners.use_schema(dict.fromkeys([*HEADER, "bin"], TEXT))
    with pytest.raises(AmbiguityError, match="section at line 4 and the section at line 1"):
        choose(brief("p.csv", "sku,name,price\nK1,Tray,14\n\nsku,name,price,bin\nK2,Mug,3,A\n"))


def test_a_few_matches_in_a_small_table_do_not_outweigh_a_larger_one(brief):
    foreign = [{"Artikel": sku, "Bezeichnung": name} for sku, name, _ in ROWS]
    with pytest.raises(AmbiguityError, match="does not decide"):
        choose(brief("p.json", {"sender": [{"name": "Acme"}], "Waren": foreign}))


def test_a_lesser_table_is_not_read_in_place_of_one_that_is_refused(brief):
    with pytest.raises(InputError, match=r"Item 4 .* is not an object"):
        choose(brief("p.json", {"depots": [{"name": "North"}], "stock": [*ITEMS, 7]}))


@pytest.mark.parametrize(
    ("document", "records", "orient"),
    [
        ([{"name": "North", "stock": ITEMS}], "[].stock", None),
        ([item | {"tags": [{"name": "new"}]} for item in ITEMS], ".", None),
        ({item["sku"]: item for item in ITEMS}, ".", "records"),
        ({key: {item["sku"]: item[key] for item in ITEMS} for key in HEADER}, ".", "columns"),
        (ITEMS[0] | {"pictures": [{"url": "a"}, {"url": "b"}]}, ".", "records"),
    ],
)
def test_the_schema_says_what_a_record_of_json_is(brief, document, records, orient):
    read = choose(brief("p.json", document)).read
    assert (read.records, read.orient) == (records, orient)


def test_the_schema_says_whether_spaces_part_columns(partners, brief):
    models = "Full Model Name\nSlate Tab 10.1\nEmber Pad 8.9\n"
    partners.use_schema({"full_model_name": TEXT, "address": TEXT})
    assert choose(brief("p.csv", models)).read.delimiter == ""
    assert choose(brief("p.csv", "address\nFlat 1  High Street\nFlat 2  Mill Lane\n")).read.delimiter == ""
    assert choose(brief("p.csv", "Address\n\nNo  Address\n1   Mill Lane\n2   Oak Road\n")).read.format == "fixed"
    partners.use_schema({"name": TEXT})
    with pytest.raises(AmbiguityError, match="delimiter=none"):
        choose(brief("p.csv", models))
    partners.use_schema(dict.fromkeys(HEADER, TEXT))
    assert choose(brief("p.csv", "sku name price\nK1 Tray 14.5\nK2 Mug 3.25\n")).read.delimiter == " "


def test_a_first_row_that_nothing_shows_to_be_a_header_is_a_question(partners, brief):
    partners.use_schema({"patient": TEXT, "country": TEXT})
    rows = "Bob Marsh,France\nCy,Germany\nDi Wu,Italy\n"
    with pytest.raises(AmbiguityError, match=r"may have no header row: line 1 .* header_line=1"):
        propose(brief("p.csv", f"Ann Lee,Spain\n{rows}"))
    assert "country <- Spain" in propose(brief("p.csv", f"Ann Lee,Spain\n{rows}", header_line="1")).summary
    assert "country <- Land" in propose(brief("p.csv", f"Kunde,Land\n{rows}")).summary
    assert "country <- col2" in propose(brief("p.csv", f"col1,col2\n{rows}")).summary


def test_nested_objects_that_suit_the_items_of_a_list_are_not_taken_for_the_records(brief, partners):
    line = {"type": "object", "properties": {"sku": TEXT, "name": TEXT, "price": {"type": "number"}}}
    buyer = {"type": "object", "properties": {"id": TEXT}}
    partners.use_schema({"order_id": TEXT, "customer": buyer, "lines": {"type": "array", "items": line}})
    carts = [{"id": n, "userId": n + 10, "products": [item | {"id": n + 20} for item in ITEMS]} for n in range(1, 6)]
    onboarding = brief("shop.json", {"carts": carts})
    assert choose(onboarding).read.records == "carts"
    assert "order_id <- id:" in propose(onboarding).summary

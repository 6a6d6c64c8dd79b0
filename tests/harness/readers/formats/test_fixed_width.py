"""Text that is lined up with spaces or drawn with bars."""

import pytest

from ratchet.readers import ReadOptions, detect, widen_options
from ratchet.workspace.errors import AmbiguityError, DriftError

READ = [["Bin", "Part name", "Cost"], ["A1", "Hex bolt", "1,200.50"], ["B22", "Washer", "3.25"]]
PLAIN = "Bin   Part name        Cost\nA1    Hex bolt     1,200.50\nB22   Washer           3.25\n"
RULED = "Bin Part name Cost\n--- --------- --------\nA1  Hex bolt  1,200.50\nB22 Washer        3.25\n"
PACKED = "00001Hex bolt  00120050\n00002Washer    00000325\n"


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.replace(" ", "\xa0"),
        "STORES     PARTS LIST     NORTH\n\n" + PLAIN,
        PLAIN.replace("\n", "   \r\n").encode("utf-16"),
        RULED + "\n(2 rows affected)\n",
        "Stores      Page 1\n\n" + PLAIN.replace("B22", "\fStores      Page 2\n\n" + PLAIN[:28] + "B22"),
        "Bin  Part name  Cost\nA1  Hex bolt  1,200.50\nB22  Washer  3.25\n",
        " Bin | Part name |   Cost\n-----+-----------+------\n A1  | Hex bolt  | 1,200.50\n B22 | Washer    | 3.25\n",
        "# Parts\n\n|Bin|Part name|Cost|\n|---|:--|--:|\n|A1|Hex bolt|1,200.50|\n|B22|Washer|3.25|\n",
    ],
)
def test_columns_are_found_with_no_option(save, read, content):
    assert read(save(content)) == READ


@pytest.mark.parametrize(
    ("content", "last"),
    [
        (
            "Day   Text        Out     In\n1     Rent     900.00\n2     Pay  May          20.00\n",
            ["2", "Pay  May", "", "20.00"],
        ),
        ("No   Post Code   Age\n1    SW1A 1AA     31\n2    EC2V 7HH      4\n", ["2", "EC2V 7HH", "4"]),
        ("No   Full name   Age\n1    Anna Berg    31\n2    Erik Li       4\n", ["2", "Erik Li", "4"]),
        ("No  Town        Size\n1   mug           20\n2   東京タワー   100\n", ["2", "東京タワー", "100"]),
    ],
)
def test_blank_cells_spaces_in_values_and_wide_characters(save, read, content, last):
    assert read(save(content))[-1] == last


def test_the_next_delivery_may_have_wider_columns(save, read):
    options = detect(save(PLAIN))
    wider = "Bin     Part name             Cost\nC3333   Countersunk screw     9.00\n"
    assert read(save(wider), options)[1] == ["C3333", "Countersunk screw", "9.00"]


@pytest.mark.parametrize("line", ["C3    Countersunk_wood_screw 9.00", "C3    Countersink! bit 9.00"])
def test_a_value_that_overflows_its_column_is_never_cut(save, read, line):
    with pytest.raises(AmbiguityError, match=r"Line 4 .* runs from one fixed-width column into the next"):
        read(save(f"{PLAIN}{line}\nD4    Nut              1.00\n"))


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.replace("B22", "      in zinc\nB22"),
        PLAIN + "      in zinc\n",
        "Part name      Cost\nHex bolt in    1.50\nzinc\nWasher         3.25\n",
        "|Bin|Part|Cost|\n|---|---|---|\n|A1|Hex bolt|1.50|\n| |in zinc| |\n|B2|Nut|3.25|\n",
    ],
)
def test_a_wrapped_cell_is_a_question(save, read, content):
    with pytest.raises(AmbiguityError, match="rest of a cell in the line above"):
        read(save(content))
    assert read(save(content), detect(save(content), {"short_rows": "pad", "notes": "keep", "odd_rows": "keep"}))


@pytest.mark.parametrize(
    "other", ["Depot     Staff\nNorth         4\n", "Depot     Staff\n-------   -----\nNorth         4\n"]
)
def test_each_of_two_tables_has_its_own_columns(save, read, other):
    for path in (save(f"{PLAIN}\nDepots\n{other}", "a.txt"), save(f"{other}\n{PLAIN}", "b.txt")):
        assert read(path, detect(path, {"section": "Bin, Part name, Cost"})) == READ
        assert read(path, detect(path, {"section": "Depot, Staff"})) == [["Depot", "Staff"], ["North", "4"]]


def test_columns_that_touch_need_widths_which_a_wider_delivery_does_not_fit(save, read):
    with pytest.raises(AmbiguityError, match="--read widths="):
        detect(save(PACKED))
    options = detect(save(PACKED), {"widths": "5,10,8", "columns": "id,name,cents"})
    assert read(save(PACKED), options)[2] == ["00002", "Washer", "00000325"]
    with pytest.raises(DriftError, match="a value would be cut"):
        read(save(PACKED.replace("  0", "    0")), options)


def test_a_change_from_csv_is_drift_until_the_options_are_widened(save, read):
    options, path = ReadOptions(format="csv"), save(RULED)
    with pytest.raises(DriftError, match="is fixed-width text"):
        read(path, options, wanted=["Bin"])
    assert read(path, widen_options(options, path, [["Bin"]]), wanted=["Bin"]) == READ


@pytest.mark.parametrize(
    "lines",
    [
        ["Street address", "12  Oak Street", "14  Elm Road"],
        ["Comment", "It broke.  I want a refund.", "Fine.  Thanks."],
        ["Date of birth", "12 March 1990", "3 April 1985"],
        ["Class", "std::vector", "std::map"],
        ["Time", "10:30:00", "11:45:10"],
    ],
)
def test_one_column_stays_one_column(save, read, lines):
    assert read(save("\n".join(lines))) == [[line] for line in lines]


def test_a_table_within_a_cell_of_csv_is_text(save, read):
    cell = "Sizes\n| a | b |\n|---|---|\n| 1 | 2 |"
    assert read(save(f'id,body\n1,"{cell}"\n2,x\n'))[1] == ["1", cell]

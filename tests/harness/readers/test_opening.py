"""A layout that was pinned on one file meets the next."""

import pytest

from ratchet.readers import ReadOptions, detect, find_columns, open_table, widen_options
from ratchet.workspace.errors import AmbiguityError, DriftError, InputError

FIRST = "Stock report\n\nsku;name;stock\na;Café;1\nb;Crème brûlée;2\nTotal;;3\n"
PLAIN = "sku;name;stock\na;Café;1\nb;Crème brûlée;2\n"
WANTED = [["sku"], ["name"]]
NAMES = ["Café", "Crème brûlée"]


def names(path, options):
    table = open_table(path, options, WANTED)
    [column] = find_columns(table.columns, ["name"])
    return [cell for batch in table.batches([column.key]) for cell in batch.to_series()]


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        "\ufeff" + FIRST.replace("\n", "\r\n"),
        "Made;by;hand\nFor;the;shop\n" + PLAIN,
        " NAME ;extra;Sku\nCafé;x;a\nCrème brûlée;y;b\n",
        "sep=,\n" + PLAIN.replace(";", ","),
    ],
)
def test_a_harmless_change_needs_no_new_options(save, content):
    options, path = detect(save(FIRST)), save(content, "next.csv")
    assert names(path, options) == NAMES
    assert widen_options(options, path, WANTED) == options


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (PLAIN, PLAIN.replace(";", ","), "delimiter comma"),
        (PLAIN.replace(";", ","), PLAIN.replace(";", "\t"), "delimiter tab"),
        (PLAIN.encode("cp1252"), PLAIN, "UTF-8 text, which would be garbled"),
        (PLAIN, PLAIN.encode("cp1252"), "Line 2 .* not in the encoding utf-8"),
        (PLAIN, PLAIN.encode("utf-16"), "not in the encoding"),
        (PLAIN.encode("utf-16"), PLAIN, "not in the encoding"),
        (PLAIN, "sku;name\na;'Café'\nb;'Crème brûlée'\n", "quote single"),
        (PLAIN, 'sku;name;note\na;Café;"\\"hi\\""\nb;Crème brûlée;x\n', "backslash"),
        (PLAIN, '[{"sku": "a", "name": "Café"}, {"sku": "b", "name": "Crème brûlée"}]', "is JSON"),
    ],
)
def test_another_layout_is_drift_until_the_options_are_widened(save, first, second, message):
    old, new = save(first), save(second, "next.csv")
    with pytest.raises(DriftError, match=message):
        names(new, detect(old))
    widened = widen_options(detect(old), new, WANTED)
    options = ReadOptions.model_validate(widened.model_dump(exclude_defaults=True))
    assert names(old, options) == names(new, options) == NAMES


def test_a_guessed_encoding_is_not_applied_to_another_script(save):
    cities = ["Москва", "Нижний Новгород", "Новосибирск"] * 5
    new = save(("sku;name\n" + "".join(f"{n};{city}\n" for n, city in enumerate(cities))).encode("cp1251"), "next.csv")
    options = detect(save(PLAIN.encode("cp1252")))
    with pytest.raises(DriftError, match="not in the encoding cp1252"):
        names(new, options)
    assert names(new, widen_options(options, new, WANTED)) == cities


def test_settling_a_doubt_adds_no_layout(save):
    options, new = detect(save(PLAIN)), save(PLAIN + "c;Tart\n", "next.csv")
    with pytest.raises(AmbiguityError, match="short_rows=pad"):
        widen_options(options, new, WANTED)
    assert widen_options(options, new, WANTED, {"short_rows": "pad"}) == options.model_copy(
        update={"short_rows": "pad"}
    )


def test_a_header_where_there_was_none_is_drift(save):
    options = detect(save("a,1,2024-01-01\nb,2,2024-01-02\n"), {"columns": "sku,stock,day"})
    with pytest.raises(DriftError, match="is a header"):
        open_table(save("Item,Count,Date\na,1,2024-01-01\n"), options)


def test_a_column_that_is_gone_is_for_the_caller_to_judge(save):
    table = open_table(save("sku;stock\na;1\n"), detect(save(PLAIN, "first.csv")), WANTED)
    assert find_columns(table.columns, ["name", "title"]) == []


def test_an_option_for_a_file_that_fits_the_pinned_layout_corrects_that_layout(save):
    path = save(PLAIN.encode("cp1252"))
    corrected = widen_options(detect(path), path, WANTED, {"encoding": "latin-1"})
    assert (corrected.encoding, corrected.guessed, corrected.also) == ("latin-1", False, [])


def test_of_several_layouts_the_one_with_most_wanted_columns_is_used(save):
    options = ReadOptions(delimiter=";", columns=["a", "b", "c"], also=[{"delimiter": ";"}])
    table = open_table(save(PLAIN), options, [*WANTED, ["gone"]])
    assert [column.key for column in table.columns] == ["sku", "name", "stock"]


def test_damage_is_reported_before_the_layouts_that_do_not_fit(save):
    with pytest.raises(InputError, match="not valid JSON"):
        open_table(save('[{"sku": ', "p.json"), ReadOptions(format="csv", also=[{"format": "json"}]))


def test_a_file_that_is_not_there_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv cannot be read"):
        detect(tmp_path / "gone.csv")

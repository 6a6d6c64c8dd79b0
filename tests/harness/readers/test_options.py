import pytest

from ratchet.readers import ReadOptions, detect


@pytest.mark.parametrize(
    ("table", "description"),
    [
        ({}, "the file's own format, UTF-8"),
        (
            {"sheet": "May", "total": "keep"},
            "the file's own format, UTF-8, sheet 'May', a last row named Total is a record",
        ),
        ({"format": "csv", "delimiter": ":", "quote": "none"}, "CSV, UTF-8, delimiter ':', quote none"),
        (
            {"format": "csv", "multiline": ["Note"], "header_line": 3},
            "CSV, UTF-8, line breaks in 'Note', header on line 3",
        ),
        ({"format": "xml", "records": "r/i", "also": [{"format": "parquet"}]}, "XML, records at r/i; or Parquet"),
    ],
)
def test_options_are_described_in_one_line(table, description):
    assert ReadOptions.model_validate(table).describe() == description


@pytest.mark.parametrize("names", ['sku, "stock, net"', '["sku", "stock, net"]'])
def test_column_names_are_typed_as_csv_or_as_toml(save, names):
    assert detect(save("a,1\nb,2\n"), {"columns": names}).columns == ["sku", "stock, net"]

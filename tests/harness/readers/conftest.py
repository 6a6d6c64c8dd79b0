import pytest

from ratchet.readers import detect, open_table


@pytest.fixture
def read():
    """Return a function that gives a file's column keys and then each record, with "" for a blank."""

    def read(path, options=None, wanted=(), **overrides):
        table = open_table(path, options or detect(path, overrides), [[name] for name in wanted])
        records = [[cell or "" for cell in row] for batch in table.batches() for row in batch.rows()]
        return [[column.key for column in table.columns], *records]

    return read

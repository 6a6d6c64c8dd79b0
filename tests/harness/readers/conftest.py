import pytest

from ratchet.readers import detect, open_table


@pytest.fixture
def read():
    """The keys of the columns and then each record, with "" for a blank."""

    def read(path, options=None, wanted=(), **settled):
        table = open_table(path, options or detect(path, settled), [[name] for name in wanted])
        records = [[cell or "" for cell in row] for batch in table.batches() for row in batch.rows()]
        return [[column.key for column in table.columns], *records]

    return read

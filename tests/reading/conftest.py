import pytest

from ratchet.adapters.reading import detect, open_table


@pytest.fixture
def save(tmp_path):
    def save(content, name="partner.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read():
    """The keys of the columns and then each record, with "" for a blank."""

    def read(path, options=None, wanted=(), **settled):
        table = open_table(path, options or detect(path, settled), [[name] for name in wanted])
        records = [[cell or "" for cell in row] for batch in table.batches() for row in batch.rows()]
        return [[column.key for column in table.columns], *records]

    return read

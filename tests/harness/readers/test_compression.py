import gzip

import pytest

from ratchet.workspace.errors import InputError

WHOLE = gzip.compress(b"sku,stock\na,1\n")


def test_gzip_files_that_were_joined_are_one_file(save, read):
    assert read(save(WHOLE + gzip.compress(b"b,2\n"), "p.csv.gz"))[1:] == [["a", "1"], ["b", "2"]]


@pytest.mark.parametrize(
    "content",
    [WHOLE[:-1], WHOLE[:-8] + b"0000" + WHOLE[-4:], WHOLE[:10] + b"\xff" + WHOLE[11:], WHOLE + b"more"],
    ids=["cut off", "wrong checksum", "not deflated", "followed by text"],
)
def test_a_damaged_gzip_file_is_refused(save, read, content):
    with pytest.raises(InputError, match="damaged or cut-off archive"):
        read(save(content, "p.csv.gz"))

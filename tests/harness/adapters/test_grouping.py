from unittest.mock import patch

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from ratchet.adapters import grouping
from ratchet.adapters.grouping import GROUP, in_groups

CELLS = st.sampled_from(["a", "b", "", None])


@settings(max_examples=40)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=25), st.integers(1, 9), st.booleans())
def test_rows_are_gathered_in_order_however_the_file_is_cut(keys, size, on_disk):
    groups = {}
    for position, key in enumerate(keys):
        groups.setdefault(position if None in key else key, []).append(position)
    rows = pl.DataFrame(keys, schema={"*": pl.String, "^b$": pl.String}, orient="row").with_row_index("position")

    with patch.multiple(grouping, BATCH_ROWS=4, MAX_CELLS_IN_MEMORY=3 if on_disk else 1000):
        batches = list(in_groups(rows.iter_slices(size), ["*", "^b$"]))

    found = [(number, part["position"].to_list()) for batch in batches for (number,), part in by_group(batch)]
    assert found == list(enumerate(groups.values(), 1))


def by_group(batch):
    return batch.partition_by(GROUP, as_dict=True).items()

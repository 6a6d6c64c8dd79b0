import json
import shutil

import pytest

from driver import Space

SCHEMA = {
    "type": "object",
    "properties": {"id": {"type": "string"}, "name": {"type": "string"}, "boxes": {"type": "integer"}},
    "required": ["id", "boxes"],
}
DEPOTS = ["alder", "birch", "cedar", "elm", "fir", "hazel", "larch"]


@pytest.fixture(scope="session")
def depots_template(clean_environment, tmp_path_factory):
    space = Space(tmp_path_factory.mktemp("depots"))
    space.write("schema.json", json.dumps(SCHEMA))
    for depot in DEPOTS:
        rows = [f"{depot}-{row},Shelf {'ABC'[row % 3]},<{row + 10}> of {row % 4 + 40}\n" for row in range(12)]
        space.write(f"sources/{depot}.csv", f"id,name,Load\n{''.join(rows)}")
    space.ratchet("init", "--schema", "schema.json").ok()
    space.commit("Add the depots")
    return space.root


@pytest.fixture
def depots(depots_template, tmp_path):
    """Seven files, in each of which the matcher finds `id` and `name`, and cannot read `boxes`."""
    return Space(shutil.copytree(depots_template, tmp_path / "workspace", symlinks=True))

import fsspec
import pytest
from blake3 import blake3

from ratchet.adapters.sources.data import SourceData
from ratchet.workspace.cache import Cache
from ratchet.workspace.errors import InputError, SetupError


@pytest.mark.parametrize(
    ("name", "message"), [("", "is a folder"), ("*.json", "There is no file"), ("big.csv", "Git LFS pointer")]
)
def test_a_location_without_data_is_refused(save, tmp_path, name, message):
    save(f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12\n", "big.csv")
    with pytest.raises(InputError, match=message):
        SourceData.at(tmp_path / name, Cache())


def test_files_in_a_store_are_listed_in_order_and_copied_when_needed(tmp_path):
    store = fsspec.filesystem("memory")
    store.pipe({f"/{tmp_path.name}/b.csv": b"second", f"/{tmp_path.name}/a.csv": b"first"})
    first, second = SourceData.at(f"memory://{tmp_path.name}/*.csv", Cache()).files
    assert (first.digest(), second.path.read_bytes()) == (blake3(b"first").hexdigest(), b"second")
    assert not first.is_settled
    store.rm(f"/{tmp_path.name}", recursive=True)
    with pytest.raises(SetupError, match=r"a\.csv cannot be read"):
        first.require_unchanged()


def test_a_glob_is_found_under_a_folder_whose_name_looks_like_a_pattern(tmp_path):
    folder = tmp_path / "ws.[prod]" / "in"
    folder.mkdir(parents=True)
    for name in ("a.csv", "b.csv", "c.csv"):
        (folder / name).write_text("id\n1\n")
    data = SourceData.at(tmp_path / "ws.[prod]" / "i*" / "[ab].csv", Cache())
    assert data.paths == (folder / "a.csv", folder / "b.csv")

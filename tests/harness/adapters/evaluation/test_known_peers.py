"""A source is kept from one cycle to the next only while nothing that decides it changes."""

import pytest

from ratchet.adapters.catalog import Catalog
from ratchet.adapters.evaluation.known_peers import KnownPeers
from ratchet.workspace.config import load_config

ADAPTER = '[fields.name]\ncolumn = "name"\nnormalizer = "text"\n'
WITH_LIST = ADAPTER.replace('"text"', '"enum"\nvocabulary = "adapters/names.csv"')


@pytest.mark.parametrize(
    ("adapter", "path", "added", "is_kept"),
    [
        (ADAPTER, "notes.txt", "Nothing to do with it", True),
        (ADAPTER, "adapters/first.toml", 'case = "upper"\n', False),
        (ADAPTER, "schema.json", " ", False),
        (ADAPTER, "first.csv", "Dee\n", False),
        (WITH_LIST, "adapters/names.csv", "Dee\n", False),
    ],
)
def test_a_peer_is_opened_again_once_it_may_differ(partners, monkeypatch, adapter, path, added, is_kept):
    monkeypatch.setattr("ratchet.adapters.sources.data.SETTLED_NS", -(10**9))
    partners.write("first", ["name"], ["Ann"], ["Bo"])
    partners.write("adapters/names", ["name"], ["Ann"], ["Bo"])
    partners.adapter_file("first").write_text(adapter)
    (partners.root / "ratchet.toml").write_text('schema = "schema.json"\n[sources.first]\npath = "first.csv"\n')
    known = KnownPeers()

    def opened():
        catalog = Catalog(partners.root, partners.files, load_config(partners.files), partners.cache)
        source = known.open(catalog, "first", partners.files)
        source.load()
        return source

    before = opened()
    with (partners.root / path).open("a") as file:
        file.write(added)
    assert (opened() is before) is is_kept
    assert not before.is_partial

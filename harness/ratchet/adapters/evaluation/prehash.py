"""Hashes the sources on the cores that would stand idle while polars is imported."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from ratchet.adapters.config import AdapterConfig
from ratchet.adapters.sources.data import DataFile, SourceData
from ratchet.workspace.config import is_url, load_config, locate
from ratchet.workspace.errors import RatchetError
from ratchet.workspace.threads import WORKERS
from ratchet.workspace.workspace import Workspace


@contextmanager
def hashing_sources(workspace: Workspace) -> Iterator[None]:
    """Put the sources' digests in the cache while the block runs. Whatever is wrong with a source is left for later."""
    with ThreadPoolExecutor(WORKERS) as pool:
        for source in load_config(workspace.disk).section(AdapterConfig).sources.values():
            with suppress(RatchetError):
                if not is_url(location := locate(source.path, workspace.root)):
                    files = SourceData.at(location, workspace.cache).files
                    pool.map(DataFile.digest, [file for file in files if file.is_settled])
        yield

"""Files in an object store, through fsspec. Each is copied to a scratch folder when its bytes are first needed."""

import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from ratchet.adapters.sources.data import File
from ratchet.workspace.cache import Cache
from ratchet.workspace.errors import InputError, SetupError

# What S3, Google Cloud Storage and Azure call the tag that changes with an object's content.
VERSION_TAGS = ("ETag", "etag", "generation")


class StoredFile(File):
    def __init__(self, store: Any, key: str, cache: Cache) -> None:
        self._store, self._key = store, key
        super().__init__(store.unstrip_protocol(key), cache)

    @cached_property
    def path(self) -> Path:
        folder = tempfile.mkdtemp(prefix="ratchet-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        with _asking(self.location):
            self._store.get_file(self._key, str(copy := Path(folder, self.name)))
        return copy

    def _look(self) -> tuple[object, ...]:
        with _asking(self.location):
            self._store.invalidate_cache()
            info = self._store.info(self._key)
        return info.get("size"), self.location, *(str(info[tag]) for tag in VERSION_TAGS if info.get(tag))

    @property
    def settled(self) -> bool:
        """Without a version tag, nothing says that the object is still the same."""
        return len(self._stamp) > len(("size", "location"))


def stored_files(url: str, cache: Cache) -> list[File]:
    with _asking(url):
        from fsspec.core import url_to_fs

        store, pattern = url_to_fs(url)
        keys = [pattern] if store.isfile(pattern) else store.glob(pattern)
        return [StoredFile(store, key, cache) for key in sorted(keys) if store.isfile(key)]


@contextmanager
def _asking(url: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise SetupError(
            f"{url} needs a package that is missing: {error}.", "install Ratchet's [cluster] extra"
        ) from None
    except InputError:
        raise
    except Exception as error:
        # Each store's client has exceptions of its own.
        raise SetupError(f"{url} cannot be read: {error}.", "check the address and your credentials") from None

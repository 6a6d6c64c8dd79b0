import gc
import os
import shutil
import signal
from functools import cache
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import settings

from driver import CITY, COUNTRY, FOUNDED, ID_AND_NAME, RATCHET, Space
from ratchet.cli import loader

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# The command does the same when it starts, and most tests run it in this process.
gc.set_threshold(200_000)
# A user's process builds a command's parser once, and so does this one.
loader.load_command = cache(loader.load_command)
# The tests' tables are small and the cores are busy with other tests, so a pool of threads only adds waiting.
# polars reads this as it is imported. The commands that tests spawn do not inherit it, and so cover a full pool.
os.environ.setdefault("POLARS_MAX_THREADS", "1")
import_module("polars")
# A shell that starts a job in the background has it ignore SIGINT, and so would every command that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Throwaway repositories need no sample hooks, no upkeep after a commit, and no waiting for the disk.
GIT_CONFIG = """
[user]
name = Tester
email = tester@example.com
[init]
defaultBranch = main
templateDir =
[maintenance]
auto = false
[core]
fsync = none
"""


def pytest_configure():
    """The tests write tens of thousands of small files, which is faster in memory where there is room to run them."""
    memory = Path("/dev/shm")
    if memory.is_dir() and shutil.disk_usage(memory).free > 4e9 and not os.statvfs(memory).f_flag & os.ST_NOEXEC:
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", str(memory))


@pytest.hookimpl(wrapper=True)
def pytest_xdist_auto_num_workers():
    """Tests often wait for a server or a process, so one worker more than there are cores keeps them all busy."""
    return (yield) + 1


def pytest_collection_finish():
    """The modules and the tests live to the end, so the garbage collector need not go through them again."""
    gc.freeze()


def pytest_make_parametrize_id(val, argname):
    """Archives hold the time at which they were made, and parallel workers must agree on each test's name."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session", autouse=True)
def clean_environment(tmp_path_factory):
    """No test sees the developer's git settings, credentials or proxies. Yields what they had, for installing."""
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(GIT_CONFIG)
    path = f"{RATCHET.parent}{os.pathsep}{os.environ['PATH']}"
    original = dict(os.environ)
    clean = {"PATH": path, "HOME": str(home), "LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1"}
    # Importing numpy would start threads that spin for a tenth of a second, in every process.
    clean["OPENBLAS_NUM_THREADS"] = "1"
    with patch.dict(os.environ, clean, clear=True):
        yield original


@pytest.fixture(scope="session")
def templates(clean_environment, tmp_path_factory):
    folder = tmp_path_factory.mktemp("templates")
    Space.with_companies(folder / "space")
    shutil.copytree(folder / "space", folder / "onboarded", symlinks=True)
    Space(folder / "onboarded").onboard(ID_AND_NAME + COUNTRY + CITY)
    return folder


@pytest.fixture
def space(templates, tmp_path):
    """A workspace with the schema, `sources/acme.csv` and its gold."""
    return Space(shutil.copytree(templates / "space", tmp_path / "workspace", symlinks=True))


@pytest.fixture
def onboarded(templates, tmp_path):
    """The same, with an approved adapter for acme's id, name, country and city."""
    return Space(shutil.copytree(templates / "onboarded", tmp_path / "workspace", symlinks=True))


@pytest.fixture(scope="session")
def founded_templates(templates):
    Space(shutil.copytree(templates / "onboarded", templates / "proposed", symlinks=True)).add(FOUNDED).ok()
    Space(shutil.copytree(templates / "proposed", templates / "extended", symlinks=True)).approve()
    return templates


@pytest.fixture
def proposed(founded_templates, tmp_path):
    """`onboarded`, with a pending change that adds `founded`."""
    return Space(shutil.copytree(founded_templates / "proposed", tmp_path / "workspace", symlinks=True))


@pytest.fixture
def extended(founded_templates, tmp_path):
    """The same, with that change approved."""
    return Space(shutil.copytree(founded_templates / "extended", tmp_path / "workspace", symlinks=True))


@pytest.fixture
def save(tmp_path):
    def save(content, name="partner.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save

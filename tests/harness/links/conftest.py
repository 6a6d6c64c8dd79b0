import shutil

import pytest

from linked import TWO, Linked


def copy(template, tmp_path):
    return Linked(shutil.copytree(template, tmp_path / "workspace", symlinks=True))


@pytest.fixture(scope="session")
def link_templates(clean_environment, tmp_path_factory):
    folder = tmp_path_factory.mktemp("links")
    space = Linked.of(folder / "work", TWO)
    space.ratchet("adopt", "--reason", "Written by hand").ok()
    shutil.copytree(space.root, folder / "unlinked", symlinks=True)
    outcome = space.up_to_the_sample()
    shutil.copytree(space.root, folder / "sampled", symlinks=True)
    space.answer(outcome).ok()
    space.approve()
    return folder


@pytest.fixture
def unlinked(link_templates, tmp_path):
    """Two partners' suppliers, with adapters and no rules."""
    return copy(link_templates / "unlinked", tmp_path)


@pytest.fixture
def sampled(link_templates, tmp_path):
    """The same, with pending rules whose cut is settled and whose sample has no answers."""
    return copy(link_templates / "sampled", tmp_path)


@pytest.fixture
def linked(link_templates, tmp_path):
    """The same, with the sample answered and the rules approved."""
    return copy(link_templates / "work", tmp_path)


@pytest.fixture
def linked_rules(link_templates):
    return (link_templates / "work/links.toml").read_text()

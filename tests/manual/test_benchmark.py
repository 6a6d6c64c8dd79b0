"""Every speed figure in the manual is one that `make benchmark` wrote."""

import re
import subprocess
import sys

from driver import PROJECT

WRITTEN = re.compile(r"<!-- benchmark (\S+) -->(.*?)<!-- end -->", re.DOTALL)
FIGURE = re.compile(r"\d[\d,.]* (?:s|ms|MB|GB)\b")
README = (PROJECT / "README.md").read_text()
FIGURES = (PROJECT / "docs/figures.md").read_text()


def test_no_time_or_memory_is_written_by_hand():
    assert FIGURE.findall(WRITTEN.sub("", README + FIGURES)) == []


def test_the_readme_repeats_only_figures_that_the_tables_have():
    assert set(FIGURE.findall(README)) <= set(FIGURE.findall(FIGURES))


def test_the_benchmark_starts_and_has_a_section_for_each_table():
    command = sys.executable, PROJECT / "benchmarks/speed.py", "no-such-section"
    refusal = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    assert sorted(refusal.partition("choose from ")[2].strip().split(", ")) == sorted(dict(WRITTEN.findall(FIGURES)))

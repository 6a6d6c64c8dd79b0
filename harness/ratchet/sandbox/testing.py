"""Inside the sandbox: runs test files under pytest, and says what became of each test."""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import pytest

CANARY = "test_ratchet_canary.py"
OPTIONS = ("--import-mode=importlib", "--tb=short", "--capture=sys", "-p", "no:cacheprovider", "-p", "no:faulthandler")


class OutcomeRecorder:
    """A test has passed only once that has been reported: a run that is cut short leaves the rest `not run`."""

    def __init__(self) -> None:
        self.outcomes: dict[str, str] = {}
        self.output: dict[str, str] = {}

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.outcomes |= dict.fromkeys((item.nodeid for item in session.items), "not run")

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._record(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" or not report.passed:
            self._record(report)

    def _record(self, report: pytest.CollectReport | pytest.TestReport) -> None:
        self.outcomes[report.nodeid] = report.outcome
        if report.failed:
            self.output[report.nodeid] = report.longreprtext


def serve(request: dict[str, Any]) -> str:
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    sys.path.append(str(Path("tests/adapters").absolute()))
    # The last test must fail. If it does not, code under test has ended the run or has tampered with pytest.
    canary = Path(tempfile.gettempdir(), CANARY)
    canary.write_text("def test_ratchet_canary():\n    assert False\n")
    recorder = OutcomeRecorder()
    places = ["--rootdir=.", "--confcutdir=.", "-c", os.devnull, "--continue-on-collection-errors"]
    pytest.main([*OPTIONS, *places, *request["files"], str(canary)], plugins=[recorder])
    last = next((test for test in recorder.outcomes if test.endswith(f"::{canary.stem}")), "")
    sound = recorder.outcomes.pop(last, None) == "failed"
    return json.dumps({"sound": sound, "outcomes": recorder.outcomes, "output": recorder.output})

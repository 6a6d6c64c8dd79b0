"""The workspace's own tests, run confined against a candidate."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Literal

from pydantic import ValidationError

from ratchet.adapters.catalog import Catalog
from ratchet.adapters.sources.source import Source
from ratchet.core.proposal import Reason
from ratchet.workspace.cache import fingerprint
from ratchet.workspace.config import CONFIG
from ratchet.workspace.files import Files, Overlay, encoded, sha256
from ratchet.workspace.models import Frozen
from ratchet.workspace.protection import VisibleFiles

FOLDER, FIXTURES = "tests/adapters", "tests/fixtures"
TEST_FILE = re.compile(rf"{FOLDER}/(.*/)?(test_[^/]*|[^/]*_test)\.py")
SECONDS = 120.0
MAX_SHOWN, LONGEST_OUTPUT = 3, 1200


class Report(Frozen):
    sound: bool
    outcomes: dict[str, Literal["passed", "failed", "skipped", "not run"]]
    output: dict[str, str]


class Suite:
    """The tests that exist and those that a change adds run in separate processes, so neither can rig the other."""

    def __init__(self, catalog: Catalog, base: Files, changed: Mapping[str, str | None]) -> None:
        self._catalog, self._base, self._changed = catalog, base, changed
        self._candidate = Overlay(base, encoded(changed))
        tests = [path for path in self._candidate.under(FOLDER) if TEST_FILE.fullmatch(path)]
        self._existing = [path for path in tests if base.read(path) is not None]
        self._added = [path for path in tests if path not in self._existing]

    def failures(self, sources: Mapping[str, Source], name: str, *, by_agent: bool, discreet: bool) -> list[Reason]:
        """Existing tests see fixtures and every partner's adapter, so with `discreet` their output is left out."""
        faults = []
        if self._existing and (fault := self._regressed(sources)):
            faults.append("Tests that the workspace already has fail on it." if discreet else fault)
        if self._added:
            view = self._own_view(sources[name]) if by_agent else self._view(self._candidate, sources)
            faults.append(_described(self._report(view, self._added)))
        return [Reason(code="tests-failed", message=fault, source=name) for fault in faults if fault]

    def _regressed(self, sources: Mapping[str, Source]) -> str:
        view = self._view(Overlay(self._candidate, dict.fromkeys(self._added)), sources)
        report = self._report(view, self._existing)
        if isinstance(report, Report) and "skipped" in report.outcomes.values() and not _described(report):
            # Code under test can skip the test that would expose it.
            before = self._report(self._view(self._base, sources), self._existing)
            outcomes = before.outcomes if isinstance(before, Report) else {}
            for test, outcome in outcomes.items():
                if outcome == "passed" and report.outcomes.get(test) != "passed":
                    return f"{test} passes without the change, and is skipped with it."
        return _described(report)

    def _view(self, files: Files, sources: Mapping[str, Source]) -> dict[str, bytes]:
        folders = (path for folder in ("adapters", FOLDER, FIXTURES) for path in files.under(folder))
        loaded = (path for source in sources.values() for path in (*source.governed, *source.schema.files))
        return _copies(VisibleFiles(files, self._catalog.protection.from_tests), [CONFIG, *folders, *loaded])

    def _own_view(self, source: Source) -> dict[str, bytes]:
        """What an agent's tests print goes back to it, so they see its own source's files and no others."""
        visible = VisibleFiles(self._candidate, self._catalog.protection.read)
        config = f"schema = {json.dumps(source.schema.files[0], ensure_ascii=False)}\n".encode()
        return _copies(visible, [*source.governed, *source.schema.files, *self._changed]) | {CONFIG: config}

    def _report(self, view: Mapping[str, bytes], tests: list[str]) -> Report | str:
        """Or else why there is none. A pass is remembered: feedback, review and approval all ask again."""
        from ratchet.sandbox.process import Sandbox, Stopped

        key = fingerprint("tests", tests, {path: sha256(content) for path, content in view.items()})
        if known := self._catalog.cache.load(key, Report):
            return known
        sandbox = Sandbox("ratchet.sandbox.testing", view, scratch=True)
        try:
            report = Report.model_validate(sandbox.ask({"files": tests}, SECONDS))
        except (Stopped, ValidationError) as error:
            return f"The test run {error if isinstance(error, Stopped) else 'gave no report'}."
        finally:
            sandbox.close()
        return report if _described(report) else self._catalog.cache.save(key, report)


def _copies(files: Files, paths: Iterable[str]) -> dict[str, bytes]:
    return {path: content for path in paths if (content := files.read(path)) is not None}


def _described(report: Report | str) -> str:
    """Empty where nothing is wrong."""
    if isinstance(report, str):
        return report
    failed = [test for test, outcome in report.outcomes.items() if outcome == "failed"]
    if failed:
        shown = (f"{test[:200]}\n{report.output.get(test, '')[-LONGEST_OUTPUT:]}" for test in failed[:MAX_SHOWN])
        text = f"{len(failed):,} of {len(report.outcomes):,} tests fail:\n" + "\n".join(shown)
        return text.encode(errors="replace").decode()
    if not report.sound or "not run" in report.outcomes.values():
        return "The test run was cut short, or pytest was interfered with."
    return ""

"""Runs the workspace's own tests against a candidate, in the sandbox."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Literal

from pydantic import ValidationError

from ratchet.adapters.catalog import Catalog
from ratchet.adapters.governance import TEST_FOLDER
from ratchet.adapters.sources.source import Source
from ratchet.core.proposal import Reason
from ratchet.sandbox.process import Sandbox, Stopped
from ratchet.workspace.cache import fingerprint
from ratchet.workspace.config import CONFIG
from ratchet.workspace.files import Files, Overlay, encoded, sha256
from ratchet.workspace.models import Frozen
from ratchet.workspace.protection import VisibleFiles

FIXTURE_FOLDER = "tests/fixtures"
TEST_FILE = re.compile(rf"{TEST_FOLDER}/(.*/)?(test_[^/]*|[^/]*_test)\.py")
TIMEOUT_SECONDS = 120.0
MAX_FAILURES_SHOWN = 3
MAX_OUTPUT = 1200


class SuiteReport(Frozen):
    sound: bool
    """The run reached its end, and nothing tampered with pytest."""
    outcomes: dict[str, Literal["passed", "failed", "skipped", "not run"]]
    output: dict[str, str]
    error: str | None = None
    """Why the run gave no report of its own."""

    def problem(self) -> str | None:
        if self.error:
            return self.error
        failed = [test for test, outcome in self.outcomes.items() if outcome == "failed"]
        if failed:
            lines = [f"{len(failed):,} of {len(self.outcomes):,} tests fail:"]
            for test in failed[:MAX_FAILURES_SHOWN]:
                lines += [test[:200], self.output.get(test, "")[-MAX_OUTPUT:]]
            return "\n".join(lines).encode(errors="replace").decode()
        if not self.sound or "not run" in self.outcomes.values():
            return "The test run was cut short, or pytest was interfered with."
        return None


class Suite:
    """The tests that exist and those that a change adds run in separate processes, so neither can rig the other."""

    def __init__(self, catalog: Catalog, base: Files, changed: Mapping[str, str | None]) -> None:
        self._catalog = catalog
        self._base = base
        self._changed = changed
        self._candidate = Overlay(base, encoded(changed))
        tests = [path for path in self._candidate.under(TEST_FOLDER) if TEST_FILE.fullmatch(path)]
        self._existing = [path for path in tests if base.read(path) is not None]
        self._added = [path for path in tests if path not in self._existing]

    def failures(self, sources: Mapping[str, Source], name: str, *, by_agent: bool, redact: bool) -> list[Reason]:
        """Existing tests see fixtures and every partner's adapter, so `redact` leaves their output out."""
        problems = []
        if self._existing and (problem := self._run_existing(sources)):
            problems.append("Tests that the workspace already has fail on it." if redact else problem)
        if self._added:
            files = self._own_files(sources[name]) if by_agent else self._test_files(self._candidate, sources)
            if problem := self._run(files, self._added).problem():
                problems.append(problem)
        return [Reason(code="tests-failed", message=problem, source=name) for problem in problems]

    def _run_existing(self, sources: Mapping[str, Source]) -> str | None:
        without_added = Overlay(self._candidate, dict.fromkeys(self._added))
        after = self._run(self._test_files(without_added, sources), self._existing)
        if after.problem() or "skipped" not in after.outcomes.values():
            return after.problem()
        # Code under test can skip the test that would expose it.
        before = self._run(self._test_files(self._base, sources), self._existing)
        for test, outcome in before.outcomes.items():
            if outcome == "passed" and after.outcomes.get(test) != "passed":
                return f"{test} passes without the change, and is skipped with it."
        return None

    def _test_files(self, files: Files, sources: Mapping[str, Source]) -> dict[str, bytes]:
        paths = [CONFIG]
        for folder in ("adapters", TEST_FOLDER, FIXTURE_FOLDER):
            paths += files.under(folder)
        for source in sources.values():
            paths += [*source.governed, *source.schema.files]
        return _read_all(VisibleFiles(files, self._catalog.protection.from_tests), paths)

    def _own_files(self, source: Source) -> dict[str, bytes]:
        """What an agent's tests print goes back to it, so they see its own source's files and no others."""
        visible = VisibleFiles(self._candidate, self._catalog.protection.read)
        config = f"schema = {json.dumps(source.schema.files[0], ensure_ascii=False)}\n".encode()
        return _read_all(visible, [*source.governed, *source.schema.files, *self._changed]) | {CONFIG: config}

    def _run(self, files: Mapping[str, bytes], tests: list[str]) -> SuiteReport:
        """Run the tests. A pass is cached, because feedback, review and approval all ask again."""
        key = fingerprint("tests", tests, {path: sha256(content) for path, content in files.items()})
        if cached := self._catalog.cache.load(key, SuiteReport):
            return cached
        sandbox = Sandbox("ratchet.sandbox.testing", files, scratch=True)
        try:
            report = SuiteReport.model_validate(sandbox.ask({"files": tests}, TIMEOUT_SECONDS))
        except Stopped as error:
            return SuiteReport(sound=False, outcomes={}, output={}, error=f"The test run {error}.")
        except ValidationError:
            return SuiteReport(sound=False, outcomes={}, output={}, error="The test run gave no report.")
        finally:
            sandbox.close()
        return report if report.problem() else self._catalog.cache.save(key, report)


def _read_all(files: Files, paths: Iterable[str]) -> dict[str, bytes]:
    return {path: content for path in paths if (content := files.read(path)) is not None}

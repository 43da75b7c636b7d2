"""A pytest plug-in that reports each test. It does not import pytest, so that it fits any version.

PYTEST_DONT_REWRITE keeps pytest from warning that this module was loaded before it.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any

from hwcode_events import LONGEST_MESSAGE, Events, exception_first, subtest_name

TESTS_FAILED = 1
NO_TESTS_COLLECTED = 5


def pytest_configure(config: Any) -> None:
    # A child process may not have this folder on its path.
    plugins = os.environ.pop("PYTEST_PLUGINS", "").split(",")
    others = [plugin for plugin in plugins if plugin not in ("", __name__)]
    if others:
        os.environ["PYTEST_PLUGINS"] = ",".join(others)
    only_lists = config.option.collectonly or config.option.help
    events = None if only_lists else Events.open("pytest")
    if events is None:
        return
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    config.pluginmanager.register(Reporter(events, Path(str(config.rootdir))))
    # Before version 7, the hook that chooses files had other arguments.
    if events.chosen and hasattr(sys.modules["pytest"], "version_tuple"):
        config.pluginmanager.register(Chooser(events.chosen))


def message_of(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash:
        return str(crash.message)[:LONGEST_MESSAGE]
    lines = str(report.longrepr).splitlines()
    marked = [line[1:].strip() for line in lines if line.startswith("E ")]
    return exception_first(marked or lines[-10:])


class Reporter:
    def __init__(self, events: Events, root: Path) -> None:
        self.events = events
        self.root = str(root)
        self.outcomes: dict[str, tuple[str, str]] = {}
        self.skipped_files = 0

    def write(self, node: str, outcome: str, message: str = "", subtest: str = "") -> None:
        file, _, rest = node.partition("::")
        path, bracket, parameters = rest.partition("[")
        *suites, name = path.split("::")
        case = parameters[:-1] if bracket else ""
        self.events.write(
            "test",
            key=None if subtest else node,
            file=f"{self.root}/{file}",
            suites=suites,
            name=name or file,
            case=f"{case} {subtest}".strip() if subtest else case,
            subtest=bool(subtest),
            outcome=outcome,
            message=message,
        )

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            file = report.nodeid.partition("::")[0]
            self.events.write("error", file=f"{self.root}/{file}", message=message_of(report))
        elif report.skipped:
            self.skipped_files += 1
            self.write(report.nodeid, "skipped")

    def pytest_collection_finish(self, session: Any) -> None:
        for item in session.items:
            self.write(item.nodeid, "planned")

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.outcomes.pop(nodeid, None)
        self.write(nodeid, "running")

    def pytest_runtest_logreport(self, report: Any) -> None:
        node = report.nodeid
        message = message_of(report) if report.failed else ""
        context = getattr(report, "context", None)
        if context is not None:
            self.write(node, report.outcome, message, subtest_name(context.msg, context.kwargs))
        decides = report.failed or (context is None and (report.skipped or report.when == "call"))
        if report.outcome == "rerun":
            self.outcomes.pop(node, None)
        elif decides and self.outcomes.get(node, ("", ""))[0] != "failed":
            self.outcomes[node] = (report.outcome, message)
        # A worker that crashed sends one report, of no known stage.
        if report.when not in ("setup", "call") and node in self.outcomes:
            self.write(node, *self.outcomes.pop(node))

    def pytest_sessionfinish(self, session: Any) -> None:
        self.events.write("end", count=session.testscollected + self.skipped_files)
        if session.exitstatus == TESTS_FAILED and self.events.defer_failure():
            session.exitstatus = 0


class Chooser:
    def __init__(self, files: set[str]) -> None:
        self.files = files

    def pytest_sessionstart(self, session: Any) -> None:
        # A part of the suite cannot meet the threshold of the whole.
        coverage = session.config.pluginmanager.get_plugin("_cov")
        if coverage:
            coverage.options.cov_fail_under = 0

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        is_module = collection_path.is_file() and collection_path.name != "__init__.py"
        return True if is_module and os.path.realpath(collection_path) not in self.files else None

    def pytest_sessionfinish(self, session: Any) -> None:
        # The chosen files may belong to another part of the repository.
        if session.exitstatus == NO_TESTS_COLLECTED:
            session.exitstatus = 0

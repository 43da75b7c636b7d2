"""Reports each test of the outermost unittest suite, whichever runner calls it: unittest's, Django's or a project's."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any
from unittest.runner import TextTestRunner

from hwcode_events import Events, describe, exception_first, subtest_name


def watch(suite_class: Any) -> None:
    call = suite_class.__call__

    def watched(suite: Any, *arguments: Any, **keywords: Any) -> Any:
        results = os.environ.get("HWCODE_RESULTS")
        events = Events.open("django" if "django.test.runner" in sys.modules else "unittest")
        if results is None or events is None:
            return call(suite, *arguments, **keywords)
        for file in sorted(set(callers_files())):
            events.write("runner_file", file=file)
        if any(is_chosen(test, events.chosen) for test in tests_in(suite)):
            keep_only(suite, events.chosen)
        reporter = Reporter(events, suite, arguments[0] if arguments else keywords["result"])
        returned = call(suite, *arguments, **keywords)
        reporter.end()
        reporter.result.hwcode_events = events
        # The program may run a second suite.
        os.environ["HWCODE_RESULTS"] = results
        return returned

    suite_class.__call__ = watched
    go_on_after_failures(TextTestRunner)


def go_on_after_failures(runner_class: Any) -> None:
    """Once the failures are reported and printed, whoever started the runner gets a result that has none."""
    run = runner_class.run

    def run_and_go_on(*arguments: Any, **keywords: Any) -> Any:
        result = run(*arguments, **keywords)
        events = getattr(result, "hwcode_events", None)
        if isinstance(events, Events) and not result.wasSuccessful() and events.defer_failure():
            result.failures, result.errors, result.unexpectedSuccesses = [], [], []
        return result

    runner_class.run = run_and_go_on


def file_of_module(name: str) -> str | None:
    file = getattr(sys.modules.get(name), "__file__", None)
    return os.path.realpath(file) if file else None


def callers_files() -> Iterator[str]:
    """The code that led here decides which tests run, and how. That includes a subclass of a runner."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if Path(frame.f_code.co_filename).is_file():
            yield os.path.realpath(frame.f_code.co_filename)
        yield from filter(None, (file_of_module(kind.__module__) for kind in type(frame.f_locals.get("self")).__mro__))
        frame = frame.f_back


def is_suite(test: Any) -> bool:
    return hasattr(test, "_tests")


def tests_in(suite: Any) -> Iterator[Any]:
    for test in suite:
        yield from tests_in(test) if is_suite(test) else [test]


def is_load_error(test: Any) -> bool:
    return type(test).__name__ == "_FailedTest"


def file_of(test: Any) -> str:
    if type(test).__module__ == "unittest.loader":
        # It stands for a module that was not imported, and has that module's name.
        parts = str(test._testMethodName).split(".")
        files = (Path(folder, *parts).with_suffix(".py") for folder in sys.path)
        return next((os.path.realpath(file) for file in files if file.is_file()), ".".join(parts))
    if hasattr(test, "_dt_test"):
        return os.path.realpath(test._dt_test.filename or "doctest")
    return file_of_module(type(test).__module__) or type(test).__module__


def is_chosen(test: Any, files: set[str]) -> bool:
    return bool(files) and file_of(test) in files


def keep_only(suite: Any, files: set[str]) -> None:
    suite._tests = [test for test in suite._tests if is_suite(test) or is_chosen(test, files)]
    for inner in filter(is_suite, suite._tests):
        keep_only(inner, files)


def identity(test: Any) -> dict[str, object]:
    method = getattr(test, "_testMethodName", "")
    _, found, rest = test.id().partition(f"{type(test).__qualname__}.{method}")
    if not found:
        return {"file": file_of(test), "name": test.id()}
    return {"file": file_of(test), "suites": [type(test).__name__], "name": method, "case": rest}


class Reporter:
    """Listens in on a result, which goes on printing as it always does."""

    def __init__(self, events: Events, suite: Any, result: Any) -> None:
        self.events = events
        self.result = result
        self.count = -result.testsRun
        self.tests = [test for test in tests_in(suite) if not is_load_error(test)]
        # Worked out now, before a test can mock what that needs.
        self.identities = {id(test): identity(test) for test in self.tests}
        self.outcomes: dict[int, str] = {}
        self.started: set[int] = set()
        self.with_subtests: set[int] = set()
        for test in self.tests:
            self.write(test, "planned")
        result.failfast = False
        self.listen("startTest", self.start)
        self.listen("addSuccess", lambda test: self.finish(test, "passed"))
        self.listen("addError", self.fail)
        self.listen("addFailure", self.fail)
        self.listen("addSkip", lambda test, reason: self.finish(test, "skipped"))
        self.listen("addExpectedFailure", lambda test, error: self.finish(test, "skipped"))
        self.listen("addUnexpectedSuccess", lambda test: self.finish(test, "failed", "It was expected to fail."))
        self.listen("addSubTest", self.add_subtest)
        self.listen("stopTest", self.stop)

    def listen(self, name: str, listener: Callable[..., None]) -> None:
        method = getattr(self.result, name, None)

        def both(*arguments: Any, **keywords: Any) -> Any:
            listener(*arguments, *keywords.values())
            return method(*arguments, **keywords) if method else None

        setattr(self.result, name, both)

    def write(self, test: Any, outcome: str, message: str = "") -> None:
        if id(test) not in self.identities:
            self.tests.append(test)
            self.identities[id(test)] = identity(test)
        self.outcomes[id(test)] = outcome
        self.events.write("test", key=str(id(test)), outcome=outcome, message=message, **self.identities[id(test)])

    def start(self, test: Any) -> None:
        # One object may be in a suite twice.
        if is_load_error(test) or id(test) in self.started:
            self.count -= 1
        else:
            self.started.add(id(test))
            self.write(test, "running")

    def stop(self, test: Any) -> None:
        # A test whose subtests only passed or were skipped gets no result of its own.
        if self.outcomes.get(id(test)) == "running" and id(test) in self.with_subtests:
            self.write(test, "passed")

    def fail(self, test: Any, error: Any) -> None:
        if is_load_error(test):
            last_lines = str(error[1]).strip().splitlines()[-3:]
            self.events.write("error", file=file_of(test), message=exception_first(last_lines))
        else:
            self.finish(test, "failed", describe(error[1]))

    def finish(self, test: Any, outcome: str, message: str = "") -> None:
        if type(test).__name__ == "_ErrorHolder":
            self.finish_fixture(test.description, outcome, message)
        elif hasattr(test, "test_case"):
            self.write_subtest(test.test_case, test, outcome, message)
        elif self.outcomes.get(id(test)) != "failed":
            if id(test) not in self.started:
                # Python 3.12.1 does not start a skipped test, or count it.
                self.started.add(id(test))
                self.count += 1
            self.write(test, outcome, message)

    def add_subtest(self, test: Any, subtest: Any, error: Any) -> None:
        message = describe(error[1]) if error else ""
        self.write_subtest(test, subtest, "failed" if error else "passed", message)
        if error:
            self.finish(test, "failed", message)

    def write_subtest(self, test: Any, subtest: Any, outcome: str, message: str) -> None:
        self.with_subtests.add(id(test))
        label = subtest._message
        case = subtest_name(label if isinstance(label, (str, int)) else None, subtest.params)
        fields = {**(self.identities.get(id(test)) or identity(test)), "case": case}
        self.events.write("test", subtest=True, outcome=outcome, message=message, **fields)

    def finish_fixture(self, description: str, outcome: str, message: str) -> None:
        """unittest says nothing of the tests that `setUpClass` or `setUpModule` kept from running."""
        owner = description.partition(" (")[2][:-1]
        owned = [test for test in self.tests if test.id().startswith(f"{owner}.")]
        blocked = [test for test in owned if self.outcomes[id(test)] == "planned"]
        for test in blocked:
            self.finish(test, outcome, message)
        if outcome == "failed" and not blocked:
            self.events.write("error", file=file_of(owned[0]) if owned else None, message=f"{description}: {message}")

    def end(self) -> None:
        self.events.write("end", count=self.count + self.result.testsRun)

"""Adds a reporter to pytest and to unittest, if the program imports them. Every Python program pays for its imports."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from types import ModuleType

FOLDER = str(sys.modules["sitecustomize"].__file__).rpartition("/")[0]


def load(name: str) -> ModuleType:
    """As sitecustomize.py loads this file."""
    if name not in sys.modules:
        sys.modules[name] = ModuleType(name)
        with open(f"{FOLDER}/{name}.py", "rb") as source:  # noqa: PTH123
            exec(compile(source.read(), f"<{name}>", "exec"), vars(sys.modules[name]))
    return sys.modules[name]


class Watcher:
    """An import finder that finds nothing, and only notices what is imported."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "_pytest.config" and "HWCODE_RESULTS" in os.environ:
            load("hwcode_events")
            load("hwcode_pytest")
            plugins = [plugin for plugin in os.environ.get("PYTEST_PLUGINS", "").split(",") if plugin]
            os.environ["PYTEST_PLUGINS"] = ",".join([*plugins, "hwcode_pytest"])
        # By now the package has defined its suites.
        if name == "unittest.loader":
            load("hwcode_events")
            load("hwcode_unittest").watch(sys.modules["unittest.suite"].BaseTestSuite)


def run_next_sitecustomize() -> None:
    """Ours hides any other of its name."""
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", [other for other in sys.path if other != FOLDER])
    if spec and spec.loader:
        sys.modules["sitecustomize"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["sitecustomize"])


if "HWCODE_RESULTS" in os.environ:
    sys.meta_path.insert(0, Watcher())
run_next_sitecustomize()

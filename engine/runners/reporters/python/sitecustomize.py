"""Python imports this at its start. It adds a reporter to pytest and to unittest, if the program imports them."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys


class Watcher:
    """An import finder that finds nothing, and only notices what is imported."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "_pytest.config" and "HWCODE_RESULTS" in os.environ:
            plugins = [plugin for plugin in os.environ.get("PYTEST_PLUGINS", "").split(",") if plugin]
            os.environ["PYTEST_PLUGINS"] = ",".join([*plugins, "hwcode_pytest"])
        # By now the package has defined its suites.
        if name == "unittest.loader":
            import hwcode_unittest

            hwcode_unittest.watch(sys.modules["unittest.suite"].BaseTestSuite)


def run_next_sitecustomize() -> None:
    """This file hides any other of its name."""
    later = [folder for folder in sys.path if folder != __file__.rpartition(os.sep)[0]]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", later)
    if spec and spec.loader:
        sys.modules["sitecustomize"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["sitecustomize"])


if "HWCODE_RESULTS" in os.environ:
    sys.meta_path.insert(0, Watcher())
run_next_sitecustomize()

"""Makes an editable install import from this throwaway tree, not from the user's project."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

PROJECT = os.path.realpath(os.environ["HWCODE_PROJECT"])
TREE = os.path.realpath(os.environ["HWCODE_TREE"])


def moved(path: str) -> str:
    real = os.path.realpath(path)
    is_source = (real + os.sep).startswith(PROJECT + os.sep) and f"{os.sep}lib{os.sep}python" not in real
    return TREE + real[len(PROJECT) :] if is_source else path


class Redirect:
    """Stands before the finders that editable installs add, and moves what they find."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec and spec.origin and moved(spec.origin) != spec.origin:
                if not Path(moved(spec.origin)).exists():
                    raise ModuleNotFoundError(f"No module named {name!r}", name=name)
                return importlib.util.spec_from_file_location(name, moved(spec.origin))
        return None


sys.path[:] = map(moved, sys.path)
sys.meta_path.insert(sys.meta_path.index(importlib.machinery.PathFinder) + 1, Redirect())

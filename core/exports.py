"""Public names that are imported on first use."""

import importlib
from collections.abc import Callable
from typing import Any


def lazy_exports(homes: dict[str, str]) -> Callable[[str], Any]:
    """Return a package's `__getattr__`, given the names that each module below `rootstill` provides.

    So a command or a sandbox's worker starts quickly, and the trainer's core runs where pydantic is missing.
    """

    def attribute(name: str) -> Any:
        if home := next((home for home, names in homes.items() if name in names.split()), None):
            return getattr(importlib.import_module(f"rootstill.{home}"), name)
        raise AttributeError(f"rootstill has no attribute {name!r}")

    return attribute

"""Names that a package loads only when they are first used, so that a simple script starts quickly."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def loader(package: str, *modules: str) -> Callable[[str], Any]:
    """A `__getattr__` for a package, that looks for a name of its `__all__` in each of these submodules in turn."""

    def load(name: str) -> Any:
        for module in modules if name in import_module(package).__all__ else ():
            if (found := getattr(import_module(f"{package}.{module}"), name, None)) is not None:
                return found
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return load

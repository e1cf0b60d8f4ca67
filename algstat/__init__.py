"""Local geometry, sample sizes and model selection for semialgebraic statistical models.

The public names are those in the ``__all__`` of each layer. A layer loads when one of its names is first used, so
that importing the package costs nothing.
"""

import importlib
import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .answers import *
    from .budget import *
    from .errors import *
    from .geometry import *
    from .graphs import *
    from .inference import *
    from .learning import *
    from .models import *
    from .notation import *
    from .report import *

__version__ = "0.2.0"

_LAYERS = ("errors", "answers", "budget", "notation", "graphs", "models", "geometry", "inference", "learning", "report")


def _load(layer: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{layer}")


class _Package(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return sorted(public for layer in _LAYERS for public in _load(layer).__all__)
        if not name.startswith("_"):
            # The function `report` needs none of the layers that come before its own.
            for module in map(_load, [name] if name == "report" else _LAYERS):
                if name in module.__all__:
                    vars(self)[name] = getattr(module, name)
                    return vars(self)[name]
        if name in _LAYERS:
            return _load(name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing the subpackage `report` would otherwise hide the function `report`.
        if not (name == "report" and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return self.__all__


sys.modules[__name__].__class__ = _Package

"""Real geometry at singular points and boundaries."""

from typing import Any

from ...answers import Undecided

__all__: list[str] = []


def _unsettled(*_: Any, **__: Any) -> Any:
    return Undecided("the model is not shown to be smooth at the point")


def one_sided_order(*_: Any) -> Any:
    return _unsettled(), None


overlap = tangent_cone = is_smooth = dimension = image_contains = algebraic_cone = _unsettled

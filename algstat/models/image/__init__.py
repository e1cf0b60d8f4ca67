"""What all models share that are known only as the image of a chart: the search for equations and for preimages."""

from .model import ImageModel

__all__ = ["ImageModel"]

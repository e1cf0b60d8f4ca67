"""LaTeX documents and plots."""

from ..notation.fragments import Heading
from .document import Report, report

__all__ = ["Heading", "Report", "report"]

"""How results reach the terminal, notebooks and LaTeX."""

from collections.abc import Iterable

from .fragments import Fragment


class Displayed:
    """A mixin for every object that users see. A dataclass that uses it passes `repr=False`.

    Each renderer loads when it is first used.
    """

    def fragments(self, brief: bool) -> Iterable[Fragment]:
        """The description: `brief` for a screen, where large objects are cut short, else whole, for a report."""
        raise NotImplementedError

    def latex(self) -> str:
        """The whole description, to paste into the text of a paper.

        It needs the T1 font encoding and the packages amsmath, amssymb and tikz.
        """
        from . import typesetting

        return typesetting.standalone(self.fragments(brief=False))

    def __repr__(self) -> str:
        from . import terminal

        return terminal.render(self.fragments(brief=True))

    def _repr_markdown_(self) -> str:
        from . import markdown

        return markdown.render(self.fragments(brief=True))

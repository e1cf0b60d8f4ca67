"""How results reach the terminal, notebooks and LaTeX."""

from collections.abc import Iterable, Iterator

from .fragments import Equation, Fragment, Heading, Inline, Math, Paragraph, Table


class Displayed:
    """A mixin for every object that users see. A dataclass that uses it passes `repr=False`."""

    def fragments(self, brief: bool) -> Iterable[Fragment]:
        """The description: `brief` for a screen, where large objects are cut short, else whole, for a report."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n".join(line for fragment in self.fragments(brief=True) for line in _lines(fragment))


def _plain(part: Inline) -> str:
    if isinstance(part, tuple):
        return "".join(map(_plain, part))
    if isinstance(part, float):
        return f"{part:.4g}"
    return part.plain if isinstance(part, Math) else str(part)


def _lines(fragment: Fragment) -> Iterator[str]:
    match fragment:
        case Heading(text):
            yield text
        case Paragraph():
            yield _plain(fragment.parts)
        case Equation(left, right, relation, label):
            yield f"  {'' if label is None else _plain(label) + ':  '}{_plain(left)} {relation} {_plain(right)}"
        case Table(rows, header):
            cells = [[_plain(cell) for cell in row] for row in ([header] if header else []) + list(rows)]
            widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
            yield from ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)

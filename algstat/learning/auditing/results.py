"""What an audit finds."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from ...answers import Answer, Evidence, Undecided
from ...errors import GraphError
from ...graphs import Edge, Graph
from ...graphs.names import written
from ...notation.display import Displayed
from ...notation.fragments import Fragment, Heading, Paragraph, Picture, Table

if TYPE_CHECKING:
    import pandas

SUPPORTED, CONTRADICTED, UNDECIDED = STATUSES = "supported", "contradicted", "undecided"
STYLES = {
    SUPPORTED: "#009e73 bold",
    CONTRADICTED: "#d55e00 bold",
    UNDECIDED: "grey dashed",
    "missing": "#d55e00 dotted",
}
_SHOWN = 25


class Mark(NamedTuple):
    """The mark at one end of an edge. `claimed` and `found` are `"arrowhead"`, `"tail"`, or None where it is open.

    It is `identifiable` if all the graphs share it that are equivalent to the given one and respect the knowledge.
    """

    edge: Edge
    at: str
    claimed: str | None
    found: str | None
    identifiable: bool
    status: str
    reason: str


class TripleTest(NamedTuple):
    """Whether `middle` is a collider between two nodes that no edge joins; None if the data cannot say.

    `p_value` is against the less likely answer, for the separator that defends it best, and `statistic` is that
    separator's excess deviance. They are None where no separator for that answer fits at all.
    """

    first: str
    middle: str
    last: str
    collider: bool | None
    statistic: float | None
    p_value: float | None
    note: str


class MissingEdge(NamedTuple):
    """`fits` says whether some set separates the two in the data; None if there were too many sets to try."""

    first: str
    last: str
    fits: bool | None
    separator: tuple[str, ...]
    p_value: float


def _short(rows: list[Any], header: tuple[str, ...], brief: bool) -> Iterator[Fragment]:
    if rows:
        yield Table(rows[:_SHOWN] if brief else rows, header)
    if brief and len(rows) > _SHOWN:
        yield Paragraph(f"... and {len(rows) - _SHOWN:,} more.")


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Displayed):
    """The `marks` of the `given` graph, each with its status, and the `graph` of the marks that are established.

    `graph` also has the missing edges that the data demand. A triple is settled where its p-value is at most
    `threshold`. `weak_edges` are those whose ends some set may separate. `consistent` says whether one graph of the
    `kind` can have all the findings.
    """

    given: Graph
    graph: Graph
    kind: str
    alpha: float
    threshold: float
    marks: tuple[Mark, ...]
    tests: tuple[TripleTest, ...]
    missing_edges: tuple[MissingEdge, ...]
    weak_edges: tuple[Edge, ...]
    consistent: Answer

    @property
    def skeleton_fits(self) -> Answer | Undecided:
        """Whether each missing edge has a separator in the data. The witness of a no lists those that do not."""
        if rejected := tuple((edge.first, edge.last) for edge in self.missing_edges if edge.fits is False):
            return Answer(
                False, Evidence(f"nothing separates the ends of {len(rejected):,} of the missing edges"), rejected
            )
        if untested := sum(edge.fits is None for edge in self.missing_edges):
            return Undecided(f"{untested:,} missing edges have too many possible separators; pass separator_size=")
        return Answer(True, Evidence("each missing edge has a separator that fits"))

    @property
    def counts(self) -> dict[str, int]:
        """How many marks have each status."""
        counts = Counter(mark.status for mark in self.marks)
        return {status: counts[status] for status in STATUSES}

    def mark(self, other: Any, at: Any) -> Mark:
        """The mark at `at` on its edge to `other`: for `a -> b`, `mark("a", "b")` is the arrowhead."""
        for mark in self.marks:
            if mark.at == str(at) and {mark.edge.u, mark.edge.v} == {str(other), str(at)}:
                return mark
        raise GraphError(f"the audited graph has no edge between {other} and {at}.")

    def _edges(self) -> Iterator[tuple[Edge, str, str]]:
        """Each edge, with the status and the reason of its worse end. An end that claims nothing does not count."""
        for ends in zip(self.marks[::2], self.marks[1::2], strict=True):
            worst = max(
                ends, key=lambda m: (m.status == CONTRADICTED, bool(m.claimed), m.status == UNDECIDED, m.identifiable)
            )
            yield worst.edge, worst.status, worst.reason

    @property
    def styles(self) -> dict[tuple[str, str], str]:
        """How to draw each edge of `given`, and each missing edge that the data demand."""
        styles = {(edge.u, edge.v): STYLES[status] for edge, status, _ in self._edges()}
        return styles | {
            (edge.first, edge.last): STYLES["missing"] for edge in self.missing_edges if edge.fits is False
        }

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each mark."""
        import pandas

        return pandas.DataFrame([mark._replace(edge=str(mark.edge)) for mark in self.marks], columns=Mark._fields)  # type: ignore[arg-type]

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading(f"Audit among {self.kind.upper()}s at level {self.alpha:g}")
        yield Paragraph("Marks: " + ", ".join(f"{count} {status}" for status, count in self.counts.items()) + ".")
        if isinstance(skeleton := self.skeleton_fits, Undecided):
            yield Paragraph(f"The skeleton is not fully checked: {skeleton.reason}.")
        elif not skeleton:
            yield Paragraph(
                f"The guarantee does not hold: {skeleton.evidence.method}. "
                "They were put back, and no triple at their ends was tested."
            )
        if not self.consistent:
            yield Paragraph(
                f"The guarantee does not hold: {self.consistent.evidence.method}. Those findings were set aside."
            )
        yield Picture(
            self.given,
            caption="Green: supported. Red: contradicted; dotted if missing. Dashed: undecided.",
            styles=self.styles,
        )
        yield from _short([(str(edge), *rest) for edge, *rest in self._edges()], ("edge", "status", "why"), brief)
        demanded = [
            (f"{written(e.first)}, {written(e.last)}", e.p_value) for e in self.missing_edges if e.fits is False
        ]
        yield from _short(demanded, ("missing edge that the data demand", "p-value"), brief)
        if self.weak_edges:
            yield Paragraph(f"The data may not need {'; '.join(map(str, self.weak_edges))}.")
        answers = {True: "collider", False: "no collider", None: "cannot say"}
        rows = [
            (
                ", ".join(map(written, test[:3])),
                answers[test.collider],
                *((test.statistic, test.p_value) if test.p_value is not None else ("", "")),
                test.note,
            )
            for test in self.tests
            if test.collider is None or not brief
        ]
        yield from _short(rows, ("triple", "finding", "statistic", "p-value", "note"), brief)

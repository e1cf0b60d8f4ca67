"""Whether a convex method could select within a class of models (Evans, theorem 2.12 and remark 2.13)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from ..answers import Answer, Evidence, Undecided
from ..budget import DEFAULT_SECONDS
from ..errors import ModelError
from ..geometry import Comparison, compare
from ..models import Model, discrete, gaussian
from ..notation.display import Displayed
from ..notation.fragments import Fragment, Heading, Paragraph, Table
from ..progress import progress
from .atlases.table import Atlas
from .inputs import listed_models


@dataclass(frozen=True, eq=False, repr=False)
class Convexity(Displayed):
    """`overlap` says whether some pair of the class overlaps; the witness of a yes is that pair's `Comparison`.

    `ruled_out` says whether theorem 2.12 then excludes every convex method. A no does not provide one.
    """

    overlap: Answer | Undecided
    ruled_out: bool | Undecided

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading("Convex selection")
        if isinstance(self.overlap, Undecided):
            yield Paragraph(repr(self.overlap))
        elif not self.overlap:
            yield Paragraph("No pair overlaps at this point, so nothing there rules out a convex method.")
        else:
            yield Table([("first", self.overlap.witness.a.definition), ("second", self.overlap.witness.b.definition)])
            ending = (
                repr(self.ruled_out)
                if isinstance(self.ruled_out, Undecided)
                else "No convex method can select within the class."
            )
            yield Paragraph(f"These two overlap. {ending}")


def _overlapping(comparison: Comparison) -> Convexity:
    evidence = comparison.evidence["overlap"]
    assert evidence is not None
    smooth = all(isinstance(answer, Answer) and answer.holds for answer in comparison.smooth)
    doubt = Undecided("theorem 2.12 needs a point in the relative interior of both models")
    return Convexity(Answer(True, evidence, comparison), True if smooth else doubt)


def convex_selection(
    models: Iterable[Model] | Atlas, at: Any = None, *, seed: int = 0, budget: float = DEFAULT_SECONDS
) -> Convexity:
    """Look for two models of a class that overlap at a point of all of them, by default complete independence.

    Smooth models that overlap are not both convex in any coordinates, so no lasso can select between them. `models`
    may be an `atlas`. `seed` and `budget` are those of each `compare`.

    >>> convex_selection([gaussian("a -> b -> c"), gaussian("a -> b <- c"), gaussian("a; b; c")]).ruled_out
    True
    >>> convex_selection([gaussian("a -- b -- c"), gaussian("b -- a -- c"), gaussian("a -- b; c")]).ruled_out
    False
    """
    if isinstance(models, Atlas):
        if at is not None:
            raise ModelError("An atlas compares models at complete independence. For another point, list the models.")
        family = gaussian if models.family == "gaussian" else discrete
        models = [
            family(graph)
            for graph in models.overlapping_pair() or map(models.classes.member, range(len(models.classes)))
        ]
    pairs = list(combinations(listed_models(models), 2))
    proofs, doubtful, unsettled = [], None, 0
    for a, b in progress(pairs, "pairs"):
        comparison = compare(a, b, at, seed=seed, budget=budget)
        if isinstance(comparison.overlap, Undecided):
            unsettled += 1
        elif not comparison.overlap:
            proofs.append(comparison.evidence["overlap"])
        elif (found := _overlapping(comparison)).ruled_out is True:
            return found
        else:
            doubtful = found
    if doubtful:
        return doubtful
    if unsettled:
        doubt = Undecided(f"no pair was found to overlap, but {unsettled:,} of {len(pairs):,} were not settled")
        return Convexity(doubt, doubt)
    error = sum(evidence.error_bound for evidence in proofs if evidence)
    return Convexity(Answer(False, Evidence(f"none of the {len(pairs):,} pairs overlaps", error)), False)

"""Overlap for models that lack some of their limit points.

Distances, and so orders and tangent cones, depend only on a model's closure. An intersection does not. Let the closures
be manifolds that meet cleanly in N. If each model holds almost all of N, the models do not overlap either. If one
holds only points of N where some polynomial vanishes, any direction where its leading form is not zero is a witness.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

from ...answers import Evidence, Undecided
from ...exact.series import SeriesRing
from ...models import Model
from ..work import Work
from .contact import Contact, Search
from .germs import Germ
from .manifolds import Meeting

# The precision of the curve on which a model chooses its polynomials. Searches then check the choice.
PRECISION = 12


def within_closures(meeting: Meeting, models: Iterable[Model], work: Work) -> Meeting | Undecided:
    """How some models meet, given how they do when each of `models` is replaced by its closure."""
    if meeting.contact.order < math.inf or not meeting.dimension:
        return meeting
    germ, ring = Germ(meeting.locus, work.field, work.budget), SeriesRing(work.field, PRECISION)
    state = germ.locus.chart(germ.line(work.field.draw(germ.dimension), ring))
    evidence, is_settled = [meeting.contact.evidence], True
    for stratum in (model.stratum(state) for model in models):
        zeros = stratum and Search(germ, stratum.zeros, work, at_least=0).run()
        if stratum is None or not isinstance(zeros, Contact) or zeros.order < math.inf:
            is_settled = False
        elif stratum.is_inside:
            evidence += Evidence("a model holds almost all of the closures' intersection"), zeros.evidence
        elif isinstance(test := Search(germ, stratum.test, work, at_least=0, is_finite=True).run(), Contact):
            contact = Contact(test.order, Evidence.joined([test.evidence, zeros.evidence]))
            return replace(meeting, equations=stratum.test, contact=contact)
        else:
            is_settled = False
    if not is_settled:
        return Undecided("the closures meet cleanly, but it is not known which of their common points the models hold")
    return replace(meeting, contact=Contact(math.inf, Evidence.joined(evidence)))

"""The sizes and signs that polynomials can take along the real arcs of a piece.

Along an arc every polynomial is zero, or is c t^v + ... with a sign and an *order* v. In a sum that vanishes, the terms
of least order include a positive and a negative one. That law, for each of a list of identities, is a linear problem
whose solutions include all real arcs: so if it has none, there is no arc. A solution is a *class*. It is kept only if
real leading coefficients exist, and where they cancel, further identities say what is left.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import lcm
from typing import NamedTuple

from ...exact.number_fields import sign
from ...exact.numbers import Number, Rational
from ...exact.real_polynomials import Exponents, Polynomial
from .conditions import Signs
from .leading import ArcClass, Term
from .pieces import Piece, sign_near_origin
from .solver import RealWork, all_of, any_of, negated, total

# Orders with a larger common denominator are rounded, where the class allows it.
SIMPLE_DENOMINATOR = 6
# The work that z3 may spend on the leading coefficients of one class.
LEADING_SECONDS = 0.6


class Size(NamedTuple):
    """A function along an arc, as formulas: whether it is zero and, if not, whether it is negative, and its order."""

    zero: str
    negative: str
    order: str

    def has(self, signs: Signs) -> str:
        by_sign = {
            0: self.zero,
            1: all_of([negated(self.zero), negated(self.negative)]),
            -1: all_of([negated(self.zero), self.negative]),
        }
        return any_of(by_sign[each] for each in sorted(signs))

    @property
    def is_first_order(self) -> str:
        return all_of([negated(self.zero), f"(= {self.order} 1.0)"])

    def beyond(self, order: str) -> str:
        """It is zero, or of greater order."""
        return any_of([self.zero, f"(> {self.order} {order})"])


class Tropical:
    """The linear problem of a piece. Its *functions* are the variables, and then irreducible polynomials in them."""

    def __init__(self, piece: Piece, work: RealWork) -> None:
        self.piece = piece
        self.work = work
        self.functions: list[Polynomial] = []
        self.identities: list[list[Term]] = []
        # The identity that says what a function is. Its first term is the function itself.
        self.definitions: dict[int, int] = {}
        self._indices: dict[Polynomial, int] = {}
        self._measures: dict[Polynomial, Term | None] = {}
        self._candidates: list[dict[int, str]] = []
        self._lines: list[str] = []
        self._related: set[object] = set()
        for variable in piece.ring.variables:
            self._declare(variable)
        self.require(all_of(self._of(index).beyond("0.0") for index in range(piece.visible)))
        self.require(all_of(self._of(graph.index).zero for graph in piece.graphs))
        for polynomial, signs in piece.conditions:
            self.require(self._of(self.index(polynomial)).has(signs))

    @property
    def text(self) -> str:
        return "".join(self._lines)

    def require(self, assertion: str) -> None:
        self._lines.append(f"(assert {assertion})")

    def new_order(self) -> str:
        """The name of a new real unknown."""
        name = f"m{len(self._lines)}"
        self._lines.append(f"(declare-const {name} Real)")
        return name

    def size(self, polynomial: Polynomial) -> Size:
        if polynomial not in self._measures:
            self.work.spend(2e-4 + 1e-5 * len(polynomial))
            self._measures[polynomial] = self._measured(self.piece.restricted(polynomial))
        term = self._measures[polynomial]
        return Size("true", "false", "0.0") if term is None else self._of_term(term)

    def is_beyond(self, polynomial: Polynomial, found: ArcClass, order: Number) -> bool:
        """Whether, in a class found after its `size` was taken, a polynomial is zero or of greater order."""
        term = self._measures[polynomial]
        if term is None or not all(found.signs[index] for index in term[1]):
            return True
        return bool(sum(found.orders[index] * power for index, power in term[1].items()) > order)

    def _measured(self, polynomial: Polynomial) -> Term | None:
        if self.piece.vanishes(polynomial):
            return None
        if fixed := sign_near_origin(polynomial, self.piece.visible):
            return fixed, {}
        coefficient, factors = polynomial.factors
        powers = {}
        for factor, power in factors:
            if fixed := sign_near_origin(factor, self.piece.visible):
                coefficient *= fixed**power
            else:
                powers[self.index(factor)] = power
        return coefficient, powers

    def largest(self, sizes: Sequence[Size]) -> Size:
        """The size of a vector."""
        name, zero = self.new_order(), all_of(size.zero for size in sizes)
        self.require(all_of(any_of([size.zero, f"(>= {size.order} {name})"]) for size in sizes))
        self.require(any_of([zero, *(all_of([negated(size.zero), f"(= {size.order} {name})"]) for size in sizes)]))
        return Size(zero, "false", name)

    def normalise(self) -> None:
        """Keep only the arcs that move, at distance t from the origin."""
        norm = self.largest([self._of(index) for index in self.piece.free])
        self.require(norm.is_first_order)

    def _declare(self, function: Polynomial) -> int:
        index = self._indices[function] = len(self.functions)
        self.functions.append(function)
        self._lines.append(f"(declare-const z{index} Bool)(declare-const n{index} Bool)(declare-const v{index} Real)")
        return index

    def index(self, function: Polynomial) -> int:
        """The place of a monic irreducible polynomial among the functions."""
        if function not in self._indices:
            index = self._declare(function)
            terms = [(-value, powers) for powers, value in function.sparse_terms]
            self.definitions[index] = len(self.identities)
            self._add_identity([(Rational(1), {index: 1}), *terms], [0, *self._undominated(list(function.terms))])
            if self.piece.ideal is not None and function in self.piece.ideal:
                self.require(f"z{index}")
        return self._indices[function]

    def _undominated(self, monomials: list[Exponents]) -> Iterator[int]:
        """The places, from 1, of the monomials that are no multiple of another by visible variables."""
        visible = self.piece.visible
        kept: list[Exponents] = []
        for place, powers in sorted(enumerate(monomials, 1), key=lambda item: sum(item[1])):
            if not any(powers[visible:] == o[visible:] and all(map(int.__ge__, powers, o)) for o in kept):
                self.work.spend(1e-6 * len(monomials))
                kept.append(powers)
                yield place

    def _of(self, index: int) -> Size:
        return Size(f"z{index}", f"n{index}", f"v{index}")

    def _of_term(self, term: Term) -> Size:
        coefficient, powers = term
        negative = "true" if sign(coefficient) < 0 else "false"
        for index in (index for index, power in powers.items() if power % 2):
            negative = f"n{index}" if negative == "false" else f"(xor {negative} n{index})"
        order = total(f"v{index}" if power == 1 else f"(* {power}.0 v{index})" for index, power in powers.items())
        return Size(any_of(f"z{index}" for index in powers), negative, order)

    def _add_identity(self, terms: list[Term], may_lead: Iterable[int]) -> None:
        least = self.new_order()
        sizes = {place: self._of_term(terms[place]) for place in sorted(may_lead)}
        leads = {place: all_of([negated(s.zero), f"(= {s.order} {least})"]) for place, s in sizes.items()}
        self.identities.append(terms)
        self._candidates.append(leads)
        self.require(all_of(any_of([size.zero, f"(>= {size.order} {least})"]) for size in sizes.values()))
        negative = any_of(all_of([leads[place], size.negative]) for place, size in sizes.items())
        positive = any_of(all_of([leads[place], negated(size.negative)]) for place, size in sizes.items())
        self.require(any_of([all_of(size.zero for size in sizes.values()), all_of([negative, positive])]))

    def find(self, wish: str = "true") -> ArcClass | None:
        """A class with real leading coefficients in which a formula holds, or None if there is no such arc."""
        while (solution := self.work.linear_solution(f"{self.text}(assert {wish})")) is not None:
            self.work.spend(1e-3 + 1e-5 * sum(map(len, self._candidates)))
            found = self._read(solution)
            if self._has_coefficients(found):
                return self._simpler(found, wish)
        return None

    def _read(self, solution: dict[str, Number]) -> ArcClass:
        places = range(len(self.functions))
        signs = [0 if solution.get(f"z{i}") else -1 if solution.get(f"n{i}") else 1 for i in places]
        orders: list[Number] = [solution.get(f"v{i}", Rational(0)) if signs[i] else None for i in places]
        leading: list[dict[int, Term]] = []
        for terms, candidates in zip(self.identities, self._candidates, strict=True):
            alive = (place for place in candidates if all(signs[i] for i in terms[place][1]))
            weights = {place: sum(orders[i] * e for i, e in terms[place][1].items()) for place in alive}
            least = min(weights.values(), default=None)
            leading.append({place: terms[place] for place, weight in weights.items() if weight == least})
        return ArcClass(orders, signs, leading, dict(self.definitions), self.piece.ring.field, {})

    def _simpler(self, found: ArcClass, wish: str) -> ArcClass:
        """The same class with small denominators in its orders, if it has such."""
        if lcm(*(int(order.q) for order in found.orders if order is not None)) > SIMPLE_DENOMINATOR:
            for scale in (2, 6, 24):
                whole = all_of(f"(is_int (* {scale}.0 v{index}))" for index in range(len(self.functions)))
                with self.work.attempt(0.05):
                    wishes = all_of([wish, whole, self.pattern(found)])
                    if (solution := self.work.linear_solution(f"{self.text}(assert {wishes})")) is not None:
                        return self._read(solution)
        return found

    def pattern(self, found: ArcClass) -> str:
        """What a class shares with all those that have the same leading coefficients."""
        return self._pattern(found, range(len(found.leading_terms)), range(len(found.signs)))

    def _pattern(self, found: ArcClass, identities: Iterable[int], signed: Iterable[int]) -> str:
        leads = (
            lead if place in found.leading_terms[identity] else negated(lead)
            for identity in identities
            for place, lead in self._candidates[identity].items()
        )
        return all_of([*leads, *(self._of(index).has(frozenset({found.signs[index]})) for index in signed)])

    def _has_coefficients(self, found: ArcClass) -> bool:
        """False if the leading coefficients cannot be real. The reason is then learnt, in a general form."""
        for identities in found.groups:
            share = min(0.4, LEADING_SECONDS / (self.work.budget.remaining + 1e-9))
            if not found.system(identities, found.used(identities)).may_be_solvable(self.work, share):
                self.require(negated(self._pattern(found, *found.conflict(identities, self.work))))
                return False
        return True

    def with_coefficients(self, found: ArcClass) -> ArcClass:
        """The class with leading coefficients for the variables, and for the functions that restrict them."""
        if found.coefficients:
            return found
        field = found.field
        values = {index: Rational(self.work.random.randint(1, 9) * found.signs[index]) for index in self.piece.free}
        for index in (*range(self.piece.visible, self.piece.ring.size), *found.cancelled):
            values.setdefault(index, Rational(found.signs[index]))
        for identities in found.groups:
            used = found.used(identities)
            field, solved = field.merged(*found.system(identities, used).solution(self.work))
            values.update(zip(used, solved, strict=True))
        return replace(found, field=field, coefficients={index: field(value) for index, value in values.items()})

    def without_cancelling(self, polynomial: Polynomial) -> str:
        """The formula for arcs along which the leading terms of an irreducible polynomial do not cancel."""
        index = self.index(polynomial)
        return self._candidates[self.definitions[index]][0] if index in self.definitions else "true"

    def relate(self, *summands: Sequence[Polynomial]) -> None:
        """Add the identity that some products sum to zero."""
        if (key := tuple(map(tuple, summands))) in self._related:
            return
        self._related.add(key)
        terms = []
        for parts in filter(all, summands):
            coefficient, powers = Rational(1), Counter[int]()
            for constant, factors in (part.factors for part in parts):
                coefficient *= constant
                for factor, power in factors:
                    powers[self.index(factor)] += power
            terms.append((coefficient, dict(powers)))
        if len({frozenset(powers.items()) for _, powers in terms}) > 1:
            self._add_identity(terms, range(len(terms)))

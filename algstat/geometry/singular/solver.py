"""Questions for z3, written as SMT-LIB text, and the state that one computation carries."""

import random
import re
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from ...budget import Budget, OutOfBudget
from ...errors import LimitError
from ...exact.number_fields import RealField, coefficients, real_root
from ...exact.numbers import Number, Rational
from ...exact.real_polynomials import Polynomial, Ring

# z3's count of its own work in a nominal second.
STEPS_PER_SECOND = 2_000_000
# Some of its algebra is not counted, so a clock also stops it, after this many times the work allowed.
CLOCK_MARGIN = 4


class Unsettled(Exception):
    """A method does not reach this case. The message says why."""


# The ways in which a question ends without an answer.
STOPS = (Unsettled, OutOfBudget, LimitError, RecursionError)


def all_of(parts: Iterable[str]) -> str:
    kept = [part for part in parts if part != "true"]
    return "false" if "false" in kept else _applied("and", kept, "true")


def any_of(parts: Iterable[str]) -> str:
    kept = [part for part in parts if part != "false"]
    return "true" if "true" in kept else _applied("or", kept, "false")


def negated(part: str) -> str:
    return {"true": "false", "false": "true"}.get(part) or f"(not {part})"


def total(parts: Iterable[str]) -> str:
    return _applied("+", list(parts), "0.0")


def product(parts: Iterable[str]) -> str:
    return _applied("*", list(parts), "1.0")


def _applied(operator: str, parts: list[str], empty: str) -> str:
    return f"({operator} {' '.join(parts)})" if len(parts) > 1 else parts[0] if parts else empty


def number(value: Number) -> str:
    """A rational, or a polynomial in the field's generator `a`."""
    terms = []
    for power, part in enumerate(coefficients(value)):
        size = f"{abs(part.p)}.0" if part.q == 1 else f"(/ {abs(part.p)}.0 {part.q}.0)"
        terms.append(product([f"(- {size})" if part < 0 else size, *["a"] * power]))
    return total(terms)


def formula(polynomial: Polynomial) -> str:
    """A polynomial in x0, x1, ..."""
    return total(
        product([number(value), *(f"x{i}" for i, power in enumerate(powers) for _ in range(power))])
        for powers, value in polynomial.terms.items()
    )


def _parsed(text: str) -> list[Any]:
    stack: list[list[Any]] = [[]]
    for token in re.findall(r"[()]|[^\s()]+", text):
        if token == "(":
            stack.append([])
        else:
            item = stack.pop() if token == ")" else token
            stack[-1].append(item)
    return stack[0]


def _value(tree: Any, names: dict[str, Any]) -> Any:
    """A truth value, a rational, or the `RealField` of an irrational number."""
    match tree:
        case "true" | "false":
            return tree == "true"
        case str() if tree in names:
            return names[tree]
        case ["let", bindings, body]:
            return _value(body, names | {name: _value(value, names) for name, value in bindings})
        case str():
            return Rational(tree.removesuffix(".0"))
        case ["root-obj", polynomial, index]:
            powers = _value(polynomial, names).in_powers_of(0)
            return real_root([power.constant for power in powers], int(index) - 1)
        case ["^", base, power]:
            return _value(base, names) ** int(power)
    operator, first, *rest = tree[0], *(_value(part, names) for part in tree[1:])
    if operator in "-/":
        return first / rest[0] if operator == "/" else first - rest[0] if rest else -first
    for part in rest:
        first = first + part if operator == "+" else first * part
    return first


class Work:
    """A budget, a stream of random numbers, and a z3 context. z3 runs in a thread, so that Ctrl-C stops it."""

    def __init__(self, budget: Budget, seed: int = 0) -> None:
        self.budget = budget
        self.random = random.Random(seed)
        # Facts that were costly to find, by the question and the piece.
        self.known: dict[Any, Any] = {}

    def spend(self, seconds: float) -> None:
        self.budget.spend(seconds)

    @contextmanager
    def attempt(self, seconds: float) -> Iterator[None]:
        """Run a block on part of the budget, and go on after it if it stops short."""
        whole = self.budget
        whole.spend(1e-6)
        self.budget = Budget(max(min(seconds, whole.remaining), 1e-6))
        try:
            yield
        except STOPS:
            pass
        finally:
            whole.spent += self.budget.spent
            self.budget = whole
        whole.spend(0)

    @cached_property
    def _context(self) -> Any:
        import z3

        return z3.Context()

    @cached_property
    def _thread(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(1)

    def _check(self, solver: Any, share: float) -> bool:
        """Whether the solver's assertions can hold. One check may take this share of what is left of the budget."""
        seconds = min(self.budget.remaining * share, 1000) + 0.01
        solver.set(rlimit=int(seconds * STEPS_PER_SECOND), timeout=int(seconds * CLOCK_MARGIN * 1000), ctrl_c=False)
        running = self._thread.submit(_timed, solver.check)
        try:
            verdict, used = running.result()
        finally:
            while not running.done():
                self._context.interrupt()
                time.sleep(0.005)
        self.spend(1e-3 + used)
        if verdict.r == 0:
            raise Unsettled("z3 did not decide a system of polynomial conditions within the budget")
        return bool(verdict.r > 0)

    def _solution(self, solver: Any, text: str, share: float) -> dict[str, Any] | None:
        self.spend(len(text) * 1e-7)
        solver.from_string(text)
        if not self._check(solver, share):
            return None
        entries, names = _parsed(solver.model().sexpr()), {"x": Ring(1).variables[0]}
        return {name: _value(value, names) for _, name, arguments, _, value in entries if not arguments}

    def linear_solution(self, text: str) -> dict[str, Any] | None:
        """A model of a linear problem, or None. It may leave out names whose values do not matter."""
        import z3

        return self._solution(z3.SimpleSolver(ctx=self._context), text, 0.5)

    def infimum(self, text: str, name: str) -> tuple[Number, Number] | None:
        """A claimed infimum of a variable that is bounded below, and a value that it takes, the same if it can."""
        import z3

        solver = z3.Optimize(ctx=self._context)
        found = self._solution(solver, f"{text}(minimize {name})", 0.5)
        if found is None:
            return None
        lower = z3.Z3_optimize_get_lower_as_vector(self._context.ref(), solver.optimize, 0)
        return Rational(z3.AstVector(lower, self._context)[1].as_string()), found[name]

    def real_solution(
        self, assertions: Iterable[str], size: int, field: RealField, share: float = 0.15
    ) -> tuple[RealField, list[Number]] | None:
        """Real x0, x1, ... that satisfy polynomial conditions over a field, and a field that holds them; or None."""
        found = self._real_model(assertions, size, field, share)
        if found is None:
            return None
        values = []
        for index in range(size):
            value = found.get(f"x{index}", Rational(0))
            if isinstance(value, RealField):
                field, value = field.adjoin(value)
            values.append(value)
        return field, [field(value) for value in values]

    def is_satisfiable(self, assertions: Iterable[str], size: int, field: RealField, share: float = 0.15) -> bool:
        return self._real_model(assertions, size, field, share) is not None

    def _real_model(self, assertions: Iterable[str], size: int, field: RealField, share: float) -> Any:
        import z3

        text = "".join(f"(declare-const x{index} Real)" for index in range(size))
        if field.degree > 1:
            low, high = field.interval()
            modulus = total(product([number(c), *["a"] * k]) for k, c in enumerate(field.modulus.coeffs()))
            text += f"(declare-const a Real)(assert (= {modulus} 0.0))(assert (< {number(low)} a {number(high)}))"
        text += "".join(f"(assert {assertion})" for assertion in assertions)
        # Its time varies wildly with the order of the variables, so short tries come before the long one.
        for seed in range(3):
            tactic = z3.With("qfnra-nlsat", shuffle_vars=seed > 0, reorder=not seed, seed=seed, ctx=self._context)
            try:
                return self._solution(tactic.solver(), text, share / 12)
            except Unsettled:
                continue
        return self._solution(z3.Tactic("qfnra-nlsat", self._context).solver(), text, share)


def _timed(function: Callable[[], Any]) -> tuple[Any, float]:
    start = time.thread_time()
    return function(), time.thread_time() - start

"""A long seeded campaign, outside CI: random pairs of every family, held to independent methods.

Run `PYTHONPATH=. python tests/campaign.py [pairs] [first seed]`. It prints each disagreement, then the counts.
"""

import math
import random
import shutil
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from campaign_pairs import random_pair
from campaign_references import by_singular, discrepancy_fits, is_defined_by_constraints
from oracles import Bare, numerical_order

from algstat import Undecided, compare
from algstat.progress import progress

BUDGET = 1.5
# The slower methods check pairs of at most this many coordinates, and each only a share of those.
MOST_FOR_GENERAL_ROUTE = 21
MOST_FOR_CONSTRAINTS = 10
SHARES = {"distances": 0.12, "Singular": 0.3}
BATCH = 1_000


def answers_of(result):
    return *result.one_sided, result.overlap


def holds(answer):
    return not isinstance(answer, Undecided) and bool(answer)


def checks(rng, pair, result):
    """Each method that suits the pair, with the engine's answers and its own."""
    a, b, answers = result.a, result.b, answers_of(result)
    if pair.known:
        yield "the construction", answers, pair.known
    swapped = compare(b, a, pair.at, seed=1, budget=BUDGET)
    yield "the models swapped, with another seed", answers, (*swapped.one_sided[::-1], swapped.overlap)
    if not all(map(holds, result.smooth)):
        return
    if a.is_implicit and b.is_implicit and a.space.dimension <= MOST_FOR_GENERAL_ROUTE:
        yield "the general route", answers, answers_of(compare(Bare(a), Bare(b), pair.at, budget=BUDGET / 10))
    if a.space.dimension <= MOST_FOR_CONSTRAINTS and not pair.known:
        yield from checks_on_constraints(rng, result, is_extreme=isinstance(pair.at, dict))


def checks_on_constraints(rng, result, is_extreme):
    a, b, point, answers = result.a, result.b, result.point, answers_of(result)
    chosen = {method for method, share in SHARES.items() if rng.random() < share}
    if isinstance(result.witness, dict) or is_extreme:
        chosen.add("Singular")
    # Floats cannot confirm a rank at an extreme point. Those are points of graphs, whose constraints have it.
    if not chosen or not (is_extreme or all(is_defined_by_constraints(model, point) for model in (a, b))):
        return
    is_rational = all(value.is_Rational for value in point.values())
    if "Singular" in chosen and is_rational and shutil.which("Singular"):
        witness = result.witness if isinstance(result.witness, dict) else None
        if found := by_singular(a, b, point, witness):
            yield "Singular", answers, found[:3]
            yield "Singular, the witness", [witness and True], found[3:]
    if "distances" in chosen and not is_extreme:
        yield "distances in 150 digits", answers[:2], (numerical_order(a, b, point), numerical_order(b, a, point))
    has_form = isinstance(result.discrepancy, dict) and 1 < result.order < math.inf
    if has_form and not is_extreme:
        yield "graphs in 150 digits, the discrepancy", [True], [discrepancy_fits(result, rng)]


def trial(seed):
    rng, counts = random.Random(seed), Counter()
    family, pair = random_pair(rng)
    result = compare(pair.a, pair.b, pair.at, budget=BUDGET)
    counts[f"pairs: {family}"] += 1
    counts["pairs away from the origin"] += not result.point.is_origin
    counts[f"undecided: {family}"] += any(isinstance(answer, Undecided) for answer in answers_of(result))
    for method, found, expected in checks(rng, pair, result):
        both = [
            (x, y) for x, y in zip(found, expected, strict=True) if not {type(x), type(y)} & {Undecided, type(None)}
        ]
        counts[f"checked by {method}"] += bool(both)
        if any(x != y for x, y in both):
            counts[f"DISAGREEMENTS with {method}"] += 1
            print(f"seed {seed}, {family}: {found}, but {expected} by {method}", flush=True)
    return counts


def guarded(seed):
    try:
        return trial(seed)
    except Exception as error:
        print(f"seed {seed}: {type(error).__name__}: {error}"[:300], flush=True)
        return Counter(ERRORS=1)


def in_batches(seeds):
    """Fresh processes for each batch keep SymPy's and flint's caches small."""
    for start in range(0, len(seeds), BATCH):
        with ProcessPoolExecutor() as pool:
            yield from pool.map(guarded, seeds[start : start + BATCH])


def main(pairs=10_000, first=0):
    total = sum(progress(in_batches(range(first, first + pairs)), "pairs", pairs), Counter())
    print(*(f"{count:7,}  {name}" for name, count in sorted(total.items())), sep="\n")
    return any(name.startswith(("DISAGREEMENTS", "ERRORS")) for name in total)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

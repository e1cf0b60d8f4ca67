"""The table of simulated size and power in docs/selection.md: python -m benchmarks.size_and_power [replicates]

Each model of each pair is the truth in turn: on the intersection, and at three distances from the other model, at
which 2·n·KL is 1, 2.5 and 4. Size is the greatest share of wrong choices over those eight truths. Power is the mean
share of right choices at 2·n·KL = 4. Each is followed by the χ² bound's, and power then by the adaptive rule's where
that is valid. A distance that no admissible parameter reaches is left out.
"""

import sys

import numpy as np
from scipy.optimize import brentq

from algstat import AlgstatError, discrete, distinguish, gaussian, select

SIZES = (20, 100, 1000, 10**6)
DISTANCES = (0, 1, 2.5, 4)
VERMA = "1 -> 2 -> 3 -> 4; 1 -> 3; 2 <-> 4"


def edges(weak, **strong):
    """A Gaussian truth: the edge between the nodes of `weak` has the weight t, and the others 0.5 unless named."""

    def truth(model, t):
        named = {frozenset(name[1:]): weight for name, weight in strong.items()} | {frozenset(weak): t}
        return model.point([named.get(frozenset((u, v)), 0.5) for u, _, v in model.graph.edges])

    return truth


def weak_weak(model, t):
    return model.point([0.9 * t**0.5] * 2)


def interactions(weak, *strong):
    """A discrete truth: the projection onto the model of a table with these two-way interactions."""

    def truth(model, t):
        signs = dict(zip(model.variables, 1 - 2 * np.indices(model.space.shape), strict=True))
        table = np.exp(1.5 * t * signs[weak[0]] * signs[weak[1]] + sum(0.4 * signs[u] * signs[v] for u, v in strong))
        return model.fit(counts=1e12 * table / table.sum()).point

    return truth


PAIRS = {
    "Gaussian 1 ⊥ 2 or 1 ⊥ 2 given 3, one edge strong": (gaussian, "1 -> 3 <- 2", "1 -> 3 -> 2", edges("13", _23=0.7)),
    "The same, both edges weak": (gaussian, "1 -> 3 <- 2", "1 -> 3 -> 2", weak_weak),
    "Gaussian discriminating path, k = 3": (
        gaussian, "1 <-> 2 <-> 3 <-> 4; 2 -> 4", "1 <-> 2 <-> 3 -> 4; 2 -> 4", edges("12", _23=0.55, _34=0.55)),
    "Gaussian parent or child of a collider": (gaussian, "1 -> 4; 2 -> 4; 3 -> 4", "1 -> 4 <- 2; 4 -> 3", edges("34")),
    "Gaussian, unequal dimensions": (
        gaussian, "1 -> 3 <- 2; 3 -> 4; 1 -> 4", "1 -> 3 -> 2; 3 -> 4", edges("23", _14=0)),
    "Binary 1 ⊥ 2 or 1 ⊥ 2 given 3": (discrete, "1 -> 3 <- 2", "1 -> 3 -> 2", interactions("13", "23")),
    "Binary, one edge or another": (
        discrete, "1 -- 3 -- 2", "1 -- 2 -- 3", (interactions("13", "23"), interactions("12", "23"))),
    "Binary Verma graph or a DAG": (
        discrete, VERMA, "1 -> 2 -> 3 -> 4; 1 -> 3; 2 -> 4", interactions("12", "23", "24", "34")),
    "Gaussian, one model in the other": (gaussian, "1 -> 2 -> 3", "1 -> 2 -> 3; 1 -> 3", edges("13")),
}  # fmt: skip


def at_distance(own, other, truth, target):
    """The distinction at the truth whose divergence from the other model is `target`, or None."""

    def at(t):
        return distinguish(own, other, truth(own, t))

    if not target:
        return at(0)
    for high in (0.95, 0.7, 0.55):
        try:
            if at(high).kl > target:
                return at(brentq(lambda t: at(t).kl - target, 0, high, rtol=1e-3))
        except AlgstatError:
            continue
    return None


def cell(models, truths, rules, n, replicates):
    sizes, powers = [], []
    for side, truth in enumerate(truths):
        for index, distance in enumerate(DISTANCES):
            if found := at_distance(models[side], models[1 - side], truth, distance / (2 * n)):
                is_last = distance == DISTANCES[-1]
                result = found.simulate(n, replicates, seed=10 * side + index, rule=rules if is_last else rules[:2])
                sizes.append([result.choices[rule][1] for rule in rules[:2]])
                powers += [[shares[0] for shares in result.choices.values()]] * is_last
    greatest = " / ".join(f"{size:.3f}" for size in np.max(sizes, 0))
    return f"{greatest}; " + (" / ".join(f"{power:.2f}" for power in np.mean(powers, 0)) if powers else "–")


def main(replicates=4000):
    print("| Pair | Codimensions |", " | ".join(f"n = {n:,}" for n in SIZES), "|")
    print("|---" * (2 + len(SIZES)) + "|")
    for name, (family, *graphs, truths) in PAIRS.items():
        models = [family(graph) for graph in graphs]
        truths = truths if isinstance(truths, tuple) else (truths, truths)
        default = select(*models, models[0].sample(500))
        rules = ["auto", "chi2"] + ["adaptive"] * (default.rule == "adaptive")
        cells = [cell(models, truths, rules, n, replicates) for n in SIZES]
        print(f"| {name} |", "{}, {} |".format(*default.codimensions), " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""Evans's table 1: 44 cells of 2,500 replicates, each of which fits two Gaussian ancestral graphs."""

import resource
import shutil
from collections.abc import Iterator

import numpy as np

from algstat import distinguish, gaussian

from .fitting import ggm_seconds
from .harness import Row, cpu_seconds

FIRST_SIZES = {2: 32, 3: 250, 4: 800, 5: 5000}
REPLICATES = 2500
PEER_REPLICATES = 12


def cells():
    for k, first in FIRST_SIZES.items():
        path, arrows = [f"{i} <-> {i + 1}" for i in range(1, k + 1)], [f"{i} -> {k + 1}" for i in range(2, k)]
        a, b = (gaussian("; ".join([*path[:-1], *arrows, last])) for last in (path[-1], f"{k} -> {k + 1}"))
        for step in range(11):
            truth = a.point(dict.fromkeys(path, 0.4 * 2 ** (-step / 2)) | dict.fromkeys(arrows, 0.5))
            yield a, b, truth, first * 2 ** (k * step)


def table() -> list[float]:
    return [distinguish(a, b, truth).simulate(n, REPLICATES).accuracy for a, b, truth, n in cells()]


def _ggm_estimate() -> float | None:
    """ggm's time on a few replicates of each cell, scaled to all of them. Drawing the samples is not counted."""
    from scipy.stats import wishart

    if shutil.which("Rscript") is None:
        return None
    rng, work = np.random.default_rng(0), []
    for a, b, truth, n in cells():
        for draw in wishart(float(n), np.asarray(truth) / float(n)).rvs(PEER_REPLICATES, rng):
            work += [(a, draw, n), (b, draw, n)]
    seconds = ggm_seconds(work)
    return seconds and seconds * REPLICATES / PEER_REPLICATES


def run() -> Iterator[Row]:
    seconds = cpu_seconds(table)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    note = f"peak memory {megabytes:.0f} MB; ggm's time is scaled from {PEER_REPLICATES} replicates a cell"
    yield Row("All 44 cells of table 1", seconds, "50 times faster; 1 GB", "ggm", _ggm_estimate(), note)

"""Atlases of DAGs and MAGs, and the search for tangent models with different adjacencies."""

import resource
import time
from collections.abc import Iterator

from algstat import atlas, search_conjecture

from .harness import Row

CASES = [
    (5, "dag", "gaussian", "about 3 s"),
    (5, "dag", "binary", ""),
    (5, "mag", "gaussian", "a minute and 2 GB"),
    (5, "mag", "binary", ""),
    (6, "dag", "gaussian", ""),
]


def run() -> Iterator[Row]:
    for nodes, kind, family, target in CASES:
        start = time.process_time()
        found = atlas(nodes, kind, family=family)
        seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        note = f"{len(found.classes):,} classes, {found.pair_count:,} pairs; the process has used {peak:.0f} MB at most"
        yield Row(
            f"Atlas of {family.replace('gaussian', 'Gaussian')} {kind.upper()}s on {nodes} nodes",
            seconds,
            target,
            note=note,
        )
    # z3 works in a child process that stays alive, so its time is read off the wall.
    start = time.perf_counter()
    search = search_conjecture()
    note = f"{search.pairs} pairs: {len(search.counterexamples)} tangent, {len(search.undecided)} undecided"
    yield Row("The conjecture after corollary 4.3, on 4 nodes", time.perf_counter() - start, note=note)

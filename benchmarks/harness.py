"""What every benchmark shares: a row of the table, and a way to time."""

import resource
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    seconds: float | None = None
    target: str = ""
    peer: str = ""
    peer_seconds: float | None = None
    note: str = ""


def _cpu_clock() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def cpu_seconds(work: Callable[[], object], *, repeat: int = 1) -> float:
    """The least CPU time of `repeat` runs, with that of the child processes that ended meanwhile."""
    times = []
    for _ in range(repeat):
        start = _cpu_clock()
        work()
        times.append(_cpu_clock() - start)
    return min(times)


def peak_megabytes() -> float:
    """The most memory that this process has held."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

"""A child process that works within a budget, and is stopped by it and by Ctrl-C."""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

from ..budget import Budget
from ..errors import LimitError

POLL_SECONDS = 0.1
# The share of the machine's memory that a child may take.
MEMORY_SHARE = 0.5
LONGEST_SECONDS = 10**8


def _confined(pid: int, seconds: float) -> Callable[[], float]:
    """Limit a child, so that it ends even if this process is killed. Returns a clock of its work."""
    if sys.platform != "linux":
        start = time.monotonic()
        return lambda: time.monotonic() - start
    import resource

    memory = int(MEMORY_SHARE * os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for kind, most in (resource.RLIMIT_AS, memory), (resource.RLIMIT_CPU, math.ceil(seconds) + 1):
        inherited = resource.getrlimit(kind)[0]
        resource.prlimit(pid, kind, (most if inherited == resource.RLIM_INFINITY else min(most, inherited),) * 2)
    # This is how Linux names the clock of a process's processor time, which other work on the machine does not move.
    return lambda: time.clock_gettime(~pid << 3 | 2)


def run(command: list[str], text: bytes, budget: Budget) -> bytes:
    """The child's output for this input; `OutOfBudget` if it works too long, and `LimitError` if it dies."""
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
        given.write(text)
        given.seek(0)
        with subprocess.Popen(command, stdin=given, stdout=output, stderr=subprocess.DEVNULL) as child:
            try:
                _await(child, budget)
            finally:
                child.kill()
                child.wait()
        output.seek(0)
        if child.returncode:
            raise LimitError(f"{command[0]} stopped with status {child.returncode}, perhaps for want of memory")
        return output.read()


def _await(child: subprocess.Popen[bytes], budget: Budget) -> None:
    clock, charged = _confined(child.pid, min(budget.remaining, LONGEST_SECONDS)), 0.0
    pause = 1e-3
    while True:
        # The clock can be read until the child is reaped.
        earlier, charged = charged, clock()
        budget.spend(charged - earlier)
        if child.poll() is not None:
            return
        time.sleep(pause := min(pause * 1.2, POLL_SECONDS))

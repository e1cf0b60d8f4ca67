"""z3 in a child process, which runs this file.

z3 can crash when a check is cut short, and some of its algebra ignores all limits. In a child neither does harm, and
Ctrl-C stops it at once. Questions and replies are lines of JSON. The child ends when its parent does.
"""

import atexit
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any

# The child ends itself if a check overruns its processor time by this many seconds.
GRACE_SECONDS = 0.5
# A check that waits uses no processor time, so it is ended once this many times as long has passed.
STALL_FACTOR = 20
WATCH_SECONDS = 0.02
MAX_MEGABYTES = 1000

# By the parent's process, so that a fork does not share a child.
_children: dict[int, subprocess.Popen[str]] = {}
_turn = threading.Lock()


@atexit.register
def stop() -> None:
    if (child := _children.pop(os.getpid(), None)) is not None:
        child.kill()
        with suppress(OSError):
            child.communicate()


def _child() -> subprocess.Popen[str]:
    if os.getpid() not in _children or _children[os.getpid()].poll() is not None:
        stop()
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        _children[os.getpid()] = subprocess.Popen([sys.executable, "-P", __file__], text=True, **pipes)
    return _children[os.getpid()]


def ask(**question: Any) -> dict[str, Any] | None:
    """The reply of `_answer`, or None if the child died."""
    with _turn:
        child, line = _child(), ""
        assert child.stdin and child.stdout
        try:
            print(json.dumps(question), file=child.stdin, flush=True)
            line = child.stdout.readline()
        except OSError:
            pass
        finally:
            if not line:
                stop()
        return json.loads(line) if line else None


def _steps(solver: Any) -> int:
    """The work that the solver's context has done so far."""
    statistics = solver.statistics()
    return int(statistics.get_key_value("rlimit count")) if "rlimit count" in statistics.keys() else 0


def _answer(context: Any, kind: str, text: str, steps: int, seed: int) -> dict[str, Any]:
    import z3

    if kind == "real":
        solver = z3.With("qfnra-nlsat", shuffle_vars=seed > 0, reorder=not seed, seed=seed, ctx=context).solver()
    else:
        solver = (z3.Optimize if kind == "least" else z3.SimpleSolver)(ctx=context)
    solver.set(rlimit=steps)
    solver.from_string(text)
    reply: dict[str, Any] = {"verdict": str(solver.check()), "steps": _steps(solver)}
    if reply["verdict"] == "sat":
        reply["model"] = solver.model().sexpr()
        if kind == "least":
            lower = z3.Z3_optimize_get_lower_as_vector(context.ref(), solver.optimize, 0)
            reply["infimum"] = z3.AstVector(lower, context)[1].as_string()
    return reply


def _watch(context: Any, seconds: float, parent: int, done: threading.Event) -> None:
    """Interrupt a check that overruns. Processor time is watched, so that a busy machine changes no answer."""
    deadline, stalled = time.process_time() + seconds, time.monotonic() + STALL_FACTOR * (seconds + GRACE_SECONDS)
    while not done.wait(WATCH_SECONDS):
        if time.process_time() > deadline + GRACE_SECONDS or time.monotonic() > stalled or os.getppid() != parent:
            os._exit(1)
        if time.process_time() > deadline:
            context.interrupt()


def _serve() -> None:
    import z3

    z3.set_param(memory_max_size=MAX_MEGABYTES)
    context, owner, steps, parent = None, None, 0, os.getppid()
    for line in sys.stdin:
        question = json.loads(line)
        asker, seconds = question.pop("owner"), question.pop("seconds")
        # A context of its own makes each computation's answers independent of earlier ones.
        if context is None or asker != owner:
            context, owner, steps = z3.Context(), asker, 0
        start, done = time.process_time(), threading.Event()
        watcher = threading.Thread(target=_watch, args=(context, seconds, parent, done), daemon=True)
        watcher.start()
        reply = _answer(context, **question)
        done.set()
        watcher.join()
        reply["steps"], steps = max(reply["steps"] - steps, 0), max(reply["steps"], steps)
        reply["seconds"] = time.process_time() - start
        if reply["verdict"] == "unknown" or reply["seconds"] > seconds:
            context = None
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    _serve()

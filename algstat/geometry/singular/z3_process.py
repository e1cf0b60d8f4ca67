"""z3 in a child process, which runs this file.

z3 can crash when a check is cut short, and some of its algebra ignores all limits. In a child neither does harm, and
Ctrl-C stops it at once. Questions and replies are lines of JSON. The child ends when its parent does.
"""

import atexit
import faulthandler
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any

# The child ends itself if a check overruns its time limit by this many seconds.
GRACE_SECONDS = 1.0

_children: dict[int, subprocess.Popen[str]] = {}
_turn = threading.Lock()


def _stop() -> None:
    if (child := _children.pop(os.getpid(), None)) is not None:
        child.kill()
        with suppress(OSError):
            child.communicate()


atexit.register(_stop)


def ask(**question: Any) -> dict[str, Any] | None:
    """The reply of `_answer`, or None if the child died."""
    with _turn:
        if os.getpid() not in _children:
            pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            _children[os.getpid()] = subprocess.Popen([sys.executable, "-P", __file__], text=True, **pipes)
        child, line = _children[os.getpid()], ""
        assert child.stdin and child.stdout
        try:
            print(json.dumps(question), file=child.stdin, flush=True)
            line = child.stdout.readline()
        except OSError:
            pass
        finally:
            if not line:
                _stop()
        return json.loads(line) if line else None


def _steps(solver: Any) -> int:
    """The work that the solver's context has done so far."""
    statistics = solver.statistics()
    return int(statistics.get_key_value("rlimit count")) if "rlimit count" in statistics.keys() else 0


def _answer(context: Any, kind: str, text: str, steps: int, seconds: float, seed: int) -> dict[str, Any]:
    import z3

    if kind == "real":
        solver = z3.With("qfnra-nlsat", shuffle_vars=seed > 0, reorder=not seed, seed=seed, ctx=context).solver()
    else:
        solver = (z3.Optimize if kind == "least" else z3.SimpleSolver)(ctx=context)
    solver.set(rlimit=steps, timeout=int(seconds * 1000))
    solver.from_string(text)
    reply: dict[str, Any] = {"verdict": str(solver.check()), "steps": _steps(solver)}
    if reply["verdict"] == "sat":
        reply["model"] = solver.model().sexpr()
        if kind == "least":
            lower = z3.Z3_optimize_get_lower_as_vector(context.ref(), solver.optimize, 0)
            reply["infimum"] = z3.AstVector(lower, context)[1].as_string()
    return reply


def _serve() -> None:
    import z3

    context, owner, steps = None, None, 0
    for line in sys.stdin:
        question = json.loads(line)
        faulthandler.dump_traceback_later(question["seconds"] + GRACE_SECONDS, exit=True)
        # A context of its own makes each computation's answers independent of earlier ones.
        if owner != (owner := question.pop("owner")) or context is None:
            context, steps = z3.Context(), 0
        start = time.process_time()
        reply = _answer(context, **question)
        reply["steps"], steps = max(reply["steps"] - steps, 0), max(reply["steps"], steps)
        reply["seconds"] = time.process_time() - start
        if reply["verdict"] == "unknown":
            context = None
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    _serve()

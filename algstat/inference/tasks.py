"""Independent tasks, run through joblib with a progress bar."""

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any

from ..errors import ModelError
from ..progress import progress


def run_tasks(
    function: Callable[..., Any], tasks: Sequence[tuple[Any, ...]], label: str, n_jobs: int | None
) -> list[Any]:
    """The results in order, on joblib's current backend. A bar appears after two seconds."""
    from joblib import Parallel, delayed

    if not (n_jobs is None or (isinstance(n_jobs, Integral) and n_jobs)):
        raise ModelError(f"n_jobs must be a number of workers, or -1 for one on each core, not {n_jobs!r}.")
    results = Parallel(n_jobs, return_as="generator")(delayed(function)(*task) for task in tasks)
    return list(progress(results, label, len(tasks)))

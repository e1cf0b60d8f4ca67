"""Independent tasks, run through joblib with a progress bar."""

from collections.abc import Callable, Sequence
from typing import Any

from tqdm.auto import tqdm


def run_tasks(
    function: Callable[..., Any], tasks: Sequence[tuple[Any, ...]], label: str, n_jobs: int | None
) -> list[Any]:
    from joblib import Parallel, delayed

    results = Parallel(n_jobs, return_as="generator")(delayed(function)(*task) for task in tasks)
    return list(tqdm(results, label, len(tasks), leave=False, delay=2))

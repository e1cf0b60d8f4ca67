"""Independent tasks, run through joblib with a progress bar."""

from collections.abc import Callable, Sequence
from typing import Any

from tqdm.auto import tqdm


def run_tasks(
    function: Callable[..., Any], tasks: Sequence[tuple[Any, ...]], label: str, workers: int | None
) -> list[Any]:
    from joblib import Parallel, delayed

    results = Parallel(workers, return_as="generator")(delayed(function)(*task) for task in tasks)
    return list(tqdm(results, label, len(tasks), leave=False, delay=2))

"""Independent tasks, run through joblib with a progress bar."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from numbers import Integral
from typing import Any

from ..errors import ModelError
from ..progress import progress


def streamed(
    function: Callable[..., Any], tasks: Iterable[tuple[Any, ...]], count: int, label: str, n_jobs: int | None
) -> Generator[Any, None, None]:
    """The results in order, on joblib's current backend. Tasks are taken as needed, and closing stops the workers."""
    from joblib import Parallel, delayed

    if not (n_jobs is None or (isinstance(n_jobs, Integral) and n_jobs)):
        raise ModelError(f"n_jobs must be a number of workers, or -1 for one on each core, not {n_jobs!r}.")
    with closing(Parallel(n_jobs, return_as="generator")(delayed(function)(*task) for task in tasks)) as results:
        yield from progress(results, label, count)


def run_tasks(
    function: Callable[..., Any], tasks: Sequence[tuple[Any, ...]], label: str, n_jobs: int | None
) -> list[Any]:
    return list(streamed(function, tasks, len(tasks), label, n_jobs))

"""The progress bar that all long work shows."""

from collections.abc import Iterable
from typing import Any

DELAY_SECONDS = 2


def progress(items: Iterable[Any] | None, label: str, total: float | None = None, **options: Any) -> Any:
    """A tqdm bar on standard error. It appears only if the work takes a while, and goes when it ends."""
    from tqdm import tqdm

    return tqdm(items, label, total, **{"leave": False, "delay": DELAY_SECONDS} | options)

"""Names of variables, in orders and in messages."""

import re
from collections.abc import Iterable
from functools import lru_cache


def is_integer(name: str) -> bool:
    return re.fullmatch(r"-?[0-9]{1,18}", name) is not None


@lru_cache(maxsize=2**16)
def natural_key(name: str) -> tuple[bool, int, str]:
    """Integers in numerical order, then other names."""
    return (False, int(name), name) if is_integer(name) else (True, 0, name)


def listed(items: Iterable[object], most: int = 8) -> str:
    """The first few items, for a message."""
    texts = [str(item) for item in items]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")

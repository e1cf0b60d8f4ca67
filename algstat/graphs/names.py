"""Names of variables. A name is text, so `1` and `"1"` are the same."""

import re
from collections.abc import Iterable
from typing import Any

from ..errors import GraphError
from ..notation import names as notation

# Letters of any script, but no space, dash, quotation mark, arrow or mathematical operator.
_CHARACTER = r"(?:[A-Za-z0-9.']|_(?!\|\|)|[^\x00-\xa0\u2000-\u206f\u2190-\u22ff\u27f0-\u2aff\u3000\ufeff])"
BARE_NAME = rf"{_CHARACTER}+(?:-{_CHARACTER}+)*"
QUOTED_NAME = r'"(?:[^"\\\n]|\\.)+"'

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_bare = re.compile(BARE_NAME).fullmatch


def check_name(name: str) -> None:
    if not name.strip() or _UNPRINTABLE.search(name):
        raise GraphError(f"{name!r} cannot be a name: it is blank, or holds a control character.")


def as_names(names: Any) -> tuple[str, ...]:
    """One name or several, as distinct names. A set has no order of its own, and is sorted."""
    if isinstance(names, str):
        return (str(names),)
    if isinstance(names, set | frozenset):
        return tuple(sorted(set(map(str, names)), key=notation.natural_key))
    if isinstance(names, Iterable):
        return tuple(dict.fromkeys(map(str, names)))
    return () if names is None else (str(names),)


def quoted(name: str) -> str:
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def written(name: str) -> str:
    """A name as graph text has it: in quotes only where it needs them."""
    return name if _bare(name) and not name[0] == name[-1] == "'" else quoted(name)


def unquoted(token: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", token[1:-1]) if token.startswith('"') else str(token)


def listed(names: Iterable[str], most: int = 12) -> str:
    """Names for a message, as graph text has them."""
    return notation.listed(map(written, as_names(names)), most)

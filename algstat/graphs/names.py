"""Names of variables. A name is text, so `1` and `"1"` are the same."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from ..errors import GraphError, LimitError
from ..notation import names as notation

MAX_NAME_LENGTH = 1_000

# What could be taken for a space, an arrow or a mark between names.
_NOT_IN_NAMES = (
    r"\x00-\xa0\u2000-\u206f\u3000-\u3002\uff0c\uff0d\uff1b-\uff1e\uff5c"  # punctuation, also at full width
    r"\u2190-\u22ff\u2500-\u25ff\u2794-\u2bff"  # arrows, operators and lines
    r"\xad\ufe0e\ufe0f\ufeff"  # invisible
)
# The patterns are bounded, since the matcher needs memory for each repetition; what they cut short is too long.
BARE_NAME = rf"(?!-)(?:-?(?:[A-Za-z0-9.']|_(?!\|\|)|[^{_NOT_IN_NAMES}])){{1,{MAX_NAME_LENGTH + 1}}}"
QUOTED_NAME = rf'"(?:[^"\\\n]|\\.){{1,{MAX_NAME_LENGTH + 1}}}"'

_UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]"


def check_names(names: Iterable[str]) -> None:
    """Refuse names that cannot be shown, and distinct ones that would look the same."""
    by_look: dict[str, str] = {}
    for name in names:
        if len(name) > MAX_NAME_LENGTH:
            raise LimitError(f"a name may have at most {MAX_NAME_LENGTH:,} characters, and {name[:20]}... has more.")
        if not name.strip() or (not name.isprintable() and re.search(_UNPRINTABLE, name)):
            raise GraphError(f"{name!r} cannot be a name: it is blank, or holds a control character.")
        if not name.isascii() and (twin := by_look.setdefault(unicodedata.normalize("NFC", name), name)) != name:
            raise GraphError(f"{name} is spelled with two different codes, {twin!a} and {name!a}; use one of them.")


def as_names(names: Any) -> tuple[str, ...]:
    """One name or several, as distinct names. A set has no order of its own, and is sorted."""
    if isinstance(names, str):
        return (str(names),)
    if isinstance(names, set | frozenset):
        return tuple(sorted(set(map(str, names)), key=notation.natural_key))
    if isinstance(names, Iterable) and getattr(names, "ndim", None) != 0:
        return tuple(dict.fromkeys(map(str, names)))
    return () if names is None else (str(names),)


def quoted(name: str) -> str:
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def written(name: str) -> str:
    """A name as graph text has it: in quotes only where it needs them."""
    is_bare = (name.isascii() and name.isalnum()) or (name[:1] != "'" and re.fullmatch(BARE_NAME, name))
    return name if is_bare else quoted(name)


def unquoted(token: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", token[1:-1]) if token.startswith('"') else str(token)


def written_list(names: Iterable[str]) -> str:
    """The first few names, for a message, as graph text has them."""
    return notation.listed(map(written, as_names(names)), most=12)


def as_list(items: Any, expected: str) -> list[Any]:
    """The items of an argument that is a collection. `expected` says what it should be."""
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise GraphError(f"{expected}, not {items!r:.60}.")
    return list(items)

"""Reading and saving text files."""

import os
import shutil
from pathlib import Path

from ..errors import AlgstatError, LimitError, ParseError

MAX_FILE_BYTES = 200_000_000


def _as_path(path: str | os.PathLike[str]) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise AlgstatError(f"expected the path of a file, not {type(path).__name__}.")
    return Path(os.path.expanduser(path))


def _cause(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)


def read_text(path: str | os.PathLike[str], *, limit: int = MAX_FILE_BYTES) -> str:
    """The text of a UTF-8 file of at most `limit` bytes, with no byte-order mark, and `\\n` between its lines."""
    try:
        with _as_path(path).open(encoding="utf-8-sig") as file:
            # A pipe reports no size, so the read is bounded too.
            if os.fstat(file.fileno()).st_size > limit or len(text := file.read(limit + 1)) > limit:
                raise LimitError(f"{path} is larger than the limit of {limit:,} bytes.")
    except UnicodeDecodeError:
        raise ParseError(f"{path} is not UTF-8 text. Save it with the UTF-8 encoding.") from None
    except (OSError, ValueError) as error:
        raise ParseError(f"cannot read {path}: {_cause(error)}.") from None
    if "\0" in text:
        raise ParseError(f"{path} is not UTF-8 text: it holds zero bytes. Save it with the UTF-8 encoding.")
    return text


def write_bytes(path: str | os.PathLike[str], content: bytes) -> Path:
    """Replace a file in one step, so that a save that fails leaves the old file whole."""
    given = _as_path(path)
    try:
        target = Path(os.path.realpath(given))
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise AlgstatError(f"cannot write {path}: it is read-only, or not a regular file.")
        draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except (OSError, ValueError) as error:
        raise AlgstatError(f"cannot write {path}: {_cause(error)}.") from None
    return given


def write_text(path: str | os.PathLike[str], text: str) -> Path:
    """Save `text` as UTF-8, with the guarantee of `write_bytes`."""
    try:
        return write_bytes(path, text.encode())
    except UnicodeEncodeError as error:
        raise AlgstatError(f"cannot write {path}: {error.reason}.") from None

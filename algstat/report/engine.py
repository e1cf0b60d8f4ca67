"""Running TeX."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ..errors import AlgstatError, LimitError

ENGINES = ("pdflatex", "lualatex", "xelatex")
MAX_TEX_SECONDS = 600
_OPTIONS = ("-no-shell-escape", "-interaction=batchmode", "-halt-on-error")


def find_engine(*, with_font: bool) -> str:
    """pdflatex is the fastest, but cannot use the system's fonts."""
    names = ENGINES[1:] if with_font else ENGINES
    engine = next(filter(None, map(shutil.which, names)), None)
    if engine is None:
        raise AlgstatError(
            f"A PDF needs a TeX engine, and none of {', '.join(names)} is on the PATH. Install TeX Live or MiKTeX, "
            "or save the report as .tex and compile it elsewhere."
        )
    return engine


def compile_pdf(engine: str, source: str, files: Mapping[str, bytes]) -> tuple[bytes, str]:
    """The PDF and TeX's log. TeX runs in a folder of its own beside `files`, and may start no other program."""
    with tempfile.TemporaryDirectory(prefix="algstat-") as name:
        folder = Path(name)
        for file, content in {**files, "report.tex": source.encode()}.items():
            (folder / file).write_bytes(content)
        log = _run(engine, folder)
        return (folder / "report.pdf").read_bytes(), log


def _run(engine: str, folder: Path) -> str:
    command = [engine, *_OPTIONS, "report.tex"]
    try:
        run = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=MAX_TEX_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise LimitError(f"TeX took more than {MAX_TEX_SECONDS} s. Save the report as .tex and compile that.") from None
    except OSError as error:
        raise AlgstatError(f"Cannot run {engine}: {error.strerror}.") from None
    written = folder / "report.log"
    log = (written.read_bytes() if written.exists() else run.stdout + run.stderr).decode(errors="replace")
    if run.returncode or not (folder / "report.pdf").exists():
        cause = match[1] if (match := re.search(r"^! ?(.*)", log, re.MULTILINE)) else log.strip()[-200:]
        advice = "Install that TeX package, or save" if "not found" in cause else "Save"
        raise AlgstatError(f"{Path(engine).name} failed: {cause} {advice} the report as .tex to compile it yourself.")
    return log

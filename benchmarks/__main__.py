"""Run the benchmarks, each topic in a process of its own, and rewrite their tables in docs/benchmarks.md."""

import argparse
import importlib
import multiprocessing
import re
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from itertools import compress
from pathlib import Path

from .harness import Row, peak_megabytes

FOLDER = Path(__file__).parent
PAGE = FOLDER.parent / "docs" / "benchmarks.md"
HEADER = ["Work", "Seconds", "Target", "Peer", "Peer's seconds", "Speed-up", "Note"]
TOPICS = sorted(path.stem for path in FOLDER.glob("[!_]*.py") if "\ndef run(" in path.read_text(encoding="utf-8"))


def seconds(value: float | None) -> str:
    return "" if value is None else f"{value:.3g}"


def cells(row: Row) -> list[str]:
    ratio = f"{row.peer_seconds / row.seconds:.3g}×" if row.peer_seconds and row.seconds else ""
    return [row.work, seconds(row.seconds), row.target, row.peer, seconds(row.peer_seconds), ratio, row.note]


def line(texts: Iterable[str]) -> str:
    return "| " + " | ".join(text.replace("|", r"\|") for text in texts) + " |"


def table(topic: str) -> str:
    """The topic's rows, without the columns that none of them fills."""
    rows = []
    for row in importlib.import_module(f"benchmarks.{topic}").run():
        rows.append(cells(row))
        print(line(rows[-1]), flush=True)
    used = [any(column) for column in zip(*rows, strict=True)]
    lines = [line(compress(texts, used)) for texts in (HEADER, ["---"] * len(HEADER), *rows)]
    return "\n".join([*lines, "", f"Peak memory of the topic's own process: {peak_megabytes():.0f} MB."])


def rewrite(topic: str, text: str) -> None:
    page = PAGE.read_text(encoding="utf-8")
    section = f"## {topic}\n\n{text}\n\n"
    page, found = re.subn(rf"^## {topic}\n.*?(?=^## |\Z)", lambda _: section, page, flags=re.M | re.S)
    PAGE.write_text((page if found else f"{page}\n{section}").rstrip() + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(TOPICS)}; by default all")
    parser.add_argument("--print", action="store_true", help="leave the docs as they are")
    arguments = parser.parse_args()
    for topic in arguments.topics or TOPICS:
        with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as process:
            text = process.submit(importlib.import_module("benchmarks.__main__").table, topic).result()
        if not arguments.print:
            rewrite(topic, text)


if __name__ == "__main__":
    main()

"""Start-up, the command line, and the public calls at a usual size and at ten times that, under a cap on memory."""

import multiprocessing
import os
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from .harness import Row, cpu_seconds, peak_megabytes
from .workloads import WORKLOADS, chain, turned_chain, write_rows

MEMORY_CAP = 2 * 2**30


def measure(name: str) -> Row:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    unit, usual, prepare = WORKLOADS[name]
    prepare(usual)()
    small, large = (cpu_seconds(prepare(size)) for size in (usual, 10 * usual))
    return Row(f"{name}, {10 * usual:,} {unit}", large, note=f"{peak_megabytes():.0f} MB; {small:.2g} s at {usual:,}")


def in_new_interpreter(*arguments: str, repeat: int) -> float:
    # As installed, with compiled modules.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, *arguments]
    return cpu_seconds(
        lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment), repeat=repeat
    )


def imports() -> Iterator[Row]:
    peer = in_new_interpreter("-c", "import sympy", repeat=7)
    for code, target in (
        ("import algstat", "1.5 times the peer's"),
        ("from algstat import gaussian, compare", "1.5 times the peer's"),
        ("from algstat import *", ""),
    ):
        yield Row(f"`{code}`", in_new_interpreter("-c", code, repeat=7), target, "`import sympy`", peer)


def command_seconds(command: str, nodes: int, folder: str) -> float:
    data = Path(folder, "data.csv")
    write_rows(data, 1000, nodes)
    graphs = [re.sub(r"(\d+)", r"x\1", text) for text in (chain(nodes), turned_chain(nodes))]
    arguments = {"constraints": graphs[:1], "select": [*graphs, str(data)]}.get(command, graphs)
    return in_new_interpreter("-c", "from algstat.cli import main; main()", command, *arguments, repeat=1)


def run() -> Iterator[Row]:
    yield from imports()
    with tempfile.TemporaryDirectory() as folder:
        for command in "constraints", "compare", "select", "report":
            small, large = (command_seconds(command, nodes, folder) for nodes in (4, 40))
            yield Row(f"`algstat {command}` with its start-up, 40 nodes", large, note=f"{small:.2g} s at 4")
    for name in WORKLOADS:
        with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as process:
            yield process.submit(measure, name).result()

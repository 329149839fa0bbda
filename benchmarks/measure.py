"""Timing, peak memory and Markdown rows, for all the benchmarks."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Usage(NamedTuple):
    seconds: float
    gigabytes: float


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The median wall time, and the last result."""
    times, result = [], None
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def side_by_side(contenders: Sequence[Callable[[], Any]], rounds: int, repeats: int = 1) -> list[tuple[float, Any]]:
    """`timed` for each, in turns, so that a slow spell of the machine falls on all alike."""
    results = [[timed(work, repeats) for work in contenders] for _ in range(rounds)]
    return [(statistics.median(seconds for seconds, _ in own), own[-1][1]) for own in zip(*results, strict=True)]


def run_process(*command: object, environment: Mapping[str, str] | None = None, show: bool = False) -> Usage:
    """The wall time and peak memory of a command. `gk` and `python` are those of this environment."""
    program = shutil.which(str(command[0]), path=Path(sys.executable).parent) or str(command[0])
    start = time.perf_counter()
    child = subprocess.Popen(
        [program, *map(str, command[1:])],
        env=os.environ | dict(environment or {}),
        stdout=None if show else subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    return Usage(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9)


def row(*cells: object) -> None:
    """Print one row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells: str) -> None:
    """Start a Markdown table."""
    print()
    row(*cells)
    row(*["---"] * len(cells))


def duration(seconds: float) -> str:
    """A time to about three digits."""
    return (
        f"{1e3 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s" if seconds < 999 else f"{seconds:,.0f} s"
    )

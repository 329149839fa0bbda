"""A Gram matrix as a list of blocks, which threads, a cluster and the disk store all run."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from graphkernels.errors import GraphKernelsError
from graphkernels.execution.runner import run
from graphkernels.execution.tasks import Client, forecast, inside_task, thread_count
from graphkernels.support.arrays import Floats, Ints
from graphkernels.support.memory import require_memory

_ROWS_REORDERED = 16
_PROBED_PAIRS = 8
_SLOW_PROBE_SECONDS = 0.2


class Evaluator(ABC):
    """A kernel bound to a list of graphs, which it knows by index. It is picklable and safe to share among threads.

    Attributes:
        settings: The leading shape of every result: (), or (k,) when k settings are computed at once.
        max_side: The most graphs along the side of a block.
        rank: A sort key for each graph, if blocks are faster when they hold graphs of similar keys.
        is_quick: Whether every pair is known to take less than about a millisecond.
    """

    settings: tuple[int, ...] = ()
    max_side: int = 512
    rank: Ints | None = None
    is_quick: bool = False

    @abstractmethod
    def block(self, rows: Ints, columns: Ints) -> Floats:
        """The values, of shape (*settings, rows, columns)."""

    def triangle(self, indices: Ints) -> Floats:
        """A block on the diagonal, of which only the lower triangle is read."""
        return self.block(indices, indices)

    def diagonal(self, indices: Ints) -> Floats:
        """Each graph with itself, of shape (*settings, indices)."""
        return np.stack([self.triangle(one)[..., 0, 0] for one in indices[:, None]], axis=-1)


class Block(NamedTuple):
    """Graphs to compare. In a symmetric matrix, a block also stands for its mirror image."""

    rows: Ints
    columns: Ints
    on_diagonal: bool = False


def plan_blocks(rows: Ints, columns: Ints | None, side: int) -> list[Block]:
    """Cut a matrix into blocks; without `columns` it is symmetric, and only the lower half is planned."""
    row_parts = _parts(rows, side)
    if columns is None:
        return [Block(a, b, i == j) for i, a in enumerate(row_parts) for j, b in enumerate(row_parts[: i + 1])]
    column_parts = _parts(columns, side)
    return [Block(a, b) for a in row_parts for b in column_parts]


def block_side(evaluator: Evaluator, size: int) -> int:
    """Small enough to share out and to show progress, whatever the number of threads; a multiple of the SIMD width."""
    return min(evaluator.max_side, 16 * max(6, size // 128))


def run_blocks(
    evaluator: Evaluator, blocks: Sequence[Block], n_jobs: int | None = None, client: Client | None = None
) -> Iterator[tuple[Block, Floats]]:
    """Yield each block with its values, as they finish."""
    if client is None and len(blocks) > 2 and not evaluator.is_quick:
        _forecast_slow_pairs(evaluator, blocks, 1 if inside_task() else thread_count(n_jobs))
    return run(_compute_block, evaluator, blocks, description="Gram matrix", n_jobs=n_jobs, client=client)


def _forecast_slow_pairs(evaluator: Evaluator, blocks: Sequence[Block], threads: int) -> None:
    """`run` forecasts from finished blocks, which is hours too late where a few pairs already take seconds."""
    rows, columns, _ = blocks[len(blocks) // 2]
    probe = Block(rows[len(rows) // 2 :][:1], columns[len(columns) // 2 :][:_PROBED_PAIRS])
    for _ in range(2):  # the first time may include compiling
        start = time.perf_counter()
        list(run(_compute_block, evaluator, [probe], n_jobs=1))
        seconds = time.perf_counter() - start
        if seconds < _SLOW_PROBE_SECONDS:
            return
    pairs = sum(len(block.rows) * len(block.columns) / (2 if block.on_diagonal else 1) for block in blocks)
    forecast(seconds / len(probe.columns) * pairs / threads, "Gram matrix")


def require_matrix_memory(n_rows: int, n_columns: int, copies: int = 1) -> None:
    """Refuse Gram matrices that can't be held in memory."""
    require_memory(
        8.0 * n_rows * n_columns * copies,
        f"an exact {n_rows:,} × {n_columns:,} Gram matrix" + (f" for {copies} settings" if copies > 1 else ""),
        "write it to disk (gk gram --out K.zarr), or use low-rank features (--approximate, gk.Nystroem)",
    )


def compute_matrix(
    evaluator: Evaluator,
    rows: Ints,
    columns: Ints | None = None,
    n_jobs: int | None = None,
    client: Client | None = None,
) -> Floats:
    """The values of `rows` against `columns`, or against themselves, in memory. No index may repeat on one side."""
    symmetric = columns is None
    columns = rows if columns is None else columns
    require_matrix_memory(len(rows), len(columns), int(np.prod(evaluator.settings)))
    matrix = np.empty((*evaluator.settings, len(rows), len(columns)))
    side = block_side(evaluator, max(len(rows), len(columns)))
    ranked_columns = _ranked(evaluator, columns)
    blocks = plan_blocks(_ranked(evaluator, rows), None if symmetric else ranked_columns, side)
    # Scattering single values is slow, so the columns stay in the order of their ranks until the end.
    row_of, column_of = _positions(rows), _positions(ranked_columns)

    def place(block_rows: Ints, block_columns: Ints, values: Floats) -> None:
        first = column_of[block_columns[0]]
        matrix[..., row_of[block_rows], first : first + len(block_columns)] = values

    # The costliest blocks come last in rank; starting with them leaves no thread a long one at the end.
    for block, values in run_blocks(evaluator, blocks[::-1], n_jobs, client):
        place(block.rows, block.columns, values)
        if symmetric and not block.on_diagonal:
            place(block.columns, block.rows, values.swapaxes(-1, -2))
    if evaluator.rank is not None:
        order = column_of[columns]
        for first in range(0, len(rows), _ROWS_REORDERED):
            part = matrix[..., first : first + _ROWS_REORDERED, :]
            part[:] = part.take(order, axis=-1)
    return matrix


def compute_diagonal(evaluator: Evaluator, size: int, n_jobs: int | None = None) -> Floats:
    """Each of the evaluator's `size` graphs with itself."""
    diagonal = np.empty((*evaluator.settings, size))
    parts = _parts(np.arange(size), block_side(evaluator, size))
    for indices, values in run(_compute_diagonal, evaluator, parts, description="Self-similarities", n_jobs=n_jobs):
        diagonal[..., indices] = values
    return diagonal


def _compute_block(evaluator: Evaluator, block: Block) -> Floats:
    if block.on_diagonal:
        lower = evaluator.triangle(block.rows)
        values = np.where(np.tri(len(block.rows), dtype=bool), lower, lower.swapaxes(-1, -2))
    else:
        values = evaluator.block(block.rows, block.columns)
    if not np.isfinite(values).all():
        *_, i, j = np.argwhere(~np.isfinite(values))[0]
        raise GraphKernelsError(f"the kernel's value for graphs {block.rows[i]} and {block.columns[j]} is not finite")
    return values


def _compute_diagonal(evaluator: Evaluator, indices: Ints) -> Floats:
    values = evaluator.diagonal(indices)
    if not np.isfinite(values).all():
        graph = indices[np.argwhere(~np.isfinite(values))[0, -1]]
        raise GraphKernelsError(f"the kernel's value for graph {graph} with itself is not finite")
    return values


def _parts(indices: Ints, side: int) -> list[Ints]:
    return [indices[start : start + side] for start in range(0, len(indices), side)]


def _ranked(evaluator: Evaluator, indices: Ints) -> Ints:
    return indices if evaluator.rank is None else indices[np.argsort(evaluator.rank[indices], kind="stable")]


def _positions(indices: Ints) -> Ints:
    positions = np.empty(indices.max(initial=0) + 1, np.int64)
    positions[indices] = np.arange(len(indices))
    return positions

"""Dot products and sums of minima between the rows of a sparse, non-negative matrix."""

from typing import NamedTuple

import numpy as np

from graphkernels.solvers.counting.numbering import ABSENT, PairTable, empty_table, find, number
from graphkernels.solvers.jit.compiled import compiled, inner_step
from graphkernels.solvers.jit.simd import at
from graphkernels.support.arrays import Floats, Ints

# A feature that one in this many graphs of a block has is quicker to sweep whole than to scatter.
_COMMON = 8


class SparseRows(NamedTuple):
    """A matrix in compressed rows, with no feature twice in a row."""

    first: Ints
    feature: Ints
    value: Floats


class _Holders(NamedTuple):
    """For each feature of some graphs, who has it and how much: a dense line if it is common, and else a list."""

    features: PairTable
    line: Ints
    dense: Floats
    first: Ints
    graph: Ints
    value: Floats


@compiled
def _holders(matrix: SparseRows, graphs: Ints) -> _Holders:
    # numba would take a plain 0 for a type of its own, and compile `empty_table` for that too.
    total: int = np.int64(0)  # type: ignore[assignment]
    for graph in graphs:
        total += matrix.first[graph + 1] - matrix.first[graph]
    features, local, frequency = empty_table(total), np.empty(total, np.int64), np.zeros(total, np.int64)
    seen = 0
    for graph in graphs:
        for entry in range(matrix.first[graph], matrix.first[graph + 1]):
            local[seen] = number(features, 0, matrix.feature[entry])
            frequency[local[seen]] += 1
            seen += 1

    line, first, n_lines = np.full(features.size[0], ABSENT), np.zeros(features.size[0] + 1, np.int64), 0
    for feature in range(len(line)):
        if frequency[feature] * _COMMON >= len(graphs):
            line[feature], frequency[feature] = n_lines, 0
            n_lines += 1
        first[feature + 1] = first[feature] + frequency[feature]

    dense, holder, value = np.zeros((n_lines, len(graphs))), np.empty(first[-1], np.int64), np.empty(first[-1])
    seen = 0
    for j, graph in enumerate(graphs):
        for entry in range(matrix.first[graph], matrix.first[graph + 1]):
            feature = local[seen]
            seen += 1
            if line[feature] != ABSENT:
                dense[line[feature], j] = matrix.value[entry]
            else:
                place = first[feature + 1] - frequency[feature]
                holder[place], value[place] = j, matrix.value[entry]
                frequency[feature] -= 1
    return _Holders(features, line, dense, first, holder, value)


@inner_step
def _overlap(x: float, y: float, minimum: bool) -> float:
    return (x if x < y else y) if minimum else x * y


@compiled
def overlaps(matrix: SparseRows, rows: Ints, columns: Ints, minimum: bool) -> Floats:
    """Σ min(x, y), or else Σ x·y, for each of `rows` with each of `columns`."""
    holders = _holders(matrix, columns)
    sums = np.zeros((len(rows), len(columns)))
    for i, row in enumerate(rows):
        out = sums[i]
        for entry in range(matrix.first[row], matrix.first[row + 1]):
            feature, x = find(holders.features, 0, matrix.feature[entry]), matrix.value[entry]
            if feature != ABSENT:
                _add_feature(holders, feature, x, minimum, out)
    return sums


@inner_step
def _add_feature(holders: _Holders, feature: int, x: float, minimum: bool, sums: Floats) -> None:
    line = holders.line[feature]
    if line != ABSENT:
        for j in range(len(sums)):
            sums[j] += _overlap(x, holders.dense[line, j], minimum)
    for place in range(holders.first[feature], holders.first[feature + 1]):
        sums[at(holders.graph, place)] += _overlap(x, at(holders.value, place), minimum)


@compiled
def to_tanimoto(shared: Floats, own: Floats, other: Floats) -> None:
    """Turn each Σ min(x, y) into its share of Σ max(x, y), given Σ x and Σ y."""
    for i in range(len(own)):
        total = own[i]
        for j in range(len(other)):
            either = total + other[j] - shared[i, j]
            shared[i, j] = shared[i, j] / either if either > 0 else 0.0

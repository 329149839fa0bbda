"""Evaluators that any kernel can use: one pair at a time, and others' values combined."""

from collections.abc import Callable, Sequence

import numpy as np

from graphkernels.execution.plan import Evaluator
from graphkernels.execution.tasks import stop_if_cancelled
from graphkernels.graph import Graph
from graphkernels.support.arrays import Floats, Ints


class PairByPair(Evaluator):
    """Calls a Python function on each pair."""

    max_side = 32

    def __init__(self, evaluate: Callable[[Graph, Graph], float], graphs: list[Graph]) -> None:
        self.evaluate, self.graphs = evaluate, graphs

    def block(self, rows: Ints, columns: Ints) -> Floats:
        return np.array([[self._value(i, j) for j in columns] for i in rows], np.float64)

    def _value(self, i: int, j: int) -> float:
        stop_if_cancelled()
        return self.evaluate(self.graphs[i], self.graphs[j])


class Combined(Evaluator):
    """Applies a function, entry by entry, to the values of other evaluators."""

    def __init__(
        self, combine: Callable[..., Floats], parts: Sequence[Evaluator], settings: tuple[int, ...] | None = None
    ) -> None:
        self.combine = combine
        self.parts = parts
        self.settings = parts[0].settings if settings is None else settings
        self.max_side = min(part.max_side for part in parts)
        self.is_quick = all(part.is_quick for part in parts)
        self.rank = next((part.rank for part in parts if part.rank is not None), None)

    def check(self, rows: Ints, columns: Ints) -> None:
        """Raise if these graphs can't be compared."""

    def block(self, rows: Ints, columns: Ints) -> Floats:
        self.check(rows, columns)
        return self.combine(*(part.block(rows, columns) for part in self.parts))

    def triangle(self, indices: Ints) -> Floats:
        self.check(indices, indices)
        return self.combine(*(part.triangle(indices) for part in self.parts))

    def diagonal(self, indices: Ints) -> Floats:
        self.check(indices, indices)
        return self.combine(*(part.diagonal(indices) for part in self.parts))


def stack(*values: Floats) -> Floats:
    """Combines evaluators into one that has a setting for each."""
    return np.stack(values)

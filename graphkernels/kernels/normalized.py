"""Kernels whose value for two graphs is rescaled by each one's value with itself."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from graphkernels.errors import GraphKernelsError
from graphkernels.execution.plan import Evaluator, compute_diagonal
from graphkernels.graph import Graph
from graphkernels.kernels.base import Kernel, Summand, prepare_beside, summands
from graphkernels.kernels.wrappers import Around
from graphkernels.support.arrays import Floats, Ints


def inverse_norms(diagonal: Floats) -> Floats:
    """1/√k(g, g), or 0 for a graph whose self-similarity is 0."""
    if (diagonal < 0).any():
        raise GraphKernelsError("a graph's value with itself is negative, so the kernel is not positive semidefinite")
    return np.divide(1, np.sqrt(diagonal), out=np.zeros_like(diagonal), where=diagonal > 0)


class Rescaled(Around):
    """A function of k(g, h), k(g, g) and k(h, h)."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel

    @abstractmethod
    def rescale(self, values: Floats, own: Floats, other: Floats) -> Floats:
        """This kernel's values, from the inner one's for pairs and for each of the two graphs. Arrays broadcast."""

    def _wrap(self, prepare: Callable[[list[Graph]], Evaluator], graphs: list[Graph]) -> Evaluator:
        return _RescaledValues(self, prepare(graphs), len(graphs))

    def _summands(self, graphs: list[Graph], factors: Floats) -> list[Summand]:
        [values] = self.inner[0].gram(graphs[:1], graphs[1:])
        own = self.inner[0].diag(graphs)
        ratios = np.divide(self.rescale(values, own[:1], own[1:]), values, out=np.zeros_like(values), where=values != 0)
        return summands(self.inner[0], graphs, factors * ratios)


class Normalized(Rescaled):
    """k(g, h) / √(k(g, g)·k(h, h)), the cosine of the angle between two graphs.

    A graph whose self-similarity is 0 has the value 0 with every graph, itself included.
    """

    def rescale(self, values: Floats, own: Floats, other: Floats) -> Floats:
        return values * inverse_norms(own) * inverse_norms(other)

    def prepare_beside(self, graphs: list[Graph], others: list[Graph]) -> Evaluator:
        return _RescaledValues(self, prepare_beside(self.inner[0], graphs, others), len(graphs) + len(others))


class Tanimoto(Rescaled):
    """k(g, h) / (k(g, g) + k(h, h) − k(g, h)), which is 1 only for graphs that the kernel can't tell apart.

    Unlike `Normalized`, it sees size. A graph whose self-similarity is 0 has the value 0 with every graph.

    Examples:
        >>> from graphkernels import VertexHistogramKernel
        >>> Tanimoto(VertexHistogramKernel())(Graph(1, node_labels="C"), Graph(4, node_labels="CCCC")) == 4 / 13
        True
    """

    def rescale(self, values: Floats, own: Floats, other: Floats) -> Floats:
        either = own + other - values
        return np.divide(values, either, out=np.zeros_like(either), where=either > 0)


class _RescaledValues(Evaluator):
    def __init__(self, kernel: Rescaled, inner: Evaluator, size: int) -> None:
        self.rescale = kernel.rescale
        self.inner = inner
        self.own = compute_diagonal(inner, size, kernel.n_jobs)
        self.settings = inner.settings
        self.max_side = inner.max_side
        self.rank = inner.rank

    def block(self, rows: Ints, columns: Ints) -> Floats:
        return self._rescaled(self.inner.block(rows, columns), rows, columns)

    def triangle(self, indices: Ints) -> Floats:
        return self._rescaled(self.inner.triangle(indices), indices, indices)

    def diagonal(self, indices: Ints) -> Floats:
        own = self.own[..., indices]
        return self.rescale(own, own, own).round(12)  # so that 1 is exactly 1

    def _rescaled(self, values: Floats, rows: Ints, columns: Ints) -> Floats:
        rescaled = self.rescale(values, self.own[..., rows, None], self.own[..., None, columns])
        return np.where(rows[:, None] == columns, self.diagonal(rows)[..., None], rescaled)

"""What some kernels can do beyond the `Kernel` interface. A kernel has an ability by having its methods."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

from graphkernels.execution.plan import Evaluator
from graphkernels.graph import Graph
from graphkernels.support.arrays import Floats


@runtime_checkable
class Splittable(Protocol):
    """A kernel whose values can be explained."""

    def split_by_vertex(self, graph: Graph, others: list[Graph]) -> Floats:
        """(n_nodes, others): what each vertex of `graph` adds to its value with each other graph."""


@runtime_checkable
class SplittableByPair(Splittable, Protocol):
    """A kernel whose value for two graphs also splits among pairs of their vertices."""

    def split_by_pair(self, g: Graph, h: Graph) -> Floats:
        """(g.n_nodes, h.n_nodes): what each pair adds."""


@runtime_checkable
class Gridded(Protocol):
    """A kernel that gives the matrices of many values of a parameter for about the price of one."""

    @property
    def grid_parameter(self) -> str | None:
        """That parameter, if the present settings have one."""

    def prepare_grid(self, graphs: list[Graph], parameter: str, values: Sequence[Any]) -> Evaluator | None:
        """`prepare`, for all the values at once; None if it has no quick way for this parameter."""


@runtime_checkable
class Summing(Protocol):
    """A kernel that gives a model's scores without the Gram matrix."""

    def weighted_sums(self, graphs: list[Graph], others: list[Graph], coefficients: Floats) -> Floats:
        """`gram(graphs, others) @ coefficients`."""


@runtime_checkable
class Remembering(Protocol):
    """A kernel that prepares a model's training graphs once, however many batches are compared with them."""

    def prepare_beside(self, graphs: list[Graph], others: list[Graph]) -> Evaluator:
        """`prepare(graphs + others)`, which is quicker if `others` are those of the last call."""


class Unsupervised:
    """Marks a kernel that learns without reading targets, so that one fit can serve a search's inner folds."""


class ScalesOnly(Unsupervised):
    """Marks a kernel that learns only the scales of attributes, so that it needs no training set of its own."""


def grid_parameter(kernel: object) -> str | None:
    """The parameter, if any, whose values cost about as much together as one does."""
    return kernel.grid_parameter if isinstance(kernel, Gridded) else None

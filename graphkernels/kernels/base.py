"""The interface of every kernel, and the sums and products that its operators make."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from numbers import Real
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.exceptions import NotFittedError

from graphkernels.data.convert.objects import GraphLike, as_graphs
from graphkernels.data.identity import digests
from graphkernels.errors import GraphKernelsError, check_number
from graphkernels.execution.plan import Evaluator, compute_diagonal, compute_matrix, require_matrix_memory
from graphkernels.execution.tasks import Client
from graphkernels.graph import GRAPH_PARTS, Graph
from graphkernels.kernels.abilities import Gridded, Remembering, Splittable
from graphkernels.kernels.comparable import check_comparable
from graphkernels.kernels.evaluators import Combined, PairByPair, stack
from graphkernels.kernels.label_kernels import LabelKernel
from graphkernels.support.arrays import Bools, Floats

AnyKernel = TypeVar("AnyKernel", bound="Kernel")


class Kernel(TransformerMixin, BaseEstimator):
    """A positive semidefinite similarity of graphs.

    A new kernel writes `evaluate`, for one pair, or `prepare`, for whole blocks, and inherits the rest. One that
    depends on training data also sets `requires_fit` and writes `learn`. Wherever a `Graph` is taken, so is a
    NetworkX graph.

    Examples:
        >>> class SizeKernel(Kernel):
        ...     def evaluate(self, g, h):
        ...         return min(g.n_nodes, h.n_nodes)
        >>> SizeKernel().gram([Graph(2), Graph(3)]).tolist()
        [[2.0, 2.0], [2.0, 3.0]]
    """

    n_jobs: int | None = None
    frozen_: bool = False
    trained_on_: Sequence[str] = ()
    graphs_: list[Graph]

    # What a kernel writes

    def evaluate(self, g: Graph, h: Graph) -> float:
        """The value for one pair."""
        if type(self).prepare is Kernel.prepare:
            raise NotImplementedError(f"{type(self).__name__} must define evaluate(g, h) or prepare(graphs)")
        return self(g, h)

    def prepare(self, graphs: list[Graph]) -> Evaluator:
        """Do the work that is needed once a graph, and return what computes blocks of values."""
        return PairByPair(self.evaluate, graphs)

    def learn(self, graphs: list[Graph], targets: np.ndarray | None) -> None:
        """Set the fitted state, in attributes that end in an underscore and hold arrays and built-in values."""

    def check_parameters(self) -> None:
        """Raise if a parameter is out of range."""

    @property
    def requires_fit(self) -> bool:
        """Whether the values depend on training data."""
        return False

    @property
    def reads(self) -> frozenset[str]:
        """The parts of a graph, out of `GRAPH_PARTS`, that can change a value."""
        return frozenset(GRAPH_PARTS)

    # Values

    def __call__(self, g: GraphLike, h: GraphLike) -> float:
        """The value for one pair."""
        return float(self.gram([g], [h])[0, 0])

    def gram(
        self,
        graphs: Iterable[GraphLike],
        others: Iterable[GraphLike] | None = None,
        *,
        client: Client | None = None,
    ) -> Floats:
        """The (len(graphs), len(others)) matrix of values; without `others`, the graphs against themselves.

        With a Dask `client`, the blocks run on its workers. Errors number `others` on from the last of `graphs`.
        """
        rows = as_graphs(graphs)
        columns = None if others is None else as_graphs(others)
        shape = len(rows), len(rows if columns is None else columns)
        require_matrix_memory(*shape)
        every = self._checked(rows + (columns or []))
        if 0 in shape:
            return np.empty(shape)
        if columns is None:
            return compute_matrix(self.prepare(rows), np.arange(len(rows)), None, self.n_jobs, client)
        evaluator = prepare_beside(self, rows, columns)
        return compute_matrix(evaluator, np.arange(len(rows)), np.arange(len(rows), len(every)), self.n_jobs, client)

    def gram_grid(
        self, graphs: Iterable[GraphLike], parameter: str, values: Sequence[Any], *, client: Client | None = None
    ) -> Floats:
        """One Gram matrix for each value of a parameter, of shape (len(values), n, n)."""
        rows = self._checked(as_graphs(graphs))
        for value in values:
            varied(self, parameter, value).check_parameters()
        require_matrix_memory(len(rows), len(rows), len(values))
        if not rows or not len(values):
            return np.empty((len(values), len(rows), len(rows)))
        evaluator = prepare_grid(self, rows, parameter, values)
        return compute_matrix(evaluator, np.arange(len(rows)), None, self.n_jobs, client)

    def diag(self, graphs: Iterable[GraphLike]) -> Floats:
        """Each graph's value with itself."""
        checked = self._checked(as_graphs(graphs))
        return compute_diagonal(self.prepare(checked), len(checked), self.n_jobs) if checked else np.empty(0)

    def distances(self, graphs: Iterable[GraphLike], others: Iterable[GraphLike] | None = None) -> Floats:
        """The distances √(k(g, g) + k(h, h) − 2·k(g, h)) in the kernel's feature space, shaped as `gram`."""
        rows = as_graphs(graphs)
        columns = None if others is None else as_graphs(others)
        squared = self.gram(rows, columns)
        own = squared.diagonal().copy() if columns is None else self.diag(rows)
        other = own if columns is None else self.diag(columns)
        squared *= -2
        squared += own[:, None] + other
        return np.sqrt(squared.clip(min=0, out=squared), out=squared)

    def vertex_contributions(self, graph: GraphLike, others: Iterable[GraphLike]) -> Floats:
        """(n_nodes, len(others)) shares of the vertices of `graph`, whose columns sum to `gram([graph], others)`."""
        terms = summands(self, self._checked(as_graphs([graph]) + as_graphs(others)))
        return np.sum([term.by_vertex() for term in terms], axis=0)

    def _is_ready(self) -> bool:
        return not self.requires_fit or self.__sklearn_is_fitted__()

    def _checked(self, graphs: list[Graph]) -> list[Graph]:
        self.check_parameters()
        if not self._is_ready():
            raise NotFittedError(f"{type(self).__name__} depends on training data; call fit(graphs, targets) first")
        if self.reads & {"node_labels", "edge_labels"}:
            learned = [part for part in parts(self) if part.requires_fit and part.__sklearn_is_fitted__()]
            check_comparable(graphs + [graph for part in learned for graph in part.graphs_[:1]], self.reads)
        return graphs

    # scikit-learn's protocol

    def fit(self, graphs: Iterable[GraphLike], y: ArrayLike | None = None) -> Self:
        """Learn from the graphs, if this kernel learns and isn't frozen, and remember them for `transform`."""
        self.check_parameters()
        training = as_graphs(graphs)
        targets = None if y is None else np.asanyarray(y)
        if targets is not None and targets.shape[:1] != (len(training),):
            raise GraphKernelsError(f"there are {len(training)} graphs and {targets.size} targets; give one a graph")
        if self.frozen_:
            self._checked(training)
        elif self.requires_fit:
            if not training:
                raise GraphKernelsError(f"{type(self).__name__} can't be fitted on no graphs")
            check_comparable(training, self.reads)
            self.learn(training, targets)
            record_training(self, training)
        self.graphs_ = training
        return self

    def transform(self, graphs: Iterable[GraphLike]) -> Floats:
        """`gram(graphs, training graphs)`."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("transform compares with the training graphs; call fit(graphs) first, or use gram")
        return self.gram(graphs, self.graphs_)

    def fit_transform(self, graphs: Iterable[GraphLike], y: ArrayLike | None = None) -> Floats:
        """Fit, and return the Gram matrix of the training graphs."""
        return self.fit(graphs, y).gram(self.graphs_)

    def freeze(self) -> Self:
        """Keep the fitted state from now on, through `clone` and through the `fit` of whatever holds this kernel."""
        self._checked([])
        self.frozen_ = True
        return self

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A kernel that has learned must then be fitted again, unless only its hardware changed.

        `node_kernel__mismatch=0.5` replaces the label kernel, which other kernels may share.
        """
        changes = [key for key in params if key.rpartition("__")[2] not in ("n_jobs", "device")]
        outdated = bool(changes) and bool(self.trained_on_)
        if outdated and self.frozen_:
            raise GraphKernelsError(f"{changes[0]} of a frozen kernel can't be changed; set it before fitting")
        current = self.get_params(deep=False) | params
        for key in list(params):
            name, _, field = key.partition("__")
            if field and not isinstance(current.get(name), Kernel):
                if not isinstance(label_kernel := current.get(name), LabelKernel):
                    allowed = ", ".join(self.get_params())
                    raise GraphKernelsError(f"{type(self).__name__} has no parameter {key!r}; it has {allowed}")
                current[name] = params[name] = label_kernel.with_parameter(field, params.pop(key))
        super().set_params(**params)
        for name in [name for name in vars(self) if outdated and name.endswith("_")]:
            delattr(self, name)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "graphs_")

    def __sklearn_clone__(self) -> Self:
        return copy.deepcopy(self) if self.frozen_ else super().__sklearn_clone__()

    # Composition

    def __add__(self, other: "Kernel") -> "Kernel":
        return Sum(self, other) if isinstance(other, Kernel) else NotImplemented

    def __mul__(self, other: "Kernel | float") -> "Kernel":
        if isinstance(other, Kernel):
            return Product(self, other)
        return Scaled(self, float(other)) if isinstance(other, Real) else NotImplemented

    __rmul__ = __mul__


class Summand(NamedTuple):
    """One term of a kernel's values for a graph with others: `factors[j] · kernel(graphs[0], graphs[1 + j])`."""

    kernel: Kernel
    graphs: list[Graph]
    factors: Floats

    def by_vertex(self) -> Floats:
        """(n_nodes, others): what each vertex of the first graph adds to this term."""
        if not isinstance(self.kernel, Splittable):
            raise GraphKernelsError(f"{type(self.kernel).__name__} can't be split into one contribution a vertex")
        return self.factors * self.kernel.split_by_vertex(self.graphs[0], self.graphs[1:])


class Wrapper(Kernel):
    """A kernel whose parameters named in `holds` are kernels. Fitting it fits clones of them."""

    holds: ClassVar[tuple[str, ...]] = ("kernel",)

    @property
    def inner(self) -> list[Kernel]:
        """The kernels that give the values: the fitted clones, where there are any."""
        given = self._given()
        fitted = getattr(self, "kernels_", given)
        return [after if before.requires_fit else before for before, after in zip(given, fitted, strict=True)]

    @property
    def requires_fit(self) -> bool:
        return any(kernel.requires_fit for kernel in self._given())

    @property
    def reads(self) -> frozenset[str]:
        return frozenset().union(*(kernel.reads for kernel in self._given()))

    @property
    def n_jobs(self) -> int | None:  # type: ignore[override]
        """The first thread count that an inner kernel sets."""
        return next((kernel.n_jobs for kernel in self._given() if kernel.n_jobs is not None), None)

    def learn(self, graphs: list[Graph], targets: np.ndarray | None) -> None:
        self.kernels_ = [clone(kernel).fit(graphs, targets) for kernel in self._given()]

    def check_parameters(self) -> None:
        for kernel in self._given():
            kernel.check_parameters()

    def _summands(self, graphs: list[Graph], factors: Floats) -> list[Summand]:
        return [Summand(self, graphs, factors)]

    def _is_ready(self) -> bool:
        return all(kernel._is_ready() for kernel in self.inner)

    def _given(self) -> list[Kernel]:
        return [require_kernel(getattr(self, name), name) for name in self.holds]


class Scaled(Wrapper):
    """`factor * kernel`, for a factor of at least 0."""

    def __init__(self, kernel: Kernel, factor: float) -> None:
        self.kernel = kernel
        self.factor = factor

    def check_parameters(self) -> None:
        super().check_parameters()
        check_number("factor", self.factor, at_least=0)

    def prepare(self, graphs: list[Graph]) -> Evaluator:
        return Combined(partial(np.multiply, self.factor), [self.inner[0].prepare(graphs)])

    def _summands(self, graphs: list[Graph], factors: Floats) -> list[Summand]:
        return summands(self.inner[0], graphs, self.factor * factors)


class _Pair(Wrapper):
    holds = ("first", "second")

    def __init__(self, first: Kernel, second: Kernel) -> None:
        self.first = first
        self.second = second


class Sum(_Pair):
    """`first + second`."""

    def prepare(self, graphs: list[Graph]) -> Evaluator:
        return Combined(np.add, [kernel.prepare(graphs) for kernel in self.inner])

    def _summands(self, graphs: list[Graph], factors: Floats) -> list[Summand]:
        return [term for kernel in self.inner for term in summands(kernel, graphs, factors)]


class Product(_Pair):
    """`first * second`, entry by entry."""

    def prepare(self, graphs: list[Graph]) -> Evaluator:
        return Combined(np.multiply, [kernel.prepare(graphs) for kernel in self.inner])


# What the package does with any kernel


def require_kernel(value: object, name: str = "kernel") -> Kernel:
    """Refuse a parameter that is not a kernel."""
    if not isinstance(value, Kernel):
        raise GraphKernelsError(f"{name} must be a Kernel, such as gk.MarginalizedKernel(); got {value!r}")
    return value


def is_ready(kernel: Kernel) -> bool:
    """Whether the kernel can give values: it needs no fitting, or has had it."""
    return kernel._is_ready()


def bind(kernel: Kernel, graphs: Iterable[GraphLike]) -> Evaluator:
    """Check and prepare graphs once, for code that asks for blocks of their Gram matrix itself."""
    return kernel.prepare(kernel._checked(as_graphs(graphs)))


def prepare_beside(kernel: Kernel, graphs: list[Graph], others: list[Graph]) -> Evaluator:
    """`prepare(graphs + others)`, without preparing `others` again where the kernel remembers them."""
    # The ability isn't inherited, since a subclass may prepare or count something else.
    if isinstance(kernel, Remembering) and "prepare_beside" in vars(type(kernel)):
        return kernel.prepare_beside(graphs, others)
    return kernel.prepare(graphs + others)


def varied(kernel: AnyKernel, parameter: str, value: Any) -> AnyKernel:
    """A copy in which one parameter is changed."""
    return copy.deepcopy(kernel).set_params(**{parameter: value})


def prepare_grid(kernel: Kernel, graphs: list[Graph], parameter: str, values: Sequence[Any]) -> Evaluator:
    """What computes blocks for several values of one parameter: together if the kernel can, and else in turn."""
    together = kernel.prepare_grid(graphs, parameter, values) if isinstance(kernel, Gridded) else None
    return together or Combined(
        stack, [bind(varied(kernel, parameter, value), graphs) for value in values], (len(values),)
    )


def parts(kernel: Kernel) -> Iterator[Kernel]:
    """The kernel and all the kernels inside it."""
    yield kernel
    for inner in kernel.inner if isinstance(kernel, Wrapper) else ():
        yield from parts(inner)


def summands(kernel: Kernel, graphs: list[Graph], factors: Floats | None = None) -> list[Summand]:
    """The first graph's values with the others, times `factors`, as a sum over the kernels inside the wrappers."""
    factors = np.ones(len(graphs) - 1) if factors is None else factors
    return kernel._summands(graphs, factors) if isinstance(kernel, Wrapper) else [Summand(kernel, graphs, factors)]


def learns(kernel: Kernel, beyond: type | tuple[()] = ()) -> bool:
    """Whether fitting can change the kernel's values; with `beyond`, through a part that isn't marked as that."""
    if not kernel.requires_fit or kernel.frozen_:
        return False
    if beyond and isinstance(kernel, Wrapper):
        return any(learns(inner, beyond) for inner in kernel.inner)
    return not isinstance(kernel, beyond)


def record_training(kernel: Kernel, graphs: list[Graph]) -> None:
    """Record the graphs that `learn` has seen, so that a comparison can refuse to test on them."""
    kernel.graphs_ = graphs
    kernel.trained_on_ = digests(graphs, kernel.reads)


def has_seen(kernel: Kernel, graphs: list[Graph]) -> Bools:
    """For each graph, whether training saw it, or one that differs only in its numbering or in unread parts."""
    seen = np.zeros(len(graphs), bool)
    for part in parts(kernel):
        if len(part.trained_on_):
            # A model file of format 1 knows the training graphs that it doesn't hold by their checksums.
            checksums = [graph.checksum(part.reads) for graph in graphs]
            seen |= np.isin([digests(graphs, part.reads), checksums], part.trained_on_).any(axis=0)
    return seen

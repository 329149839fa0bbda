"""The base of kernels that compare explicit, sparse counts."""

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from graphkernels.batch import Batch, Coded
from graphkernels.data.convert.objects import GraphLike, as_graphs
from graphkernels.errors import check_choice
from graphkernels.execution.plan import Evaluator
from graphkernels.graph import Graph
from graphkernels.kernels.base import Kernel
from graphkernels.solvers.counting.overlaps import SparseRows, overlaps, to_tanimoto
from graphkernels.support.arrays import Floats, Ints

SIMILARITIES = ("dot", "assignment", "tanimoto")


class Features:
    """Graphs as sparse vectors.

    Attributes:
        matrix: A (graphs, features) `scipy.sparse.csr_array`.
    """

    def __init__(self, matrix: sparse.csr_array, describe: Callable[[], list[str]]) -> None:
        self.matrix = matrix
        self._describe = describe

    @cached_property
    def names(self) -> list[str]:
        """What each column counts, worked out on first use. A feature has the same name in every call."""
        return self._describe()

    def __repr__(self) -> str:
        return f"<Features: {self.matrix.shape[0]:,} graphs, {self.matrix.shape[1]:,} features>"


class FeatureKernel(Kernel):
    """A kernel that compares one vector of non-negative counts a graph. A subclass writes `count`.

    `similarity` is "dot" for Σ x·y, "assignment" for Σ min(x, y), or "tanimoto" for Σ min(x, y) / Σ max(x, y).
    """

    similarity: str = "dot"
    learns_columns = False  # whether fitting settles which features there are

    def check_parameters(self) -> None:
        check_choice("similarity", self.similarity, SIMILARITIES)

    def count(self, batch: Batch) -> Features:
        """The features of a batch. Graphs added at its end must not change the order of the others' columns."""
        raise NotImplementedError(f"{type(self).__name__} must define count(batch)")

    def prepare(self, graphs: list[Graph]) -> Evaluator:
        return Overlaps(self.count(Batch(graphs)).matrix, self.similarity)

    def features(self, graphs: Iterable[GraphLike], like: Iterable[GraphLike] | None = None) -> Features:
        """The vectors that the kernel compares, as a sparse `matrix` with a row a graph, and its columns' `names`.

        Args:
            graphs: The graphs to describe.
            like: Training graphs. The columns are then those of `features(like)`, and other features are left out.

        Examples:
            >>> from graphkernels import VertexHistogramKernel
            >>> train, test = [Graph(3, node_labels="CCO")], [Graph(2, node_labels="ON")]
            >>> features = VertexHistogramKernel().features(test, like=train)
            >>> features.names, features.matrix.toarray().tolist()
            (['C', 'O'], [[0.0, 1.0]])
        """
        known = [] if like is None else as_graphs(like)
        every = self.count(Batch(self._checked(known + as_graphs(graphs))))
        columns = np.arange(every.matrix.shape[1])
        if like is not None and not self.learns_columns:
            columns = np.unique(every.matrix[: len(known)].indices)
        matrix = every.matrix[len(known) :][:, columns].sorted_indices()
        if max(matrix.nnz, *matrix.shape) < 2**31:  # scikit-learn's solvers take only 32-bit indices
            matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
        return Features(matrix, partial(_some_names, every, columns))


class VertexFeatureKernel(FeatureKernel):
    """A feature kernel in which each occurrence of a feature belongs to a vertex. A subclass writes `count_runs`.

    A value is a sum with one term a feature, and a vertex gets its part of each term, so the kernel can be explained.
    """

    def count_runs(self, batch: Batch, first: Ints) -> Features:
        """`count`, with a row for each run of one graph's vertices, from `first[i]` up to `first[i + 1]`."""
        raise NotImplementedError(f"{type(self).__name__} must define count_runs(batch, first)")

    def count(self, batch: Batch) -> Features:
        return self.count_runs(batch, batch.first_node)

    def split_by_vertex(self, graph: Graph, others: list[Graph]) -> Floats:
        batch = Batch([graph, *others])
        counts = self.count_runs(batch, np.concatenate([np.arange(graph.n_nodes), batch.first_node[1:]])).matrix
        own = counts[: graph.n_nodes]
        return (_fractions(own) @ self._terms(own.sum(axis=0), counts[graph.n_nodes :]).T).toarray()

    def split_by_pair(self, g: Graph, h: Graph) -> Floats:
        counts = self.count_runs(Batch([g, h]), np.arange(g.n_nodes + h.n_nodes + 1)).matrix
        left = counts[: g.n_nodes]
        right = counts[g.n_nodes :]
        terms = self._terms(left.sum(axis=0), sparse.csr_array(right.sum(axis=0)[None]))
        return (_fractions(left).multiply(terms) @ _fractions(right).T).toarray()

    def _terms(self, own: Floats, others: sparse.csr_array) -> sparse.csr_array:
        """(others, features): what each feature adds to the value of one vector with each of the others."""
        terms = others.copy()
        terms.data = (np.multiply if self.similarity == "dot" else np.minimum)(own[others.indices], others.data)
        if self.similarity == "tanimoto":
            either = own.sum() + others.sum(axis=1) - terms.sum(axis=1)
            terms.data /= either[run_of(terms.indptr)]
        return terms


def _fractions(by_vertex: sparse.csr_array) -> sparse.csr_array:
    """Each vertex's part of its graph's count of each feature."""
    fractions = by_vertex.copy()
    fractions.data /= by_vertex.sum(axis=0)[by_vertex.indices]
    return fractions


def _some_names(features: Features, columns: Ints) -> list[str]:
    return [features.names[column] for column in columns]


class Overlaps(Evaluator):
    """Compares the rows of a matrix of counts."""

    def __init__(self, matrix: sparse.csr_array, similarity: str) -> None:
        self.rows = SparseRows(np.asarray(matrix.indptr, np.int64), np.asarray(matrix.indices, np.int64), matrix.data)
        self.similarity = similarity
        self.own: Floats = (matrix.power(2) if similarity == "dot" else matrix).sum(axis=1)

    def block(self, rows: Ints, columns: Ints) -> Floats:
        shared = overlaps(self.rows, rows, columns, self.similarity != "dot")
        if self.similarity == "tanimoto":
            to_tanimoto(shared, self.own[rows], self.own[columns])
        return shared

    def diagonal(self, indices: Ints) -> Floats:
        own = self.own[indices]
        return np.sign(own) if self.similarity == "tanimoto" else own


def run_of(first: Ints) -> Ints:
    """The run that each item is in, where run i goes from `first[i]` up to `first[i + 1]`."""
    return np.repeat(np.arange(len(first) - 1), np.diff(first))


def histogram(owners: Ints, features: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    """How often each (owner, feature) occurs."""
    return sparse.csr_array((np.ones(len(owners)), (owners, features)), shape=shape)


def label_name(label: Hashable) -> str:
    """A label as it appears in a feature's name: a word as it is, no label as *, and anything else as its repr."""
    if label is None:
        return "*"
    return label if isinstance(label, str) and label.isidentifier() else repr(label)


def edge_name(label: Hashable, directed: bool = False) -> str:
    """An edge as it appears in a feature's name: -[double]-, or - without a label, and > at a directed one's head."""
    return ("-" if label is None else f"-[{label_name(label)}]-") + (">" if directed else "")


def in_name_order(labels: Coded) -> Coded:
    """The labels renumbered so that the order of two codes is the same in every batch."""
    order = sorted(range(len(labels.values)), key=lambda code: label_name(labels.values[code]))
    return Coded(np.argsort(order)[labels.codes], [labels.values[code] for code in order])

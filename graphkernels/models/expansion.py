"""Models whose score is a weighted sum of kernel values, and what they have in common."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from graphkernels.data.convert.objects import GraphLike, as_graphs, as_graphs_like
from graphkernels.data.target_coding import decide, drop_single_output
from graphkernels.graph import Graph
from graphkernels.kernels.abilities import Summing
from graphkernels.kernels.base import Kernel, Wrapper
from graphkernels.kernels.comparable import check_labelled_alike
from graphkernels.support.arrays import Floats, Ints

_VALUES_AT_ONCE = 2**24


class Expansion(NamedTuple):
    """A model as `kernel.gram(new_graphs, graphs) @ coefficients.T + intercept`.

    Attributes:
        kernel: The fitted kernel.
        graphs: The training graphs that the model keeps.
        coefficients: (outputs, graphs). Two classes, or a regression, have one output; more classes have one each.
        intercept: (outputs,).
        indices: (graphs,) positions in the training set.
    """

    kernel: Kernel
    graphs: list[Graph]
    coefficients: Floats
    intercept: Floats
    indices: Ints

    def scores(self, graphs: Iterable[GraphLike]) -> Floats:
        """(len(graphs), outputs), from a bounded number of kernel values at a time."""
        new = as_graphs(graphs)
        if isinstance(self.kernel, Summing):
            return self.kernel.weighted_sums(new, self.graphs, self.coefficients.T) + self.intercept
        slices = gram_in_slices(self.kernel, new, self.graphs)
        # Not by BLAS, whose threads would go on spinning while the cores are needed for the next batch.
        sums = [np.einsum("gs,os->go", values, self.coefficients) for values in slices]
        return np.concatenate(sums) + self.intercept


def gram_in_slices(kernel: Kernel, graphs: list[Graph], others: list[Graph]) -> Iterator[Floats]:
    """The rows of `gram(graphs, others)`, as many at a time as take a bounded memory."""
    step = max(1, _VALUES_AT_ONCE // max(1, len(others)))
    for first in range(0, max(1, len(graphs)), step):
        yield kernel.gram(graphs[first : first + step], others)


def keep_only(kernel: Kernel, graphs: list[Graph]) -> Kernel:
    """Make a fitted clone forget all training graphs but these, so that a model holds no more than it needs."""
    for inner in vars(kernel).get("kernels_") or (kernel.inner if isinstance(kernel, Wrapper) else ()):
        if "graphs_" in vars(inner) or isinstance(inner, Wrapper):
            keep_only(inner, graphs)
    kernel.graphs_ = graphs
    return kernel


class ExpansionModel(BaseEstimator):
    """The base of estimators that predict through an `Expansion`.

    Attributes:
        kernel_: The fitted clone of `kernel`. Its `transform` compares with `support_graphs_`.
        support_: The positions in the training set of the graphs that the model keeps.
        support_graphs_: Those graphs.
        dual_coef_: (outputs, support) the weight of each one's kernel value, any scaling included.
        intercept_: (outputs,).
    """

    short_names: ClassVar[Mapping[str, str]] = {}
    """The names that `--set` gives to some parameters."""

    reader_: Mapping[str, Any] = {}
    """How molecules are labelled, where a stored model says that it is not as they are by default."""

    def expansion(self) -> Expansion:
        """The fitted model as a weighted sum of kernel values."""
        check_is_fitted(self)
        return Expansion(self.kernel_, self.support_graphs_, self.dual_coef_, self.intercept_, self.support_)

    def _keep(self, kernel: Kernel, training: list[Graph], support: Ints, weights: Floats, intercept: Floats) -> None:
        self.support_ = support
        self.support_graphs_ = [training[index] for index in support]
        self.kernel_ = keep_only(kernel, self.support_graphs_)
        self.dual_coef_ = weights
        self.intercept_ = intercept

    def _comparable(self, graphs: Iterable[GraphLike]) -> list[Graph]:
        known = (label for graph in self.support_graphs_ for label in graph.node_labels or ())
        new = as_graphs_like(graphs, self.reader_, known)
        check_labelled_alike(new, self.support_graphs_, self.kernel_.reads)
        return new

    def _scores(self, graphs: Any) -> Floats:
        return drop_single_output(self.expansion().scores(self._comparable(graphs)))


class ExpansionClassifier(ClassifierMixin, ExpansionModel):
    """A classifier with one score for two classes, and otherwise one for each class against the rest."""

    classes_: np.ndarray

    def decision_function(self, graphs: Iterable[GraphLike]) -> Floats:
        """(n,) scores that are positive for the second of two classes, or (n, classes) with the winner's highest."""
        return self._scores(graphs)

    def predict(self, graphs: Iterable[GraphLike]) -> np.ndarray:
        """The class of each graph."""
        return decide(self._scores(graphs), self.classes_)


class ExpansionRegressor(RegressorMixin, ExpansionModel):
    """A regressor of one number a graph."""

    def predict(self, graphs: Iterable[GraphLike]) -> Floats:
        """The (n,) predicted numbers."""
        return self._scores(graphs)

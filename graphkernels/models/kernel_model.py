"""The base of models that take any kernel and have a path of regularisation.

`fit` and a search use the same solver, on matrices that have passed the same check.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone, is_classifier
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from graphkernels.data.convert.objects import GraphLike, as_graphs
from graphkernels.data.target_coding import drop_single_output, encode_classes, real_targets
from graphkernels.data.task import Amounts, Classes
from graphkernels.errors import GraphKernelsError, check_number
from graphkernels.execution.tasks import stop_if_cancelled
from graphkernels.kernels.base import require_kernel
from graphkernels.kernels.normalized import inverse_norms
from graphkernels.models.expansion import Expansion, ExpansionModel
from graphkernels.solvers.gram_checks import as_matrix, check_semidefinite, submatrix
from graphkernels.support.arrays import Floats, Ints
from graphkernels.support.memory import require_memory

_ON_THE_BOUNDARY = 1e-7

Take = Callable[[Ints, Ints], tuple[Floats, Floats]]
"""Gives new arrays of a model's inputs for the graphs at some training and test positions."""


class ModelPath(NamedTuple):
    """A model for each value of the penalty, whose scores are `inputs @ coefficients.T + intercept`.

    Attributes:
        coefficients: (values, outputs, training graphs or features).
        intercepts: (values, outputs).
        attributes: What else a model that is fitted for the first value keeps.
    """

    coefficients: Floats
    intercepts: Floats
    attributes: Mapping[str, Any] = {}


class GramInputs:
    """A checked Gram matrix, from which models take their training and test parts."""

    def __init__(self, matrix: Floats) -> None:
        self.matrix = check_semidefinite(matrix)

    def take(self, train: Ints, test: Ints, normalize: bool) -> tuple[Floats, Floats]:
        """The training graphs against themselves, and the test graphs against them."""
        scale = inverse_norms(self.matrix.diagonal()) if normalize else np.ones(len(self.matrix))
        return submatrix(self.matrix, train, train, scale), submatrix(self.matrix, test, train, scale)


class KernelModel(ExpansionModel, ABC):
    """A model of a `kernel`, or of "precomputed" values. A new one names its penalty and writes `fit_path`.

    Attributes:
        penalty: The parameter that sets the regularisation.
        penalty_grid: Its values in a search. Ties go to the earlier, so the strongest regularisation comes first.
        copies: How many matrices of the training graphs a fit holds.
    """

    kernel: Any
    penalty: ClassVar[str]
    penalty_grid: ClassVar[tuple[float, ...]]
    copies: ClassVar[int] = 2

    @abstractmethod
    def fit_path(self, training: Floats, y: np.ndarray, values: Sequence[float]) -> ModelPath:
        """Solve for each value of the penalty, from the training graphs' Gram matrix."""

    @property
    def reads(self) -> frozenset[str]:
        """The parts of a graph that can change a prediction."""
        return frozenset() if self._precomputed else self.kernel.reads

    def check_parameters(self) -> None:
        """Raise if a parameter is out of range."""
        check_number(self.penalty, getattr(self, self.penalty), above=0)
        if not self._precomputed:
            require_kernel(self.kernel).check_parameters()

    def fit(self, graphs: Iterable[GraphLike], y: ArrayLike) -> Self:
        """Fit on n graphs, or on their (n, n) precomputed matrix, and one target for each."""
        self.check_parameters()
        training: Any = as_matrix(graphs) if self._precomputed else as_graphs(graphs)
        targets = self.marked(y, len(training))
        if self._precomputed:
            self.n_features_in_ = len(training)
            self.support_, self.dual_coef_, self.intercept_ = self._fit_one(check_semidefinite(training), targets)
            return self
        require_memory(
            8.0 * self.copies * len(training) ** 2,
            f"an exact {type(self).__name__} on {len(training):,} graphs",
            "use low-rank features (--approximate, gk.Nystroem)",
        )
        kernel = clone(self.kernel).fit(training, targets)
        self._keep(kernel, training, *self._fit_one(check_semidefinite(kernel.gram(training)), targets))
        return self

    def path_scores(self, training: Floats, y: np.ndarray, test: Floats, values: Sequence[float]) -> Floats:
        """The test graphs' scores for each value: (values, tests), or (values, tests, classes) past two classes."""
        path = self.fit_path(training, y, values)
        return self._settled(drop_single_output(test @ path.coefficients.mT + path.intercepts[:, None]))

    def held_out_scores(
        self, take: Take, y: np.ndarray, splits: Sequence[tuple[Ints, Ints]], values: Sequence[float]
    ) -> list[Floats]:
        """`path_scores` for each (train, test) pair of positions in `y`."""
        scores = []
        for train, test in splits:
            stop_if_cancelled()
            training, tested = take(train, test)
            scores.append(self.path_scores(training, y[train], tested, values))
        return scores

    def marked(self, y: ArrayLike, count: int) -> np.ndarray:
        """The targets, checked and marked with this model's task for a kernel that learns from them."""
        if not is_classifier(self):
            return real_targets(y, count).view(Amounts)
        classes, codes = encode_classes(y, count)
        return classes[codes].view(Classes)

    def expansion(self) -> Expansion:
        if self._precomputed:
            raise GraphKernelsError("a model of a precomputed matrix holds no graphs; fit it with a Kernel")
        return super().expansion()

    def _fit_one(self, training: Floats, targets: np.ndarray) -> tuple[Ints, Floats, Floats]:
        """The inputs that have a coefficient, those coefficients and the intercept."""
        y = np.asarray(targets)
        [coefficients], [intercept], attributes = self.fit_path(training, y, [getattr(self, self.penalty)])
        for name, value in attributes.items():
            setattr(self, name, value)
        if is_classifier(self):
            self.classes_ = np.unique(y)
        support = np.flatnonzero(coefficients.any(axis=0))
        return support, coefficients[:, support], intercept

    @property
    def _precomputed(self) -> bool:
        return isinstance(self.kernel, str) and self.kernel == "precomputed"

    def _scores(self, graphs: Any) -> Floats:
        if not self._precomputed:
            return self._settled(super()._scores(graphs))
        check_is_fitted(self)
        values = as_matrix(graphs, self.n_features_in_)[:, self.support_]
        return self._settled(drop_single_output(values @ self.dual_coef_.T + self.intercept_))

    def _settled(self, scores: Floats) -> Floats:
        """A classifier's scores with those next to 0 made 0, or rounding would pick the class."""
        return np.where(np.abs(scores) < _ON_THE_BOUNDARY, 0, scores) if is_classifier(self) else scores

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._precomputed
        return tags

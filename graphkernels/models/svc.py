"""The support vector classifier for any kernel."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from graphkernels.data.target_coding import (
    ClassWeight,
    drop_single_output,
    encode_classes,
    graph_weights,
    one_against_rest,
)
from graphkernels.errors import check_choice
from graphkernels.kernels.base import Kernel
from graphkernels.models.expansion import ExpansionClassifier
from graphkernels.models.kernel_model import KernelModel, ModelPath, Take
from graphkernels.solvers.gram_checks import centre, check_scale, variance_share
from graphkernels.solvers.svm.dual import Solution, solve_path
from graphkernels.support.arrays import Floats, Ints

_LEAST_SHARE = 0.5  # of the variance; a training part with less needs a scale of its own for the solvers' tolerances


class _Solutions(NamedTuple):
    """The fields of `Solution`, as arrays whose first axes are the value of C and the output."""

    coefficients: Floats
    biases: Floats
    gaps: Floats
    solvers: np.ndarray
    scores: Floats


class KernelSVC(ExpansionClassifier, KernelModel):
    """A support vector machine (Cortes and Vapnik 1995), solved in the dual.

    It minimises ½‖w‖² + C·Σ max(0, 1 − yᵢ·f(gᵢ)), where f(g) = Σ αᵢ yᵢ k(g, gᵢ) + b. With more than two classes, each
    is set against the rest and the highest score wins, so every score stays linear in the kernel values.

    Args:
        kernel: A `Kernel`, which is cloned and fitted; or "precomputed", to take kernel values in place of graphs.
        C: The cost of a margin error, above 0.
        scale: "variance" divides the kernel by its mean diagonal less its mean entry on the training graphs, so that
            one C suits every kernel. None leaves it as it is.
        solver: "qp" is the quadratic program through cvxpy, and "smo" is libsvm. "auto" tries an active-set method,
            then libsvm, then the quadratic program, and keeps the first answer that converges.
        class_weight: A factor on C for each class, as a mapping; or "balanced", for the inverse of its frequency.

    Attributes:
        classes_: The sorted classes.
        duality_gap_: (outputs,) the primal objective less the dual one, which bounds the distance from the optimum.
        solver_: What gave the answer: "active-set", "smo" or "qp"; joined by "+" if classes differ.

    Examples:
        >>> gram = [[2, 2, 0, 0], [2, 2, 0, 0], [0, 0, 1, 1], [0, 0, 1, 1]]
        >>> KernelSVC("precomputed").fit(gram, ["ring", "ring", "chain", "chain"]).predict([[2, 2, 0, 0]]).tolist()
        ['ring']
    """

    penalty = "C"
    penalty_grid = (0.01, 0.1, 1.0, 10.0, 100.0, 1000.0)

    def __init__(
        self,
        kernel: Kernel | Literal["precomputed"],
        C: float = 1.0,
        scale: Literal["variance"] | None = "variance",
        solver: Literal["auto", "qp", "smo"] = "auto",
        class_weight: ClassWeight = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.scale = scale
        self.solver = solver
        self.class_weight = class_weight

    def check_parameters(self) -> None:
        super().check_parameters()
        check_scale(self.scale)
        check_choice("solver", self.solver, ("auto", "qp", "smo"))

    def fit_path(self, training: Floats, y: np.ndarray, values: Sequence[float]) -> ModelPath:
        centred = centre(training, self.scale)
        found = self._solve(centred.matrix, centred.strength, np.arange(len(training)), y, values)
        attributes = {
            "duality_gap_": found.gaps[0] / centred.strength,
            "solver_": "+".join(np.unique(found.solvers[0])),
        }
        return ModelPath(*centred.restore(found.coefficients, found.biases), attributes)

    def held_out_scores(
        self, take: Take, y: np.ndarray, splits: Sequence[tuple[Ints, Ints]], values: Sequence[float]
    ) -> list[Floats]:
        """The splits share one matrix, in which a held-out graph is one whose errors cost nothing."""
        # One split has nothing to share, and a subclass's own `fit_path` must not be bypassed.
        if len(splits) == 1 or type(self).fit_path is not KernelSVC.fit_path:
            return super().held_out_scores(take, y, splits, values)
        among = np.unique(np.concatenate([part for split in splits for part in split]))
        gram, _ = take(among, np.empty(0, np.int64))
        centred = centre(gram, self.scale, overwrite=True)
        places = [np.searchsorted(among, train) for train, _ in splits]
        shares = [variance_share(centred.matrix, place) for place in places]
        if min(shares) < _LEAST_SHARE:
            return super().held_out_scores(take, y, splits, values)
        scores, guesses = [], None
        for (train, test), place, share in zip(splits, places, shares, strict=True):
            # Each split's model scales the kernel by the variance of its own training graphs.
            strength = 1 / share if self.scale else centred.strength
            found = self._solve(centred.matrix, strength, place, y[train], values, guesses)
            decisions = found.scores + found.biases[..., None]
            scores.append(self._settled(drop_single_output(decisions.mT[:, np.searchsorted(among, test)])))
            guesses = decisions[np.argmin(values)]
        return scores

    def _solve(
        self,
        matrix: Floats,
        strength: float,
        train: Ints,
        y: np.ndarray,
        Cs: Sequence[float],
        guesses: Floats | None = None,
    ) -> _Solutions:
        """For a centred matrix, of which the rows at `train` have the classes `y`."""
        classes, codes = encode_classes(y, len(train))
        costs = np.zeros(len(matrix))
        costs[train] = strength * graph_weights(self.class_weight, classes, codes)
        every_code = np.zeros(len(matrix), np.int64)
        every_code[train] = codes
        problems = one_against_rest(every_code, len(classes))
        starts = guesses if guesses is not None and len(guesses) == len(problems) else [None] * len(problems)
        paths = [
            solve_path(matrix, signs, costs, Cs, self.solver, guess)
            for signs, guess in zip(problems, starts, strict=True)
        ]
        by_field = ([[getattr(each, field) for each in path] for path in paths] for field in Solution._fields)
        return _Solutions(*(np.array(values).swapaxes(0, 1) for values in by_field))

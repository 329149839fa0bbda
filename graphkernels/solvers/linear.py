"""Linear models on dense features.

The features are read in slices and never copied whole.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.optimize import brentq

from graphkernels.errors import ConvergenceError
from graphkernels.execution.tasks import stop_if_cancelled
from graphkernels.solvers.gram_checks import NOISE
from graphkernels.solvers.shifted import solve_ridge
from graphkernels.support.arrays import Floats, Ints

_ROWS_AT_ONCE = 4096
_MOST_NEWTON_STEPS = 1000


class Design:
    """Features as if centred, scaled to a total variance of 1, and followed by a column of ones for the intercept."""

    def __init__(self, features: Floats) -> None:
        self.features, self.mean = features, features.mean(axis=0)
        size = np.einsum("ij,ij->", features, features) / len(features)
        variance = size - self.mean @ self.mean
        self.scale = variance**-0.5 if variance > NOISE * size else 0.0
        self.width = features.shape[1] + 1

    def restore(self, model: Floats) -> tuple[Floats, Floats]:
        """Split (..., width) models into weights and intercepts for the features as they were given."""
        weights = self.scale * model[..., :-1]
        return weights, model[..., -1] - weights @ self.mean

    def times(self, model: Floats) -> Floats:
        """X · model."""
        weights, intercept = self.restore(model)
        return self.features @ weights + intercept

    def transposed_times(self, values: Floats) -> Floats:
        """Xᵀ · values."""
        return np.append(self.scale * (values @ self.features - values.sum() * self.mean), values.sum())

    def moments(self, rows: Ints, weights: Floats) -> Floats:
        """Σ weights[i] · xᵢ xᵢᵀ over the given rows."""
        total = np.zeros((self.width, self.width))
        for part in _slices(rows):
            block = np.ones((len(part), self.width))
            block[:, :-1] = (self.features[part] - self.mean) * self.scale
            block *= np.sqrt(weights[part, None])
            total += block.T @ block
        return total


def ridge_models(design: Design, targets: Floats, alphas: Sequence[float]) -> Floats:
    """(alphas, width) minimisers of Σ (yᵢ − xᵢ·w − b)² + alpha·‖w‖²."""
    moments = design.moments(np.arange(len(targets)), np.ones(len(targets)))
    weights = solve_ridge(moments[:-1, :-1], design.transposed_times(targets - targets.mean())[:-1], alphas)
    return np.column_stack([weights, np.full(len(alphas), targets.mean())])


def svm_models(design: Design, problems: Floats, weights: Floats, Cs: Sequence[float]) -> Floats:
    """(Cs, problems, width) minimisers of ½‖w‖² + C·Σ weightᵢ·max(0, 1 − yᵢ(xᵢ·w + b))², for each row of signs y."""
    models = np.empty((len(Cs), len(problems), design.width))
    moments = design.moments(np.arange(len(weights)), weights)
    for output, signs in enumerate(problems):
        newton = _FiniteNewton(design, signs, weights, moments.copy())
        for step in np.argsort(Cs):
            models[step, output] = newton.minimise(Cs[step])
    return models


class _FiniteNewton:
    """Newton's method with an exact line search (Keerthi and DeCoste 2005); each C starts from the last one's answer.

    The Hessian sums over the graphs inside the margin. Few of them change in a step, so it is updated, not rebuilt.
    """

    def __init__(self, design: Design, signs: Floats, weights: Floats, moments: Floats) -> None:
        self.design, self.signs, self.weights, self.moments = design, signs, weights, moments
        self.model = np.zeros(design.width)
        self.inside = np.ones(len(signs), bool)
        self.penalised = np.append(np.ones(design.width - 1), 0)

    def minimise(self, C: float) -> Floats:
        costs = 2 * C * self.weights
        for _ in range(_MOST_NEWTON_STEPS):
            stop_if_cancelled()
            shortfall = 1 - self.signs * self.design.times(self.model)
            losses, shrunk = shortfall.clip(min=0), self.penalised * self.model
            gradient = shrunk - self.design.transposed_times(costs * self.signs * losses)
            direction = -np.linalg.solve(self._hessian(shortfall > 0, C), gradient)
            # Newton's decrement estimates twice the distance from the least objective.
            if abs(gradient @ direction) <= 1e-13 * (shrunk @ shrunk + costs @ losses**2):
                return self.model
            self.model = self.model + self._step_length(direction, shortfall, costs) * direction
        raise ConvergenceError(f"the linear SVM did not converge with C={C:g}; use a smaller C")

    def _hessian(self, inside: np.ndarray, C: float) -> Floats:
        self.moments += self.design.moments(np.flatnonzero(inside & ~self.inside), self.weights)
        self.moments -= self.design.moments(np.flatnonzero(self.inside & ~inside), self.weights)
        self.inside = inside
        hessian = 2 * C * self.moments + np.diag(self.penalised)
        hessian[-1, -1] += 1e-8 * C  # with no graph inside the margin, nothing else holds the intercept
        return hessian

    def _step_length(self, direction: Floats, shortfall: Floats, costs: Floats) -> float:
        gain, penalised = self.signs * self.design.times(direction), self.penalised * direction

        def slope(length: float) -> float:
            return penalised @ (self.model + length * direction) - (costs * gain) @ (shortfall - length * gain).clip(0)

        return brentq(slope, 0, 2, disp=False) if slope(0) < 0 < slope(2) else 1.0


def _slices(rows: Ints) -> Iterator[Ints]:
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        stop_if_cancelled()
        yield rows[start : start + _ROWS_AT_ONCE]

"""Ridge regression's linear systems, whose matrices differ only by a shift of the diagonal."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import cho_solve

from graphkernels.errors import ConvergenceError
from graphkernels.execution.tasks import stop_flag, stop_if_cancelled
from graphkernels.solvers.jit.compiled import compiled, inner_loop
from graphkernels.solvers.triangles import factorise
from graphkernels.support.arrays import Bools, Floats

# Residuals, relative to the right-hand side.
_CONVERGED = 1e-9
_LOST_IN_ROUNDING = 1e-5


def solve_ridge(matrix: Floats, right: Floats, alphas: Sequence[float], strength: float = 1.0) -> Floats:
    """(matrix + alpha/strength · I)⁻¹ · right, a row for each alpha.

    Several alphas share one run of conjugate gradients. It is cut short at about the cost of a Cholesky factor for
    each, which is how any that remain are solved.
    """
    matrix = np.ascontiguousarray(matrix)
    shifts = np.divide(alphas, strength)
    magnitude = np.abs(right).max(initial=0) or 1.0
    right = right / magnitude
    solutions = np.zeros((len(alphas), len(right)))
    if len(alphas) > 1:
        basis = np.empty((2 + len(right) // 3, len(right)))
        _shifted_lanczos(matrix, right, shifts, basis, np.zeros_like(solutions), solutions, stop_flag())

    def is_within(tolerance: float, which: slice | int) -> Bools:
        residuals = solutions[which] @ matrix + shifts[which, None] * solutions[which] - right
        return np.linalg.norm(residuals, axis=-1) <= tolerance * np.linalg.norm(right)

    for index in np.flatnonzero(~is_within(2 * _CONVERGED, slice(None))).tolist():
        stop_if_cancelled()
        solutions[index] = _by_cholesky(matrix, shifts[index], right)
        if not is_within(_LOST_IN_ROUNDING, index):
            raise ConvergenceError(
                f"alpha={alphas[index]:g} is lost in the rounding of the kernel's values; "
                'use a larger alpha, and scale="variance"'
            )
    return solutions * magnitude


def _by_cholesky(matrix: Floats, shift: float, right: Floats) -> Floats:
    factor = matrix.copy()
    factor[np.diag_indices_from(factor)] += shift
    if not factorise(factor):
        return np.full(len(right), np.nan)
    return cho_solve((factor.T, False), right, check_finite=False)


@compiled
def _shifted_lanczos(
    matrix: Floats, right: Floats, shifts: Floats, basis: Floats, directions: Floats, solutions: Floats, stop: Bools
) -> None:
    """Conjugate gradients for every shift from one Krylov basis, until all have converged or the basis is full.

    Each shift has its own LDLᵀ factors of the Lanczos matrix, which grow by a pivot and a multiplier an iteration.
    The basis is kept orthogonal, since a kernel's few large eigenvalues would otherwise be found again and again.
    """
    size = len(right)
    for i in range(size):
        basis[0, i] = right[i]
    first_norm = norm = np.sqrt(_dot(right, right))
    residuals = np.full(len(shifts), norm)
    multipliers = np.full(len(shifts), 0.0)
    for step in range(len(basis) - 1):
        if stop[0] or not norm:
            return
        vector = basis[step]
        following = basis[step + 1]
        for i in range(size):
            vector[i] /= norm
        _multiply(matrix, vector, following)
        diagonal = _dot(vector, following)
        for earlier in range(step, -1, -1):
            _add(following, -_dot(basis[earlier], following), basis[earlier])
        last_norm = norm
        norm = np.sqrt(_dot(following, following))
        is_finished = True
        for k in range(len(shifts)):
            for i in range(size):
                directions[k, i] = vector[i] - multipliers[k] * directions[k, i]
            pivot = diagonal + shifts[k] - multipliers[k] * last_norm
            _add(solutions[k], residuals[k] / pivot, directions[k])
            multipliers[k] = norm / pivot
            residuals[k] *= -multipliers[k]
            if abs(residuals[k]) < 1e-30:  # or a long run would reach slow subnormal numbers
                residuals[k] = 0
            is_finished &= abs(residuals[k]) <= _CONVERGED * first_norm
        if is_finished:
            return


@inner_loop
def _multiply(matrix: Floats, vector: Floats, out: Floats) -> None:
    """out = matrix · vector. Memory sets the pace, so only the lower triangle is read."""
    for i in range(len(vector)):
        value = vector[i]
        total = matrix[i, i] * value
        for j in range(i):
            total += matrix[i, j] * vector[j]
            out[j] += matrix[i, j] * value
        out[i] = total


@inner_loop
def _dot(x: Floats, y: Floats) -> float:
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


@inner_loop
def _add(y: Floats, factor: float, x: Floats) -> None:
    for i in range(len(x)):
        y[i] += factor * x[i]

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
_CONVERGED = 1e-7
_LOST_IN_ROUNDING = 1e-5

_FEWEST_SHARING = 3
_MOST_ITERATIONS_A_FACTOR = 100  # past the cache an iteration slows, and a factor doesn't


def solve_ridge(matrix: Floats, right: Floats, alphas: Sequence[float], strength: float = 1.0) -> Floats:
    """(matrix + alpha/strength · I)⁻¹ · right, a row for each alpha.

    Several alphas share one run of conjugate gradients. It ends once it has spent the cost of a Cholesky factor without
    finishing another alpha, and those that remain get a factor each.
    """
    matrix = np.ascontiguousarray(matrix)
    shifts = np.divide(alphas, strength)
    magnitude = np.abs(right).max(initial=0) or 1.0
    right = right / magnitude
    solutions = np.zeros((len(alphas), len(right)))
    is_solved = np.zeros(len(alphas), bool)
    if len(alphas) >= _FEWEST_SHARING:
        iterations_a_factor = min(1 + len(right) // 8, _MOST_ITERATIONS_A_FACTOR)
        _shifted_lanczos(matrix, right, shifts, iterations_a_factor, solutions, stop_flag())
        is_solved = _are_within(2 * _CONVERGED, matrix, shifts, solutions, right)
    for index in np.flatnonzero(~is_solved).tolist():
        stop_if_cancelled()
        solutions[index] = _by_cholesky(matrix, shifts[index], right)
        if not _are_within(_LOST_IN_ROUNDING, matrix, shifts[[index]], solutions[[index]], right).all():
            raise ConvergenceError(
                f"alpha={alphas[index]:g} is lost in the rounding of the kernel's values; "
                'use a larger alpha, and scale="variance"'
            )
    return solutions * magnitude


def _are_within(tolerance: float, matrix: Floats, shifts: Floats, solutions: Floats, right: Floats) -> Bools:
    residuals = solutions @ matrix + shifts[:, None] * solutions - right
    return np.linalg.norm(residuals, axis=1) <= tolerance * np.linalg.norm(right)


def _by_cholesky(matrix: Floats, shift: float, right: Floats) -> Floats:
    factor = matrix.copy()
    factor[np.diag_indices_from(factor)] += shift
    if not factorise(factor):
        return np.full(len(right), np.nan)
    return cho_solve((factor.T, False), right, check_finite=False)


@compiled
def _shifted_lanczos(
    matrix: Floats, right: Floats, shifts: Floats, patience: int, solutions: Floats, stop: Bools
) -> None:
    """Conjugate gradients for every shift from one Krylov basis, until `patience` iterations finish none.

    Each shift has its own LDLᵀ factors of the Lanczos matrix, which grow by a pivot and a multiplier an iteration.
    The basis is kept orthogonal, since a kernel's few large eigenvalues would otherwise be found again and again.
    """
    size = len(right)
    basis = np.empty((1 + patience * len(shifts), size))
    directions = np.full(solutions.shape, 0.0)
    finished = last_finish = 0
    for i in range(size):
        basis[0, i] = right[i]
    first_norm = norm = np.sqrt(_dot(right, right))
    residuals = np.full(len(shifts), norm)
    multipliers = np.full(len(shifts), 0.0)
    for step in range(len(basis) - 1):
        if stop[0] or not norm or finished == len(shifts) or step - last_finish == patience:
            return
        vector = basis[step]
        following = basis[step + 1]
        for i in range(size):
            vector[i] /= norm
        # Each product starts with the rows that the last one left in the cache.
        _multiply(matrix, vector, following, step % 2 == 1)
        diagonal = _dot(vector, following)
        for earlier in range(step, -1, -1):
            _add(following, -_dot(basis[earlier], following), basis[earlier])
        last_norm = norm
        norm = np.sqrt(_dot(following, following))
        converged = 0
        for k in range(len(shifts)):
            for i in range(size):
                directions[k, i] = vector[i] - multipliers[k] * directions[k, i]
            pivot = diagonal + shifts[k] - multipliers[k] * last_norm
            _add(solutions[k], residuals[k] / pivot, directions[k])
            multipliers[k] = norm / pivot
            residuals[k] *= -multipliers[k]
            if abs(residuals[k]) < 1e-30:  # or a long run would reach slow subnormal numbers
                residuals[k] = 0
            converged += abs(residuals[k]) <= _CONVERGED * first_norm
        if converged > finished:
            finished = converged
            last_finish = step


@inner_loop
def _multiply(matrix: Floats, vector: Floats, out: Floats, backwards: bool) -> None:
    """out = matrix · vector. Memory sets the pace, so only the lower triangle is read, two rows at a time."""
    size = len(vector)
    for i in range(size):
        out[i] = matrix[i, i] * vector[i]
    for turn in range(size // 2):
        i = size - 1 - 2 * turn if backwards else 2 * turn + 1 + size % 2
        upper, lower = matrix[i - 1], matrix[i]
        p, q = vector[i - 1], vector[i]
        a, b = lower[i - 1] * q, lower[i - 1] * p
        for j in range(i - 1):
            a += upper[j] * vector[j]
            b += lower[j] * vector[j]
            out[j] += upper[j] * p + lower[j] * q
        out[i - 1] += a
        out[i] += b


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

"""A training Gram matrix, checked and put in the form that the dual solvers work on."""

from typing import Any, NamedTuple

import numpy as np

from graphkernels.errors import GraphKernelsError, check_choice
from graphkernels.solvers.jit.compiled import compiled
from graphkernels.solvers.triangles import factorise
from graphkernels.support.arrays import Floats, Ints

# Differences below the kernels' default accuracy are noise, which scaling must not turn into a signal.
NOISE = 1e-8
_ROUNDING = 1e-6
_MOST_CHECKED = 5000
_CACHED_VALUES = 2**15


class Centred(NamedTuple):
    """A Gram matrix moved to the mean of the feature space, and divided by its variance.

    A model with an intercept is the same after that move. It saves the digits that a large common part would take
    from libsvm's single precision, and lets the solvers' tolerances suit kernel values of any size.

    Attributes:
        matrix: (n, n), with zero row sums and a mean diagonal of 1; all zero if the graphs can't be told apart.
        means: (n,) the row means of the original.
        variance: The mean diagonal less the mean entry of the original.
        strength: The size of the kernel that the model is to see, as a multiple of `matrix`.
    """

    matrix: Floats
    means: Floats
    variance: float
    strength: float

    def restore(self, coefficients: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        """The model for the original kernel, from (..., n) coefficients for `matrix` that sum to zero."""
        original = coefficients / self.variance
        return original, intercept - original @ self.means


def check_scale(scale: object) -> None:
    """Refuse an unknown way to scale a kernel."""
    check_choice("scale", scale, ("variance", None))


def centre(gram: Floats, scale: str | None, overwrite: bool = False) -> Centred:
    """Centre and scale a symmetric matrix, in a copy unless it may be overwritten."""
    gram = np.ascontiguousarray(gram, np.float64)
    means = gram @ np.full(len(gram), 1 / len(gram))
    size = float(gram.diagonal().mean())
    variance = size - float(means.mean())
    if variance <= NOISE * size:
        return Centred(np.zeros(gram.shape), means, np.inf, 1.0)  # so every coefficient is restored to 0
    matrix = gram if overwrite else gram.copy()
    _shift(matrix, means - means.mean() / 2, 1 / variance)
    return Centred(matrix, means, variance, 1.0 if scale else variance)


@compiled
def _shift(gram: Floats, offsets: Floats, factor: float) -> None:
    for i in range(len(gram)):
        offset = offsets[i]
        for j in range(len(gram)):
            gram[i, j] = (gram[i, j] - offsets[j] - offset) * factor


def variance_share(centred: Floats, part: Ints) -> float:
    """The variance of some of the graphs, as a share of the whole's."""
    # The rows sum to 0, so the part's entries have the same sum as the rest's, which are usually fewer.
    rest = np.delete(np.arange(len(centred)), part)
    total = submatrix(centred, rest, rest, np.ones(len(centred))).sum()
    return float(centred.diagonal()[part].mean() - total / len(part) ** 2)


def submatrix(gram: Floats, rows: Ints, columns: Ints, scale: Floats) -> Floats:
    """A copy of some rows and columns, each multiplied by its `scale`."""
    block = np.empty((len(rows), len(columns)))
    _gather(gram, rows, columns.astype(np.uint32), scale[rows], scale[columns], block)
    return block


@compiled
def _gather(gram: Floats, rows: Ints, columns: Ints, row_scale: Floats, column_scale: Floats, out: Floats) -> None:
    for i in range(len(rows)):
        row = gram[rows[i]]
        factor = row_scale[i]
        for j in range(len(columns)):
            out[i, j] = row[columns[j]] * factor * column_scale[j]


def _row_slices(height: int, width: int) -> list[slice]:
    """Pieces that stay in the processor's cache through several operations."""
    step = max(1, _CACHED_VALUES // max(1, width))
    return [slice(first, first + step) for first in range(0, height, step)]


def as_matrix(values: Any, columns: int | None = None) -> Floats:
    """Precomputed kernel values as an array: square, or with one column for each training graph."""
    try:
        matrix = np.asarray(values, np.float64)
    except (TypeError, ValueError):
        raise GraphKernelsError(
            'kernel="precomputed" takes a matrix of kernel values, such as kernel.gram(graphs)'
        ) from None
    if matrix.ndim != 2 or matrix.shape[1] != (len(matrix) if columns is None else columns):
        needed = "be square" if columns is None else f"have a column for each of the {columns} training graphs"
        raise GraphKernelsError(f"the precomputed matrix has the shape {matrix.shape}, and must {needed}")
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise GraphKernelsError(f"the precomputed matrix holds {matrix[row, column]} in row {row}, column {column}")
    return matrix


def check_semidefinite(gram: Floats) -> Floats:
    """Refuse a matrix that is not symmetric and positive semidefinite, up to rounding to about six digits.

    The test is cubic, so past 5,000 graphs it reads an evenly spaced sample of them.
    """
    step = -(-len(gram) // _MOST_CHECKED)
    sample = gram[::step, ::step]
    if not (largest := np.abs(sample).max()):
        return gram
    sample = np.divide(sample, largest, order="C")
    if any(np.abs(sample[rows] - sample[:, rows].T).max() > _ROUNDING for rows in _row_slices(*sample.shape)):
        raise GraphKernelsError("the Gram matrix is not symmetric; its rows and columns must be the same graphs")
    sample[np.diag_indices_from(sample)] += _ROUNDING * abs(sample.trace())
    if not factorise(sample):
        raise GraphKernelsError(
            "the Gram matrix is not positive semidefinite, so it is no kernel's; "
            "check any similarity function of your own, and keep the kernel's tol at 1e-6 or below"
        )
    return gram

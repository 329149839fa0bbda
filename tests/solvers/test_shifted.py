import numpy as np
import pytest

from graphkernels.solvers import shifted
from graphkernels.solvers.shifted import solve_ridge
from graphkernels.solvers.triangles import factorise

ALPHAS = [10, 1e-4, 0.1]


def system(size, rank, decay=1.0):
    rng = np.random.default_rng(size + rank)
    features = rng.normal(size=(size, rank)) * decay ** np.arange(rank)
    features[: size // 8] = features[size // 8 : 2 * (size // 8)]
    return features @ features.T / rank, rng.normal(size=size)


def dense(matrix, right, alphas=ALPHAS):
    return np.array([np.linalg.solve(matrix + alpha * np.eye(len(right)), right) for alpha in alphas])


@pytest.mark.parametrize("magnitude", [1e-200, 1, 1e200])
@pytest.mark.parametrize("shape", [(1, 1), (2, 5), (90, 3), (90, 90), (200, 150, 0.8), (200, 2000)])
def test_every_shift_equals_a_dense_solve(shape, magnitude):
    matrix, right = system(*shape)
    untouched, expected = matrix.copy(), dense(matrix, right)
    found = solve_ridge(matrix, magnitude * right, ALPHAS) / magnitude
    assert (np.abs(found - expected).max(axis=1) <= 1e-6 * np.abs(expected).max(axis=1)).all()
    assert (matrix == untouched).all()


def test_a_quickly_falling_spectrum_needs_no_factor(monkeypatch):
    monkeypatch.setattr(shifted, "factorise", None)
    matrix, right = system(400, 150, 0.8)
    np.testing.assert_allclose(solve_ridge(matrix, right, ALPHAS) @ matrix, dense(matrix, right) @ matrix, atol=1e-6)


def test_a_basis_that_ends_early():
    assert not solve_ridge(np.eye(9), np.zeros(9), ALPHAS).any()
    np.testing.assert_allclose(solve_ridge(np.zeros((9, 9)), np.ones(9), ALPHAS), dense(np.zeros((9, 9)), np.ones(9)))


def test_shifts_that_converge_slowly_are_left_to_cholesky(monkeypatch):
    factored = []
    monkeypatch.setattr(shifted, "factorise", lambda matrix: factored.append(len(matrix)) or factorise(matrix))
    solve_ridge(*system(400, 400), [100, 10, 1e-3, 1e-4])
    assert factored == [400, 400]

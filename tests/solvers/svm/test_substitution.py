import numpy as np
import pytest

from graphkernels.solvers.jit.compiled import compiled
from graphkernels.solvers.svm.substitution import back_solve, forward_solve


@compiled
def both(factor, forwards, backwards, count):
    forward_solve(factor, forwards, count)
    back_solve(factor, backwards, count)


both._cache.disable()  # it wouldn't notice a change to the solvers


@pytest.mark.parametrize("count", [0, 1, 3, 4, 5, 8, 11, 70])
def test_only_the_leading_triangle_is_read(count):
    rng = np.random.default_rng(count)
    triangle, right = np.triu(rng.normal(size=(count, count))) + 9 * np.eye(count), rng.normal(size=70)
    factor = np.full((70, 70), np.nan)
    factor[np.triu_indices(count)] = triangle[np.triu_indices(count)]
    forwards, backwards = right.copy(), right.copy()
    both(factor, forwards, backwards, count)
    np.testing.assert_allclose(forwards, [*np.linalg.solve(triangle.T, right[:count]), *right[count:]])
    np.testing.assert_allclose(backwards, [*np.linalg.solve(triangle, right[:count]), *right[count:]])

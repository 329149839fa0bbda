import numpy as np
import pytest

from graphkernels.solvers.gram_checks import centre
from graphkernels.solvers.svm import active_set
from graphkernels.solvers.svm.active_set import ActiveSet
from graphkernels.solvers.svm.dual import solve_dual

RUNNING = np.zeros(1, bool)


def problem(rank, seed=0, size=50):
    """Columns of falling size, some duplicate rows with other classes, and noise as small as a kernel's tol."""
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(size, rank)) * 0.7 ** np.arange(rank)
    features[:8] = features[8:16]
    noise = 1e-9 * rng.normal(size=(size, size))
    signs = np.where(features[:, 0] + rng.normal(size=size) > 0.5, 1.0, -1.0)
    return centre(features @ features.T + noise + noise.T, "variance").matrix, signs


@pytest.mark.parametrize("rank", [1, 4, 60])
def test_it_agrees_with_the_quadratic_program_along_a_path(rank):
    gram, signs = problem(rank)
    weights, path = 2 + signs, ActiveSet(gram, signs)
    for C in (0.01, 1, 1000):
        ours = solve_dual(gram, signs, C * weights, ["active-set"], path)
        theirs = solve_dual(gram, signs, C * weights, ["qp"])
        np.testing.assert_allclose(gram @ ours.coefficients, gram @ theirs.coefficients, atol=2e-3)


@pytest.mark.parametrize("seed", range(20))
def test_its_answers_are_feasible_and_close_the_duality_gap(seed):
    gram, signs = problem(1 + seed, seed)
    weights = np.random.default_rng(seed).choice([0, 1, 1, 3], len(signs))
    path = ActiveSet(gram, signs)
    for C in (0.01, 0.1, 1, 10, 100, 1000):
        solution = solve_dual(gram, signs, C * weights, ["active-set"], path)
        alpha = solution.coefficients * signs
        assert (alpha <= C * weights * (1 + 1e-12)).all()
        assert abs(solution.coefficients.sum()) <= 1e-9 * C
        assert solution.gap <= 1e-5 * alpha.sum()


def test_it_gives_up_when_stopped_or_past_its_limit(monkeypatch):
    gram, signs = problem(60)
    assert ActiveSet(gram, signs).solve(np.ones(50), np.ones(1, bool)) is None
    monkeypatch.setattr(active_set, "_MOST_FREE_AT_SMALL_C", 2)
    path = ActiveSet(gram, signs)
    assert solve_dual(gram, signs, np.ones(50), ["active-set", "smo"], path).solver == "smo"
    assert path.solve(np.full(50, 100.0), RUNNING) is None


def test_its_scores_stay_exact_when_c_leaps():
    gram, signs = problem(60)
    path = ActiveSet(gram, signs)
    for C in (1e-9, 1e3):
        coefficients = signs * path.solve(np.full(50, C), RUNNING)
        np.testing.assert_allclose(path.scores, gram @ coefficients, atol=1e-11 * C)


@pytest.mark.parametrize("rank", [3, 40, 300])
@pytest.mark.parametrize("spread", [0, 1, 100])
def test_any_guess_leads_to_the_answer_of_libsvm(rank, spread):
    rng = np.random.default_rng(rank)
    features = rng.normal(size=(200, rank))
    gram = centre(features @ features.T, "variance").matrix
    signs, bounds = np.where(features[:, 0] > rng.normal(size=200), 1.0, -1.0), rng.choice([0, 2.0, 5], 200)
    path = ActiveSet(gram, signs)
    path.start_near(spread * rng.normal(size=200), bounds)
    ours = solve_dual(gram, signs, bounds, ["active-set"], path)
    theirs = solve_dual(gram, signs, bounds, ["smo"])
    np.testing.assert_allclose(ours.scores + ours.bias, theirs.scores + theirs.bias, atol=5e-3)
    assert abs(ours.coefficients.sum()) < 1e-9

import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

import graphkernels as gk
from graphkernels.models.kernel_model import GramInputs
from graphkernels.solvers.gram_checks import centre
from graphkernels.solvers.svm.dual import solve_path
from tests.samples import random_graphs

SOLVERS = ["qp", "smo"]


def problem(seed=0, classes=2, size=60, rank=8):
    """A singular training matrix with duplicates, noisy classes, and test rows."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(size + 20, rank)) + 1
    points[:10] = points[10:20]
    y = (points[:size, :classes] + 0.7 * rng.normal(size=(size, classes))).argmax(axis=1)
    gram = points @ points[:size].T
    return gram[:size], y, gram[size:]


def scores(train, y, test, **options):
    return gk.KernelSVC("precomputed", **options).fit(train, y).decision_function(test)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("C", [0.01, 1, 30])
@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 3.0}])
def test_both_solvers_match_scikit_learn_on_a_singular_matrix(solver, C, class_weight):
    train, y, test = problem()
    expected = SVC(kernel="precomputed", C=C, class_weight=class_weight, tol=1e-7).fit(train, y).decision_function(test)
    found = scores(train, y, test, C=C, scale=None, solver=solver, class_weight=class_weight)
    if (C, class_weight) == (0.01, "balanced"):  # every α is at its bound, so a whole interval of biases is optimal
        expected += np.mean(found - expected)
    np.testing.assert_allclose(found, expected, atol=5e-3)


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_bias_is_the_middle_of_an_optimal_interval(solver):
    gram = np.outer([1, 2, 6, 9], [1, 2, 6, 9])
    found = scores(gram, [0, 0, 1, 1], gram, C=1e-3, scale=None, solver=solver)
    np.testing.assert_allclose(found, 0.012 * (np.array([1, 2, 6, 9]) - 5), atol=1e-8)


@pytest.mark.parametrize("solver", SOLVERS)
def test_support_vectors_and_the_duality_gap(solver):
    train, y, _ = problem(1)
    model = gk.KernelSVC("precomputed", C=2, scale=None, solver=solver).fit(train, y)
    [coefficients], margins = model.dual_coef_, (2 * y - 1) * model.decision_function(train)
    assert set(np.flatnonzero(margins < 0.999)) <= set(model.support_) <= set(np.flatnonzero(margins < 1.001))
    assert abs(coefficients.sum()) < 1e-12 and abs(coefficients).max() <= 2 + 1e-12
    norm = coefficients @ train[np.ix_(model.support_, model.support_)] @ coefficients
    primal, dual = norm / 2 + 2 * np.maximum(0, 1 - margins).sum(), abs(coefficients).sum() - norm / 2
    assert model.duality_gap_ == pytest.approx([primal - dual], abs=1e-9)
    assert model.duality_gap_[0] < 1e-4 * primal
    assert model.solver_ == solver


@pytest.mark.parametrize("solver", SOLVERS)
def test_several_classes_are_each_set_against_the_rest(solver):
    train, y, test = problem(2, classes=4)
    model = gk.KernelSVC("precomputed", scale=None, solver=solver).fit(train, y)
    reference = OneVsRestClassifier(SVC(kernel="precomputed", tol=1e-7)).fit(train, y)
    np.testing.assert_allclose(model.decision_function(test), reference.decision_function(test), atol=5e-3)
    assert model.predict(test).tolist() == model.decision_function(test).argmax(axis=1).tolist()


@pytest.mark.parametrize("names", [(-1, 1), (1, 2), ("active", "inactive"), (False, True), (0.5, 1.5)])
def test_predictions_are_in_the_users_own_terms(names):
    train, y, test = problem()
    plain = gk.KernelSVC("precomputed", solver="smo").fit(train, y).predict(test)
    named = gk.KernelSVC("precomputed", solver="smo").fit(train, [names[code] for code in y]).predict(test)
    assert named.tolist() == [names[code] for code in plain]


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("factor", [1e-12, 1, 1e12])
def test_scaling_by_the_variance_suits_values_of_any_size(solver, factor):
    train, y, test = problem()
    variance = train.diagonal().mean() - train.mean()
    expected = scores(train / variance, y, test / variance, scale=None)
    np.testing.assert_allclose(
        scores(factor * (train + 1e5), y, factor * (test + 1e5), solver=solver), expected, atol=2e-3
    )


@pytest.mark.parametrize("solver", SOLVERS)
def test_unscaled_extremes_end_with_the_answer_or_a_message(solver, capfd, recwarn):
    train, y, test = problem()
    majority = 2 * np.bincount(y).argmax() - 1
    np.testing.assert_allclose(scores(1e-12 * train, y, 1e-12 * test, scale=None, solver=solver), majority, atol=1e-6)
    with pytest.raises(gk.ConvergenceError, match="smaller C"):
        scores(1e12 * train, y, 1e12 * test, scale=None, solver=solver)
    assert capfd.readouterr() == ("", "") and not recwarn.list


def test_huge_values_give_the_hard_margin_on_separable_classes():
    gram = 1e12 * np.outer([1, 2, 4, 5], [1, 2, 4, 5])
    np.testing.assert_allclose(scores(gram, [0, 0, 1, 1], gram, scale=None), [-2, -1, 1, 2], atol=1e-3)


def test_the_default_solver_converges_where_smo_crawls():
    train, y, test = problem()
    with pytest.raises(gk.ConvergenceError):
        scores(train, y, test, C=1e6, solver="smo")
    np.testing.assert_allclose(
        gk.KernelSVC("precomputed").path_scores(train, y, test, [1e6])[0],
        scores(train, y, test, C=1e4, solver="qp"),
        atol=0.02,
    )


@pytest.mark.parametrize("C", [1e-4, 1, 1e4])
@pytest.mark.parametrize(("classes", "rank", "noise"), [(2, 8, 0), (2, 100, 0), (6, 6, 0), (2, 8, 1e-8)])
def test_the_default_solver_agrees_with_cvxpy(C, classes, rank, noise):
    train, y, _ = problem(4, classes, rank=rank)
    errors = noise * np.random.default_rng(0).normal(size=train.shape)
    gram, signs = centre(train + errors + errors.T, "variance").matrix, np.where(y == 0, 1.0, -1.0)
    [ours], [theirs] = (solve_path(gram, signs, 2 + signs, [C], solver) for solver in ("auto", "qp"))
    np.testing.assert_allclose(
        gram @ ours.coefficients + ours.bias, gram @ theirs.coefficients + theirs.bias, atol=1e-3
    )


@pytest.mark.parametrize("value", [0, 0.05])
def test_a_kernel_that_tells_no_graphs_apart_predicts_the_majority(value):
    gram = np.full((5, 5), value)
    assert gk.KernelSVC("precomputed").fit(gram, list("abbab")).predict(gram).tolist() == ["b"] * 5


@pytest.mark.parametrize(("classes", "rank"), [(2, 8), (3, 8), (2, 100)])
def test_the_path_matches_single_fits(classes, rank):
    train, y, test = problem(3, classes, rank=rank)
    Cs = [100, 0.01, 1, 1000]
    expected = [scores(train, y, test, C=C, class_weight="balanced", solver="qp") for C in Cs]
    np.testing.assert_allclose(
        gk.KernelSVC("precomputed", class_weight="balanced").path_scores(train, y, test, Cs), expected, atol=5e-3
    )


def held_out(model, gram, y, splits, Cs):
    return model.held_out_scores(partial(GramInputs(gram).take, normalize=False), y, splits, Cs)


@pytest.mark.parametrize(
    "options", [{}, {"scale": None}, {"class_weight": "balanced"}, {"solver": "smo"}, {"solver": "qp"}]
)
@pytest.mark.parametrize("case", ["two classes", "a class in one split", "an outlier"])
def test_splits_that_share_a_matrix_score_as_separate_fits_do(options, case):
    gram, y, _ = problem(5, rank=30)
    if case == "a class in one split":
        y[[1, 4]] = 2
    if case == "an outlier":
        gram[7] *= 100
        gram[:, 7] *= 100
    splits = [(np.setdiff1d(np.arange(54), test), test) for test in np.arange(54).reshape(-1, 3).T]
    Cs = [3, 0.01, 0.1]
    found = held_out(gk.KernelSVC("precomputed", **options), gram, y, splits, Cs)
    for (train, test), each in zip(splits, found, strict=True):
        parts = gram[np.ix_(train, train)], y[train], gram[np.ix_(test, train)]
        expected = [scores(*parts, C=C, **options | {"solver": "qp"}) for C in Cs]
        np.testing.assert_allclose(each, expected, atol=5e-3, rtol=5e-3)


def test_a_split_s_scores_do_not_depend_on_its_held_out_classes():
    gram, y, _ = problem(6)
    splits = [(np.setdiff1d(np.arange(60), test), test) for test in np.arange(60).reshape(-1, 3).T]
    flipped = y.copy()
    flipped[splits[-1][1]] ^= 1
    first, second = (held_out(gk.KernelSVC("precomputed"), gram, each, splits, [0.01, 1, 100]) for each in (y, flipped))
    np.testing.assert_allclose(first[-1], second[-1], atol=1e-4)
    assert np.abs(first[0] - second[0]).max() > 0.1


def test_the_path_is_silent_and_leaves_cvxpy_alone():
    code = (
        "import sys, numpy; import graphkernels as gk; k = numpy.eye(4);"
        "gk.KernelSVC('precomputed').fit(k, [0, 0, 1, 1]); print('cvxpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True, stderr=subprocess.STDOUT) == "False\n"


@pytest.mark.parametrize(
    ("gram", "y", "options", "message"),
    [
        ([[1, 2], [2, 1]], [0, 1], {}, "not positive semidefinite"),
        ([[1, 2], [2, 1]], [0, 1], {"solver": "smo"}, "not positive semidefinite"),
        ([[1, 0], [0.5, 1]], [0, 1], {}, "not symmetric"),
        ([[1, 0, 0], [0, 1, 0]], [0, 1], {}, "must be square"),
        ([[1, 0], [0, np.nan]], [0, 1], {}, "nan in row 1, column 1"),
        (random_graphs(0, 2), [0, 1], {}, "takes a matrix"),
        (np.eye(2), ["a", "a"], {}, "all graphs have the class 'a'"),
        (np.eye(2), [0, 1, 1], {}, "2 graphs and targets of shape"),
        (np.eye(2), [0, np.nan], {}, "graph 1 has the class nan"),
        (np.eye(3), [0.1, 0.2, 0.3], {}, "KernelRidge"),
        (np.eye(2), [0, 1], {"C": 0}, "C must be a number, above 0"),
        (np.eye(2), [0, 1], {"solver": "cg"}, "'auto', 'qp', 'smo'"),
        (np.eye(2), [0, 1], {"scale": "max"}, "'variance', None"),
        (np.eye(2), [0, 1], {"class_weight": {"0": 2}}, "the classes are 0, 1"),
        (np.eye(2), [0, 1], {"class_weight": {0: 0}}, "above 0"),
    ],
)
def test_bad_input_is_refused(gram, y, options, message):
    with pytest.raises(gk.GraphKernelsError, match=message):
        gk.KernelSVC("precomputed", **options).fit(gram, y)


def test_predicting_needs_a_fit_and_a_column_for_each_training_graph():
    with pytest.raises(NotFittedError):
        gk.KernelSVC("precomputed").predict(np.eye(2))
    with pytest.raises(gk.GraphKernelsError, match="each of the 2 training graphs"):
        gk.KernelSVC("precomputed").fit(np.eye(2), [0, 1]).predict(np.eye(3))


def test_scikit_learn_slices_a_precomputed_matrix():
    train, y, _ = problem()
    search = GridSearchCV(gk.KernelSVC("precomputed", solver="smo"), {"C": [1e-4, 10]}, cv=3).fit(train, y)
    assert search.best_params_ == {"C": 10}


@pytest.mark.parametrize("classes", [2, 3])
def test_graphs_give_the_precomputed_answer_through_an_expansion(classes):
    train, test, y = random_graphs(0, 30), random_graphs(1, 7), np.arange(30) % classes
    kernel = gk.WeisfeilerLehmanKernel()
    model = gk.KernelSVC(kernel).fit(iter(train), y)
    expected = scores(kernel.gram(train), y, kernel.gram(test, train))
    np.testing.assert_allclose(model.decision_function(test), expected, atol=1e-9)
    fitted, graphs, coefficients, intercept, indices = model.expansion()
    np.testing.assert_allclose((fitted.gram(test, graphs) @ coefficients.T + intercept).squeeze(), expected, atol=1e-9)
    assert graphs == [train[index] for index in indices]
    assert not hasattr(kernel, "graphs_")
    assert model.predict([]).shape == (0,)


def test_the_defaults_beat_the_majority_class_on_mutag(mutag):
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    accuracy = cross_val_score(gk.KernelSVC(gk.MarginalizedKernel()), mutag.graphs, mutag.targets, cv=folds).mean()
    assert accuracy > np.unique(mutag.targets, return_counts=True)[1].max() / len(mutag.graphs)

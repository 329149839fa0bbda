"""The dual of the two-class support vector machine, on plain arrays.

    maximise  Σ αᵢ − ½ Σ αᵢ αⱼ yᵢ yⱼ Kᵢⱼ   subject to   0 ≤ αᵢ ≤ Cᵢ  and  Σ αᵢ yᵢ = 0

A solver proposes α, and the active set also hands over the scores that it has kept. The bias and the duality gap are
worked out here, in the same way for all, and the gap decides whether the answer stands.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

# SVC reports running out of steps by a warning, which no thread can silence for itself alone.
from sklearn.svm import _libsvm

from graphkernels.errors import ConvergenceError
from graphkernels.execution.tasks import stop_flag, stop_if_cancelled
from graphkernels.solvers.gram_checks import submatrix
from graphkernels.solvers.svm.active_set import ActiveSet
from graphkernels.support.arrays import Floats

_SMO_TOLERANCE = 1e-4
_LARGEST_GAP = 1e-2
_MARGIN_SLACK = 1e-3
_QP_IS_POSSIBLE = 3000


class Solution(NamedTuple):
    """A coefficient is αᵢ·yᵢ, `gap` is the primal less the dual, and `scores` is `gram @ coefficients`."""

    coefficients: Floats
    bias: float
    gap: float
    solver: str
    scores: Floats


def choose_solvers(solver: str, size: int) -> tuple[str, ...]:
    """The solvers to try in turn. The active set is quickest at a low rank, and soon gives up where SMO is."""
    if solver != "auto":
        return (solver,)
    return ("active-set", "smo", "qp") if size <= _QP_IS_POSSIBLE else ("active-set", "smo")


def solve_path(
    gram: Floats, signs: Floats, costs: Floats, Cs: Sequence[float], solver: str, guess: Floats | None = None
) -> list[Solution]:
    """The solution for the bounds C·costs, for each C.

    Each starts from that of the next smaller C, and the first from a `guess` of its decision values if there is one.
    """
    solvers = choose_solvers(solver, int(np.count_nonzero(costs)))
    path = ActiveSet(gram, signs)
    if guess is not None:
        path.start_near(guess, min(Cs) * costs)
    solutions: dict[float, Solution] = {}
    bound_matters = True
    for C in sorted(Cs):
        # Once no α reaches its bound, every larger C has the same answer.
        if bound_matters:
            solution = solve_dual(gram, signs, C * costs, solvers, path)
            solvers = solvers[solvers.index(solution.solver) :]  # a larger C suits the others no better
            bound_matters = bool((np.abs(solution.coefficients) > 0.999 * C * costs).any())
        solutions[C] = solution
    return [solutions[C] for C in Cs]


def solve_dual(
    gram: Floats, signs: Floats, bounds: Floats, solvers: Sequence[str], path: ActiveSet | None = None
) -> Solution:
    """The answer of the first of `solvers` that converges, for a centred matrix with a mean diagonal of 1.

    The solver "active-set" is `path`, which starts from its answer for the last bounds.
    """
    for solver in solvers:
        stop_if_cancelled()
        if solver == "active-set" and path is not None:
            alpha = path.solve(bounds, stop_flag())
            scores = path.scores
        else:
            alpha = _where_bounded(_smo if solver == "smo" else _quadratic_program, gram, signs, bounds)
            scores = None
        if alpha is None:
            continue
        coefficients = alpha * signs
        if scores is None:
            scores = gram @ coefficients
        bias = _best_bias(scores, signs, bounds)
        margins, half_norm = signs * (scores + bias), coefficients @ scores / 2
        dual = alpha.sum() - half_norm
        # A large C magnifies margins that rounding leaves just short of 1, so a slightly stretched model may vouch too.
        gap, stretched_gap = (
            stretch**2 * half_norm + bounds @ np.maximum(0, 1 - stretch * margins) - dual
            for stretch in (1, 1 + _MARGIN_SLACK)
        )
        if min(gap, stretched_gap) <= _LARGEST_GAP * dual:
            return Solution(coefficients, bias, max(float(gap), 0.0), solver, scores)
    raise ConvergenceError(
        f"the SVM did not converge with solver {' or '.join(map(repr, solvers))}: C times the kernel's variance is "
        f'{bounds.max():.3g}; use a smaller C, and scale="variance"'
    )


def _where_bounded(
    solver: Callable[[Floats, Floats, Floats], Floats | None], gram: Floats, signs: Floats, bounds: Floats
) -> Floats | None:
    """α from a solver that takes only bounds above 0."""
    kept = np.flatnonzero(bounds)
    if len(kept) == len(bounds):
        return solver(gram, signs, bounds)
    found = solver(submatrix(gram, kept, kept, np.ones(len(gram))), signs[kept], bounds[kept])
    if found is None:
        return None
    alpha = np.zeros(len(bounds))
    alpha[kept] = found
    return alpha


def _best_bias(scores: Floats, signs: Floats, bounds: Floats) -> float:
    """The bias of least hinge loss, which is a weighted quantile; the middle one if a whole interval ties."""
    kinks = signs - scores
    order = np.argsort(kinks)
    passed, balance = np.cumsum(bounds[order]), bounds[signs > 0].sum()
    ends = np.searchsorted(passed, [balance * (1 - 1e-12), balance * (1 + 1e-12)])
    return float(kinks[order.take(ends, mode="clip")].mean())


def _smo(gram: Floats, signs: Floats, bounds: Floats) -> Floats | None:
    """Sequential minimal optimisation (Fan, Chen and Lin 2005); None if it runs out of steps."""
    _libsvm.set_verbosity_wrap(0)
    support, _, _, coefficients, *_, unfinished, _ = _libsvm.fit(
        gram,
        signs,
        kernel="precomputed",
        C=1.0,
        sample_weight=bounds,
        tol=_SMO_TOLERANCE * np.clip(bounds.max(), 1e-6, 1),  # scores shrink with C
        max_iter=min(max(10**6, gram.size), 10**8),
        cache_size=500.0,
    )
    if unfinished:
        return None
    alpha = np.zeros(len(signs))
    alpha[support] = np.abs(coefficients[0])
    return alpha


def _quadratic_program(gram: Floats, signs: Floats, bounds: Floats) -> Floats | None:
    """The quadratic program, through cvxpy and Clarabel; None if that fails."""
    import cvxpy as cp

    # Rounding leaves a singular matrix slightly indefinite, and cvxpy's own convexity test fails on it.
    values, vectors = np.linalg.eigh(gram)
    root = signs[:, None] * vectors * np.sqrt(values.clip(min=0))
    unit = min(bounds.max(), 1.0)
    share = cp.Variable(len(signs))
    floor = share >= 0
    objective = unit / 2 * cp.quad_form(share, cp.psd_wrap(root @ root.T)) - cp.sum(share)
    problem = cp.Problem(cp.Minimize(objective), [floor, share <= bounds / unit, signs @ share == 0])
    # These are the steps of `problem.solve`, less the warning that it gives for an answer that we judge ourselves.
    options = {"tol_gap_abs": 1e-11, "tol_gap_rel": 1e-11, "tol_feas": 1e-11, "max_threads": 1}
    data, chain, inverse = problem.get_problem_data(cp.CLARABEL, solver_opts=options)
    found = chain.invert(chain.solve_via_data(problem, data, solver_opts=options), inverse)
    if found.status not in cp.settings.SOLUTION_PRESENT:
        return None
    return _snapped(unit * found.primal_vars[share.id], found.dual_vars[floor.id], signs, bounds)


def _snapped(alpha: Floats, multipliers: Floats, signs: Floats, bounds: Floats) -> Floats | None:
    """An interior point only nears 0: zero each α that is small beside its multiplier, and rebalance the classes."""
    alpha = np.where(alpha > 1e-3 * multipliers * alpha.max(), np.clip(alpha, 0, bounds), 0)
    totals = np.array([alpha[signs < 0].sum(), alpha[signs > 0].sum()])
    return alpha * (totals.min() / totals)[(signs > 0).astype(np.int64)] if totals.all() else None

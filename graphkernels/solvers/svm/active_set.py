"""The dual of the support vector machine for a rising series of C, by an active-set method (Scheinberg 2006).

    minimise  ½ βᵀKβ − yᵀβ   subject to   Σ βᵢ = 0  and  0 ≤ yᵢβᵢ ≤ Cᵢ

All coefficients but a few free ones are held at a bound. The free ones take Newton steps, through a Cholesky factor
that is updated as they come and go, and that carries over from one C to the next. Its cost grows with the square of
their number, which is at most the rank of K. So it is quick just where SMO crawls: at a low rank and a large C.
"""

from typing import NamedTuple

import numpy as np

from graphkernels.solvers.jit.compiled import compiled, inner_loop, inner_step
from graphkernels.solvers.jit.simd import at
from graphkernels.solvers.svm.substitution import back_solve, forward_solve
from graphkernels.support.arrays import Bools, Floats, Ints

_TOLERANCE = 1e-6  # of a margin
# The factor is of K + 1 + ridge·I. The 1 changes nothing where Σβ = 0. The ridge only damps the steps, since gradients
# come from K itself.
_RIDGE = 1e-9
_NEARLY_DEPENDENT = 1e-3  # a pivot
# How a round is run, which changes only the time.
_FEWEST_CANDIDATES = 24
_FREE_FOR_EACH_NEW = 8
_LEAST_SHARE_OF_GAIN = 0.2
# Past so many free coefficients it gives up. To have many at a small C shows a well-conditioned K, which suits SMO.
_MOST_FREE, _SMALL_C, _MOST_FREE_AT_SMALL_C = 2000, 10, 700


class _State(NamedTuple):
    beta: Floats
    lower: Floats
    upper: Floats
    signs: Floats
    scores: Floats  # Kβ, as of `last_beta`; the gradient is this less y
    last_beta: Floats
    is_free: Bools
    free: Ints
    factor: Floats  # R, upper triangular, in the order of `free`
    ones: Floats  # R⁻ᵀ·1
    slopes: Floats  # R⁻ᵀ·gradient
    work: Floats
    candidates: Ints  # those that a round tries to free
    gains: Floats  # theirs
    moved: Ints  # those that have been free in this round


class ActiveSet:
    """Solves for one matrix, centred and with a mean diagonal of 1, each time starting from the last answer.

    Args:
        gram: (n, n) the matrix.
        signs: (n,) the classes, as ±1.
    """

    def __init__(self, gram: Floats, signs: Floats) -> None:
        size, capacity = len(signs), min(_MOST_FREE, len(signs))
        self.gram = np.ascontiguousarray(gram)
        self.signs = signs.astype(np.float64)
        self.bounds = np.ones(size)
        self.count = 0
        self.state = _State(
            beta=np.zeros(size),
            lower=np.zeros(size),
            upper=np.zeros(size),
            signs=self.signs,
            scores=np.zeros(size),
            last_beta=np.zeros(size),
            is_free=np.zeros(size, bool),
            free=np.zeros(capacity, np.int64),
            factor=np.empty((capacity, capacity)),
            ones=np.zeros(capacity),
            slopes=np.zeros(capacity),
            work=np.zeros(capacity),
            candidates=np.zeros(size, np.int64),
            gains=np.zeros(size),
            moved=np.zeros(size, np.int64),
        )

    def start_near(self, decisions: Floats, bounds: Floats) -> None:
        """Before the first `solve`, put the coefficients of the least margins at their bounds, in balanced amounts."""
        margins = self.signs * decisions
        order = np.argsort(margins, kind="stable")
        classes = [order[self.signs[order] == sign] for sign in (-1, 1)]
        wanted = bounds[margins < 1].sum() / 2
        total = min(wanted, *(bounds[members].sum() for members in classes))
        for members in classes:
            before = bounds[members].cumsum() - bounds[members]
            self.state.beta[members] = self.signs[members] * np.clip(total - before, 0, bounds[members])
        self.bounds = bounds
        self.state.last_beta[:] = self.state.beta
        self.state.scores[:] = self.gram @ self.state.beta

    def solve(self, bounds: Floats, stop: Bools) -> Floats | None:
        """α = yβ for bounds that are a multiple of the last ones; None once it has given up or been told to `stop`."""
        if self.count < 0:
            return None
        state = self.state
        state.beta[:] = np.divide(state.beta, self.bounds, out=np.zeros(len(bounds)), where=self.bounds > 0) * bounds
        state.last_beta[:] = state.beta
        state.scores[:] *= bounds.max() / self.bounds.max()
        np.minimum(self.signs * bounds, 0, out=state.lower)
        np.maximum(self.signs * bounds, 0, out=state.upper)
        tolerance = _TOLERANCE * min(1.0, float(bounds.max()))  # scores shrink with C
        most_free = _MOST_FREE if bounds[bounds > 0].mean() > _SMALL_C else _MOST_FREE_AT_SMALL_C
        self.bounds, self.count = bounds, _solve(self.gram, state, self.count, most_free, tolerance, stop)
        return None if self.count < 0 else np.abs(state.beta)

    @property
    def scores(self) -> Floats:
        """Kβ, for the last answer."""
        return self.state.scores.copy()


@compiled
def _solve(gram: Floats, state: _State, count: int, most_free: int, tolerance: float, stop: Bools) -> int:
    """Returns the number of free coefficients, or −1."""
    if count == 0:
        count = _release(gram, state, 0, 0, 0.0)  # the bias needs one, so free the first
    for _ in range(100 + len(gram)):
        for place in range(count):
            state.slopes[place] = _gradient(state, state.free[place])
        forward_solve(state.factor, state.slopes, count)
        n_candidates = min(_FEWEST_CANDIDATES + count // _FREE_FOR_EACH_NEW, len(gram))
        greatest_gain = _pick_candidates(state, _bias(state, count), n_candidates)
        if greatest_gain <= tolerance:
            return count
        count = _round(
            gram, state, count, n_candidates, most_free, max(tolerance, _LEAST_SHARE_OF_GAIN * greatest_gain)
        )
        if count < 0 or stop[0]:
            break
    return -1


@inner_loop
def _pick_candidates(state: _State, bias: float, n_candidates: int) -> float:
    """Take the greatest gain from each of so many groups, and return the greatest of all.

    That is one pass, and gives more varied candidates than the overall best are.
    """
    gains, candidates = state.gains, state.candidates
    for group in range(n_candidates):
        gains[group] = 0
    for first in range(0, len(state.beta), n_candidates):
        for group in range(min(n_candidates, len(state.beta) - first)):
            i = first + group
            gain = _gain(state, i, _gradient(state, i) + bias)
            candidates[group] = i if gain > gains[group] else candidates[group]
            gains[group] = max(gain, gains[group])
    greatest = 0.0
    for group in range(n_candidates):
        greatest = max(greatest, gains[group])
    return greatest


@inner_loop
def _round(gram: Floats, state: _State, count: int, n_candidates: int, most_free: int, least_gain: float) -> int:
    """Try each candidate, with its gradient worked out from the few coefficients that have moved."""
    moved, n_moved = state.moved, count
    for place in range(count):
        moved[place] = state.free[place]
    for group in range(n_candidates):
        if state.is_free[state.candidates[group]]:
            state.gains[group] = 0
    count = at_last_step = _descend(state, count)
    for group in range(n_candidates):
        if state.gains[group] <= least_gain:
            continue
        i = state.candidates[group]
        slope = _gradient(state, i)
        for j in moved[:n_moved]:
            slope += gram[j, i] * (state.beta[j] - state.last_beta[j])
        if _gain(state, i, slope + _bias(state, count)) <= least_gain:
            continue
        if count >= most_free:
            return -1
        moved[n_moved] = i
        n_moved += 1
        count = _release(gram, state, count, i, slope)
        # A step costs the square of the count, so many free coefficients wait for several new ones.
        if count - at_last_step > count // _FREE_FOR_EACH_NEW or state.factor[count - 1, count - 1] < _NEARLY_DEPENDENT:
            count = at_last_step = _descend(state, count)
    if count > at_last_step:
        count = _descend(state, count)
    _update_scores(gram, state, moved[:n_moved])
    return count


@inner_loop
def _update_scores(gram: Floats, state: _State, moved: Ints) -> None:
    """Rows are added four at a time, since the wait for memory is most of their cost."""
    scores, last = state.scores, len(moved) - 1
    for first in range(0, len(moved), 4):
        a, p = _take_change(state, moved[first])
        b, q = _take_change(state, moved[min(first + 1, last)])
        c, r = _take_change(state, moved[min(first + 2, last)])
        d, s = _take_change(state, moved[min(first + 3, last)])
        for i in range(len(gram)):
            scores[i] += p * gram[a, i] + q * gram[b, i] + r * gram[c, i] + s * gram[d, i]


@inner_step
def _take_change(state: _State, i: int) -> tuple[int, float]:
    """A coefficient with how far it has moved, which is 0 from then on."""
    change = state.beta[i] - state.last_beta[i]
    state.last_beta[i] = state.beta[i]
    return i, change


@inner_step
def _gradient(state: _State, i: int) -> float:
    return at(state.scores, i) - at(state.signs, i)


@inner_step
def _gain(state: _State, i: int, slope: float) -> float:
    """How steeply the objective falls along the way that coefficient i can move."""
    beta = at(state.beta, i)
    rise = -slope if beta < at(state.upper, i) else 0.0
    fall = slope if beta > at(state.lower, i) else 0.0
    return max(rise, fall)


@inner_loop
def _bias(state: _State, count: int) -> float:
    """The multiplier that keeps the free coefficients' sum through their Newton step."""
    cross, square = 0.0, 0.0
    for place in range(count):
        cross += state.ones[place] * state.slopes[place]
        square += state.ones[place] ** 2
    return -cross / square


@inner_loop
def _descend(state: _State, count: int) -> int:
    """Take Newton steps, and hold each coefficient that stops one at its bound, until a step is whole."""
    step = state.work
    while count > 1:
        bias = _bias(state, count)
        for place in range(count):
            step[place] = -(state.slopes[place] + bias * state.ones[place])
        back_solve(state.factor, step, count)
        share, blocker, bound = 1.0, -1, 0.0
        for place in range(count):
            i = state.free[place]
            end = state.upper[i] if step[place] > 0 else state.lower[i]
            if abs(end - state.beta[i]) < share * abs(step[place]):
                share, blocker, bound = abs((end - state.beta[i]) / step[place]), place, end
        for place in range(count):
            state.beta[state.free[place]] += share * step[place]
        for place in range(count):
            state.slopes[place] -= share * (state.slopes[place] + bias * state.ones[place])
        if blocker < 0:
            break
        state.beta[state.free[blocker]] = bound
        count = _hold(state, count, blocker)
    return count


@inner_loop
def _release(gram: Floats, state: _State, count: int, i: int, slope: float) -> int:
    """Free coefficient i, which adds a column to the factor."""
    column = state.work
    for place in range(count):
        column[place] = gram[state.free[place], i] + 1
    forward_solve(state.factor, column, count)
    left, one = gram[i, i] + 1, 1.0
    for place in range(count):
        state.factor[place, count] = column[place]
        left -= column[place] ** 2
        one -= column[place] * state.ones[place]
        slope -= column[place] * state.slopes[place]
    pivot = np.sqrt(abs(left) + _RIDGE)
    state.factor[count, count], state.ones[count], state.slopes[count] = pivot, one / pivot, slope / pivot
    state.free[count], state.is_free[i] = i, True
    return count + 1


@inner_loop
def _hold(state: _State, count: int, gone: int) -> int:
    """Drop a column of the factor, and make it triangular again by Givens rotations."""
    factor, last = state.factor, count - 1
    state.is_free[state.free[gone]] = False
    for place in range(count):
        row = factor[place, max(gone, place - 1) : count]
        for k in range(len(row) - 1):
            row[k] = row[k + 1]
    for place in range(gone, last):
        state.free[place] = state.free[place + 1]
        above, below = factor[place, place:last], factor[place + 1, place:last]
        norm = np.sqrt(above[0] ** 2 + below[0] ** 2)
        cos, sin = above[0] / norm, below[0] / norm
        for k in range(len(above)):
            above[k], below[k] = cos * above[k] + sin * below[k], cos * below[k] - sin * above[k]
        for vector in (state.ones, state.slopes):
            first, second = vector[place], vector[place + 1]
            vector[place], vector[place + 1] = cos * first + sin * second, cos * second - sin * first
    return last

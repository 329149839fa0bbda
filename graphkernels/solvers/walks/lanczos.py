"""Conjugate gradients in the Lanczos form, for a symmetric product."""

from graphkernels.solvers.jit.compiled import compiled, inner_loop, inner_step
from graphkernels.solvers.jit.simd import (
    Vector,
    Vectors,
    absolute,
    any_above,
    full,
    if_above,
    load,
    reciprocal,
    sqrt,
    store,
)
from graphkernels.solvers.walks.automata import Automata
from graphkernels.solvers.walks.job import (
    MAX_ITERATIONS,
    SCALARS_PER_SETTING,
    Job,
    Schedule,
    Workspace,
    begin,
)
from graphkernels.solvers.walks.packs import Packs
from graphkernels.solvers.walks.product import PackProduct
from graphkernels.solvers.walks.soft_labels import SoftStates, SoftSteps, add_walks
from graphkernels.support.arrays import Ints


@compiled
def solve_by_lanczos(
    automata: Automata,
    packs: Packs,
    states: SoftStates | None,
    steps: SoftSteps | None,
    work: Workspace,
    plan: Schedule,
    jobs: Ints,
    out: Vectors,
) -> int:
    """For a symmetric T and a constant rate."""
    for index in range(len(jobs)):
        job = begin(automata, packs, states, steps, work, jobs[index, 0], jobs[index, 1], False)
        if work.stop_flag[0] or not _lanczos(states, steps, work, job, plan, out, index * len(plan.stop_scale)):
            return index
    return -1


@inner_loop
def _lanczos(
    states: SoftStates | None,
    steps: SoftSteps | None,
    work: Workspace,
    job: Job,
    plan: Schedule,
    out: Vectors,
    first: int,
) -> bool:
    """Conjugate gradients on (I − rate·K)z = start, for every rate from one Krylov space.

    K is T with the eliminated pairs E taken out: on the kept pairs R it is T_RR + rate·T_RE·T_ER. Applying it costs
    what T does, and takes walks two steps, which nearly halves the iterations.

    z is never formed. With the Lanczos basis V, and LDLᵀ the factors of I − rate·VᵀKV, the value is
    (L⁻¹Vᵀstart)ᵀ D⁻¹ (L⁻¹Vᵀstop), which grows by one term an iteration. The next entry of the first factor is the
    norm of the residual r.

    Split stop = θ·start + rest, and let s = rate·radius. (I − rate·K)⁻¹ is a diagonal block of (I − rate·T)⁻¹, so its
    eigenvalues lie between 1/(1 + s) and 1/(1 − s). The first part is a quadratic form, whose error is then at most
    θ‖r‖²/(1 − s). The other's is restᵀ(I − rate·K)⁻¹r, and that inverse is within s/(1 − s²) of I/(1 − s²). If T_RR is
    0, the eigenvalues lie between 1 and 1/(1 − s²), and it is within s²/2(1 − s²) of a smaller multiple of I.
    """
    x, y, rest, scalars, size = work.x, work.y, work.ends.both_stop, work.scalars, job.kept
    top_rate = full(x, plan.top_rate[0])
    one_dead = both_dead = full(x, 0.0)
    if len(work.ends.one_dead):
        # In an undirected graph only isolated vertices are dead ends, so they count at length 0 alone.
        one_dead = _dot(x, work.ends.one_dead, 0, job.size)
        both_dead = _dot(x, work.ends.both_dead, 0, job.size)
    eliminated = _dot(x, rest, size, job.size)
    if job.eliminating:
        for end in x, rest:
            _step_in(states, steps, work.product, job, end, y, top_rate)
    norm = sqrt(_dot(x, x, 0, size))
    theta = _dot(x, rest, 0, size) * reciprocal(norm * norm)
    for pair in range(size):
        store(rest, pair, load(rest, pair) - theta * load(x, pair))
        store(y, pair, 0.0)
    rest_norm = sqrt(_dot(rest, rest, 0, size))
    for setting in range(len(plan.stop_scale)):
        stop_scale = plan.stop_scale[setting]
        store(out, first + setting, (stop_scale * eliminated + one_dead) * stop_scale + both_dead)
        store(scalars, SCALARS_PER_SETTING * setting, norm)
        store(scalars, SCALARS_PER_SETTING * setting + 1, theta * norm)
        store(scalars, SCALARS_PER_SETTING * setting + 2, 0.0)
    # x is the basis vector times `norm`. y holds the one before, so K·x is scaled to cancel it in the recurrence.
    scale = full(x, 1.0)
    overlap = full(x, 0.0)
    for _ in range(MAX_ITERATIONS):
        for pair in range(size, job.size):
            store(x, pair, 0.0)
        if job.eliminating:
            add_walks(states, steps, work.product, (0, job.eliminating), (size, job.size), size, x, x, top_rate)
        add_walks(states, steps, work.product, (job.eliminating, job.matches), (0, size), job.size, x, y, scale)
        inverse_norm = reciprocal(norm)
        y_share = inverse_norm * reciprocal(scale)
        alpha = _dot(x, y, 0, size) * inverse_norm * y_share
        projection = overlap * inverse_norm
        squares, overlap = _combine(y, y_share, x, alpha * inverse_norm, rest, size)
        beta = if_above(squares, 1e-200, sqrt(squares), 0.0)

        unfinished, next_projection = False, absolute(overlap) * reciprocal(beta)
        for setting in range(len(plan.stop_scale)):
            rate, cell = plan.top_rate[0] * plan.relative_rate[setting, 0], SCALARS_PER_SETTING * setting
            residual, stop_term = load(scalars, cell), load(scalars, cell + 1) + projection
            inverse_pivot = 1.0 / (1.0 - rate * alpha - load(scalars, cell + 2))
            stop_weight, multiplier = plan.stop_scale[setting] * plan.stop_scale[setting], rate * beta * inverse_pivot
            value = load(out, first + setting) + stop_weight * residual * stop_term * inverse_pivot
            residual = if_above(residual * multiplier, 1e-280, residual * multiplier, 0.0)
            store(out, first + setting, value)
            store(scalars, cell, residual)
            store(scalars, cell + 1, stop_term * multiplier)
            store(scalars, cell + 2, rate * beta * multiplier)
            s = plan.later_rate[setting, 0] * job.radius
            spread = 0.5 * s * s if job.bipartite else s
            error = (
                stop_weight * residual * ((1.0 + s) * absolute(theta) * residual + next_projection + spread * rest_norm)
            )
            unfinished |= any_above(error, plan.tol * (1.0 - s * s) * absolute(value))
        if not unfinished or work.stop_flag[0]:
            return not unfinished
        x, y, norm, scale = y, x, beta, -1.0 * norm * reciprocal(squares)
    return False


@inner_step
def _step_in(
    states: SoftStates | None,
    steps: SoftSteps | None,
    product: PackProduct,
    job: Job,
    end: Vectors,
    scratch: Vectors,
    rate: Vector,
) -> None:
    """end_R += rate·T_RE·end_E: the walks that start, or stop, at an eliminated pair."""
    source = end
    if not job.bipartite:  # the steps among kept pairs must add nothing
        source = scratch
        for pair in range(job.kept):
            store(scratch, pair, 0.0)
        for pair in range(job.kept, job.size):
            store(scratch, pair, load(end, pair))
    add_walks(states, steps, product, (job.eliminating, job.matches), (0, job.kept), job.size, source, end, rate)


@inner_step
def _combine(
    y: Vectors, y_share: Vector, x: Vectors, x_share: Vector, rest: Vectors, size: int
) -> tuple[Vector, Vector]:
    """Set y to y_share·y − x_share·x, and return yᵀy and yᵀrest. Two sums of each hide an addition's latency."""
    squares = overlap = other_squares = other_overlap = full(x, 0.0)
    for pair in range(size - 1, -1, -1):  # the pass before this one left the end in the cache
        value = y_share * load(y, pair) - x_share * load(x, pair)
        store(y, pair, value)
        squares, other_squares = other_squares, squares + value * value
        overlap, other_overlap = other_overlap, overlap + value * load(rest, pair)
    return squares + other_squares, overlap + other_overlap


@inner_loop
def _dot(x: Vectors, y: Vectors, first: int, last: int) -> Vector:
    a = b = c = d = full(x, 0.0)
    for pair in range(first, last):
        a, b, c, d = b, c, d, a + load(x, pair) * load(y, pair)
    return (a + b) + (c + d)

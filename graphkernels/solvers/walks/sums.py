"""The three solvers. Each takes a list of jobs, (graph, pack), and writes one vector for each job and setting.

The iterative ones stop when a proven bound on the error is below `tol` times the value, in every lane and setting.
They return the index of the job that they could not finish, or -1.
"""

from typing import NamedTuple

from graphkernels.arrays import Bools, Floats, Ints
from graphkernels.solvers.compiled import compiled, inner_loop, inner_step
from graphkernels.solvers.simd import (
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
from graphkernels.solvers.walks.packs import Packs
from graphkernels.solvers.walks.pairing import Ends, Rows, lay_rows, match_runs
from graphkernels.solvers.walks.product import Product
from graphkernels.solvers.walks.soft_labels import SoftStates, SoftSteps, add_walks, forget_steps, weigh_states

MAX_ITERATIONS = 300_000
SCALARS_PER_SETTING = 3


class Schedule(NamedTuple):
    """`LengthWeights`, arranged for the solvers. The last column of each table repeats."""

    top_rate: Floats
    """The largest rate of each step. The product vector takes this, so that it grows no faster than the sum."""
    relative_rate: Floats
    """Each setting's share of `top_rate`."""
    later_rate: Floats
    """The largest of each setting's rates from each step on, times a bound on the label kernels."""
    stop_scale: Floats
    factorial: bool
    max_length: int
    tol: float


class Workspace(NamedTuple):
    """One thread's scratch arrays."""

    x: Vectors
    y: Vectors
    scalars: Vectors
    rows: Rows
    ends: Ends
    product: Product
    stop_flag: Bools


class Job(NamedTuple):
    """A product that has been set up, with its start vector in the workspace's `x`."""

    size: int
    matches: int
    radius: Vector


@inner_step
def _begin(
    automata: Automata,
    packs: Packs,
    states: SoftStates | None,
    steps: SoftSteps | None,
    work: Workspace,
    graph: int,
    pack: int,
    by_target: bool,
) -> Job:
    first, last = automata.states.first[graph], automata.states.first[graph + 1]
    size = lay_rows(automata.states, graph, packs.slots, pack, work.rows, work.x, work.ends)
    weigh_states(states, first, last, work.rows, work.x, work.ends)
    bundles = packs.first_bundle[pack], packs.first_bundle[pack + 1]
    matches = match_runs(automata.runs, graph, first, packs.bundle_kind, bundles, work.rows, work.product, by_target)
    forget_steps(steps)
    return Job(size, matches, automata.radius[graph] * load(packs.radius, pack))


@inner_loop
def _end_sums(x: Vectors, ends: Ends, size: int) -> tuple[Vector, Vector, Vector, Vector]:
    """x's products with the three parts of the stop vector, and its 1-norm."""
    both_stop = one_dead = both_dead = mass = full(x, 0.0)
    for pair in range(size):
        value = load(x, pair)
        mass += absolute(value)
        both_stop += value * load(ends.both_stop, pair)
        if len(ends.one_dead):
            one_dead += value * load(ends.one_dead, pair)
            both_dead += value * load(ends.both_dead, pair)
    return both_stop, one_dead, both_dead, mass


@inner_loop
def _dot(x: Vectors, y: Vectors, size: int) -> Vector:
    """Backwards, so that it starts on what the last pass left in the cache and ends on what the next one needs."""
    even = odd = full(x, 0.0)
    while size > 1:
        size -= 2
        even += load(x, size + 1) * load(y, size + 1)
        odd += load(x, size) * load(y, size)
    return even + odd + load(x, 0) * load(y, 0) if size else even + odd


@inner_loop
def _largest(x: Vectors, size: int) -> Vector:
    largest = full(x, 0.0)
    for pair in range(min(size, len(x))):
        largest = if_above(load(x, pair), largest, load(x, pair), largest)
    return largest


@inner_step
def _clear(x: Vectors, first: int, last: int) -> None:
    for pair in range(first, last):
        store(x, pair, 0.0)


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
    """Conjugate gradients on (I − rate·T)z = start, for every rate from one Krylov space.

    z is never formed. With the Lanczos basis V, and LDLᵀ the factors of I − rate·VᵀTV, the value is
    (L⁻¹Vᵀstart)ᵀ D⁻¹ (L⁻¹Vᵀstop), which grows by one term an iteration. The next entry of the first factor is the
    norm of the residual r.

    Split stop = θ·start + rest, and let s = rate·radius. The first part is a quadratic form, whose error is at most
    θ‖r‖²/(1 − s). The other's is restᵀ(I − rate·T)⁻¹r, and that inverse is within s/(1 − s²) of I/(1 − s²).
    """
    x, y, rest, scalars, size = work.x, work.y, work.ends.both_stop, work.scalars, job.size
    # In an undirected graph only isolated vertices are dead ends, so they count at length 0 alone.
    overlap, one_dead, both_dead, _ = _end_sums(x, work.ends, size)
    norm = sqrt(_dot(x, x, size))
    theta = overlap * reciprocal(norm * norm)
    for pair in range(size):
        store(rest, pair, load(rest, pair) - theta * load(x, pair))
        store(y, pair, 0.0)
    rest_norm, overlap = sqrt(_dot(rest, rest, size)), full(x, 0.0)
    for setting in range(len(plan.stop_scale)):
        store(out, first + setting, plan.stop_scale[setting] * one_dead + both_dead)
        store(scalars, SCALARS_PER_SETTING * setting, norm)
        store(scalars, SCALARS_PER_SETTING * setting + 1, theta * norm)
        store(scalars, SCALARS_PER_SETTING * setting + 2, 0.0)
    # x is the basis vector times `norm`. y holds the one before, so T·x is scaled to cancel it in the recurrence.
    scale = full(x, 1.0)
    for _ in range(MAX_ITERATIONS):
        add_walks(states, steps, work.product, (0, job.matches), (0, size), x, y, scale)
        inverse_norm = reciprocal(norm)
        y_share = inverse_norm * reciprocal(scale)
        alpha = _dot(x, y, size) * inverse_norm * y_share
        x_share, projection = alpha * inverse_norm, overlap * inverse_norm
        squares = overlap = full(x, 0.0)
        for pair in range(size):
            value = y_share * load(y, pair) - x_share * load(x, pair)
            store(y, pair, value)
            squares += value * value
            overlap += value * load(rest, pair)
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
            error = stop_weight * residual * ((1.0 + s) * theta * residual + next_projection + s * rest_norm)
            unfinished |= any_above(error, plan.tol * (1.0 - s * s) * absolute(value))
        if not unfinished or work.stop_flag[0]:
            return not unfinished
        x, y, norm, scale = y, x, beta, -1.0 * norm * reciprocal(squares)
    return False


@inner_loop
def _series(
    states: SoftStates | None,
    steps: SoftSteps | None,
    work: Workspace,
    job: Job,
    plan: Schedule,
    out: Vectors,
    first: int,
    sweep_from: int,
) -> bool:
    """Add the walks of each length in turn. From the length `sweep_from`, if that comes, the rest is swept up at once.

    No state's weights sum above the radius, so a geometric series bounds the walks that are left.
    """
    x, y, ends, size, last = work.x, work.y, work.ends, job.size, len(plan.top_rate) - 1
    ceilings = _largest(ends.both_stop, size), _largest(ends.one_dead, size), _largest(ends.both_dead, size)
    for setting in range(len(plan.stop_scale)):
        store(out, first + setting, 0.0)
        store(work.scalars, setting, 1.0)
    for length in range(MAX_ITERATIONS):
        column, divisor = min(length, last), length + 1 if plan.factorial else 1
        sums, unfinished = _end_sums(x, ends, size), False
        for setting in range(len(plan.stop_scale)):
            if length == sweep_from:
                _sweep(states, steps, work.product, job, plan.top_rate[last] * plan.relative_rate[setting, last], x, y)
                sums = _end_sums(y, ends, size)
            coefficient, scale = load(work.scalars, setting), plan.stop_scale[setting]
            value = load(out, first + setting) + coefficient * ((sums[0] * scale + sums[1]) * scale + sums[2])
            store(out, first + setting, value)
            store(work.scalars, setting, coefficient * plan.relative_rate[setting, column])
            ratio = plan.later_rate[setting, column] / divisor * job.radius
            remaining = coefficient * sums[3] * ((ceilings[0] * scale + ceilings[1]) * scale + ceilings[2]) * ratio
            unfinished |= any_above(remaining, plan.tol * if_above(ratio, 1.0, 0.0, 1.0 - ratio) * absolute(value))
        if length in (plan.max_length, sweep_from) or (sweep_from < 0 and not unfinished):
            return True
        if work.stop_flag[0]:
            break
        _clear(y, 0, size)
        add_walks(
            states, steps, work.product, (0, job.matches), (0, size), x, y, full(x, plan.top_rate[column] / divisor)
        )
        x, y = y, x
    return False


@inner_step
def _sweep(
    states: SoftStates | None, steps: SoftSteps | None, product: Product, job: Job, rate: float, x: Vectors, z: Vectors
) -> None:
    """Dynamic programming: solve z = x + rate·Tᵀz, each row after all the rows that lead to it."""
    for pair in range(job.size):
        store(z, pair, load(x, pair))
    for index in range(job.matches):
        match = product.matches[index]
        add_walks(states, steps, product, (index, index + 1), (match.row, match.row_end), z, z, full(x, rate))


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
        job = _begin(automata, packs, states, steps, work, jobs[index, 0], jobs[index, 1], index < 0)
        if work.stop_flag[0] or not _lanczos(states, steps, work, job, plan, out, index * len(plan.stop_scale)):
            return index
    return -1


@compiled
def solve_by_series(
    automata: Automata,
    packs: Packs,
    states: SoftStates | None,
    steps: SoftSteps | None,
    work: Workspace,
    plan: Schedule,
    jobs: Ints,
    out: Vectors,
    acyclic: bool,
) -> int:
    """For any T. If the jobs' graphs are `acyclic`, one exact sweep takes over once the rate is constant."""
    sweep_from = len(plan.top_rate) - 1 if acyclic else -1
    for index in range(len(jobs)):
        job = _begin(automata, packs, states, steps, work, jobs[index, 0], jobs[index, 1], acyclic)
        first = index * len(plan.stop_scale)
        if work.stop_flag[0] or not _series(states, steps, work, job, plan, out, first, sweep_from):
            return index
    return -1

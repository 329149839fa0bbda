"""Choosing a solver for each pair of graphs, and running it block by block."""

from itertools import product

import numpy as np

from graphkernels.errors import ConvergenceError
from graphkernels.execution.plan import Evaluator
from graphkernels.solvers.walks.automata import build_automata
from graphkernels.solvers.walks.block import Part, Solver, System, solve_block
from graphkernels.solvers.walks.job import Schedule
from graphkernels.solvers.walks.statement import ROUNDING, Growth, LabelSimilarity, LengthWeights, Walks
from graphkernels.support.arrays import Floats, Ints

WIDTH = 8
_SMALL_PRODUCT = 2**12
LARGE_PRODUCT = 2**20
"""A graph whose product with itself has more pairs of states than this is solved alone, in an eighth of the memory."""


def label_bound(state_labels: LabelSimilarity, step_labels: LabelSimilarity) -> float:
    """The most by which the label kernels can multiply one step."""
    tables = state_labels.table, step_labels.table
    return float(np.prod([np.abs(table).max() for table in tables if table.size]))


class WalkEngine(Evaluator):
    """Computes Σₗ cₗ · startᵀ Tˡ stop for pairs of graphs.

    Reversible walks are solved by `lanczos`. Otherwise a geometric sum takes one `dp` sweep if either graph is acyclic,
    unless `sweep` is off, and everything else is summed as a `series`.
    """

    rank: Ints

    def __init__(
        self,
        walks: Walks,
        growth: Growth,
        state_labels: LabelSimilarity,
        step_labels: LabelSimilarity,
        lengths: LengthWeights,
        sweep: bool = True,
    ) -> None:
        # Elimination makes the system depend on the rate, so a grid of rates would no longer share its iterations.
        eliminate = growth.reversible and len(lengths.rates) == 1
        automata, shapes = build_automata(walks, growth, state_labels, step_labels, eliminate)
        # Start weights of any magnitude are solved for as weights up to 1, whose squares can't overflow.
        first, start = automata.states.first, automata.states.start
        self.start_scale = np.maximum.reduceat(start, first[:-1])
        np.divide(start, np.repeat(self.start_scale, np.diff(first)), out=start, where=start > 0)
        schedule = _schedule(lengths, label_bound(state_labels, step_labels))
        has_dead_ends = bool(walks.dead_end.any())
        self.system = System(
            automata, shapes, state_labels, step_labels, schedule, growth.reversible, has_dead_ends, {}
        )
        self.is_quick = growth.reversible and shapes.own_pairs.max() <= _SMALL_PRODUCT
        self.geometric = lengths.is_geometric
        self.swept = shapes.acyclic & (sweep and self.geometric and not growth.reversible)
        self.settings, self.rank = (len(lengths.rates),), shapes.rank

    def solver(self, first: int, second: int) -> Solver:
        """The solver that this pair of graphs gets."""
        if self.system.symmetric:
            return "lanczos"
        return "dp" if self.swept[first] or self.swept[second] else "series"

    def block(self, rows: Ints, columns: Ints) -> Floats:
        (rows, row_copy), (columns, column_copy) = self._distinct(rows), self._distinct(columns)
        return self._solve(rows, columns, "whole")[:, row_copy[:, None], column_copy]

    def triangle(self, indices: Ints) -> Floats:
        graphs, copy = self._distinct(indices)
        return self._solve(graphs, graphs, "triangle")[:, np.maximum.outer(copy, copy), np.minimum.outer(copy, copy)]

    def diagonal(self, indices: Ints) -> Floats:
        graphs, copy = self._distinct(indices)
        return self._solve(graphs, graphs, "diagonal")[:, copy, copy]

    def _distinct(self, indices: Ints) -> tuple[Ints, Ints]:
        """One graph of each rank, sorted so that packs hold like graphs, and each index's place among them.

        The order is falling, so that in a lower triangle each pair's row has the lower rank.
        """
        _, first, copy = np.unique(-self.system.shapes.rank[indices], return_index=True, return_inverse=True)
        return indices[first], copy

    def _solve(self, rows: Ints, columns: Ints, part: Part) -> Floats:
        values = np.zeros((*self.settings, len(rows), len(columns)))
        for (row_type, i), (column_type, j) in product(self._by_type(rows), self._by_type(columns)):
            if part == "diagonal" and row_type != column_type:
                continue
            (row_swept, row_large), (column_swept, column_large) = row_type, column_type
            solver = self.solver(rows[i[0]], columns[j[0]])
            if solver != "dp":
                self._check_convergence(rows[i], columns[j])
            width = 1 if row_large or column_large else WIDTH
            # Rows that all outrank the columns make the better packs, if there are enough to fill them.
            outrank = self.rank[rows[i[-1]]] > self.rank[columns[j[0]]] and 2 * len(i) >= len(j) and part == "whole"
            if column_swept > row_swept or (column_swept == row_swept and outrank):
                solved = self.solve(solver, width, columns[j], rows[i], "whole").swapaxes(1, 2)
            else:
                solved = self.solve(solver, width, rows[i], columns[j], part if row_type == column_type else "whole")
            values[:, i[:, None], j] = solved
        return values * np.outer(self.start_scale[rows], self.start_scale[columns])

    def solve(self, solver: Solver, width: int, rows: Ints, columns: Ints, part: Part) -> Floats:
        """The values of graphs that all get one solver. For `dp`, the rows are the acyclic side."""
        return solve_block(self.system, solver, width, rows, columns, part)

    def _by_type(self, graphs: Ints) -> list[tuple[tuple[int, int], Ints]]:
        types = 2 * self.swept[graphs] + (self.system.shapes.own_pairs[graphs] > LARGE_PRODUCT)
        return [(divmod(number, 2), np.flatnonzero(types == number)) for number in set(types.tolist())]

    def _check_convergence(self, rows: Ints, columns: Ints) -> None:
        radius, acyclic, schedule = self.system.automata.radius, self.system.shapes.acyclic, self.system.schedule
        rows, columns = rows[~acyclic[rows]], columns[~acyclic[columns]]
        if not (self.geometric and len(rows) and len(columns)):
            return
        first, second = rows[radius[rows].argmax()], columns[radius[columns].argmax()]
        ratio = schedule.later_rate[:, -1].max() * radius[first] * radius[second]
        if ratio > 1 + ROUNDING:
            raise ConvergenceError(
                f"the sum of walks for graphs {first} and {second} may diverge: with the label kernels, each step can "
                f"multiply it by {ratio:.4g}; keep label kernels at or below 1, or make long walks count for less"
            )
        if schedule.tol * (1 - ratio) < ROUNDING:
            raise ConvergenceError(
                f"the sum of walks for graphs {first} and {second} is too near divergence to reach "
                f"tol={schedule.tol:g} in double precision; raise tol, or make long walks count for less "
                "(a larger stop_probability, a smaller decay)"
            )


def _schedule(lengths: LengthWeights, bound: float) -> Schedule:
    top = lengths.rates.max(axis=0)
    return Schedule(
        top_rate=top,
        relative_rate=lengths.rates / np.where(top > 0, top, 1),
        later_rate=np.ascontiguousarray(bound * np.maximum.accumulate(lengths.rates[:, ::-1], axis=1)[:, ::-1]),
        stop_scale=lengths.stop_scale,
        factorial=lengths.factorial,
        max_length=lengths.max_length,
        # A finite sum is cut short only where the rest is lost in rounding.
        tol=lengths.tol if lengths.max_length < 0 else min(lengths.tol, 1e-17),
    )

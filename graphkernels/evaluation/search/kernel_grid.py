"""Search a kernel's grid under a model that has a path of regularisation."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from graphkernels.evaluation.folds import Fold, Split
from graphkernels.evaluation.metrics import Answers
from graphkernels.evaluation.problem import Problem
from graphkernels.evaluation.scoring import Targets
from graphkernels.evaluation.search.outcome import Outcome
from graphkernels.evaluation.search.shared_matrices import gram_matrices
from graphkernels.execution.tasks import thread_count
from graphkernels.kernels.abilities import Unsupervised, grid_parameter
from graphkernels.kernels.base import Kernel, learns
from graphkernels.methods.method import Method
from graphkernels.methods.parameters import Setting
from graphkernels.models.kernel_model import GramInputs, KernelModel
from graphkernels.models.low_rank import FeatureInputs, LowRankModel
from graphkernels.support.arrays import Ints
from graphkernels.support.memory import available_memory, require_memory

_STAGE_BYTES = 2**30

Inputs = Sequence[GramInputs | FeatureInputs]
"""What a stage's models are fitted on: one for each value of its parameter."""


class _Path(NamedTuple):
    """Settings that differ only in the penalty, with the position of their matrix in the stage."""

    model: KernelModel
    matrix: int
    normalize: bool
    penalties: list[float]


@dataclass(frozen=True, eq=False)
class KernelStage:
    """Settings whose Gram matrices are computed together, because they differ in one cheap parameter at most.

    Attributes:
        method: The method.
        choices: The settings' positions in its grid.
        parameter: The short name of the parameter that varies, if one does.
    """

    method: Method
    choices: list[int]
    parameter: str | None

    @cached_property
    def settings(self) -> list[Setting]:
        """The settings of this stage."""
        return [self.method.settings[choice] for choice in self.choices]

    @cached_property
    def values(self) -> list[Any]:
        """The parameter's value in each matrix."""
        return _distinct([setting.get(self.parameter or "") for setting in self.settings])

    @cached_property
    def kernels(self) -> list[Kernel]:
        """The kernel of each matrix."""
        first = self.settings[0]
        varied = [first | {self.parameter: value} for value in self.values] if self.parameter else [first]
        return [self.method.kernel_for(setting, 0, normalized=False) for setting in varied]

    @property
    def is_shared(self) -> bool:
        """Whether the same matrices serve every fold."""
        return not isinstance(self.method.model, LowRankModel) and not learns(self.kernels[0])

    def search_shared(self, targets: Targets, inputs: Inputs, fold: Fold) -> Outcome:
        """Search one fold of a kernel that needs no fitting."""
        inner = self._answers(targets, inputs, self._paths, fold.inner)
        return self._outcome(targets, fold, inner, lambda: inputs)

    def search_fitting(self, problem: Problem, fold: Fold) -> Outcome:
        """Search one fold of a kernel that is fitted in it."""
        targets = problem.targets
        final_inputs = partial(self._fitted, problem, fold.final.train, fold.seed)
        if not learns(self.kernels[0], beyond=Unsupervised):
            # No target is read, so one fit on the training part can't bias the choice among its inner folds.
            return self.search_shared(targets, final_inputs(), fold)
        inner = []
        for split in fold.inner:
            inner += self._answers(targets, self._fitted(problem, split.train, fold.seed), self._paths, [split])
        return self._outcome(targets, fold, inner, final_inputs)

    def _fitted(self, problem: Problem, train: Ints, seed: int) -> Inputs:
        """The inputs of all the graphs, from a kernel that is fitted on `train` alone."""
        model = self.method.estimator(self.settings[0], seed)
        y = model.marked(problem.targets.given[train], len(train))
        if isinstance(model, LowRankModel):
            return [model.inputs(problem.graphs, train, y)]
        kernel = self.method.kernel_for(self.settings[0], seed, normalized=False).fit(problem.pick(train), y)
        return list(map(GramInputs, gram_matrices(kernel, problem.graphs, grid_parameter(kernel), self.values)))

    def _outcome(
        self, targets: Targets, fold: Fold, inner: list[Answers], final_inputs: Callable[[], Inputs]
    ) -> Outcome:
        merits = targets.merits(inner, fold.inner, by_loss=fold.refit)
        best = merits.index(max(merits))
        answers = None
        if len(fold.test):
            [answers] = self._answers(targets, final_inputs(), [self._path([self.settings[best]])], [fold.final])
        return Outcome(self.choices[best], merits[best], answers)

    @cached_property
    def _paths(self) -> list[_Path]:
        penalty = list(self.method.model_grid)[-1]
        groups = itertools.groupby(self.settings, lambda setting: setting | {penalty: None})
        return [self._path(list(settings)) for _, settings in groups]

    def _path(self, settings: list[Setting]) -> _Path:
        first = settings[0]
        return _Path(
            model=self.method.estimator(first, 0),
            matrix=self.values.index(first.get(self.parameter or "")),
            normalize=self.method.normalizes and first["normalize"],
            penalties=[setting[list(self.method.model_grid)[-1]] for setting in settings],
        )

    def _answers(self, targets: Targets, inputs: Inputs, paths: list[_Path], splits: list[Split]) -> list[Answers]:
        by_path = []
        for path in paths:
            take = partial(inputs[path.matrix].take, normalize=path.normalize)
            by_path.append(path.model.held_out_scores(take, targets.given, splits, path.penalties))
        by_split = zip(splits, zip(*by_path, strict=True), strict=True)
        return [targets.answers(np.concatenate(decisions), split.train) for split, decisions in by_split]


def has_path(method: Method) -> bool:
    """Whether the method is a kernel under a model that solves for a whole path."""
    return method.kernel is not None and isinstance(method.model, KernelModel)


def kernel_stages(method: Method, size: int) -> list[KernelStage]:
    """Cut a kernel's grid into stages, each with as many matrices of `size` graphs as are worth holding at once."""
    if isinstance(method.model, LowRankModel):
        parameter = None
        features = {*method.model.short_names, "random_state"}
        fixed = [*method.kernel_grid, *(name for name in method.model_grid if name.removeprefix("model__") in features)]
    else:
        cheap = (grid_parameter(method.kernel_for(method.settings[0], 0, normalized=False)) or "").rpartition("__")[2]
        parameter = cheap if cheap in method.kernel_grid else None
        fixed = [name for name in method.kernel_grid if name != "normalize" or not method.normalizes]
    held = max(1, int(min(_STAGE_BYTES, available_memory() / 4) // (8 * size**2)))
    values = _distinct(method.grid[parameter]) if parameter else []
    keys = [
        [values.index(setting[name]) // held if name == parameter else setting[name] for name in fixed]
        for setting in method.settings
    ]
    return [KernelStage(method, [i for i, own in enumerate(keys) if own == key], parameter) for key in _distinct(keys)]


def require_search_memory(method: Method, problem: Problem, folds: int, n_jobs: int | None) -> None:
    """Refuse an exact search that can't fit, with one matrix and each thread's slices of it."""
    if has_path(method) and not isinstance(method.model, LowRankModel):
        size = len(problem.graphs)
        threads = min(folds, thread_count(n_jobs))
        require_memory(
            8.0 * size**2 * (1 + threads * method.model.copies),
            f"an exact search on the {size:,} graphs of {problem.dataset.name}",
            "use low-rank features (--approximate)" + (", or fewer --jobs" if threads > 1 else ""),
        )


def _distinct(values: Sequence[Any]) -> list[Any]:
    """In order of first appearance. Settings may hold lists and mappings, so they can't be hashed."""
    seen: list[Any] = []
    for value in values:
        if value not in seen:
            seen.append(value)
    return seen

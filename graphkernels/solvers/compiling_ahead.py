"""Compiling solvers in a second process, while this one compiles others or works. They meet in numba's disk cache."""

import os
import subprocess
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Literal

import numpy as np

from graphkernels.execution.tasks import thread_count
from graphkernels.solvers.gcn import fused, sums
from graphkernels.solvers.gram_checks import centre, submatrix
from graphkernels.solvers.jit.compiled import awaits_compiling
from graphkernels.solvers.svm import active_set

Later = Literal["svm", "gcn"]
"""The solvers that a job comes to only after some other work."""


def _rehearse_svm() -> None:
    both = np.arange(2)
    matrix = centre(submatrix(np.eye(2), both, both, np.ones(2)), None).matrix
    active_set.ActiveSet(matrix, np.array([1.0, -1.0])).solve(np.ones(2), np.zeros(1, bool))


def _rehearse_gcn() -> None:
    """What training needs first comes last, since a process that gets there early compiles that for itself."""
    points = np.ones((1, 1, 1), np.float32)
    mixture = fused.Mixture(points, points, points[0], points[0], np.ones(1, np.int64))
    fused.backward(mixture, points, n_jobs=1)
    sums.gaussian_sums(np.eye(1), np.eye(1), np.eye(1), np.ones(1), np.ones(1))
    fused.forward(mixture, n_jobs=1)


_REHEARSALS = {"svm": (active_set, _rehearse_svm), "gcn": (fused, _rehearse_gcn)}


@contextmanager
def compiling_ahead(solvers: Collection[Later], n_jobs: int | None) -> Iterator[None]:
    """While the block runs, and no longer, compile those of the solvers that the disk cache lacks.

    Nothing is started with one thread, or where the cache can't be written. Nothing waits for the result.
    """
    missing = [name for name, (module, _) in _REHEARSALS.items() if name in solvers and awaits_compiling(module)]
    if not missing or thread_count(n_jobs) == 1:
        yield
        return
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, *missing],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        yield
    finally:
        child.kill()  # numba renames each file into place, so none is left half written
        child.wait()


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        _REHEARSALS[argument][1]()

"""Time one peer library on pickled NetworkX graphs. `benchmarks.speed` runs this in the peers' own environment.

Usage: python peers.py CASE GRAPHS.pickle OUT.npz
"""

import pickle
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

# graphkit-learn cuts walks off after this many vertices; at q = 0.1 the rest is 0.81⁸⁸ < 1e-8 of the value.
ITERATIONS = 88


def graphkit_marginalized(graphs: list[nx.Graph]) -> Callable[[], Any]:
    """The function that its process pool calls on each pair, so that the pool's cost isn't counted against it."""
    from gklearn.kernels.marginalizedKernel import _marginalizedkernel_do as pair

    def gram() -> Any:
        lower = np.zeros((len(graphs), len(graphs)))
        for i, j in zip(*np.tril_indices(len(graphs)), strict=True):
            lower[i, j] = pair(graphs[i], graphs[j], "label", "label", 0.1, ITERATIONS)
        return lower + np.tril(lower, -1).T

    return gram


def grakel(case: str, graphs: list[nx.Graph]) -> Callable[[], Any]:
    import grakel

    kernel = {
        "geometric": lambda: grakel.RandomWalkLabeled(lamda=0.01),
        "geometric-baseline": lambda: grakel.RandomWalkLabeled(lamda=0.01, method_type="baseline"),
        "wl": lambda: grakel.WeisfeilerLehman(n_iter=3),
        "wl-oa": lambda: grakel.WeisfeilerLehmanOptimalAssignment(n_iter=3),
        "shortest-path": lambda: grakel.ShortestPath(),
    }[case]()
    converted = [grakel.Graph(nx.to_numpy_array(g), node_labels=dict(g.nodes(data="label"))) for g in graphs]
    return lambda: kernel.fit_transform(converted)


if __name__ == "__main__":
    case, source, destination = sys.argv[1:]
    graphs = pickle.loads(Path(source).read_bytes())
    work = graphkit_marginalized(graphs) if case == "marginalized" else grakel(case, graphs)
    start = time.perf_counter()
    matrix = work()
    np.savez(destination, seconds=time.perf_counter() - start, matrix=matrix)

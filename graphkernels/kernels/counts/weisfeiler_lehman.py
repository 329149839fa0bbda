"""The Weisfeiler-Lehman subtree, optimal assignment and Tanimoto kernels."""

import hashlib
from collections import Counter
from functools import partial
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from graphkernels.batch import Batch
from graphkernels.errors import check_number
from graphkernels.execution.plan import Evaluator
from graphkernels.graph import Graph
from graphkernels.kernels.counts.colouring import KnownColours, Round, colour
from graphkernels.kernels.counts.features import (
    Features,
    Overlaps,
    VertexFeatureKernel,
    edge_name,
    histogram,
    label_name,
    run_of,
)
from graphkernels.support.arrays import Ints

_LONGEST_NAME = 400


class WeisfeilerLehmanKernel(VertexFeatureKernel):
    """Compares the counts x and y of vertex colours over rounds 0 to `iterations` of colour refinement.

    A vertex's first colour is its label. Its next is its colour with the multiset of (edge label, neighbour's
    colour) over the edges that leave it. Colours are compared exactly, not by a hash.

    Args:
        iterations: The rounds of refinement; 0 gives the vertex histogram.
        similarity: "dot" is the subtree kernel Σ x·y (Shervashidze et al. 2011), "assignment" the optimal assignment
            kernel Σ min(x, y) (Kriege et al. 2016), and "tanimoto" Σ min(x, y) / Σ max(x, y) (Ralaivola et al. 2005).
        n_jobs: Threads; None is all cores.

    Examples:
        >>> from graphkernels import Graph
        >>> ethanol = Graph(3, [(0, 1), (1, 2)], node_labels="CCO")
        >>> WeisfeilerLehmanKernel(iterations=1).features([ethanol]).names
        ['C', 'O', 'C(-C)', 'C(-C, -O)', 'O(-C)']
    """

    def __init__(self, iterations: int = 3, similarity: str = "dot", n_jobs: int | None = None) -> None:
        self.iterations = iterations
        self.similarity = similarity
        self.n_jobs = n_jobs

    @property
    def reads(self) -> frozenset[str]:
        return frozenset({"node_labels", "edge_labels", "directions"} if self.iterations else {"node_labels"})

    def check_parameters(self) -> None:
        check_number("iterations", self.iterations, at_least=0, at_most=1000, whole=True)
        super().check_parameters()

    def count_runs(self, batch: Batch, first: Ints) -> Features:
        rounds = colour(batch, self.iterations)
        owner = run_of(first)
        counts = [histogram(owner, each.colours, (len(first) - 1, each.n_colours)) for each in rounds]
        return Features(sparse.hstack(counts, format="csr"), partial(_names, batch, rounds))

    def prepare_beside(self, graphs: list[Graph], others: list[Graph]) -> Evaluator:
        known = _LAST_OTHERS.get(self)
        if known is None or known.iterations != self.iterations or known.graphs != others:
            known = _LAST_OTHERS[self] = KnownColours(list(others), self.iterations)
        return Overlaps(known.counts_after(graphs), self.similarity)


_LAST_OTHERS = WeakKeyDictionary[WeisfeilerLehmanKernel, KnownColours]()
"""What each kernel last compared graphs with. It is kept outside the kernel, so that it is never copied or saved."""


def _names(batch: Batch, rounds: list[Round]) -> list[str]:
    """Each colour as its subtree, in which a label is followed by its neighbours in brackets."""
    edges = [edge_name(label) for label in batch.arc_labels.values]
    names = [[label_name(label) for label in batch.node_labels.values]]
    for (colours, _), (later, _) in pairwise(rounds):
        earlier = names[-1]
        names.append([])
        for vertex in np.unique(later, return_index=True)[1]:
            arcs = range(batch.first_arc[vertex], batch.first_arc[vertex + 1])
            branches = Counter(edges[batch.arc_labels.codes[a]] + earlier[colours[batch.target[a]]] for a in arcs)
            listed = ", ".join(branch if n == 1 else f"{n}×{branch}" for branch, n in sorted(branches.items()))
            # The neighbours' subtrees imply the vertex's earlier colour, but a dead end must still show the round.
            root = names[0][rounds[0].colours[vertex]] if branches else earlier[colours[vertex]]
            names[-1].append(_shortened(f"{root}({listed})"))
    return [name for one_round in names for name in one_round]


def _shortened(name: str) -> str:
    """Subtrees grow exponentially, so a long name ends in a digest of the whole."""
    if len(name) <= _LONGEST_NAME:
        return name
    return f"{name[: _LONGEST_NAME - 17]}…{hashlib.sha256(name.encode()).hexdigest()[:16]}"

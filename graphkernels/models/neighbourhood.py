"""A model's training graphs as evidence: which are nearest to a new graph, and whether any is near enough."""

from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from graphkernels.data.convert.molecules import element_of, formula
from graphkernels.data.identity import digests
from graphkernels.graph import GRAPH_PARTS, Graph
from graphkernels.kernels.counts.weisfeiler_lehman import WeisfeilerLehmanKernel
from graphkernels.models.expansion import gram_in_slices
from graphkernels.support.arrays import Floats, Ints

MOST_KEPT = 10_000
_UNUSUAL_SHARE = 0.02
_SAMPLE = 500


@dataclass(eq=False)
class Neighbourhood:
    """Training graphs with their ids and, if they are known, their targets.

    Similarity is `wl-tanimoto` for every model. It then means the same everywhere, and a model's own
    kernel may be one that gives 1 to graphs which are nothing alike.
    """

    graphs: list[Graph]
    ids: list[str]
    targets: np.ndarray | None
    n_jobs: int | None = None

    @cached_property
    def kernel(self) -> WeisfeilerLehmanKernel:
        """The measure of similarity."""
        return WeisfeilerLehmanKernel(3, "tanimoto", self.n_jobs)

    def nearest(self, graphs: list[Graph]) -> tuple[Ints, Floats]:
        """For each graph, the position of the most similar training graph, and their similarity."""
        found = [
            (values.argmax(axis=1), values.max(axis=1)) for values in gram_in_slices(self.kernel, graphs, self.graphs)
        ]
        positions, similarities = map(np.concatenate, zip(*found, strict=True))
        # The kernel can't tell stereoisomers apart, so among its perfect matches an equal graph comes first.
        perfect = np.flatnonzero(similarities == 1)
        for row, digest in zip(perfect, digests([graphs[i] for i in perfect], GRAPH_PARTS), strict=True):
            positions[row] = self._by_digest.get(digest, positions[row])
        return positions, similarities

    @cached_property
    def _by_digest(self) -> dict[str, int]:
        return {digest: position for position, digest in enumerate(digests(self.graphs, GRAPH_PARTS))}

    @cached_property
    def isomer_formulas(self) -> frozenset[str]:
        """The formulas that several of the graphs share. Only among those can stereo marks decide which is nearest."""
        element = cache(element_of)
        counts = Counter(formula(map(element, graph.node_labels or ())) for graph in self.graphs)
        return frozenset(each for each, count in counts.items() if count > 1)

    def has_far_features(self, graph: Graph) -> bool:
        """Whether a feature is outside its range in training by over a quarter of that range."""
        if graph.graph_attributes is None or self._feature_range is None:
            return False
        low, high = self._feature_range
        return bool((np.abs(graph.graph_attributes - (low + high) / 2) > 0.75 * (high - low)).any())

    @cached_property
    def _feature_range(self) -> Floats | None:
        features = [graph.graph_attributes for graph in self.graphs if graph.graph_attributes is not None]
        return np.quantile(features, [0, 1], axis=0) if features else None

    @cached_property
    def most_vertices(self) -> int:
        """The size of the largest."""
        return max(graph.n_nodes for graph in self.graphs)

    @cached_property
    def least_usual(self) -> float:
        """The similarity that nearly every training graph has with some different one."""
        values = self.kernel.gram(self.graphs[:: -(-len(self.graphs) // _SAMPLE)], self.graphs)
        values[values == 1] = 0
        return float(np.quantile(values.max(axis=1), _UNUSUAL_SHARE, method="lower"))

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import graphkernels as gk
from tests.kernels.counts.counting import arcs, dot_gram, for_grakel, labels, mixed_graphs
from tests.samples import G, complete, molecule, path


def subtrees(graph, iterations):
    colours, edges, counts = labels(graph), arcs(graph, graph.edge_labels), Counter()
    for depth in range(iterations + 1):
        counts.update((depth, colour) for colour in colours)
        seen = [Counter((e, colours[v]) for (s, v), e in edges.items() if s == u) for u in range(graph.n_nodes)]
        colours = [(colour, frozenset(around.items())) for colour, around in zip(colours, seen, strict=True)]
    return counts


@pytest.mark.parametrize("iterations", [0, 1, 3])
def test_each_similarity_equals_a_count_of_subtrees(iterations):
    graphs = mixed_graphs(iterations)
    counts = [subtrees(graph, iterations) for graph in graphs]
    expected = {
        "dot": dot_gram(counts),
        "assignment": [[(a & b).total() for b in counts] for a in counts],
        "tanimoto": [[(a & b).total() / (a | b).total() for b in counts] for a in counts],
    }
    for similarity, gram in expected.items():
        kernel = gk.WeisfeilerLehmanKernel(iterations, similarity)
        assert_allclose(kernel.gram(graphs), gram)
        assert_allclose(kernel.diag(graphs), np.diagonal(gram))


@pytest.mark.parametrize(
    ("similarity", "peer"), [("dot", "WeisfeilerLehman"), ("assignment", "WeisfeilerLehmanOptimalAssignment")]
)
def test_equals_grakel_without_edge_labels(mutag, similarity, peer):
    graphs = [graph.replace(edge_labels=None) for graph in mutag.graphs[:70]]
    expected = getattr(pytest.importorskip("grakel"), peer)(n_iter=3).fit_transform(map(for_grakel, graphs))
    assert_array_equal(gk.WeisfeilerLehmanKernel(3, similarity).gram(graphs), expected)


def test_benzene_differs_from_cyclohexane():
    ring = [(i, (i + 1) % 6) for i in range(6)]
    benzene, cyclohexane = molecule("C" * 6, ring, "a" * 6), molecule("C" * 6, ring)
    assert gk.WeisfeilerLehmanKernel(1, "tanimoto")(benzene, cyclohexane) == pytest.approx(1 / 3)


def test_names_of_deep_subtrees_stay_short_and_distinct():
    names = gk.WeisfeilerLehmanKernel(12).features([path(30), complete(9), G]).names
    assert len(set(names)) == len(names)
    assert max(map(len, names)) == 400


@pytest.mark.parametrize("params", [{"iterations": -1}, {"iterations": 1.5}, {"similarity": "cosine"}])
def test_bad_parameters_are_named(params):
    with pytest.raises(gk.GraphKernelsError, match=next(iter(params))):
        gk.WeisfeilerLehmanKernel(**params).gram([G])


@pytest.mark.parametrize("similarity", ["dot", "assignment", "tanimoto"])
def test_remembered_graphs_compare_as_fresh_ones_do(similarity):
    inner = gk.WeisfeilerLehmanKernel(similarity=similarity)
    strangers = [gk.Graph(3, [(0, 1), (1, 2)], node_labels="XCY", edge_labels=["new", 0]), gk.Graph(1)]
    others = mixed_graphs(0)
    for seed, iterations in enumerate([3, 3, 3, 0, 2, 2]):
        inner.set_params(iterations=iterations)
        if seed % 3 == 2:
            others[0] = mixed_graphs(seed)[-1]
        graphs = strangers + mixed_graphs(seed) + others[:2]
        for kernel in inner, gk.Normalized(inner):
            assert_allclose(kernel.gram(graphs, others), kernel.gram(graphs + others)[: len(graphs), len(graphs) :])


def test_a_subclass_s_own_counts_are_used_beside_other_graphs():
    class Doubled(gk.WeisfeilerLehmanKernel):
        def count(self, batch):
            features = super().count(batch)
            features.matrix *= 2
            return features

    class Blind(gk.Normalized):
        def prepare(self, graphs):
            return super().prepare([graph.replace(node_labels=None) for graph in graphs])

    graphs, plain = mixed_graphs(0), gk.WeisfeilerLehmanKernel()
    for kernel in Doubled(), Blind(plain):
        assert_allclose(kernel.gram(graphs, graphs), kernel.gram(graphs))
    assert_array_equal(Doubled().gram(graphs), 4 * plain.gram(graphs))


def test_many_colours_are_told_apart():
    rng = np.random.default_rng(0)
    graphs = [
        gk.Graph(4000, [(u, u + 1) for u in range(3999)], node_labels=rng.integers(4, size=4000).tolist())
        for _ in range(3)
    ]
    counts = [subtrees(graph, 3) for graph in graphs]
    assert_array_equal(gk.WeisfeilerLehmanKernel(3).gram(graphs[:2], graphs), dot_gram(counts)[:2])

import copy
import pickle

import numpy as np
import pytest

from graphkernels import Graph, GraphKernelsError
from tests.samples import DIRECTED, LOOPED, WEIGHTED, G, renumbered


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n_nodes": 0}, "no vertices"),
        ({"n_nodes": 2.5}, "whole number"),
        ({"edges": [(0, 3)]}, r"edge \(0, 3\) names a vertex outside"),
        ({"edges": [(0, 1), (1, 0)]}, r"edge \(0, 1\) is listed twice"),
        ({"edges": [("a", "b")]}, "pairs of whole numbers"),
        ({"node_labels": ["C", None, "O"]}, "vertex 1 has no label"),
        ({"node_labels": ["C", "C", np.nan]}, "vertex 2 has no label"),
        ({"node_labels": ["C"]}, "1 entries and needs 3"),
        ({"node_labels": [[1], [2], [3]]}, "hashable"),
        ({"weights": [1, np.nan]}, r"nan at edge \(1, 2\)"),
        ({"weights": [np.inf, 1]}, r"inf at edge \(0, 1\)"),
        ({"weights": [1, -2]}, r"edge \(1, 2\) has the negative weight -2"),
        ({"node_attributes": [[1], [1, 2], [3]]}, "equally many"),
        ({"reverse_edge_attributes": [1, 2]}, "needs an undirected graph with edge_attributes"),
    ],
)
def test_bad_input_names_the_place(arguments, message):
    with pytest.raises(GraphKernelsError, match=message):
        Graph(**{"n_nodes": 3, "edges": [(0, 1), (1, 2)]} | arguments)


def test_labels_are_compared_by_value():
    same = [Graph(1, node_labels=[label]) for label in (1, 1.0, np.int64(1))]
    assert len(set(same)) == len({graph.fingerprint for graph in same}) == 1
    assert Graph(1, node_labels=["1"]) != same[0]


def test_a_graph_cannot_change_even_after_pickling():
    edges = np.array([[0, 1]])
    graph = Graph(2, edges)
    edges[0, 1] = 0
    assert graph.edges.tolist() == [[0, 1]]
    with pytest.raises(AttributeError, match="replace"):
        graph.n_nodes = 3
    restored = pickle.loads(pickle.dumps(WEIGHTED))
    assert restored == copy.deepcopy(WEIGHTED) == WEIGHTED
    with pytest.raises(ValueError, match="read-only"):
        restored.weights[0] = 2


def test_degrees():
    assert [graph.degrees().tolist() for graph in (G, LOOPED, DIRECTED)] == [[1, 2, 1], [2, 2, 1], [2, 1, 0]]


def test_fingerprints_follow_the_content():
    graphs = [G, WEIGHTED, renumbered(G), G.replace(directed=True), G.replace(label_source="TOY")]
    assert len({graph.fingerprint for graph in graphs}) == len(graphs)

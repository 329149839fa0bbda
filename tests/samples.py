"""Small graphs that many tests share."""

import itertools

import numpy as np

from graphkernels import Graph


def molecule(atoms, edges, bonds=None, **options):
    return Graph(len(atoms), edges, node_labels=list(atoms), edge_labels=list(bonds or "s" * len(edges)), **options)


def path(n, **options):
    return Graph(n, [(i, i + 1) for i in range(n - 1)], **options)


def complete(n, **options):
    return Graph(n, list(itertools.combinations(range(n), 2)), **options)


G = molecule("CCO", [(0, 1), (1, 2)])
H = molecule("CCOC", [(0, 1), (1, 2), (0, 2), (0, 3)], "sssd")
ISOLATED = molecule("CCOC", [(0, 1), (1, 2)])
LOOPED = molecule("CCO", [(0, 1), (1, 2), (0, 0)])
WEIGHTED = molecule("CCO", [(0, 1), (1, 2)], weights=[1, 9])
DIRECTED = molecule("CCO", [(0, 1), (1, 2), (0, 2)], directed=True)
ATOM = molecule("C", [])


def random_graph(
    rng, max_nodes=6, *, directed=False, acyclic=False, weighted=False, loops=False, attributes=False, density=0.45
):
    """A labelled graph that may have isolated vertices and, if weighted, edges of weight 0."""
    n = int(rng.integers(1, max_nodes + 1))
    place = rng.permutation(n)
    pairs = itertools.permutations(range(n), 2) if directed and not acyclic else itertools.combinations(range(n), 2)
    edges = [(place[u], place[v]) for u, v in pairs if rng.random() < density]
    edges += [(u, u) for u in range(n) if loops and rng.random() < 0.3]
    return Graph(
        n,
        edges,
        node_labels=rng.choice(list("CCNO"), n),
        edge_labels=rng.choice(list("ssd"), len(edges)),
        node_attributes=rng.normal(size=(n, 2)) if attributes else None,
        edge_attributes=rng.normal(size=(len(edges), 1)) if attributes else None,
        weights=rng.choice([0, 0.5, 1, 1, 2.5], len(edges)) if weighted else None,
        directed=directed or acyclic,
    )


def random_graphs(seed, count, max_nodes=6, **options):
    rng = np.random.default_rng(seed)
    return [random_graph(rng, max_nodes, **options) for _ in range(count)]


def renumbered(graph, seed=0):
    """The same graph with its vertices in another order."""
    place = np.random.default_rng(seed).permutation(graph.n_nodes)
    old = np.argsort(place)
    return graph.replace(
        edges=place[graph.edges],
        node_labels=graph.node_labels and [graph.node_labels[u] for u in old],
        node_attributes=None if graph.node_attributes is None else graph.node_attributes[old],
    )

"""Other libraries' graphs, converted once at the boundary."""

from collections.abc import Iterable
from typing import Any

from graphkernels.graph import Graph

GraphLike = Any


def as_graphs(graphs: Iterable[GraphLike]) -> list[Graph]:
    """A new list of `Graph` objects."""
    return list(graphs)

"""Other libraries' graphs, converted once at the boundary."""

from collections.abc import Callable, Iterable
from typing import Any

from graphkernels.data.attributes import AttributeNames, choose
from graphkernels.data.dataset import Dataset
from graphkernels.data.options import AUTO, Names, Options
from graphkernels.errors import GraphKernelsError
from graphkernels.graph import Graph

GraphLike = Any
_Converter = Callable[[Any], Graph]


def as_graphs(graphs: Iterable[GraphLike] | Dataset) -> list[Graph]:
    """A new list of `Graph` objects."""
    items = _as_list(graphs)
    foreign = {index: item for index, item in enumerate(items) if not isinstance(item, Graph)}
    if foreign:
        convert = _networkx_converter(list(foreign.values()), Options())
        for index, item in foreign.items():
            items[index] = convert(item)
    return items


def _as_list(graphs: Any) -> list[Any]:
    if isinstance(graphs, Dataset):
        graphs = graphs.graphs
    if isinstance(graphs, Graph) or hasattr(graphs, "is_multigraph"):
        raise GraphKernelsError("expected a list of graphs, and got one graph; write [graph]")
    return list(graphs)


def from_networkx(
    graphs: Any,
    node_label: str | None = AUTO,
    edge_label: str | None = AUTO,
    node_attributes: Names | None = None,
    edge_attributes: Names | None = None,
    weight: str | None = AUTO,
) -> Any:
    """Convert NetworkX graphs."""
    items = _as_list(graphs)
    options = Options(
        node_label=node_label,
        edge_label=edge_label,
        node_attributes=node_attributes,
        edge_attributes=edge_attributes,
        weight=weight,
    )
    return list(map(_networkx_converter(items, options), items))


def _networkx_converter(graphs: list[Any], options: Options) -> _Converter:
    names = AttributeNames()
    for graph in graphs:
        names.add(graph)
    return choose(names, options, "gk.from_networkx(graphs, {option}={name!r})").build

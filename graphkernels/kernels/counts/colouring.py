"""Weisfeiler-Lehman colours, numbered afresh or as they were in other graphs."""

from collections.abc import Hashable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphkernels.batch import Batch, Coded, recoded
from graphkernels.execution.tasks import stop_if_cancelled
from graphkernels.graph import Graph
from graphkernels.kernels.counts.features import histogram
from graphkernels.solvers.counting.numbering import number_sequences
from graphkernels.support.arrays import Ints
from graphkernels.support.memory import require_memory

_EDGE_CODE_BITS = 31


class Round(NamedTuple):
    """Each vertex's colour, numbered in order of appearance."""

    colours: Ints
    n_colours: int


class _Sequences(NamedTuple):
    """Sequence i is `symbols[owner == i]`."""

    size: int
    owner: Ints
    symbols: Ints


class _Palette(NamedTuple):
    """Labels and colours that have their numbers already. In each round, colour i is defined by sequence i."""

    node_labels: list[Hashable]
    edge_labels: list[Hashable]
    rounds: list[_Sequences]


def colour(batch: Batch, iterations: int, palette: _Palette | None = None) -> list[Round]:
    """Rounds 0 to `iterations`. New colours are numbered after those of the `palette`."""
    require_memory(64.0 * batch.n_nodes * iterations, "colour refinement", "lower iterations")
    palette = palette or _Palette([], [], [_Sequences(0, batch.source[:0], batch.source[:0])] * iterations)
    labels = _after(palette.node_labels, batch.node_labels)
    edges = _after(palette.edge_labels, batch.arc_labels).codes
    rounds = [Round(labels.codes, len(labels.values))]
    for known in palette.rounds:
        stop_if_cancelled()
        new = _surroundings(batch, rounds[-1], edges)
        owner = np.concatenate([known.owner, known.size + new.owner])
        colours, firsts = number_sequences(known.size + new.size, owner, np.concatenate([known.symbols, new.symbols]))
        rounds.append(Round(colours[known.size :], len(firsts)))
    return rounds


class KnownColours:
    """Graphs that are coloured and counted once, to be compared with one batch after another."""

    def __init__(self, graphs: list[Graph], iterations: int) -> None:
        self.graphs = graphs
        self.iterations = iterations
        batch = Batch(graphs)
        rounds = colour(batch, iterations)
        self._counts = _counts(batch, rounds)
        self._palette = _Palette(batch.node_labels.values, batch.arc_labels.values, [])
        for before, after in pairwise(rounds):
            _, owner, symbols = _surroundings(batch, before, batch.arc_labels.codes)
            is_example = np.isin(owner, np.unique(after.colours, return_index=True)[1])
            definitions = _Sequences(after.n_colours, after.colours[owner[is_example]], symbols[is_example])
            self._palette.rounds.append(definitions)

    def counts_after(self, graphs: list[Graph]) -> sparse.csr_array:
        """A row of colour counts for each of `graphs`, and then one for each of these."""
        batch = Batch(graphs)
        new = _counts(batch, colour(batch, self.iterations, self._palette))
        own = self._counts
        widened = sparse.csr_array((own.data, own.indices, own.indptr), shape=(own.shape[0], new.shape[1]))
        return sparse.vstack([new, widened], format="csr")


def _after(known: list[Hashable], labels: Coded) -> Coded:
    return recoded(labels, list(dict.fromkeys(known + labels.values)))


def _surroundings(batch: Batch, last: Round, edges: Ints) -> _Sequences:
    """Each vertex's colour, and then the sorted (colour, edge label) of its neighbours."""
    seen = last.colours[batch.target] << _EDGE_CODE_BITS | edges
    # A sparse matrix sorts within its rows, which is several times quicker than one sort of all.
    shape = batch.n_nodes, max(1, last.n_colours) << _EDGE_CODE_BITS
    by_vertex = sparse.csr_array((np.ones(len(seen), bool), seen, batch.first_arc), shape=shape)
    by_vertex.sort_indices()
    owner = np.concatenate([np.arange(batch.n_nodes), batch.source])
    return _Sequences(batch.n_nodes, owner, np.concatenate([last.colours, by_vertex.indices]))


def _counts(batch: Batch, rounds: list[Round]) -> sparse.csr_array:
    """The rounds' columns alternate, so that a colour's column doesn't depend on how many others there are."""
    columns = np.concatenate([each.colours * len(rounds) + number for number, each in enumerate(rounds)])
    width = len(rounds) * max(each.n_colours for each in rounds)
    return histogram(np.tile(batch.owner, len(rounds)), columns, (len(batch.graphs), width))

"""Several graphs side by side, one in each lane of a vector.

The graphs of a pack share *slots* for their states, group by group. The union of their steps is kept as *links*
between slots, with one weight a lane, which is 0 where a lane's graph has no such step. A *bundle* is the links of one
kind. So every lane does the same arithmetic at the same addresses, and nothing is ever shuffled.
"""

from typing import NamedTuple

import numpy as np

from graphkernels.solvers.jit.compiled import compiled, inner_step
from graphkernels.solvers.jit.simd import Vectors, zero_vectors
from graphkernels.solvers.walks.automata import Automata, Runs
from graphkernels.solvers.walks.indexing import boundaries, changes, distinct, joint_key, spans
from graphkernels.solvers.walks.statement import LabelSimilarity
from graphkernels.support.arrays import Floats, Ints

_MEMO_SIZE = 2**14
_ANY_SOURCE = -1


class LaneLabels(NamedTuple):
    """The codes and coordinates of a `LabelSimilarity`, for each slot or link. Both are empty unless it is soft."""

    code: Vectors
    coordinates: Vectors


class Links(NamedTuple):
    """For each bundle, the slots that it reads and those it writes, and for each of the latter its links.

    Slots count from the start of their group.
    """

    first_source: Ints
    sources: Ints
    first_target: Ints
    targets: Ints
    first_link: Ints
    source: Ints


class Slots(NamedTuple):
    """For each pack its groups, and for each of those its slots."""

    first_group: Ints
    group: Ints
    first_slot: Ints
    start: Vectors
    stop: Vectors
    dead_end: Vectors


class Packs(NamedTuple):
    """Packs laid end to end."""

    radius: Vectors
    slots: Slots
    slot_labels: LaneLabels
    first_bundle: Ints
    bundle_kind: Ints
    links: Links
    link_weight: Vectors
    link_labels: LaneLabels


def build_packs(
    automata: Automata, graphs: Ints, state_labels: LabelSimilarity, step_labels: LabelSimilarity, dtype: np.dtype
) -> Packs:
    """Pack the graphs in the order given, as many at a time as `dtype` has lanes."""
    width = dtype["lanes"].shape[0]
    count = -(-len(graphs) // width)

    states, position = spans(automata.states.first, graphs)
    example, group = distinct(position // width, automata.states.group[states])
    members = np.bincount(group * width + position % width, minlength=len(example) * width)
    first_slot = np.append(0, members.reshape(-1, width).max(axis=1).cumsum())
    # `shift[position]` turns a state's index in the automata into its index in `states`.
    shift = boundaries(position, len(graphs))[:-1] - automata.states.first[graphs]
    slot = _assign_slots(automata.states.first, automata.runs, graphs, width, shift, group, first_slot)
    slots = _Lanes(first_slot[group] + slot, position % width, first_slot[-1], dtype)

    runs, run_position = spans(automata.runs.first, graphs)
    steps, run = spans(automata.runs.first_step, runs)
    run, step_position = runs[run], run_position[run]
    pack, kind = step_position // width, automata.runs.kind[run]
    source = slot[automata.runs.source[steps] + shift[step_position]]
    target = slot[automata.runs.target[run] + shift[step_position]]
    link_key = joint_key(pack, kind, target, source)
    if step_labels.soft:  # merging can leave a graph several steps, of different classes, between two states
        link_key = joint_key(link_key, _occurrence(joint_key(link_key, step_position)))
    step, link = distinct(link_key)
    links = _Lanes(link, step_position % width, len(step), dtype)
    pack, kind, source, target = pack[step], kind[step], source[step], target[step]
    new_bundle, new_target = changes(pack, kind), changes(pack, kind, target)
    bundle, bundles = new_bundle.cumsum() - 1, int(new_bundle.sum())
    source_link = distinct(bundle, source)[0]

    return Packs(
        radius=_Lanes(*np.divmod(np.arange(len(graphs)), width), count, dtype).fill(automata.radius[graphs]),
        slots=Slots(
            first_group=boundaries(position[example] // width, count),
            group=automata.states.group[states[example]],
            first_slot=first_slot,
            start=slots.fill(automata.states.start[states]),
            stop=slots.fill(automata.states.stop[states]),
            dead_end=slots.fill(automata.states.dead_end[states]),
        ),
        slot_labels=slots.labels(state_labels, automata.states.state_class[states]),
        first_bundle=boundaries(pack[new_bundle], count),
        bundle_kind=kind[new_bundle],
        links=Links(
            first_source=boundaries(bundle[source_link], bundles),
            sources=source[source_link],
            first_target=boundaries(bundle[new_target], bundles),
            targets=target[new_target],
            first_link=np.append(np.flatnonzero(new_target), len(step)),
            source=source,
        ),
        link_weight=links.fill(automata.runs.weight[steps]),
        link_labels=links.labels(step_labels, automata.runs.step_class[run]),
    )


class _Lanes(NamedTuple):
    """The vector and the lane in which each item goes."""

    vector: Ints
    lane: Ints
    size: int
    dtype: np.dtype

    def fill(self, values: Floats | Ints) -> Vectors:
        columns = values.shape[1:]
        vectors = zero_vectors(self.size * int(np.prod(columns)), self.dtype)
        vectors["lanes"].reshape(self.size, *columns, *self.dtype["lanes"].shape)[self.vector, ..., self.lane] = values
        return vectors

    def labels(self, similarity: LabelSimilarity, classes: Ints) -> LaneLabels:
        if not similarity.soft:
            return LaneLabels(np.empty(0, self.dtype), np.empty(0, self.dtype))
        return LaneLabels(self.fill(similarity.code[classes]), self.fill(similarity.coordinates[classes]))


def _occurrence(key: Ints) -> Ints:
    """How many items with the same key come before each item."""
    order = np.argsort(key, kind="stable")
    index, occurrence = np.arange(len(key)), np.empty_like(key)
    occurrence[order] = index - np.maximum.accumulate(index * changes(key[order]))
    return occurrence


@compiled
def _assign_slots(
    first_state: Ints, runs: Runs, graphs: Ints, width: int, shift: Ints, group: Ints, first_slot: Ints
) -> Ints:
    """Give each state the free slot in which most of its steps fall on links that earlier lanes have made.

    A slot that steps of the same kind already enter counts for half as much as a link.
    Any assignment is correct; a good one keeps the union small. So links are remembered in a small, lossy table.
    """
    slot, taken_by = np.empty(len(group), np.int64), np.zeros(first_slot[-1], np.int64)
    linked_in = np.zeros(_MEMO_SIZE, np.int64)
    for position in range(len(graphs)):
        graph, pack, offset = graphs[position], position // width + 1, shift[position]
        cursor, last_run = runs.first[graph], runs.first[graph + 1]
        for state in range(first_state[graph], first_state[graph + 1]):
            first_incoming = cursor
            while cursor < last_run and runs.target[runs.by_target[cursor]] == state:
                cursor += 1
            first, best, best_score = first_slot[group[state + offset]], 0, -1
            for candidate in range(first_slot[group[state + offset] + 1] - first):
                if taken_by[first + candidate] == position + 1:
                    continue
                score = 0
                for incoming in range(first_incoming, cursor):
                    run = runs.by_target[incoming]
                    score += linked_in[_cell(runs.kind[run], _ANY_SOURCE, candidate)] == pack
                    for step in range(runs.first_step[run], runs.first_step[run + 1]):
                        source = runs.source[step]
                        if source < state:
                            link = _cell(runs.kind[run], slot[source + offset], candidate)
                            score += 2 * (linked_in[link] == pack)
                if score > best_score:
                    best, best_score = candidate, score
                if position % width == 0:
                    break
            slot[state + offset], taken_by[first + best] = best, position + 1
        for run in range(runs.first[graph], last_run):
            target = slot[runs.target[run] + offset]
            linked_in[_cell(runs.kind[run], _ANY_SOURCE, target)] = pack
            for step in range(runs.first_step[run], runs.first_step[run + 1]):
                linked_in[_cell(runs.kind[run], slot[runs.source[step] + offset], target)] = pack
    return slot


@inner_step
def _cell(kind: int, source: int, target: int) -> int:
    return (kind * 4099 + source * 127 + target) & (_MEMO_SIZE - 1)

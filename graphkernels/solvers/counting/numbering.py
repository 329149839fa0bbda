"""Give equal things equal numbers, exactly: a hash table of pairs, and what is built on it.

A sequence is a chain of pairs (the number of its prefix, its last symbol), so the table is also a trie.
"""

from typing import NamedTuple

import numpy as np

from graphkernels.solvers.jit.compiled import compiled, inner_step
from graphkernels.support.arrays import Ints

ABSENT = EMPTY_SEQUENCE = -1
_FIRST_CAPACITY = 2**13


class PairTable(NamedTuple):
    """Pairs of integers, numbered from 0 in order of arrival. It doesn't grow, so callers make sure of room."""

    slots: Ints  # 1 + a pair's number, or 0 where free
    pairs: Ints
    size: Ints  # one element


@compiled
def empty_table(capacity: int) -> PairTable:
    """A table with room for `capacity` pairs."""
    n_slots = 2
    while n_slots < 2 * capacity:
        n_slots *= 2
    return PairTable(np.zeros(n_slots, np.int64), np.empty((capacity, 2), np.int64), np.zeros(1, np.int64))


@inner_step
def _slot(table: PairTable, a: int, b: int) -> int:
    # Doubles that are small whole numbers differ only in their high bits, so those are folded down first.
    mixed = (np.uint64(a) * np.uint64(0xBF58476D1CE4E5B9)) ^ np.uint64(b)
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    mask = len(table.slots) - 1
    slot = np.int64(mixed >> np.uint64(32)) & mask
    while table.slots[slot]:
        held = table.slots[slot] - 1
        if (table.pairs[held, 0] == a) & (table.pairs[held, 1] == b):
            break
        slot = (slot + 1) & mask
    return slot  # type: ignore[return-value]


@inner_step
def find(table: PairTable, a: int, b: int) -> int:
    """The number of a pair, or `ABSENT`."""
    return table.slots[_slot(table, a, b)] - 1


@inner_step
def number(table: PairTable, a: int, b: int) -> int:
    """The number of a pair, which is added if it is new."""
    slot = _slot(table, a, b)
    if table.slots[slot] == 0:
        table.pairs[table.size[0], 0], table.pairs[table.size[0], 1] = a, b
        table.size[0] += 1
        table.slots[slot] = table.size[0]
    return table.slots[slot] - 1


@compiled
def number_all(table: PairTable, firsts: Ints, seconds: Ints) -> Ints:
    """`number` for each pair."""
    numbers = np.empty(len(firsts), np.int64)
    for i in range(len(firsts)):
        numbers[i] = number(table, firsts[i], seconds[i])
    return numbers


@compiled
def find_all(table: PairTable, firsts: Ints, seconds: Ints) -> Ints:
    """`find` for each pair."""
    return np.array([find(table, firsts[i], seconds[i]) for i in range(len(firsts))])


def table_of(pairs: Ints, capacity: int) -> PairTable:
    """A table in which distinct `pairs` are numbered by their row."""
    table = empty_table(capacity)
    number_all(table, pairs[:, 0].copy(), pairs[:, 1].copy())
    return table


@compiled
def number_sequences(n_sequences: int, owner: Ints, symbols: Ints) -> tuple[Ints, Ints]:
    """Number the sequences `symbols[owner == i]` in order of appearance; also give the first that has each number."""
    trie = empty_table(min(len(symbols), _FIRST_CAPACITY))
    node = np.full(n_sequences, EMPTY_SEQUENCE)
    done = 0
    while True:
        # Sequences repeat, so a table with room for every symbol would be mostly empty, and far from the cache.
        while done < len(symbols) and trie.size[0] < len(trie.pairs):
            node[owner[done]] = number(trie, node[owner[done]], symbols[done])
            done += 1
        if done == len(symbols):
            break
        pairs = trie.pairs
        trie = empty_table(min(len(symbols), 4 * len(pairs)))
        for i in range(len(pairs)):
            number(trie, pairs[i, 0], pairs[i, 1])
    number_of = np.full(trie.size[0] + 1, ABSENT)
    firsts, distinct = np.empty(n_sequences, np.int64), 0
    for i in range(n_sequences):
        if number_of[node[i]] == ABSENT:
            number_of[node[i]], firsts[distinct] = distinct, i
            distinct += 1
        node[i] = number_of[node[i]]
    return node, firsts[:distinct].copy()

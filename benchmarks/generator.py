"""Seeded molecule-like graphs, no two isomorphic, with a class that can be learned from their structure.

python -m benchmarks.generator COUNT FOLDER [--seed 0]
"""

import random
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import click

CARBON, NITROGEN, OXYGEN = 0, 1, 2
_VALENCES = (4, 3, 2, 2, 1, 1)  # C, N, O, S, F, Cl
_FREQUENCIES = (66, 13, 13, 3, 2, 3)
_LABEL_NOISE = 0.05


class Molecule(NamedTuple):
    """Element codes, and the order of each bond (u, v) with u < v."""

    atoms: list[int]
    bonds: dict[tuple[int, int], int]


def molecules(seed: int = 0) -> Iterator[tuple[Molecule, int]]:
    """Endless distinct molecules of 15 to 40 atoms, each with its class. A shorter run is a prefix of a longer one."""
    rng, seen = random.Random(seed), set()
    while True:
        molecule = _grow(rng, rng.randint(15, 40))
        if len(molecule.atoms) >= 15 and (key := _invariant(molecule)) not in seen:
            seen.add(key)
            yield molecule, int(_is_active(molecule) != (rng.random() < _LABEL_NOISE))


def write_tu(folder: Path, size: int, seed: int = 0) -> Path:
    """Write the first `size` molecules as a TU data set, in a new folder whose name is the set's."""
    parts: dict[str, list[str]] = {
        name: [] for name in ("A", "edge_labels", "node_labels", "graph_indicator", "graph_labels")
    }
    folder.mkdir()
    first = 1
    for number, ((atoms, bonds), active) in zip(count(1), islice(molecules(seed), size)):
        parts["A"].append("".join(f"{first + u}, {first + v}\n{first + v}, {first + u}\n" for u, v in bonds))
        parts["edge_labels"].append("".join(f"{order}\n" * 2 for order in bonds.values()))
        parts["node_labels"].append("".join(f"{atom}\n" for atom in atoms))
        parts["graph_indicator"].append(f"{number}\n" * len(atoms))
        parts["graph_labels"].append(f"{active}\n")
        first += len(atoms)
    for name, lines in parts.items():
        (folder / f"{folder.name}_{name}.txt").write_text("".join(lines))
    return folder


def _grow(rng: random.Random, size: int) -> Molecule:
    """A tree within the valences, in which some branches close into rings of five or six."""
    atoms, parents, spare = [CARBON], [0], [_VALENCES[CARBON]]
    bonds: dict[tuple[int, int], int] = {}

    def bond(u: int, v: int, order: int) -> None:
        bonds[u, v] = order
        spare[u] -= order
        spare[v] -= order

    for new, element in enumerate(rng.choices(range(len(_VALENCES)), _FREQUENCIES, k=size - 1), 1):
        if not (open_atoms := [atom for atom in range(new) if spare[atom]]):
            break
        parent = open_atoms[-1] if rng.random() < 0.7 else rng.choice(open_atoms)
        atoms.append(element)
        parents.append(parent)
        spare.append(_VALENCES[element])
        bond(parent, new, 2 if min(spare[parent], spare[new]) > 1 and rng.random() < 0.25 else 1)
        ancestor = new
        for _ in range(rng.choice((4, 5, 5))):
            ancestor = parents[ancestor]
        if ancestor and spare[ancestor] and spare[new] and rng.random() < 0.2:
            bond(ancestor, new, 1)
    return Molecule(atoms, bonds)


def _is_active(molecule: Molecule) -> bool:
    """Whether single bonds from carbon to nitrogen outnumber those to oxygen, which atom counts alone don't tell."""
    atoms, bonds = molecule
    singles = [{atoms[u], atoms[v]} for (u, v), order in bonds.items() if order == 1]
    return singles.count({CARBON, NITROGEN}) > singles.count({CARBON, OXYGEN})


def _invariant(molecule: Molecule) -> int:
    """Equal for isomorphic molecules, so different values prove that two differ."""
    atoms, bonds = molecule
    around: list[list[tuple[int, int]]] = [[] for _ in atoms]
    for (u, v), order in bonds.items():
        around[u].append((order, atoms[v]))
        around[v].append((order, atoms[u]))
    return hash(tuple(sorted((atom, *sorted(near)) for atom, near in zip(atoms, around, strict=True))))


@click.command()
@click.argument("size", metavar="COUNT", type=click.IntRange(min=1))
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--seed", default=0)
def main(size: int, folder: Path, seed: int) -> None:
    """Write COUNT molecule-like graphs as a TU data set in the new FOLDER."""
    try:
        write_tu(folder, size, seed)
    except OSError as error:
        raise click.ClickException(f"can't write {folder}: {error.strerror}") from error


if __name__ == "__main__":
    main()

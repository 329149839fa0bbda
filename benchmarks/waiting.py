"""Time what users wait for, beside another version of this package and beside RDKit's parser.

Usage: python -m benchmarks.waiting [SECTION ...]

$GK_BASELINE_PYTHON is the Python of an environment that has the other version, with the extra `chem`.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.datasets import ASSAYS, MOLECULES, load, molecule_file
from benchmarks.measure import duration, header, row, run_process, side_by_side

MAIN_JOB = ("compare", "--kernels", "marginalized,gcn-rkhs", "--dataset", "MUTAG")
GRAM = """
import sys, time, graphkernels as gk
graphs, stops = gk.load_dataset(sys.argv[1]).graphs[:600], list(map(float, sys.argv[2:]))
def seconds():
    start = time.perf_counter()
    gk.MarginalizedKernel(n_jobs=1).gram_grid(graphs, "stop_probability", stops)
    return time.perf_counter() - start
print(sorted(seconds() for _ in range(6))[2])
"""
VALUES = """
import sys, numpy as np, graphkernels as gk
rng, found = np.random.default_rng(0), {}
sets = {name: gk.load_dataset(name).graphs[:24] for name in ("MUTAG", "NCI1", "BZR_MD")}
sets["NCI1, weights from 1e-6 to 1e6"] = [g.replace(weights=10 ** rng.uniform(-6, 6, g.n_edges)) for g in sets["NCI1"]]
for name, graphs in sets.items():
    stops = [1e-4, 1e-3, 1e-2, 0.1, 0.9]
    together = gk.MarginalizedKernel().gram_grid(graphs, "stop_probability", stops)
    found[name] = [*together, *(gk.MarginalizedKernel(stop).gram(graphs) for stop in stops)]
np.savez(sys.argv[1], **found)
"""


def pythons() -> list[Path]:
    return [Path(sys.executable), Path(os.environ["GK_BASELINE_PYTHON"])]


def beside(work: str, rounds: list[list[float]]) -> None:
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    row(work, duration(ours), duration(theirs), f"{theirs / ours:.2f}×")


def engine() -> None:
    header("Marginalized Gram matrices, one thread", "This version", "The other", "Ratio")
    nine = [f"0.{digit}" for digit in range(1, 10)]
    for work, arguments in {
        "Nine stop probabilities, MUTAG": ["MUTAG", *nine],
        "Nine stop probabilities, NCI1, 600 graphs": ["NCI1", *nine],
        "BZR_MD": ["BZR_MD", "0.1"],
    }.items():
        programs = [[python, "-P", "-c", GRAM, *arguments] for python in pythons()]
        beside(work, [[float(subprocess.check_output(program)) for program in programs] for _ in range(3)])


def commands() -> None:
    header("Whole process", "This version", "The other", "Ratio")
    with tempfile.TemporaryDirectory() as folder:

        def seconds(python: Path, command: tuple[object, ...], cold: bool = False) -> float:
            cache = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)} if cold else {}
            return run_process(python.with_name("gk"), *command, environment=cache).seconds

        def table(name: str) -> tuple[object, ...]:
            return "--dataset", molecule_file(name), "--target", MOLECULES[name]

        model = Path(folder, "model.gk")
        for work, command in {
            "`gk train --kernel wl-tanimoto` on ESOL": (
                "train",
                "--kernel",
                "wl-tanimoto",
                *table("ESOL"),
                "--out",
                model,
            ),
            "`gk compare --kernels marginalized` on BBBP": ("compare", "--kernels", "marginalized", *table("BBBP")),
            "The main job": MAIN_JOB,
        }.items():
            beside(work, [[seconds(python, command) for python in pythons()] for _ in range(5)])
        cold = [[seconds(python, MAIN_JOB, True) for python in pythons()] for _ in range(3)]
        beside("The main job, with nothing compiled", cold)


def values() -> None:
    header("Largest relative change from the other version", "This processor", "`NUMBA_CPU_NAME=generic`")
    with tempfile.TemporaryDirectory() as folder:

        def matrices(python: Path, **environment: str) -> dict[str, np.ndarray]:
            run_process(python, "-P", "-c", VALUES, Path(folder, "values.npz"), environment=environment)
            with np.load(Path(folder, "values.npz")) as arrays:
                return dict(arrays)

        ours, theirs = map(matrices, pythons())
        generic = matrices(pythons()[0], NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=folder)
    for name, expected in theirs.items():
        changes = (np.abs(each[name] - expected) / expected.clip(min=1e-300) for each in (ours, generic))
        row(name, *(f"{change.max():.0e}" for change in changes))


def screening() -> None:
    from rdkit import Chem

    known = [(smiles, y) for data in map(load, ASSAYS) for smiles, y in zip(data.molecules, data.targets, strict=True)]
    drugs = [smiles for name in ("BBBP", "ClinTox") for smiles in load(name).molecules]
    library = list(islice(cycle(dict.fromkeys([*drugs, *(smiles for smiles, _ in known)])), 120_000))

    def parse(size: int) -> int:
        return sum(Chem.MolFromSmiles(smiles) is not None for smiles in library[:size])

    header("`gk predict` by a model of 1,500", "SMILES", "Time", "A second", "Beside RDKit's parser", "Peak memory")
    with tempfile.TemporaryDirectory() as folder:
        table, smiles, model = (Path(folder, name) for name in ("known.csv", "library.smi", "model.gk"))
        table.write_text("\n".join(["smiles,y", *(f"{smiles},{y}" for smiles, y in known[:1500])]))
        for method, sizes in {"wl-tanimoto": (40_000, 120_000), "auto": (8_000,)}.items():
            run_process("gk", "train", "--kernel", method, "--dataset", table, "--folds", 2, "--out", model)
            for size in sizes:
                smiles.write_text("\n".join(library[:size]))
                command = "gk", "predict", "--model", model, "--dataset", smiles, "--out", Path(folder, "p.csv")
                contenders = [partial(run_process, *command), partial(parse, size)]
                (seconds, usage), (parsing, _) = side_by_side(contenders, 5 if size == 40_000 else 1)
                cells = f"{size:,}", duration(seconds), f"{size / seconds:,.0f}", f"{seconds / parsing:.2f}× its time"
                row(f"`{method}`", *cells, f"{usage.gigabytes:.2f} GB")


if __name__ == "__main__":
    sections = {section.__name__: section for section in (engine, values, commands, screening)}
    for name in sys.argv[1:] or sections:
        sections[name]()

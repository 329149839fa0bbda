"""Time the kernels beside the yardsticks, graphkit-learn and GraKeL, and check that the values agree.

Usage: python -m benchmarks.speed [SECTION ...], or `make benchmark`, which also installs the peers.

$GK_DATA_DIR holds the TU archives. $GK_YARDSTICKS_DIR holds `plain_cg.py`, `all_pairs_gcn.py` and their `tu.py`, and
$GK_PEERS_PYTHON is a Python that has the peers; a section that lacks one of them says so and is left out.
"""

import importlib
import os
import pickle
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from threadpoolctl import threadpool_limits

import graphkernels as gk
from benchmarks.measure import ONE_THREAD, duration, header, row, run_process, side_by_side, timed

ONE = gk.MarginalizedKernel(0.1, n_jobs=1)
# Without labels every vertex pairs with every other, and distinct weights keep vertices from being merged.
LARGE_PAIR = """
import graphkernels as gk, networkx as nx, numpy as np
rng = np.random.default_rng(0)
edges = [nx.gnm_random_graph(3000, 4500, seed).edges for seed in (0, 1)]
gk.MarginalizedKernel()(*(gk.Graph(3000, e, weights=rng.uniform(1, 2, 4500)) for e in edges))
"""


@cache
def graphs_of(name: str) -> list[gk.Graph]:
    return gk.load_dataset(name).graphs


def compared(work: str, beside: str, ours: float, theirs: float, error: float | None = None) -> None:
    ratio = theirs / ours
    agreement = "" if error is None else f"{error:.0e}"
    row(work, beside, duration(ours), duration(theirs), f"{ratio:,.{0 if ratio > 99 else 1}f}×", agreement)


def difference(ours: np.ndarray, theirs: np.ndarray) -> float:
    """The largest difference relative to √(k(G,G)·k(G′,G′)), which must be small."""
    norms = np.sqrt(ours.diagonal().clip(min=1e-300))
    error = float((np.abs(ours - theirs) / np.outer(norms, norms)).max())
    if not error < 1e-7:
        raise SystemExit(f"the values disagree by {error:.1e}")
    return error


def yardstick(module: str) -> Any:
    sys.path.append(os.environ["GK_YARDSTICKS_DIR"])
    return importlib.import_module(module)


def archive(name: str) -> Any:
    return yardstick("tu").read(Path(os.environ["GK_DATA_DIR"]) / f"{name}.zip")


def walks() -> None:
    header("Marginalized Gram matrix, one thread", "Beside", "Ours", "Theirs", "Ratio", "Difference")
    plain = yardstick("plain_cg").gram
    for name, count, rounds, repeats in ("MUTAG", 188, 7, 7), ("NCI1", 600, 5, 1), ("BZR_MD", 306, 1, 1):
        graphs, arrays = graphs_of(name)[:count], archive(name)
        ONE.gram(graphs[:9]), plain(arrays, 1)
        (ours, matrix), (theirs, expected) = side_by_side(
            [partial(ONE.gram, graphs), partial(plain, arrays, count)], rounds, repeats
        )
        compared(f"{name}, {count} graphs", "`plain_cg.py`", ours, theirs, difference(matrix, expected))


def learned() -> None:
    import torch

    header("`gcn-rkhs`, the paper's protocol", "Beside", "Ours", "Theirs", "Ratio", "")
    plain = yardstick("all_pairs_gcn")
    gk.compare(["gcn-rkhs"], "MUTAG", folds=3, params={"epochs": 1})
    for name in "MUTAG", "PTC_MR":
        ours = timed(partial(gk.compare, ["gcn-rkhs"], gk.load_dataset(name), protocol="paper"))[0]
        torch.set_flush_denormal(True)
        theirs = plain.step_seconds(archive(name), repeats=15) * plain.PROTOCOL_STEPS
        torch.set_flush_denormal(False)
        compared(name, "`all_pairs_gcn.py`", ours, theirs)


def _peer(case: str, graphs: list[gk.Graph]) -> tuple[float, np.ndarray]:
    converted = [nx.Graph() for _ in graphs]
    for graph, copy in zip(graphs, converted, strict=True):
        copy.add_nodes_from((u, {"label": label}) for u, label in enumerate(graph.node_labels))
        labels = graph.edge_labels or [0] * graph.n_edges
        copy.add_edges_from(
            (u, v, {"label": label}) for (u, v), label in zip(graph.edges.tolist(), labels, strict=True)
        )
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "graphs.pickle"), Path(folder, "result.npz")
        source.write_bytes(pickle.dumps(converted))
        run_process(
            os.environ["GK_PEERS_PYTHON"],
            Path(__file__).with_name("peers.py"),
            case,
            source,
            result,
            environment=ONE_THREAD,
        )
        with np.load(result) as arrays:
            return float(arrays["seconds"]), arrays["matrix"]


def peers() -> None:
    header("Gram matrix, one thread", "Beside", "Ours", "Theirs", "Ratio", "Difference")
    mutag = graphs_of("MUTAG")
    sample = mutag[::9]
    ours, matrix = timed(partial(ONE.gram, mutag), 15)
    theirs, expected = _peer("marginalized", sample)
    theirs *= len(mutag) * (len(mutag) + 1) / (len(sample) * (len(sample) + 1))
    compared("`marginalized`, MUTAG", "graphkit-learn", ours, theirs, difference(matrix[::9, ::9], expected))

    # GraKeL reads no edge labels, and counts every pair of vertices at length 0.
    ours, matrix = timed(partial(gk.WalkCountKernel(0.01, edge_kernel=gk.Constant(), n_jobs=1).gram, mutag), 15)
    sizes = np.array([graph.n_nodes for graph in sample])
    expected = _peer("geometric-baseline", sample)[1] - np.outer(sizes, sizes) + gk.VertexHistogramKernel().gram(sample)
    compared("`geometric`, MUTAG", "GraKeL", ours, _peer("geometric", mutag)[0], difference(matrix[::9, ::9], expected))

    nci1 = graphs_of("NCI1")
    for name, kernel, graphs in [
        ("wl", gk.WeisfeilerLehmanKernel(n_jobs=1), nci1),
        ("wl-oa", gk.WeisfeilerLehmanKernel(similarity="assignment", n_jobs=1), nci1[:1000]),  # GraKeL's is slow
        ("shortest-path", gk.ShortestPathKernel(n_jobs=1), nci1),
    ]:
        with threadpool_limits(1):
            ours, matrix = timed(partial(kernel.gram, graphs), 3)
        theirs, expected = _peer(name, graphs)
        compared(f"`{name}`, NCI1, {len(graphs):,} graphs", "GraKeL", ours, theirs, difference(matrix, expected))


def _one_thread_seconds(graphs: list[gk.Graph]) -> float:
    return timed(partial(ONE.gram, graphs), 3)[0]


def scaling() -> None:
    header("Marginalized Gram matrices", "Time", "Beside", "Time", "Ratio")
    for name, count, repeats in ("MUTAG", 188, 15), ("NCI1", 600, 3):
        graphs = graphs_of(name)[:count]
        one = timed(partial(ONE.gram, graphs), repeats)[0]
        nine = timed(partial(ONE.gram_grid, graphs, "stop_probability", np.arange(1, 10) / 10), repeats)[0]
        row(
            f"Nine stop probabilities, {name}, {count} graphs",
            duration(nine),
            "q = 0.1 alone",
            duration(one),
            f"{nine / one:.2f}× the time",
        )
    graphs = graphs_of("NCI1")[:1000]
    one, two = _one_thread_seconds(graphs), timed(partial(gk.MarginalizedKernel(n_jobs=2).gram, graphs), 3)[0]
    with ProcessPoolExecutor(2) as pool:
        apart = max(pool.map(_one_thread_seconds, [graphs, graphs])) / 2
    for work, seconds in ("Two threads", two), ("Two processes, a matrix each (per matrix)", apart):
        row(
            f"{work}, NCI1, 1000 graphs",
            duration(seconds),
            "one thread",
            duration(one),
            f"{one / seconds:.2f}× as fast",
        )


def jobs() -> None:
    header("Whole process", "Time", "Peak memory")
    nci1 = "import graphkernels as gk; data = gk.load_dataset('NCI1'); "
    for work, repeats, command in [
        ("`gk --help`", 5, ("gk", "--help")),
        (
            "`gk compare --kernels walks --dataset MUTAG`",
            3,
            ("gk", "compare", "--kernels", "walks", "--dataset", "MUTAG"),
        ),
        ("Marginalized Gram matrix of NCI1", 1, ("python", "-c", nci1 + "gk.MarginalizedKernel().gram(data.graphs)")),
        ("`GCNKernelSVC.fit` on NCI1", 1, ("python", "-c", nci1 + "gk.GCNKernelSVC().fit(data.graphs, data.targets)")),
        ("One pair of sparse 3,000-vertex graphs", 3, ("python", "-c", LARGE_PAIR)),
    ]:
        usage = sorted(run_process(*command) for _ in range(repeats))[repeats // 2]
        # A child's peak counts this process too, which would be all that --help shows.
        row(work, duration(usage.seconds), "" if "--help" in command else f"{usage.gigabytes:.2f} GB")


SECTIONS = {
    jobs: ["GK_DATA_DIR"],
    walks: ["GK_YARDSTICKS_DIR", "GK_DATA_DIR"],
    scaling: [],
    peers: ["GK_PEERS_PYTHON"],
    learned: ["GK_YARDSTICKS_DIR", "GK_DATA_DIR"],
}

if __name__ == "__main__":
    by_name = {section.__name__: section for section in SECTIONS}
    if not set(sys.argv[1:]) <= set(by_name):
        raise SystemExit(f"the sections are {', '.join(by_name)}")
    for name in sys.argv[1:] or by_name:
        if missing := [variable for variable in SECTIONS[by_name[name]] if variable not in os.environ]:
            print(f"\nThe section {name} is left out: it needs ${' and $'.join(missing)}.")
        else:
            by_name[name]()

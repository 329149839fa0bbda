"""Large data: approximate training, a cluster, resuming, and what approximation costs in accuracy.

python -m benchmarks.scale train|cluster|resume|accuracy
"""

import functools
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

import graphkernels as gk
from benchmarks.generator import write_tu
from benchmarks.loopback import loopback_cluster
from benchmarks.measure import run_process, timed
from graphkernels.execution.cluster import connect

_dataset = click.option("--dataset", default="NCI1")
_kernels = click.option("--kernel", "kernels", multiple=True, default=["marginalized", "gcn-rkhs"])


@click.group(context_settings={"show_default": True})
def main() -> None:
    """Benchmarks of large data."""


@main.command(context_settings={"ignore_unknown_options": True})
@_kernels
@click.option("--size", "sizes", multiple=True, default=[10_000, 100_000])
@click.argument("options", nargs=-1)
def train(kernels: list[str], sizes: list[int], options: list[str]) -> None:
    """Time and peak memory of `gk train --approximate` on generated graphs. Further OPTIONS go to that command."""
    with TemporaryDirectory() as scratch:
        folders = {size: write_tu(Path(scratch, f"GENERATED{size}"), size) for size in sizes}
        model = Path(scratch, "model.gk")
        for kernel in kernels:
            command = ["train", "--approximate", "--kernel", kernel, "--out", model, *options, "--dataset"]
            run_process("gk", *command, write_tu(Path(scratch, f"WARM-{kernel}"), 100))  # compiles
            first = None
            for size, folder in folders.items():
                seconds, peak = run_process("gk", *command, folder)
                first, trained = first or (seconds, peak), gk.load_model(model)
                click.echo(
                    f"{kernel}, {size:,} graphs: {seconds:.0f} s ({seconds / first[0]:.1f}×), "
                    f"{peak:.2f} GB ({peak / first[1]:.1f}×), accuracy {trained.info['mean']:.3f}, "
                    f"rank {getattr(trained.estimator, 'rank_', '-')}, model {model.stat().st_size / 1e6:.1f} MB"
                )


@main.command()
@_dataset
@click.option("--repeats", default=3)
def cluster(dataset: str, repeats: int) -> None:
    """The marginalized Gram matrix on two one-thread Dask workers, against two local threads."""
    graphs, kernel = gk.load_dataset(dataset).graphs, gk.MarginalizedKernel(n_jobs=2)
    with loopback_cluster() as processes, connect(processes.address) as client:
        processes.add_worker()
        processes.add_worker()
        client.wait_for_workers(2, timeout=120)
        seconds, matrices = np.empty((repeats + 1, 2)), {}
        for repeat in range(repeats + 1):
            for place, where in enumerate((None, client)):
                seconds[repeat, place], matrices[place] = timed(functools.partial(kernel.gram, graphs, client=where))
    threads, workers = np.median(seconds[1:], axis=0)  # the first round loads the compiled code
    click.echo(
        f"{dataset}: two threads {threads:.2f} s, two workers {workers:.2f} s ({workers / threads:.2f}×); "
        f"largest difference {np.abs(matrices[0] - matrices[1]).max():.1e}"
    )


@main.command()
@_dataset
def resume(dataset: str) -> None:
    """Kill `gk gram` halfway with SIGKILL, run it again, and compare with an unbroken run."""
    with TemporaryDirectory() as scratch:
        whole, broken = Path(scratch, "whole.zarr"), Path(scratch, "broken.zarr")
        command = ["gram", "--kernel", "marginalized", "--dataset", dataset, "--out"]
        unbroken_seconds, peak = run_process("gk", *command, whole)
        total = len(_chunks(whole))
        with subprocess.Popen(
            [Path(sys.executable).with_name("gk"), *command, str(broken)], stderr=subprocess.DEVNULL
        ) as process:
            while len(_chunks(broken)) < total / 2 and process.poll() is None:
                time.sleep(0.002)
            process.kill()
        kept = _chunks(broken)
        resumed_seconds, _ = run_process("gk", *command, broken)
        click.echo(
            f"{dataset}: unbroken {unbroken_seconds:.1f} s in {peak:.2f} GB; killed with {len(kept)} of {total} "
            f"chunks on disk; resumed in {resumed_seconds:.1f} s, rewriting {len(kept - _chunks(broken))} of those; "
            f"largest difference {np.abs(gk.open_gram(whole)[:] - gk.open_gram(broken)[:]).max():.1e}"
        )


@main.command()
@_dataset
@_kernels
@click.option("--folds", default=3)
def accuracy(dataset: str, kernels: list[str], folds: int) -> None:
    """Exact against approximate on the same folds, and the reported residual against the true one."""
    data = gk.load_dataset(dataset)
    for name in kernels:
        for approximate in (False, True):
            [result] = gk.compare([name], data, folds=folds, approximate=approximate).results
            kind = "approximate" if approximate else "exact"
            click.echo(f"{name}, {kind}: {result.mean:.3f} ± {result.std:.3f} in {result.seconds:.0f} s")
    kernel = gk.Normalized(gk.MarginalizedKernel())
    nystroem = gk.Nystroem(kernel)
    features = nystroem.fit(data.graphs).transform(data.graphs)
    true = 1 - np.vdot(features, features) / kernel.diag(data.graphs).sum()
    click.echo(f"Nystroem at rank {nystroem.rank_}: residual {nystroem.residual_:.4e} reported, {true:.4e} true")


def _chunks(store: Path) -> set[tuple[Path, int]]:
    """The finished chunk files, each with the time at which it was written."""
    return {(chunk, chunk.stat().st_mtime_ns) for chunk in store.glob("c/*/*") if chunk.name.isdigit()}


if __name__ == "__main__":
    main()

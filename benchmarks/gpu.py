"""Time both kernels on a GPU beside the CPU.

Usage: python -m benchmarks.gpu [DATASET ...], by default MUTAG, PTC_MR, BZR_MD and NCI1.
"""

import sys
from functools import partial

import numpy as np
import torch

import graphkernels as gk
from benchmarks.measure import duration, header, row, timed
from graphkernels.solvers.devices import resolve_device


def measure(name: str, devices: tuple[str, str]) -> None:
    data = gk.load_dataset(name)
    walks, training = [], []
    for device in devices:
        kernel, model = gk.MarginalizedKernel(device=device), gk.GCNKernelSVC(device=device, random_state=0)
        kernel.gram(data.graphs[:9])
        gk.GCNKernelSVC(device=device, epochs=1).fit(data.graphs, data.targets)
        walks.append(timed(partial(kernel.gram, data.graphs)))
        training.append(timed(partial(model.fit, data.graphs, data.targets)))
    norms = np.sqrt(walks[0][1].diagonal())
    error = (np.abs(walks[0][1] - walks[1][1]) / np.outer(norms, norms)).max()
    losses = " and ".join(f"{model.loss_curve_[-1]:.4g}" for _, model in training)
    for work, ((cpu, _), (card, _)), check in [
        ("marginalized Gram matrix", walks, f"differ by {error:.0e}"),
        ("`GCNKernelSVC.fit`", training, f"last losses {losses}"),
    ]:
        row(f"{name}, {work}", duration(cpu), duration(card), f"{cpu / card:.1f}×", check)


if __name__ == "__main__":
    try:
        card = torch.cuda.get_device_name(resolve_device("cuda"))
    except gk.GraphKernelsError as error:
        raise SystemExit(str(error)) from None
    header("Work", "CPU", card, "Ratio", "Check")
    for dataset in sys.argv[1:] or ("MUTAG", "PTC_MR", "BZR_MD", "NCI1"):
        measure(dataset, ("cpu", "cuda"))

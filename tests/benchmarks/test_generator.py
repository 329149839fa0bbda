from itertools import islice

import numpy as np

import graphkernels as gk
from benchmarks.generator import molecules, write_tu


def test_generated_graphs_are_seeded_distinct_and_learnable(tmp_path):
    assert list(islice(molecules(1), 5)) == list(islice(molecules(1), 5)) != list(islice(molecules(2), 5))
    data = gk.load_dataset(write_tu(tmp_path / "GENERATED", 600))
    kernel = gk.MarginalizedKernel(stop_probability=0.5, start="count")
    assert np.unique(kernel.diag(data.graphs)).size == 600
    assert 0.3 < data.targets.mean() < 0.7 and not data.notes
    model = gk.LowRankSVC(kernel, C=10, max_rank=60).fit(data.graphs[:450], data.targets[:450])
    assert model.score(data.graphs[450:], data.targets[450:]) > 0.8

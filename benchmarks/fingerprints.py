"""What a chemist would otherwise use: RDKit's Morgan count fingerprints, on the same folds as the kernels."""

from functools import cache

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import rdFingerprintGenerator
from scipy.spatial.distance import cdist
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import graphkernels as gk
from graphkernels.execution.plan import Evaluator

_GENERATOR = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=2048)


class _Tanimoto(Evaluator):
    def __init__(self, counts: np.ndarray) -> None:
        self.counts = counts

    def block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Σ min / Σ max, from the sums and the city-block distances."""
        sums = self.counts[rows].sum(axis=1)[:, None] + self.counts[columns].sum(axis=1)
        apart = cdist(self.counts[rows], self.counts[columns], "cityblock")
        return (sums - apart) / (sums + apart)


def baseline(name: str, data: gk.Dataset, regression: bool) -> object:
    """A forest of 500 trees, or a Tanimoto kernel. Fingerprints come from the SMILES, so they see charges."""
    smiles = {id(graph): text for graph, text in zip(data.graphs, data.molecules, strict=True)}

    @cache
    def fingerprint(text: str) -> np.ndarray:
        with rdBase.BlockLogs():
            return _GENERATOR.GetCountFingerprintAsNumPy(Chem.MolFromSmiles(text))

    def counts(graphs: list[gk.Graph]) -> np.ndarray:
        return np.array([fingerprint(smiles[id(graph)]) for graph in graphs], float)

    class TanimotoKernel(gk.Kernel):
        def prepare(self, graphs: list[gk.Graph]) -> Evaluator:
            return _Tanimoto(counts(graphs))

    if name == "fingerprint SVM":
        return TanimotoKernel()
    forest = RandomForestRegressor if regression else RandomForestClassifier
    return make_pipeline(FunctionTransformer(counts), forest(500, random_state=0))

"""Ridge regression for any kernel."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from graphkernels.kernels.base import Kernel
from graphkernels.models.expansion import ExpansionRegressor
from graphkernels.models.kernel_model import KernelModel, ModelPath
from graphkernels.solvers.gram_checks import centre, check_scale
from graphkernels.solvers.shifted import solve_ridge
from graphkernels.support.arrays import Floats


class KernelRidge(ExpansionRegressor, KernelModel):
    """Kernel ridge regression (Saunders, Gammerman and Vovk 1998), with an intercept that is not penalised.

    It minimises Σ (yᵢ − f(gᵢ))² + alpha·‖w‖², where f(g) = Σ cᵢ k(g, gᵢ) + b.

    Args:
        kernel: A `Kernel`, which is cloned and fitted; or "precomputed", to take kernel values in place of graphs.
        alpha: The penalty, above 0.
        scale: "variance" divides the kernel by its mean diagonal less its mean entry on the training graphs, so that
            one alpha suits every kernel. None leaves it as it is.

    Examples:
        >>> model = KernelRidge("precomputed", alpha=1e-6).fit([[1, 2], [2, 4]], [10, 20])
        >>> model.predict([[3, 6]]).round(2).tolist()
        [30.0]
    """

    penalty = "alpha"
    penalty_grid = (10.0, 1.0, 0.1, 0.01, 0.001, 0.0001)
    copies = 4

    def __init__(
        self,
        kernel: Kernel | Literal["precomputed"],
        alpha: float = 1.0,
        scale: Literal["variance"] | None = "variance",
    ) -> None:
        self.kernel = kernel
        self.alpha = alpha
        self.scale = scale

    def check_parameters(self) -> None:
        super().check_parameters()
        check_scale(self.scale)

    def fit_path(self, training: Floats, y: np.ndarray, values: Sequence[float]) -> ModelPath:
        centred = centre(training, self.scale)
        coefficients = solve_ridge(centred.matrix, y - y.mean(), values, centred.strength)
        coefficients -= coefficients.mean(axis=1, keepdims=True)
        return ModelPath(*centred.restore(coefficients[:, None], np.full((len(values), 1), y.mean())))

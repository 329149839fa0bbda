"""The graph convolutions of several models, side by side in torch. Activations are (colours, models, hidden)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from graphkernels.solvers.gcn.colours import Colours


class SparseMap:
    """A constant sparse matrix that acts on the first axis of a tensor.

    It is a weighted `embedding_bag` in each direction: torch's sparse tensors would transpose it on every way back.
    """

    def __init__(self, matrix: sparse.sparray, like: Tensor) -> None:
        self.ahead, self.back = (self._bags(sparse.csr_array(m), like) for m in (matrix, matrix.T))

    def __call__(self, x: Tensor) -> Tensor:
        """matrix · x."""
        return _Multiply.apply(x, self.ahead, self.back)

    def transposed(self, x: Tensor) -> Tensor:
        """matrixᵀ · x."""
        return _Multiply.apply(x, self.back, self.ahead)

    @staticmethod
    def _bags(matrix: sparse.csr_array, like: Tensor) -> tuple[Tensor, ...]:
        indices = (
            torch.as_tensor(array.astype(np.int32), device=like.device) for array in (matrix.indices, matrix.indptr)
        )
        return *indices, like.new_tensor(matrix.data)


class _Multiply(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, ahead: tuple[Tensor, ...], back: tuple[Tensor, ...]) -> Tensor:
        ctx.back = back
        return _sum_bags(x, *ahead)

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor, None, None]:
        return _sum_bags(upstream[0], *ctx.back), None, None


def _sum_bags(x: Tensor, columns: Tensor, first: Tensor, weights: Tensor) -> Tensor:
    table = x.detach().contiguous().flatten(1)
    sums = torch.embedding_bag(table, columns, first, per_sample_weights=weights, include_last_offset=True)[0]
    return sums.view(-1, *x.shape[1:])


class Network:
    """The network on one set of graphs."""

    def __init__(self, colours: Colours, like: Tensor) -> None:
        channels = colours.messages[0].shape[1] // colours.inputs.shape[0]
        # The first layer's inputs are constant, so they fold into its messages.
        first = colours.messages[0] @ sparse.kron(colours.inputs, sparse.eye_array(channels), format="csr")
        self.messages = [SparseMap(matrix, like) for matrix in (first, *colours.messages[1:])]
        self.counts = SparseMap(colours.counts, like)

    def embed(self, weights: Sequence[Tensor], biases: Sequence[Tensor]) -> Tensor:
        """Weights are (models, inputs, channels · hidden), and biases (models, hidden)."""
        h = None
        for messages, weight, bias in zip(self.messages, weights, biases, strict=True):
            by_channel = weight if h is None else torch.bmm(h.transpose(0, 1), weight)
            h = (messages(by_channel.view(len(bias), -1, bias.shape[1]).transpose(0, 1)) + bias).relu_()
        assert h is not None
        return h

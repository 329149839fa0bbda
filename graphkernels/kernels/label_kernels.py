"""Kernels on the labels and attributes of vertices and edges."""

import dataclasses
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Self

from graphkernels.errors import GraphKernelsError, check_number

LabelFunction = Callable[[Hashable, Hashable], float]


@dataclass(frozen=True)
class LabelKernel:
    """A frozen value that says how alike two vertices, or two edges, are. `*` multiplies two of them."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters, by the names that a kernel's `set_params` takes after `node_kernel__`."""
        params = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        for name, value in list(params.items()):
            if deep and isinstance(value, LabelKernel):
                params |= {f"{name}__{key}": inner for key, inner in value.get_params().items()}
        return params

    def with_parameter(self, name: str, value: Any) -> Self:
        """A copy with one parameter changed. In a product, a name that only one factor has needs no prefix."""
        allowed = self.get_params()
        matches = [name] if name in allowed else [key for key in allowed if key.endswith(f"__{name}")]
        if len(matches) != 1:
            raise GraphKernelsError(f"{self!r} has no single parameter {name!r}; it has {', '.join(allowed) or 'none'}")
        field, _, rest = matches[0].partition("__")
        return dataclasses.replace(self, **{field: allowed[field].with_parameter(rest, value) if rest else value})

    def __sklearn_clone__(self) -> Self:
        return self

    def __mul__(self, other: "LabelKernel | LabelFunction") -> "LabelProduct":
        return LabelProduct(self, other) if isinstance(other, LabelKernel) or callable(other) else NotImplemented

    __rmul__ = __mul__


@dataclass(frozen=True)
class Delta(LabelKernel):
    """1 for equal labels and `mismatch`, from 0 to 1, for different ones."""

    mismatch: float = 0.0

    def __post_init__(self) -> None:
        check_number("mismatch", self.mismatch, at_least=0, at_most=1)


@dataclass(frozen=True)
class Gaussian(LabelKernel):
    """exp(−‖x − y‖² / 2σ²) on real attributes."""

    sigma: float = 1.0

    def __post_init__(self) -> None:
        check_number("sigma", self.sigma, above=0)


@dataclass(frozen=True)
class Constant(LabelKernel):
    """Always 1, so labels are not read."""


@dataclass(frozen=True)
class LabelProduct(LabelKernel):
    """`first * second`."""

    first: LabelKernel | LabelFunction
    second: LabelKernel | LabelFunction


EXACT = Delta()


def factors(name: str, kernel: object) -> list[Delta | Gaussian | LabelFunction]:
    """The factors of the label kernel in the parameter `name`, leaving out those that are always 1."""
    if isinstance(kernel, LabelProduct):
        return factors(name, kernel.first) + factors(name, kernel.second)
    if kernel in (Constant(), Delta(1.0)):
        return []
    if isinstance(kernel, Delta | Gaussian) or (callable(kernel) and not isinstance(kernel, type)):
        return [kernel]
    raise GraphKernelsError(
        f"{name} must be gk.Delta(), gk.Gaussian(sigma), gk.Constant(), a product of them, "
        f"or a function of two labels; got {kernel!r}"
    )

"""Errors that are the user's to fix, and the checks that raise them."""

import importlib
import math
from collections.abc import Collection
from numbers import Integral, Real
from types import ModuleType


class GraphKernelsError(ValueError):
    """Bad input or an impossible request. The message gives the value, the cause and the remedy."""


class ConvergenceError(GraphKernelsError):
    """A sum diverges, or a solver can't reach the accuracy that was asked for."""


class MissingExtraError(GraphKernelsError, ImportError):
    """An optional dependency is not installed."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{module} is not installed; in the project's folder, run: pip install '.[{extra}]'"
        ) from error


def check_number(
    name: str,
    value: object,
    *,
    above: float | None = None,
    at_least: float | None = None,
    at_most: float | None = None,
    whole: bool = False,
) -> None:
    """Refuse a parameter that is not a finite number in the given range."""
    if isinstance(value, Integral if whole else Real) and not isinstance(value, bool):
        number = float(value)
        if (
            math.isfinite(number)
            and (above is None or number > above)
            and (at_least is None or number >= at_least)
            and (at_most is None or number <= at_most)
        ):
            return
    limits = {"above": above, "at least": at_least, "at most": at_most}
    allowed = " and ".join(f"{words} {limit:.10g}" for words, limit in limits.items() if limit is not None)
    kind = "a whole number" if whole else "a number"
    raise GraphKernelsError(f"{name} must be {kind}{', ' if allowed else ''}{allowed}; got {value!r}")


def check_choice(name: str, value: object, allowed: Collection[object]) -> None:
    """Refuse a parameter that is not one of a few values."""
    if not any(isinstance(value, type(choice)) and value == choice for choice in allowed):
        raise GraphKernelsError(f"{name} must be one of {', '.join(map(repr, allowed))}; got {value!r}")

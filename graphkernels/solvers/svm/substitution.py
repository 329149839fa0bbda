"""Solving with the leading `count` rows of an upper triangular factor R.

Each unknown waits for the one before it, so rows are taken four at a time, and only their small triangle is serial.
"""

from graphkernels.solvers.jit.compiled import inner_loop
from graphkernels.support.arrays import Floats


@inner_loop
def forward_solve(factor: Floats, vector: Floats, count: int) -> None:
    """Replace `vector` by R⁻ᵀ·vector."""
    for first in range(0, count, 4):
        end = min(first + 4, count)
        for place in range(first, end):
            value = vector[place]
            for earlier in range(first, place):
                value -= factor[earlier, place] * vector[earlier]
            vector[place] = value / factor[place, place]
        if end < count:
            later = vector[end:count]
            a, b, c, d = factor[first, end:], factor[first + 1, end:], factor[first + 2, end:], factor[first + 3, end:]
            p, q, r, s = vector[first], vector[first + 1], vector[first + 2], vector[first + 3]
            for k in range(len(later)):
                later[k] -= p * a[k] + q * b[k] + r * c[k] + s * d[k]


@inner_loop
def back_solve(factor: Floats, vector: Floats, count: int) -> None:
    """Replace `vector` by R⁻¹·vector."""
    for first in range((count - 1) // 4 * 4, -1, -4):
        end = min(first + 4, count)
        if end < count:
            later = vector[end:count]
            a, b, c, d = factor[first, end:], factor[first + 1, end:], factor[first + 2, end:], factor[first + 3, end:]
            p = q = r = s = 0.0
            for k in range(len(later)):
                p += a[k] * later[k]
                q += b[k] * later[k]
                r += c[k] * later[k]
                s += d[k] * later[k]
            vector[first] -= p
            vector[first + 1] -= q
            vector[first + 2] -= r
            vector[first + 3] -= s
        for place in range(end - 1, first - 1, -1):
            value = vector[place]
            for other in range(place + 1, end):
                value -= factor[place, other] * vector[other]
            vector[place] = value / factor[place, place]

"""The arithmetic that decides `verify` and the bounds. Theorem 11 is about this code.

`rows` holds scale·z for each example, so that it can hold integers. R², γ² and the bound are
proved equal to their forms in `spec.py`, which are many times slower on large data.
"""

from collections.abc import Sequence
from fractions import Fraction

from perceptron_ref._internal.rationals import Exact, IntegerVector, ScaledVector, sumprod


def compute_radius_squared(rows: Sequence[ScaledVector], scale: int) -> Fraction:
    """Return R², the largest ‖z‖²."""
    return Fraction(max(sumprod(z, z) for z in rows), scale * scale)


def compute_min_margin(theta: ScaledVector, rows: Sequence[ScaledVector], scale: int) -> Fraction:
    """Return the least θ·z."""
    return Fraction(min(sumprod(theta, z) for z in rows), scale)


def compute_gamma_squared(u: ScaledVector, rows: Sequence[ScaledVector], scale: int) -> Fraction:
    """Return γ² of the separator u."""
    least_margin = compute_min_margin(u, rows, scale)
    return least_margin * least_margin / sumprod(u, u)


def compute_mistake_bound(
    start: ScaledVector, u: ScaledVector, rows: Sequence[ScaledVector], scale: int, eta: Fraction
) -> Fraction:
    """Return ‖θ₀ - ηR²v‖² / (η²R²), where v is the multiple of u with least margin 1."""
    radius_squared = compute_radius_squared(rows, scale)
    gap = add_multiple(start, -eta * radius_squared / compute_min_margin(u, rows, scale), u)
    return sumprod(gap, gap) / (eta * eta * radius_squared)


def add_multiple(u: ScaledVector, c: Exact, v: ScaledVector) -> ScaledVector:
    """`spec.add_scaled`, with the types of scaled vectors."""
    return [p + c * q for p, q in zip(u, v, strict=True)]


def combine_rows(
    weights: IntegerVector, total: int, support: Sequence[ScaledVector], origin: ScaledVector
) -> tuple[ScaledVector, bool]:
    """Return Σ weights[i]·support[i], and whether weights / total are convex coefficients."""
    point = origin
    remainder = total
    for weight, z in zip(weights, support, strict=True):
        if weight < 0:
            return origin, False
        point = add_multiple(point, weight, z)
        remainder = remainder - weight
    return point, remainder == 0 and total > 0


def proves_inseparable(
    weights: IntegerVector, total: int, support: Sequence[ScaledVector], origin: ScaledVector
) -> bool:
    """Whether weights / total combine the support to zero."""
    point, is_convex = combine_rows(weights, total, support, origin)
    return is_convex and sumprod(point, point) == 0


def proves_separable(
    weights: IntegerVector,
    total: int,
    support: Sequence[ScaledVector],
    origin: ScaledVector,
    rows: Sequence[ScaledVector],
    scale: int,
    theta: ScaledVector,
    gamma_squared: Fraction,
    radius_squared: Fraction,
    max_updates: Fraction,
) -> bool:
    """Whether weights / total combine the support to θ, and the last four arguments are true."""
    point, is_convex = combine_rows(weights, total, support, origin)
    denominator = total * scale
    gap = add_multiple(point, -denominator, theta)
    return (
        is_convex
        and sumprod(gap, gap) == 0
        and gamma_squared == Fraction(sumprod(point, point), denominator * denominator)
        and gamma_squared > 0
        and compute_min_margin(point, rows, scale) >= denominator * gamma_squared
        and radius_squared == compute_radius_squared(rows, scale)
        and max_updates == radius_squared // gamma_squared
    )

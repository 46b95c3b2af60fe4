"""The arithmetic that decides `verify` and `mistake_bound`. Theorem 11 is about this code.

`rows` holds scale·z for each example, so that it can hold integers.
"""

from collections.abc import Sequence
from fractions import Fraction

from perceptron_ref import spec
from perceptron_ref._internal.rationals import ScaledVector, sumprod


def compute_radius_squared(rows: Sequence[ScaledVector], scale: int) -> Fraction:
    """Return R², the largest ‖z‖²."""
    return Fraction(max(sumprod(z, z) for z in rows), scale * scale)


def compute_min_margin(theta: ScaledVector, rows: Sequence[ScaledVector], scale: int) -> Fraction:
    """Return the least θ·z."""
    return Fraction(min(sumprod(theta, z) for z in rows), scale)


def compute_mistake_bound(
    start: spec.Vector, u: ScaledVector, rows: Sequence[ScaledVector], scale: int, eta: Fraction
) -> Fraction:
    """Return ‖θ₀ - ηR²v‖² / (η²R²), where v is the multiple of u with least margin 1."""
    radius_squared = compute_radius_squared(rows, scale)
    gap = spec.add_scaled(start, -eta * radius_squared / compute_min_margin(u, rows, scale), u)
    return spec.dot(gap, gap) / (eta * eta * radius_squared)


def combine_rows(
    weights: ScaledVector, total: int, support: Sequence[ScaledVector], origin: ScaledVector
) -> tuple[ScaledVector, bool]:
    """Return Σ weights[i]·support[i], and whether weights / total are convex coefficients."""
    point, remainder = origin, total
    for weight, z in zip(weights, support, strict=True):
        if weight < 0:
            return point, False
        point, remainder = spec.add_scaled(point, weight, z), remainder - weight
    return point, remainder == 0 and total > 0


def is_zero(vector: ScaledVector) -> bool:
    """Whether every entry is 0."""
    return bool(sumprod(vector, vector) == 0)


def is_best_separator(
    point: ScaledVector,
    total: int,
    rows: Sequence[ScaledVector],
    scale: int,
    theta: spec.Vector,
    gamma_squared: Fraction,
    radius_squared: Fraction,
    max_updates: Fraction,
) -> bool:
    """Whether the last four arguments are true, given that point / total is in the rows' hull."""
    denominator = total * scale
    return (
        is_zero(spec.add_scaled(point, Fraction(-denominator), theta))
        and gamma_squared == Fraction(sumprod(point, point), denominator * denominator)
        and gamma_squared > 0
        and compute_min_margin(point, rows, scale) >= denominator * gamma_squared
        and radius_squared == compute_radius_squared(rows, scale)
        and max_updates == radius_squared // gamma_squared
    )

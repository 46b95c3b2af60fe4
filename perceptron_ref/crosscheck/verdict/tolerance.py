"""The one error bound, and the results that a case accepts."""

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from math import fabs
from typing import NamedTuple

from perceptron_ref.crosscheck.cases import is_single_precision
from perceptron_ref.crosscheck.verdict.hypothesis import Real, Vector

SINGLE_ROUNDOFF = 2.0**-24
DOUBLE_ROUNDOFF = 2.0**-53


class Precision(NamedTuple):
    """The roundoff of the stored weights, and the errors of printing them."""

    roundoff: float
    relative_error: float
    absolute_error: float

    def bound_print_error(self, value: Real) -> float:
        """Bound the difference between a weight and its printed form."""
        return self.relative_error * fabs(value) + self.absolute_error


# Each error is half a unit in the last printed digit.
SIX_DIGITS = Precision(SINGLE_ROUNDOFF, 5e-6, 0)
SIX_DECIMALS = Precision(SINGLE_ROUNDOFF, 5e-6, 5e-7)
FOURTEEN_DIGITS = Precision(DOUBLE_ROUNDOFF, 5e-14, 5e-14)


def bound_error(magnitude: Real, operation_count: int, roundoff: float = SINGLE_ROUNDOFF) -> float:
    """Bound the error of a sum whose terms and partial sums are at most `magnitude`.

    Each addition errs by at most roundoff·magnitude. Each term has up to three roundings
    of its own (of eta, of x and of their product), which gives the factor 4.
    """
    return 4 * operation_count * roundoff * magnitude


def needs_double_precision(values: Iterable[float], digit_count: int) -> bool:
    """Whether a value is neither a float32, nor printed with this many digits or six decimals."""
    long_values = [v for v in values if v not in (float(f"{v:.{digit_count}g}"), round(v, 6))]
    return not is_single_precision([0.0, *long_values])


class Outcome(NamedTuple):
    """An accepted result: each entry of `theta`, within its tolerance."""

    theta: Vector
    tolerances: Vector
    update_count: int = 0

    def accepts(self, actual: Vector | None, precision: Precision) -> bool:
        """Whether `actual` is this result, printed with `precision`."""
        return actual is not None and all(
            fabs(value - expected) <= tolerance + precision.bound_print_error(value)
            for value, expected, tolerance in zip(actual, self.theta, self.tolerances, strict=True)
        )


@lru_cache(256)
def simplify_number(value: float, tolerance: float) -> Fraction:
    """Return the shortest decimal or simple fraction within `tolerance` of `value`."""
    for integer in 1, 0, round(value):
        if abs(integer - value) <= tolerance:
            return Fraction(integer)
    decimals = [Fraction(f"{value:.{digits}g}") for digits in range(1, 8)]
    candidates = [decimals[0], Fraction(value).limit_denominator(12), *decimals]
    return next((c for c in candidates if abs(c - value) <= tolerance), decimals[-1])

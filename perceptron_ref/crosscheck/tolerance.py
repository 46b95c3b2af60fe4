"""The one error bound, and the set of results that a case accepts."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import sqrt

from perceptron_ref._internal.rationals import sumprod

SINGLE_ROUNDOFF, DOUBLE_ROUNDOFF = 2.0**-24, 2.0**-53
RELATIVE_PRINT_ERROR = 5e-6  # half a unit in the sixth significant digit
ABSOLUTE_PRINT_ERROR = 5e-7  # half a unit in the sixth decimal

type FloatVector = Sequence[float]


def bound_error(magnitude: float, operation_count: int, roundoff: float = SINGLE_ROUNDOFF) -> float:
    """Bound the error of a sum whose terms and partial sums are at most `magnitude`.

    Each addition errs by at most roundoff·magnitude. Each term has up to three roundings
    of its own (of eta, of x and of their product), which gives the factor 4.
    """
    return 4 * operation_count * roundoff * magnitude


def bound_weight_errors(
    steps: Sequence[FloatVector],
    updates: int,
    operation_count: int,
    roundoff: float = SINGLE_ROUNDOFF,
) -> list[float]:
    """Bound the error of each entry of θ after `updates` additions of these steps."""
    max_norm = sqrt(updates * max(map(sumprod, steps, steps)))  # theorem 16
    sizes = (updates * max(map(abs, column)) for column in zip(*steps, strict=True))
    return [bound_error(min(max_norm, size), operation_count, roundoff) for size in sizes]


@dataclass(frozen=True)
class Expectation:
    """The results that a case accepts: any of `thetas`, with each entry within its tolerance."""

    thetas: Sequence[FloatVector]
    tolerances: FloatVector

    def accepts(self, actual: FloatVector | None, print_error: float = 0) -> bool:
        """`print_error` is the absolute error of an implementation that prints fixed decimals."""
        return actual is not None and any(
            all(
                abs(a - e) <= tolerance + print_error + RELATIVE_PRINT_ERROR * abs(a)
                for a, e, tolerance in zip(actual, theta, self.tolerances, strict=True)
            )
            for theta in self.thetas
        )


def simplify_number(value: float, tolerance: float) -> Fraction:
    """Return the shortest decimal or simple fraction within `tolerance` of `value`."""
    decimals = [Fraction(f"{value:.{digits}g}") for digits in range(1, 8)]
    simple = [Fraction(1), Fraction(0), decimals[0], Fraction(value).limit_denominator(12)]
    return next((c for c in simple + decimals if abs(c - value) <= tolerance), decimals[-1])

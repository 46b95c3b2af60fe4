"""The steps and the rounding errors of a hypothesis on one case, in floats.

Floats are exact on most built-in cases (theorem 15). Elsewhere a margin within its error bound
of 0 permits both decisions, and a result has a tolerance.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from math import fabs, inf, isfinite
from operator import add
from typing import NamedTuple

from perceptron_ref._internal.rationals import sumprod
from perceptron_ref.convention import Convention
from perceptron_ref.crosscheck.cases import Case
from perceptron_ref.crosscheck.verdict.hypothesis import Hypothesis, Real, Vector
from perceptron_ref.crosscheck.verdict.tolerance import (
    SINGLE_ROUNDOFF,
    Outcome,
    Precision,
    bound_error,
)

OPERATION_ERROR = bound_error(1, 1)
MAX_EXACT_MANTISSA = 16  # the cases leave float32 this much room for a factor in the steps


class UnsuitableCaseError(Exception):
    """The hypothesis permits too many results on this case, or a run that never ends."""


class Row(NamedTuple):
    """A distinct row: the vector that θ is multiplied by, and the step of an update.

    `start_size` and `start_error` are the start's share in the rounding error of its margin.
    """

    scored: Vector
    step: Vector
    y: int
    magnitudes: Vector
    start_size: float
    start_error: float


class Interval(NamedTuple):
    """Bounds on each entry of a vector."""

    low: Vector
    high: Vector


def is_short_binary(value: Real) -> bool:
    """Whether the value is a power of two times a small integer."""
    numerator, denominator = fabs(value).as_integer_ratio()
    lowest_bit = numerator & -numerator or 1
    return denominator.bit_count() == 1 and numerator < MAX_EXACT_MANTISSA * lowest_bit


@lru_cache(256)
def has_exact_steps(convention: Convention) -> bool:
    """Whether the steps are exact in float32 whenever eta is a power of two."""
    step = convention.get_step_size(Fraction(1))
    return all(map(is_short_binary, [step, convention.bias_scale, step * convention.bias_scale]))


def add_multiple(theta: Vector, factor: Real, step: Vector) -> Vector:
    """Return θ + factor·step."""
    return tuple(map(add, theta, step if factor == 1 else [factor * value for value in step]))


class FloatRun:
    """What the search of outcomes and the interval bounds share."""

    def __init__(
        self, case: Case, hypothesis: Hypothesis, start: Vector, precision: Precision
    ) -> None:
        self.convention, self.fault = convention, fault = hypothesis
        self.case = case = fault.change_case(case)
        self.start = tuple(fault.change_start(fault.restore_result(start), case))
        self.max_epochs: float = inf
        if convention.epochs != "until-converged":
            self.max_epochs = case.epochs if convention.epochs == "argument" else convention.epochs
        step_size = float(convention.step_scale) * float(convention.fixed_eta or case.eta)
        bias_scale = float(convention.bias_scale)
        self.bias_step = step_size * bias_scale
        has_exact_start = not any(start) or (case.is_small and all(map(is_short_binary, start)))
        has_exact_inputs = has_exact_start and case.is_single_precision
        self.is_exact = (
            has_exact_inputs and has_exact_steps(convention) and not fault.get_epoch_divisor
        )
        # The measured start of code that averages is itself a sum over the visits of a probe.
        probe_epochs = convention.epochs if isinstance(convention.epochs, int) else 1
        probe_visits = len(case.X) * probe_epochs if convention.averaging else 0
        self.start_errors = [
            value
            and precision.bound_print_error(value)
            + bound_error(fabs(value), probe_visits, precision.roundoff)
            for value in self.start
        ]
        # The steps may be float32 even if the start is not, so each has its own roundoff.
        start_factor = precision.roundoff / SINGLE_ROUNDOFF
        self.start_sizes = [start_factor * fabs(value) for value in self.start]
        self.rows = {}
        for z in dict.fromkeys(case.signed_rows):
            magnitudes = list(map(abs, z))
            self.rows[z] = Row(
                fault.change_scored_row(z),
                hypothesis.compute_step(z, step_size, bias_scale),
                int(z[-1]),
                magnitudes,
                sumprod(self.start_sizes, magnitudes),
                sumprod(self.start_errors, magnitudes),
            )

    def bound_margin_error(self, row: Row, changes: Vector, update_count: int) -> float:
        """Bound the error of the row's margin, if θ was never further than `changes` from θ₀."""
        if self.is_exact:
            return 0
        size: float = sumprod(changes, row.magnitudes) + row.start_size
        return row.start_error + (update_count + len(changes)) * size * OPERATION_ERROR

    def build_outcome(
        self, theta: Interval, theta_sum: Interval, changes: Vector, counts: tuple[int, int, int]
    ) -> Outcome:
        """Return the result of a run that ends after these counts of epochs, visits and updates."""
        epoch_count, visit_count, update_count = counts
        operation_count = 0 if self.is_exact else update_count
        ends: Sequence[Vector] = theta
        if self.convention.averaging and visit_count:
            idle_visits = 0
            if self.convention.averaging == "all-epochs" and self.max_epochs < inf:
                idle_visits = int(self.max_epochs - epoch_count) * len(self.case.X)
            visit_count += idle_visits
            operation_count += visit_count
            ends = []
            for total, last in zip(theta_sum, theta, strict=True):
                mean = [value / visit_count for value in add_multiple(total, idle_visits, last)]
                ends.append(self.fault.change_mean(mean, self.start, last, visit_count))
        errors = [
            error + bound_error(change + size, operation_count)
            for change, size, error in zip(
                changes, self.start_sizes, self.start_errors, strict=True
            )
        ]
        middle = [(low + high) / 2 for low, high in zip(*ends, strict=True)]
        radii = [fabs(high - low) / 2 + e for low, high, e in zip(*ends, errors, strict=True)]
        if not isfinite(sum(radii)):
            raise UnsuitableCaseError
        tolerances = list(map(fabs, self.fault.change_result(radii)))
        return Outcome(self.fault.change_result(middle), tolerances, update_count)

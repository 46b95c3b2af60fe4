"""Bound the results of a shuffled run over all orders, without listing them.

A margin is linear in the number of updates that each distinct row has made. So bounds on those
counts give bounds on each margin, and these give the bounds on the counts an epoch later. They
hold on any case, and are narrow on a structured one.
"""

from collections import Counter
from dataclasses import replace
from math import fabs, inf
from operator import add, gt

from perceptron_ref._internal.rationals import sumprod
from perceptron_ref.crosscheck.verdict.float_run import (
    OPERATION_ERROR,
    FloatRun,
    Interval,
    UnsuitableCaseError,
)
from perceptron_ref.crosscheck.verdict.hypothesis import StopRule
from perceptron_ref.crosscheck.verdict.tolerance import Outcome

type Counts = list[int]  # one number for each distinct row


def is_linear(run: FloatRun) -> bool:
    """Whether the margins are linear in the update counts, and each update raises its own."""
    has_gains = all(sumprod(row.step, row.scored) > 0 for row in run.rows.values())
    return has_gains and not run.fault.change_margin and not run.fault.apply_step


class _MarginBound:
    """An upper bound on each row's margin for `sign` +1, and a lower bound for -1.

    The row's own updates are omitted. Each term is widened by its rounding error, twice, since
    those updates are as large as the other terms when the margin crosses 0.
    """

    def __init__(self, run: FloatRun, max_updates: float, sign: int) -> None:
        self.rows = list(run.rows.values())
        self.count_updates = replace(run.convention, order="repeat").count_updates
        error = 0 if run.is_exact else 2 * OPERATION_ERROR * (max_updates + len(run.start))
        self.start_margins = [
            sumprod(run.start, row.scored) + sign * (row.start_error + error * row.start_size)
            for row in self.rows
        ]
        self.gains = [sumprod(row.step, row.scored) for row in self.rows]
        step_sizes = [list(map(fabs, row.step)) for row in self.rows]
        self.raises = []
        self.drops = []
        for index, row in enumerate(self.rows):
            effects = [
                sumprod(other.step, row.scored) + sign * error * sumprod(sizes, row.magnitudes)
                for other, sizes in zip(self.rows, step_sizes, strict=True)
            ]
            effects[index] = 0
            self.raises.append([max(effect, 0) for effect in effects])
            self.drops.append([min(effect, 0) for effect in effects])

    def count_needed(self, raising: Counts, dropping: Counts) -> Counts:
        """Return the count at which each row is correct, given the counts of the other rows."""
        needed = []
        for index, row in enumerate(self.rows):
            margin = self.start_margins[index] + sumprod(self.raises[index], raising)
            margin += sumprod(self.drops[index], dropping)
            needed.append(self.count_updates(margin, row.y, self.gains[index]))
        return needed


class CountBounds:
    """`low` and `high` bound the update count of each distinct row."""

    def __init__(self, run: FloatRun) -> None:
        self.run = run
        self.copy_counts = list(Counter(run.case.signed_rows).values())
        max_updates = len(run.case.X) * (
            run.case.epochs if run.max_epochs == inf else run.max_epochs
        )
        self.upper_margins = _MarginBound(run, max_updates, 1)
        self.lower_margins = _MarginBound(run, max_updates, -1)
        self.columns = list(zip(*(row.step for row in run.rows.values()), strict=True))
        self.column_sizes = [list(map(abs, column)) for column in self.columns]

    def list_outcomes(self) -> list[Outcome]:
        """Return a range of results for each epoch in which the run can end."""
        run = self.run
        row_count = len(run.case.X)
        low = high = low_sum = high_sum = [0] * len(self.copy_counts)
        outcomes = []
        epoch = 0
        while True:
            epoch += 1
            if epoch > run.case.epochs and run.max_epochs == inf:
                raise UnsuitableCaseError
            new_high = self._raise_high(low, high)
            needed = self.upper_margins.count_needed(new_high, low)
            new_low = list(map(max, low, map(min, map(add, low, self.copy_counts), needed)))
            if run.convention.averaging:
                # Over the epoch's visits, a count is least if its updates come last.
                low_sum = [
                    total + row_count * old + _sum_integers(new - old)
                    for total, old, new in zip(low_sum, low, new_low, strict=True)
                ]
                high_sum = [
                    total + row_count * new - _sum_integers(new - old - 1)
                    for total, old, new in zip(high_sum, high, new_high, strict=True)
                ]
            can_converge = not any(map(gt, needed, high))
            is_last = epoch == run.max_epochs or (new_high == low)
            if not run.convention.averaging:
                is_last |= (new_low, new_high) == (low, high)
            low, high = new_low, new_high
            if is_last or can_converge or run.fault.stop_rule is StopRule.ANY_EPOCH:
                visit_count = epoch * row_count
                theta = self._bound_weights(1, low, high)
                theta_sum = self._bound_weights(visit_count, low_sum, high_sum)
                counts = epoch, visit_count, sum(high)
                changes = [sumprod(sizes, high) for sizes in self.column_sizes]
                outcomes.append(run.build_outcome(theta, theta_sum, changes, counts))
            if is_last:
                return outcomes

    def _raise_high(self, low: Counts, high: Counts) -> Counts:
        """Return the least bounds that no row can be the first to exceed in this epoch."""
        limits = list(map(add, high, self.copy_counts))
        while True:
            needed = self.lower_margins.count_needed(low, high)
            raised = list(map(max, high, map(min, limits, needed)))
            if raised in (high, limits):
                return raised
            high = raised

    def _bound_weights(self, start_factor: int, low: Counts, high: Counts) -> Interval:
        """Bound start_factor·θ₀ + Σ counts[i]·step[i]."""
        lows = []
        highs = []
        for start, column, sizes in zip(
            self.run.start, self.columns, self.column_sizes, strict=True
        ):
            middle = start_factor * start + (sumprod(column, low) + sumprod(column, high)) / 2
            radius = (sumprod(sizes, high) - sumprod(sizes, low)) / 2
            lows.append(middle - radius)
            highs.append(middle + radius)
        return Interval(lows, highs)


def _sum_integers(count: int) -> int:
    return count * (count + 1) // 2

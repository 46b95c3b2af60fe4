"""Bound the results of a shuffled run over all orders, without listing them.

A margin is linear in the number of updates that each distinct row has made. So bounds on those
counts give bounds on each margin, and these give the bounds on the counts an epoch later. They
hold on any case, and are narrow on a structured one.
"""

from collections import Counter
from dataclasses import replace
from math import inf
from operator import add, gt

from perceptron_ref._internal.rationals import sumprod
from perceptron_ref.crosscheck.verdict.float_run import FloatRun, Interval, UnsuitableCaseError
from perceptron_ref.crosscheck.verdict.hypothesis import StopRule, Vector
from perceptron_ref.crosscheck.verdict.tolerance import Outcome

type Counts = list[int]  # one number for each distinct row


def is_linear(run: FloatRun) -> bool:
    """Whether the margins are linear in the update counts, and each update raises its own."""
    has_gains = all(sumprod(row.step, row.scored) > 0 for row in run.rows.values())
    return has_gains and not run.fault.change_margin and not run.fault.apply_step


class CountBounds:
    """`low` and `high` bound the update count of each distinct row."""

    def __init__(self, run: FloatRun) -> None:
        self.run = run
        self.rows = list(run.rows.values())
        self.copy_counts = list(Counter(run.case.signed_rows).values())
        self.count_needed = replace(run.convention, order="repeat").count_updates
        self.start_margins = [sumprod(run.start, row.scored) for row in self.rows]
        # effects[i][j] is what an update on row j adds to the margin of row i.
        effects = [[sumprod(other.step, row.scored) for other in self.rows] for row in self.rows]
        self.gains = []
        for index, values in enumerate(effects):
            self.gains.append(values[index])
            values[index] = 0
        self.raises = [[max(value, 0) for value in values] for values in effects]
        self.drops = [[min(value, 0) for value in values] for values in effects]
        self.columns = list(zip(*(row.step for row in self.rows), strict=True))
        self.column_sizes = [list(map(abs, column)) for column in self.columns]

    def list_outcomes(self) -> list[Outcome]:
        """Return a range of results for each epoch in which the run can end."""
        run = self.run
        row_count = len(run.case.X)
        low = high = low_sum = high_sum = [0] * len(self.rows)
        outcomes = []
        epoch = 0
        while True:
            epoch += 1
            if epoch > run.case.epochs and run.max_epochs == inf:
                raise UnsuitableCaseError
            new_high = self._raise_high(low, high)
            needed = self._count_needed_updates(new_high, low, sign=1)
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
                changes = self._bound_changes(high)
                outcomes.append(run.build_outcome(theta, theta_sum, changes, counts))
            if is_last:
                return outcomes

    def _raise_high(self, low: Counts, high: Counts) -> Counts:
        """Return the least bounds that no row can be the first to exceed in this epoch."""
        limits = list(map(add, high, self.copy_counts))
        while True:
            needed = self._count_needed_updates(low, high, sign=-1)
            raised = list(map(max, high, map(min, limits, needed)))
            if raised in (high, limits):
                return raised
            high = raised

    def _count_needed_updates(self, raising: Counts, dropping: Counts, sign: int) -> Counts:
        """Return the count at which each row is correct, given counts of the other rows.

        The rounding error of a margin is added with `sign`.
        """
        needed = []
        changes = self._bound_changes(list(map(max, raising, dropping)))
        for index, row in enumerate(self.rows):
            margin = self.start_margins[index] + sumprod(self.raises[index], raising)
            margin += sumprod(self.drops[index], dropping)
            if margin:  # a margin of exactly 0 is that of a zero start, which is not rounded
                margin += sign * self.run.bound_margin_error(row, changes, sum(dropping))
            needed.append(self.count_needed(margin, row.y, self.gains[index]))
        return needed

    def _bound_changes(self, high: Counts) -> Vector:
        return [sumprod(sizes, high) for sizes in self.column_sizes]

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

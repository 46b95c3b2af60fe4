"""The first epoch and the first visit at which the subject leaves the exact run."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import hypot, sqrt
from typing import NamedTuple

from perceptron_ref.convention import Convention
from perceptron_ref.crosscheck.cases import Case, convert_theta
from perceptron_ref.crosscheck.verdict.baseline import Baseline
from perceptron_ref.crosscheck.verdict.tolerance import SINGLE_ROUNDOFF, Outcome, bound_error
from perceptron_ref.model import Model
from perceptron_ref.training import Run

MAX_UNROLLED_VALUES = 200_000
MAX_STEP_SHARE = 1 / 4  # a larger error could be a missing update


class Divergence(NamedTuple):
    """The other fields are None if no single visit could be isolated.

    `prefix` is one epoch over the visits up to that one, and `margin` is from the exact run.
    It `is_decision` if the opposite decision there gives the subject's result.
    """

    epoch: int
    row: int | None = None
    margin: Fraction | None = None
    prefix: Case | None = None
    is_decision: bool = False


def is_incremental(convention: Convention) -> bool:
    """Whether one more row in a single epoch is one more step from the earlier result."""
    is_online = convention.order in {"given", "repeat"} and not convention.averaging
    return is_online and convention.epochs in {"argument", 1}


def find_first(predicate: Callable[[int], bool], limit: int) -> int:
    """Return the first count from 1 that satisfies `predicate`, which `limit` is known to."""
    high = 1
    while high < limit and not predicate(high):
        high *= 2
    low = high // 2 + 1
    return low + bisect_left(range(low, min(high, limit)), True, key=predicate)


@dataclass(frozen=True)
class ExactComparison:
    """Compares the subject with `train`, from the start that it has on `case`."""

    baseline: Baseline
    case: Case

    @cached_property
    def start(self) -> Model:
        """The measured start, or zero."""
        return convert_theta(self.baseline.get_start(self.case))

    def train(self, case: Case) -> Run:
        """Return the exact run on a variation of the case."""
        return case.train(self.baseline.convention, self.start)

    def agrees(self, case: Case, run: Run, roundoff: float = SINGLE_ROUNDOFF) -> bool:
        """Whether the subject's result is that of `run`, up to accumulated rounding."""
        convention = self.baseline.convention
        precision = self.baseline.profile.precision
        step = float(convention.get_step_size(Fraction(case.eta)))
        steps = [step * max(map(abs, column)) for column in zip(*case.X, strict=True)]
        steps.append(step * float(convention.bias_scale))
        operation_count = run.updates + (run.epochs * len(case.X) if convention.averaging else 0)
        max_change = sqrt(run.updates) * hypot(*steps)  # theorem 16
        tolerances = []
        for size, start in zip(steps, map(float, self.start.theta), strict=True):
            magnitude = abs(start) + min(max_change, run.updates * size)
            error = bound_error(magnitude, operation_count, roundoff) + precision.absolute_error
            start_error = start and precision.bound_print_error(start)
            tolerances.append(min(error, MAX_STEP_SHARE * size) + start_error)
        outcome = Outcome(list(map(float, run.model.theta)), tolerances)
        theta = self.baseline.subject.get_theta(case)
        return outcome.accepts(theta, precision._replace(absolute_error=0))

    def _differs(self, case: Case) -> bool:
        is_accepted = self.baseline.subject.get_theta(case)
        return bool(is_accepted) and not self.agrees(case, self.train(case))

    def find_divergence(self) -> Divergence | None:
        """Locate a difference by calls with fewer epochs and fewer rows.

        Runs that differ and then meet again can be located later than their first difference.
        """
        case = self.case
        if self.baseline.convention.epochs != "argument":
            return None
        epoch = find_first(lambda count: self._differs(replace(case, epochs=count)), case.epochs)
        case = replace(case, epochs=epoch)
        can_unroll = is_incremental(self.baseline.convention) and case.cost <= MAX_UNROLLED_VALUES
        return (can_unroll and self._find_visit(case)) or Divergence(epoch)

    def _find_visit(self, case: Case) -> Divergence | None:
        """Find the first wrong visit of the last epoch."""
        convention = self.baseline.convention
        get_theta = self.baseline.subject.get_theta
        unrolled = case.unroll_epochs()
        offset = len(unrolled.X) - len(case.X)

        def get_prefix(row_count: int) -> Case:
            return unrolled.select_rows(range(offset + row_count))

        # Code that treats the end of an epoch specially cannot be unrolled.
        if get_theta(unrolled) != get_theta(case) or (offset and self._differs(get_prefix(0))):
            return None
        row = find_first(lambda count: self._differs(get_prefix(count)), len(case.X)) - 1
        previous = get_prefix(row)
        prefix = get_prefix(row + 1)
        before = self.train(previous).model if previous.X else self.start
        run = self.train(prefix)
        x = case.data.get_features(row)
        step_size = convention.get_step_size(case.get_options(convention).eta)
        updated = Model(*convention.update(before.w, before.b, x, case.y[row], step_size))
        opposite = replace(
            run, model=updated if run.model == before else before, updates=run.updates + 1
        )
        is_decision = self.agrees(prefix, opposite)
        is_before_known = get_theta(previous) if previous.X else not self.baseline.profile.has_start
        if not get_theta(prefix) or not (is_decision or is_before_known):
            return None
        return Divergence(case.epochs, row, before.margin(x, case.y[row]), prefix, is_decision)

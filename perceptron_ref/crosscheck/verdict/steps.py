"""The one judge of a step, for `audit` and for the first wrong step of `check`."""

from dataclasses import dataclass
from fractions import Fraction
from math import fabs
from typing import NamedTuple

from perceptron_ref import spec
from perceptron_ref._internal.rationals import sumprod
from perceptron_ref.crosscheck.cases import is_single_precision
from perceptron_ref.crosscheck.report import Stage, Visit
from perceptron_ref.crosscheck.verdict.float_run import add_multiple
from perceptron_ref.crosscheck.verdict.hypothesis import Hypothesis, Real, Vector
from perceptron_ref.crosscheck.verdict.tolerance import Precision, bound_error
from perceptron_ref.model import Model

MAX_PRINT_SHARE = 1 / 8  # an error of printing is excused only up to this share of the step


class ObservedStep(NamedTuple):
    """θ before and after a visit to the row z = y·(x, 1), which has index `row`.

    `scoring` is `before`, or under order="batch" θ at the start of the epoch. Under
    order="repeat", a step `is_partial` if the next one continues its visit.
    """

    row: int
    z: spec.Vector
    scoring: spec.Vector
    before: spec.Vector
    after: spec.Vector
    is_partial: bool = False


def _build_model(theta: Vector) -> Model:
    return Model(theta[:-1], theta[-1])


@dataclass(frozen=True)
class StepRule:
    """What a hypothesis does in one visit. `precision` is None for exact numbers."""

    hypothesis: Hypothesis
    eta: Fraction
    precision: Precision | None

    def _bound_error(self, value: Real, step_length: Real) -> float:
        if not self.precision:
            return 0
        print_error = min(self.precision.bound_print_error(value), MAX_PRINT_SHARE * step_length)
        return bound_error(fabs(value), 1, self.precision.roundoff) + print_error

    def _compute_step(self, z: Vector) -> Vector:
        convention = self.hypothesis.convention
        step_size = convention.get_step_size(self.eta)
        return self.hypothesis.compute_step(z, step_size, convention.bias_scale)

    def _matches_updates(self, observed: ObservedStep, step: Vector, count: int) -> bool:
        """Whether `count` updates lead to the observed state."""
        if not count:
            return observed.after == observed.before
        expected = add_multiple(observed.before, count, step)
        if apply_step := self.hypothesis.fault.apply_step:
            expected = apply_step(observed.before, step, sumprod(observed.scoring, observed.z))
        length = max(map(fabs, step))
        return all(
            new == actual
            or fabs(new - actual)
            < count * sum(self._bound_error(value, length) for value in (old, new, actual))
            for old, new, actual in zip(observed.before, expected, observed.after, strict=True)
        )

    def accepts(self, observed: ObservedStep, *, near_ties: bool = True) -> bool:
        """With `near_ties`, a margin within rounding error of 0 may have either decision."""
        convention, fault = self.hypothesis
        z = observed.z
        y = int(z[-1])
        step = self._compute_step(z)
        margin = sumprod(observed.scoring, fault.change_scored_row(z))
        margins: set[Real] = {margin}
        if fault.change_margin:
            margins = {fault.change_margin(margin, y)}
        elif near_ties and not is_single_precision(list(map(float, [*observed.scoring, *z]))):
            length = max(map(fabs, step))
            errors = [value and self._bound_error(value, length) for value in observed.scoring]
            slack = len(z) * sumprod(errors, map(fabs, z))
            margins |= {margin - slack, margin + slack}
        gain = sumprod(step, z) if convention.order == "repeat" else 1
        counts = {convention.count_updates(value, y, gain) for value in margins}
        if observed.is_partial:
            counts |= {min(count, 1) for count in counts}
        return any(self._matches_updates(observed, step, count) for count in counts)

    def describe_visit(self, observed: ObservedStep) -> Visit:
        """Return the observed step beside the expected one."""
        row, z, scoring, before, after, _ = observed
        y = int(z[-1])
        margin = spec.dot(scoring, z)
        step = self._compute_step(z)
        count = self.hypothesis.convention.count_updates(margin, y, sumprod(step, z))
        stage: Stage | None = "update"
        if after == before:  # a wrong decision, a skipped row and a lost update all look like this
            stage = None
        elif not count and self._matches_updates(observed, step, 1):
            stage = "decision"
        return Visit(
            row,
            [y * value for value in z[:-1]],
            y,
            margin,
            _build_model(before),
            _build_model(add_multiple(before, count, step)),
            _build_model(after),
            stage,
        )

"""Estimate the numeric fields of a convention. An estimate is only ever a candidate.

Every probe is separable, so that code which runs until convergence ends on it.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from operator import sub

from perceptron_ref.convention import Convention, Epochs
from perceptron_ref.crosscheck.cases import Case, build_case, build_star
from perceptron_ref.crosscheck.verdict.baseline import Baseline
from perceptron_ref.crosscheck.verdict.selection import SLOW_PAIR
from perceptron_ref.crosscheck.verdict.start import Profile
from perceptron_ref.crosscheck.verdict.tolerance import SIX_DECIMALS, simplify_number

# One update separates these rows, from any start.
STEP_PROBE = build_case([[2**14], [-(2**14)], [2**14]], [1, -1, 1], 16, 2)
STAR_LENGTH = 8192
SHORT_RUN, LONG_RUN = 5, 45  # epochs; the order and the start change a count by less than 5
ESTIMATE_ERROR = 6 * SIX_DECIMALS.relative_error  # of a ratio between printed results


class Measurements:
    """What the subject does on the probes."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.probe = self._choose_labels(STEP_PROBE)
        self.change = self._measure_change(self.probe)
        large_change = self._measure_change(replace(self.probe, eta=self.probe.eta**2))
        self.ignores_eta = abs(large_change[0]) < 2 * abs(self.change[0])

    def _measure_change(self, case: Case) -> list[float]:
        start = self.profile.get_start(case)
        return list(map(sub, self.profile.subject.get_theta(case) or start, start))

    def _choose_labels(self, case: Case) -> Case:
        """Return the labeling that changes the weights more. The start may separate the other."""
        case = self.profile.subject.resize_case(case)
        return max(case, case.negate_labels(), key=lambda c: max(map(abs, self._measure_change(c))))

    def solve_step_sizes(self, baseline: Baseline) -> Iterator[Convention]:
        """Yield the baseline's convention with each pair of step sizes that fits the probe.

        The baseline has steps of 1. On the probe, the change in w is proportional to the step
        size, and that in b to its product with `bias_scale`.
        """
        start = self.profile.get_start(self.probe)
        largest = max(range(len(start)), key=lambda index: abs(self.change[index]))
        solutions: dict[tuple[Fraction, Fraction], None] = {}
        for outcome in baseline.list_outcomes(self.probe):
            unit = list(map(sub, outcome.theta, start))
            step = self.change[largest] / unit[largest] if unit[largest] else 0
            if step > 0:
                step_size = simplify_number(step, ESTIMATE_ERROR * step)
                bias_scale = Fraction(1)
                if unit_bias := step * unit[-1]:
                    bias = abs(self.change[-1]) + abs(start[-1])
                    error = ESTIMATE_ERROR * bias + 2 * SIX_DECIMALS.absolute_error
                    bias_scale = simplify_number(
                        self.change[-1] / unit_bias, error / abs(unit_bias)
                    )
                # A fault may distort the bias step, so its simplest value is a candidate too.
                solutions[step_size, Fraction(1)] = solutions[step_size, abs(bias_scale)] = None
        for step_size, bias_scale in solutions:
            if self.ignores_eta:
                yield replace(baseline.convention, fixed_eta=step_size, bias_scale=bias_scale)
            else:
                yield replace(baseline.convention, step_scale=step_size, bias_scale=bias_scale)

    def count_epochs(self) -> float | None:
        """Count one row's updates by w[1]: None if that follows `epochs`, inf at convergence.

        Under order="repeat" the star converges at once, so the pair is for that order.
        """
        if self.profile.subject.feature_count == 1:
            return None
        star = self._choose_labels(build_star(1, 1, SHORT_RUN, STAR_LENGTH))
        w0, w1, *_, b = self._measure_change(star)
        step = abs(w0 - w1) / STAR_LENGTH
        # A fault can distort this step. A batch has up to three on the probe, and a mean fewer.
        probe_step = abs(self.change[0]) / self.probe.X[0][0] / (self.ignores_eta or self.probe.eta)
        if not w1 or not probe_step / 4 < step < 4 * probe_step:
            return None
        bias_scale = abs(b / w1)
        pair = self.profile.subject.resize_case(SLOW_PAIR)
        # A mean has about half of the count at convergence.
        for case, converged_count in (star, STAR_LENGTH / (2 + bias_scale)), (pair, pair.X[0][0]):
            short, long = (
                abs(self._measure_change(replace(case, epochs=epochs))[1]) / step
                for epochs in (SHORT_RUN, LONG_RUN)
            )
            if abs(long - short) > SHORT_RUN + ESTIMATE_ERROR * long:
                return None
            if long < 0.45 * converged_count:
                return long
        return float("inf")


def list_epoch_values(count: float | None, is_averaged: bool) -> list[Epochs]:
    """Return the values of `epochs` that a count suggests, the likeliest first."""
    if count is None:
        return ["argument"]
    if count == float("inf"):
        return ["until-converged"]
    estimate = round(2 * count if is_averaged else count)
    counts = [estimate + offset for offset in (0, 1, -1, 2, -2) if estimate + offset > 0]
    # A fault can keep the count small in code that does follow `epochs`.
    return [*sorted(counts, key=lambda value: len(str(value).rstrip("0"))), "argument"]

"""Measurements that are independent of the tie rule, the order and the averaging.

Every probe is separable, so that code which runs until convergence ends on it.
"""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from math import inf

from perceptron_ref._internal.validation import LabelPair
from perceptron_ref.convention import Convention
from perceptron_ref.crosscheck.adapters import BASE_TIMEOUT, Subject, SubjectTimeoutError
from perceptron_ref.crosscheck.baseline import START_BOUND_FACTOR, Baseline, Profile
from perceptron_ref.crosscheck.cases import Case, build_case
from perceptron_ref.crosscheck.comparison import MAX_ATTEMPTS
from perceptron_ref.crosscheck.invocation import SubjectError
from perceptron_ref.crosscheck.tolerance import ABSOLUTE_PRINT_ERROR, simplify_number

# The second feature is lost by code that prints fixed decimals, and the third shows the start.
FIRST_PROBE = build_case([[1, 2**-100, 0], [-2, -(2**-100), 0]], [1, -1], 1, 2)
LONG_ROW = 64
TINY_ETA, HUGE_FEATURE = 2.0**-50, 2.0**60
MAX_SCALE = 2**22  # no intended step_scale or start is larger


class KeptStateError(Exception):
    """The code keeps weights between calls, when given these `labels`."""

    def __init__(self, labels: LabelPair) -> None:
        super().__init__("the result of a call depends on the calls before it")
        self.labels = labels


def measure_probe_timeout(subject: Subject) -> float:
    """Return a short timeout, for a probe that hangs code which expects other labels.

    The call has only positive labels, which suit all code, and loads whatever is lazy.
    """
    start_time = time.monotonic()
    try:
        subject.run_cases([build_case([[1, 0, 0], [2, 0, 0]], [1, 1], 1, 2)], (-1, 1))
    except SubjectTimeoutError:
        raise
    except SubjectError:  # an estimator may refuse one class
        pass
    return min(0.4 + 5 * (time.monotonic() - start_time), subject.timeout or BASE_TIMEOUT)


def _run_probes(
    baseline: Baseline, cases: Sequence[Case], timeout: float | None = None
) -> list[list[float]]:
    """Return θ for each case. A reply without one ends the check."""
    try:
        replies = baseline.run_cases(cases, timeout)
    except SubjectTimeoutError:
        if not timeout or baseline.convention.labels != (-1, 1):
            raise
        replies = baseline.run_cases(cases, 4 * timeout)  # a delay must not suggest other labels
    thetas = []
    for case, reply in zip(cases, replies, strict=True):
        if reply.theta is None:
            raise SubjectError(reply.error, case.build_request(baseline.convention.labels))
        thetas.append([0.0] * len(reply.theta) if reply.error else reply.theta)
    return thetas


def _amplify_probe(baseline: Baseline, case: Case) -> Case:
    """Amplify a case before the step size is known, as if it were small."""
    fixed_eta = 2**-7 if baseline.profile.ignores_eta else None
    return baseline.replace_fields(step_scale=2**-7, fixed_eta=fixed_eta).amplify_case(case)


def updates_on_negative_rows(baseline: Baseline, timeout: float | None) -> bool:
    """Code that multiplies by a label of 0 never changes the weight of this second feature."""
    case = _amplify_probe(baseline, build_case([[2, 0], [1, 1], [2, 0]], [1, -1, 1], 1, 3))
    cases = [case, case.select_rows([0, 1])]  # a fault may skip or overwrite the negative row
    thetas = _run_probes(baseline, cases * 8, timeout)  # a random start may separate the rows
    return any(abs(theta[1]) > baseline.start_bounds[0] for theta in thetas)


def measure_profile(baseline: Baseline, timeout: float | None = None) -> Baseline:
    """Return the baseline with the start and the printing measured, or raise KeptStateError."""
    readable = build_case([[1, 2, 0], [-2, 1, 0]], [1, -1], 1, 2)  # an error shows this input
    _, first = _run_probes(baseline, [readable, FIRST_PROBE], timeout)
    huge = build_case([[2**20, 0, 2**20], [-(2**20), 0, -(2**20)]], [1, -1], 2**20, 1)
    with suppress(SubjectError):  # an overflow here is diagnosed on the built-in cases
        later = _run_probes(baseline, [huge, FIRST_PROBE, huge.negate_labels(), FIRST_PROBE])
        if any(abs(a - b) > 2**14 for t in later[1::2] for a, b in zip(t, first, strict=True)):
            raise KeptStateError(baseline.convention.labels)
    # Columns of zeros keep their start. So does b, since one update with a negligible eta
    # separates such long rows.
    features = HUGE_FEATURE, -HUGE_FEATURE
    cases = [
        build_case([[x] + [0] * (width - 1) for x in features], [y, -y], TINY_ETA, 1)
        for width in [5] * 7 + [9, 1031]
        for y in (1, -1)
    ]
    thetas = [r.theta for r in baseline.run_cases(cases) if r.theta and not r.error] or [[0.0] * 6]
    first_step = max(abs(theta[0]) for theta in thetas) / (TINY_ETA * HUGE_FEATURE)
    ignores_eta = first_step > MAX_SCALE
    # The slice omits the entries that a misplaced bias could move an update into.
    weight_bound = _bound_start(value for theta in thetas for value in theta[2:-2])
    # If eta is ignored, only a start that already separates the rows shows the initial b.
    max_weight = MAX_SCALE * TINY_ETA * HUGE_FEATURE
    biases = [theta[-1] for theta in thetas if abs(theta[0]) <= max_weight]
    # Failing that, so does a b that is not one step.
    step = first_step * TINY_ETA
    biases = biases or [b for *_, b in thetas if abs(abs(b) - step) > step / 1000]
    bias_bound = _bound_start(biases)
    print_error = ABSOLUTE_PRINT_ERROR if weight_bound or (first[0] and not first[1]) else 0.0
    bias_bound = bias_bound and max(weight_bound, bias_bound)
    profile = Profile(print_error, weight_bound, bias_bound, ignores_eta, first_step)
    return replace(baseline, profile=profile)


def _bound_start(values: Iterable[float]) -> float:
    largest = max(map(abs, values), default=0)
    return START_BOUND_FACTOR * min(largest, MAX_SCALE) if largest > 1024 * TINY_ETA else 0.0


def measure_steps(baseline: Baseline) -> Convention | None:
    """Return the convention with its step sizes measured, or None if the weights never change."""
    ignores_eta = baseline.profile.ignores_eta
    # On this star, w[0] - w[1] is LONG_ROW·step if the long row updates at the first visit,
    # and less otherwise. w[1] counts the short row's updates, and b follows from both.
    star = _amplify_probe(baseline, build_case([[LONG_ROW, 0], [1, 1]], [1, -1], 1, 12))
    thetas = _run_probes(baseline, [star, star.negate_labels()] * 24)
    w0, w1, b = max(thetas, key=lambda theta: abs(theta[0] - theta[1]))
    length, eta = star.X[1][0], 1 if ignores_eta else star.eta
    if not (step := abs(w0 - w1) / LONG_ROW / length / eta):
        return None
    step_size = simplify_number(step, 3e-5 * step) or Fraction(1)
    convention = replace(baseline.convention, step_scale=step_size)
    if ignores_eta:
        scale = Fraction(2 if step_size == 2 else 1)
        convention = replace(convention, step_scale=scale, fixed_eta=step_size / scale)
    if unit_bias := ((w0 - w1) / LONG_ROW + w1) / length:
        noise = 3e-5 * abs(b) + baseline.start_bounds[1] + baseline.profile.print_error
        bias_scale = simplify_number(b / unit_bias, noise / abs(unit_bias))
        convention = replace(convention, bias_scale=abs(bias_scale))
    return convention


def measure_epochs(baseline: Baseline) -> float | None:
    """Count one row's updates by w[1]. Return None if that depends on `epochs`.

    Under order="repeat" the star converges at once, so the second probe is for that order.
    """
    star = build_case([[2**14, 0], [1, 1]], [1, -1], 1, 5)
    pair = build_case([[127, 1], [128, 0]], [-1, 1], 1, 5)
    is_random, bias_scale = baseline.convention.start == "random", baseline.convention.bias_scale
    for probe, converged_count in (star, 0.45 * 2**14 / (2 + bias_scale)), (pair, 25):
        case = baseline.amplify_case(probe)
        unit = baseline.get_step_size(case.eta) * max(x[1] for x in case.X)
        for _ in range(MAX_ATTEMPTS):  # a random start may separate the rows
            thetas = _run_probes(baseline, [case, replace(case, epochs=45)])
            short, long = (abs(theta[1]) / unit for theta in thetas)
            if min(short, long) > 0.1 or not is_random:
                break
            case = case.negate_labels()
        if abs(long - short) > 3 + short / 1000 or (is_random and short < 0.1):
            return None
        if long < converged_count:
            return max(short, long)
    return inf

"""Observe a wrong step as two calls that differ by one row.

The step is judged from what the first call returned. The measured start is not used for that,
because a fault can distort it.
"""

from collections.abc import Iterable
from dataclasses import replace
from math import copysign
from typing import NamedTuple

from perceptron_ref.crosscheck.cases import Case, build_case, convert_float, convert_theta
from perceptron_ref.crosscheck.report import Visit
from perceptron_ref.crosscheck.verdict.baseline import Baseline
from perceptron_ref.crosscheck.verdict.divergence import (
    MAX_UNROLLED_VALUES,
    find_first,
    is_incremental,
)
from perceptron_ref.crosscheck.verdict.hypothesis import Hypothesis
from perceptron_ref.crosscheck.verdict.steps import ObservedStep, StepRule
from perceptron_ref.crosscheck.verdict.tolerance import SINGLE_ROUNDOFF

# No line separates these rows, so their order and every epoch matter.
NOISY_CASE = build_case(
    [[2, 1], [1, -3], [-2, 2], [3, 2], [-1, -2], [1, 1], [-3, 1], [2, -1]],
    [1, -1, -1, -1, 1, 1, 1, -1],
    0.5,
    2,
)
CORRECT_ROW_LENGTH = 1024
MAX_CASES = 8
MAX_STEPS = 8  # after the first prefix that differs


class WrongStep(NamedTuple):
    """The visit is to the last row of `case`. It `is_first` if all shorter calls were correct."""

    case: Case
    visit: Visit
    is_first: bool


def adds_rows(baseline: Baseline) -> bool:
    """Whether calls show that the subject trains on one row after another."""
    subject = baseline.subject
    case = subject.resize_case(NOISY_CASE)
    theta = is_incremental(baseline.convention) and subject.get_theta(case)
    if not theta:
        return False
    if baseline.convention.epochs == "argument":
        return theta == subject.get_theta(case.unroll_epochs())
    # With a single epoch, a last row that is clearly correct must change nothing.
    x = [copysign(CORRECT_ROW_LENGTH, weight) for weight in theta[:-1]]
    return theta == subject.get_theta(build_case([*case.X, x], [*case.y, 1], case.eta, 1))


def list_wrong_steps(baseline: Baseline, mismatches: list[Case], has_rule: bool) -> list[WrongStep]:
    """Return wrong steps that two calls show. Without `has_rule`, the reference judges them."""
    prefixes: list[Case] = []
    for case in [*mismatches[:MAX_CASES], baseline.subject.resize_case(NOISY_CASE)]:
        if 0 < case.cost <= MAX_UNROLLED_VALUES:
            is_single = baseline.convention.epochs == 1
            unrolled = replace(case, epochs=1) if is_single else case.unroll_epochs()
            prefixes += _list_prefixes(baseline, unrolled)
    return list(filter(None, (_judge_last_row(baseline, prefix, has_rule) for prefix in prefixes)))


def _list_prefixes(baseline: Baseline, case: Case) -> Iterable[Case]:
    """Return the first prefixes of at least two rows whose result is not accepted."""

    def differs(row_count: int) -> bool:
        prefix = case.select_rows(range(row_count))
        return bool(baseline.subject.get_theta(prefix)) and baseline.evaluate_case(prefix) is False

    short_counts = range(1, min(len(case.X), MAX_STEPS) + 1)
    baseline.subject.prefetch_replies(case.select_rows(range(count)) for count in short_counts)
    first = max(2, find_first(differs, len(case.X)))
    row_counts = filter(differs, range(first, len(case.X) + 1)[:MAX_STEPS])
    return (case.select_rows(range(row_count)) for row_count in row_counts)


def _judge_last_row(baseline: Baseline, case: Case, has_rule: bool) -> WrongStep | None:
    row = len(case.X) - 1
    previous = case.select_rows(range(row))
    before, after = map(baseline.subject.get_theta, [previous, case])
    if not before or not after:
        return None
    z, before_theta, after_theta = (
        list(map(convert_float, values)) for values in (case.signed_rows[-1], before, after)
    )
    observed = ObservedStep(row, z, before_theta, before_theta, after_theta)
    precision = baseline.profile.precision._replace(roundoff=SINGLE_ROUNDOFF)
    rule = StepRule(Hypothesis(baseline.convention), convert_float(case.eta), precision)
    visit = rule.describe_visit(observed)
    if has_rule:
        earlier = (case.select_rows(range(count)) for count in range(1, len(case.X)))
        is_first = row <= MAX_STEPS and all(map(baseline.evaluate_case, earlier))
        return None if rule.accepts(observed) else WrongStep(case, visit, is_first)
    visit = visit._replace(
        expected=convert_theta(baseline.list_outcomes(case)[0].theta), stage=None
    )
    return WrongStep(case, visit, row == 1) if baseline.evaluate_case(previous) else None

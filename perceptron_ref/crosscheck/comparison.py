"""Run an implementation on the cases that a convention or a reference requires."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import batched, product
from math import ceil
from random import Random
from typing import NamedTuple

from perceptron_ref._internal.rationals import sumprod
from perceptron_ref.crosscheck.baseline import START_BOUND_FACTOR, Baseline
from perceptron_ref.crosscheck.cases import Case, build_case
from perceptron_ref.crosscheck.invocation import Reply, SubjectError
from perceptron_ref.crosscheck.tolerance import Expectation

MAX_ATTEMPTS = 16
MIN_CASE_COUNT = 20
TOO_FEW_CASES = "too few of the built-in cases suit this convention"


class Mismatch(NamedTuple):
    """A reply that its case does not accept. The test for a threshold has no `expectation`."""

    case: Case
    reply: Reply
    expectation: Expectation | None


@dataclass
class Comparison:
    """`skip_reason` says why a required comparison was not made."""

    case_count: int = 0
    mismatches: list[Mismatch] = field(default_factory=list)
    skip_reason: str | None = None

    @property
    def has_threshold(self) -> bool:
        """Whether only the test for a margin threshold failed."""
        return any(not mismatch.expectation for mismatch in self.mismatches)


def compare_cases(baseline: Baseline, cases: Sequence[Case]) -> Comparison:
    """Compare on the suitable cases.

    If a random start separates the rows, nothing is trained and nothing is compared.
    Such a case is repeated, with its labels negated.
    """
    comparison = Comparison()
    for attempt in range(MAX_ATTEMPTS):
        run = baseline.run_cases if attempt else baseline.get_replies
        expectations = {case: e for case in cases if (e := baseline.get_expectation(case))}
        trained = [case for case in expectations if case.epochs]
        empty = [case for case in expectations if not case.epochs]
        replies = dict(zip(trained, run(trained), strict=True))
        with suppress(SubjectError):  # code may refuse epochs=0, as scikit-learn does
            replies |= {c: r for c, r in zip(empty, run(empty), strict=True) if not r.error}
        cases = []
        for case, reply in replies.items():
            is_accepted = baseline.accepts(expectations[case], reply.theta)
            if not is_accepted and baseline.is_untrained(case, reply.theta):
                cases.append(case.negate_labels())
            elif is_accepted and baseline.faults and baseline.can_be_start(reply.theta):
                if case.kind == "star":  # with a fault, any case accepts an unchanged start
                    comparison.skip_reason = "with an allowed fault, it returned its start"
            else:
                comparison.case_count += 1
                if not is_accepted:
                    comparison.mismatches.append(Mismatch(case, reply, expectations[case]))
        if not cases:
            return comparison
    comparison.skip_reason = f"its start separated the rows of a case in {MAX_ATTEMPTS} attempts"
    return comparison


def compare_all(baseline: Baseline) -> Comparison:
    """Make every comparison that the baseline requires."""
    cases = baseline.list_cases()
    comparison = compare_cases(baseline, cases)
    has_long_case = any(baseline.get_expectation(case) for case in cases if case.cost > 1000)
    omissions = [baseline.omits_case(case) for case in cases if case.kind == "star"]
    omits_most = 2 * sum(omissions) > len(omissions)
    if comparison.case_count < MIN_CASE_COUNT or not has_long_case or omits_most:
        comparison.skip_reason = TOO_FEW_CASES
    elif any(omissions):
        comparison.skip_reason = "with an allowed fault, a long run has too many possible results"
    if not comparison.mismatches and not baseline.faults and any(baseline.start_bounds):
        comparison.mismatches = _compare_threshold(baseline)
    return comparison


def shows_random_order(baseline: Baseline) -> bool:
    """A random order also accepts code that keeps the given order, so that must be excluded."""
    convention = baseline.convention
    if not convention.has_random_order or convention.never_updates:
        return True
    cases = [c for c in baseline.list_cases() if 0 < c.cost < 50 and baseline.get_expectation(c)]
    for size, eta in product([3, 4, 5], [0.5, 1, 2]):
        # One row of each class updates, and the result shows which: the first to be visited.
        X = [[8, k, 0] for k in range(size)] + [[1, 0, -8 - k] for k in range(size)]
        case = baseline.amplify_case(build_case(X, [1] * size + [-1] * size, eta, 2))
        cases += case, case.negate_labels()
    fixed = baseline.replace_fields(order="given" if convention.order == "shuffled" else "restart")
    return bool(compare_cases(fixed, cases).mismatches)


def _compare_threshold(baseline: Baseline) -> list[Mismatch]:
    """Test that the margin is compared with 0, which amplified cases cannot show.

    With small steps, a converged run ends with its least margin spread over (0, gain],
    where one update adds `gain` to a margin. So some run ends within gain / 4 of 0.
    """
    convention, rng = baseline.convention, Random(1957)
    magnitude = max(baseline.start_bounds) / START_BOUND_FACTOR
    # Copies of the two rows give many updates in an epoch, under the orders that visit them all.
    is_online = convention.order in {"given", "shuffled"}
    if not convention.averaging:
        copy_count = 64 if is_online else 1
        step_count = min(max(64, 512 * magnitude), 2048)  # the updates that cancel the start
    elif convention.order == "batch":
        copy_count, step_count = 1, 1 / 16
    else:  # a mean lags behind the last weights, so it needs few steps and a long final epoch
        copy_count, step_count = 512, 16
    updates_per_epoch = copy_count if is_online else 0.5
    if not (convention.averaging and convention.order == "batch"):
        step_count = min(step_count, updates_per_epoch * convention.get_epoch_limit(10**9) / 16)
    ratio = magnitude / step_count / 2 / baseline.get_step_size()
    eta, length = (ratio, 1.0) if convention.fixed_eta is None else (1.0, max(0.5, 2 * ratio))
    epochs = 4 + ceil(12 * step_count / updates_per_epoch)
    features = [length * rng.uniform(0.75, 1.5) for _ in range(128)]
    cases = (
        build_case([[x], [-x]] * copy_count, [y, -y] * copy_count, eta, epochs)
        for x, y in zip(features, [1, -1] * 64, strict=True)
    )
    must_separate = not convention.averaging and not isinstance(convention.epochs, int)
    for batch in batched(cases, 8, strict=True):
        has_evidence = False
        for case, reply in zip(batch, baseline.run_cases(batch), strict=True):
            gain = baseline.get_step_size(eta) * (case.X[0][0] ** 2 + float(convention.bias_scale))
            margin = min(sumprod(reply.theta or (0, 0), z) for z in case.signed_rows[:2])
            if reply.error or (must_separate and margin < -gain / 16):
                return [Mismatch(case, reply, None)]
            has_evidence |= abs(margin) <= gain / 4
        if has_evidence:
            return []
    return [Mismatch(case, reply, None)]

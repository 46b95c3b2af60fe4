"""Compare a subject with a baseline on the cases that it requires."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import batched, chain, product
from typing import NamedTuple

from perceptron_ref.crosscheck.cases import Case, build_case
from perceptron_ref.crosscheck.verdict.baseline import Baseline
from perceptron_ref.crosscheck.verdict.hypothesis import StopRule
from perceptron_ref.crosscheck.verdict.selection import generate_cases

MIN_CASE_COUNT = 20
TOO_FEW_CASES = "too few of the built-in cases suit this convention"
BATCH_SIZE = 100  # cases for one start of a program


class Comparison(NamedTuple):
    """A pass needs `is_agreement`, and no `gap`: a required comparison that was not made."""

    is_agreement: bool
    case_count: int = 0
    mismatch: Case | None = None
    gap: str | None = None


def evaluate_cases(baseline: Baseline, cases: Iterable[Case]) -> Iterator[tuple[Case, bool | None]]:
    """Yield each case with the value of `Baseline.evaluate_case`."""
    for batch in batched(cases, BATCH_SIZE, strict=False):
        baseline.subject.prefetch_replies(filter(baseline.list_outcomes, batch))
        for case in batch:
            yield case, baseline.evaluate_case(case)


def generate_mismatches(baseline: Baseline, cases: Iterable[Case]) -> Iterator[Case]:
    """Yield the cases on which the subject's result is not accepted."""
    return (case for case, is_accepted in evaluate_cases(baseline, cases) if is_accepted is False)


def compare_all(baseline: Baseline) -> Comparison:
    """Make every comparison that the baseline requires, up to the first mismatch."""
    lacks_start = baseline.convention.start == "random" and not baseline.profile.has_start
    if lacks_start and not baseline.reference:
        return Comparison(False)
    compared: list[Case] = []
    omitted: list[Case] = []
    for case, is_accepted in evaluate_cases(baseline, generate_cases(baseline)):
        if is_accepted is False:
            return Comparison(False, mismatch=case)
        (compared if is_accepted else omitted).append(case)
    if not baseline.reference and not _shows_random_order(baseline):
        return Comparison(False)
    gap = None
    structured_count = sum(case.is_structured for case in compared)
    if len(compared) < MIN_CASE_COUNT or not structured_count:
        gap = TOO_FEW_CASES
    elif baseline.fault.stop_rule is StopRule.ANY_EPOCH:
        gap = "the stopping rule of an allowed cause was not identified"
    elif sum(baseline.omits_case(c) for c in omitted if c.is_structured) > structured_count / 4:
        gap = "with an allowed fault, many long runs have too many possible results"
    return Comparison(True, len(compared), gap=gap)


def _shows_random_order(baseline: Baseline) -> bool:
    """A random order also accepts code that keeps the fixed one, so that must be refuted."""
    convention = baseline.convention
    if not convention.has_random_order or convention.never_updates:
        return True
    fixed = replace(baseline, convention=convention.fix_order())
    cases = []
    for size, eta in product(range(3, 9), [0.5, 1]):
        # One row of each class updates, and the result shows which: the first to be visited.
        X = [[64 + k, k] for k in range(size)] + [[-8 - k, -64 - k] for k in range(size)]
        case = baseline.subject.resize_case(build_case(X, [1] * size + [-1] * size, eta, 2))
        cases += [case, case.negate_labels()]
    # On a run that cycles, another stopping rule would look like another order.
    small_cases = (case for case in generate_cases(baseline) if case.is_small and case.converges)
    return any(generate_mismatches(fixed, chain(small_cases, cases)))

"""Choose and reduce a failing case, so that a person can follow it by hand."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from perceptron_ref.crosscheck.cases import Case
from perceptron_ref.crosscheck.verdict.baseline import Baseline
from perceptron_ref.crosscheck.verdict.comparison import generate_mismatches
from perceptron_ref.crosscheck.verdict.selection import generate_cases

MAX_CANDIDATES = 24
MAX_TOTAL_COST = 20_000  # of the cases that are reduced; this bounds the time


def list_counterexamples(baseline: Baseline, can_run: Callable[[Case], bool]) -> list[Case]:
    """Return mismatches, the clearest first. `can_run` excludes cases that may never end."""

    def rank_case(case: Case) -> tuple[object, ...]:
        outcomes = baseline.list_outcomes(case)
        is_error = not baseline.subject.get_theta(case)
        is_degenerate = len(set(filter(any, case.X))) < len(case.X) or not case.epochs
        update_count = max(outcome.update_count for outcome in outcomes)
        digit_count = sum(len(repr(abs(value))) for value in (case.eta, *case.X[0], *case.X[-1]))
        return is_error, not case.is_small, is_degenerate, update_count, case.cost, digit_count

    cases = list(generate_cases(baseline))
    small = (case for case in cases if case.is_small and can_run(case))
    mismatches = sorted(islice(generate_mismatches(baseline, small), MAX_CANDIDATES), key=rank_case)
    best = next(iter(mismatches), None)
    best = best or next(generate_mismatches(baseline, filter(can_run, cases)), None)
    total_cost = 0
    while best and total_cost < MAX_TOTAL_COST:
        total_cost += best.cost + 1
        reductions = filter(can_run, _generate_reductions(best, baseline.subject.feature_count))
        candidate = min([best, *generate_mismatches(baseline, reductions)], key=rank_case)
        if candidate is best:
            break
        best = candidate
    return [best, *mismatches] if best else []


def _generate_reductions(case: Case, fixed_feature_count: int | None) -> Iterator[Case]:
    """Yield cases with fewer epochs, rows or features. They keep both labels."""
    for epochs in _list_smaller_sizes(case.epochs):
        yield replace(case, epochs=epochs)
    for size in _list_smaller_sizes(len(case.X)):
        for rows in range(size), range(len(case.X) - size, len(case.X)):
            if {case.y[row] for row in rows} == {-1, 1}:
                yield case.select_rows(rows)
    for size in [] if fixed_feature_count else _list_smaller_sizes(case.feature_count):
        for columns in slice(size), slice(-size, None):
            yield replace(case, X=tuple(x[columns] for x in case.X))


def _list_smaller_sizes(size: int) -> list[int]:
    return sorted({size // 2, size * 3 // 4, size * 15 // 16, max(0, size - 1)} - {0})

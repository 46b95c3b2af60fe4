"""Find the convention, and at most one known fault, that reproduce an implementation.

The start and the step sizes are measured. The other fields interact, so their combinations are
enumerated and tried on small cases. `verdict` must then confirm a candidate on all cases.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice, product
from typing import NamedTuple

from perceptron_ref._internal.validation import LabelPair
from perceptron_ref.convention import (
    AVERAGINGS,
    DEFAULT,
    LABEL_PAIRS,
    ORDERS,
    RANDOM_TO_FIXED_ORDER,
    TIE_RULES,
    Convention,
)
from perceptron_ref.crosscheck.cases import Case, build_case
from perceptron_ref.crosscheck.diagnosis.faults import EARLY_STOP, FAULTS, is_applicable
from perceptron_ref.crosscheck.diagnosis.measurements import Measurements, list_epoch_values
from perceptron_ref.crosscheck.subject.calls import HangError
from perceptron_ref.crosscheck.subject.invocation import SubjectError
from perceptron_ref.crosscheck.verdict.baseline import Baseline
from perceptron_ref.crosscheck.verdict.comparison import (
    TOO_FEW_CASES,
    Comparison,
    compare_all,
    generate_mismatches,
)
from perceptron_ref.crosscheck.verdict.hypothesis import NO_FAULT, Fault
from perceptron_ref.crosscheck.verdict.selection import generate_cases, list_fixed_cases
from perceptron_ref.crosscheck.verdict.start import Profile

type ProfileSource = Callable[[LabelPair], Profile]

FIXED_FIRST_ORDERS = sorted(ORDERS, key=lambda order: order in RANDOM_TO_FIXED_ORDER)
# These differ in the negative row, which updates once the positive rows are correct.
LABEL_PROBES = [
    build_case([[1024], [length], [1024]][:row_count], [1, -1, 1][:row_count], 1, 2)
    for length in (-3, 1500)
    for row_count in (2, 3)
]
LONGER_RUN_VISITS = 10_000  # enough for a small case to converge, or to improve on a pocket
LONGER_RUN_COUNT = 16
LARGE_CASE_INDEX = 12  # a large case is tried after this many small ones
CLOSEST_CASE_COUNT = 60
EXPLAINED_PER_CONTRADICTED = 4  # a fault makes a few results agree with a wrong value by chance


class Inference(NamedTuple):
    """`comparison` is None unless `baseline` reproduces every case. It is then only the closest."""

    baseline: Baseline
    comparison: Comparison | None = None


def infer_baseline(get_profile: ProfileSource, required: Convention | None) -> Inference:
    """Try the required labels, and if nothing explains the results, the other pair."""
    searches: list[_Search] = []
    refusal = inference = None
    for labels in sorted(LABEL_PAIRS, key=lambda pair: pair != (required or DEFAULT).labels):
        try:
            profile = get_profile(labels)
            if searches and not _prefers_labels(profile, searches[0].profile):
                break
        except (SubjectError, HangError) as error:
            refusal = refusal or error
            continue
        searches.append(_Search(profile, required))
        inference = searches[-1].find_match()
        # Code that ignores the negative class may only be waiting for its own label for it.
        is_final = inference and inference.baseline.fault.name != "one-class-never-updates"
        if is_final or searches[-1].partial_match:
            break
    if inference:
        return inference
    if refusal and not searches:
        raise refusal
    # The same goes for code that never updates, so this comes last.
    first = searches[0]
    never_updates = Baseline(first.profile, replace(first.base, tie_rule="none", fixed_eta=None))
    if not first.profile.subject.has_trained and (match := first.confirm_first([never_updates])):
        return match
    _, closest = min((search.find_closest() for search in searches), key=lambda pair: pair[0])
    return Inference(closest)


def _prefers_labels(profile: Profile, first: Profile) -> bool:
    """Whether negative rows have an effect under these labels, and another than under the first."""
    results, first_results = (
        [subject.get_theta(subject.resize_case(probe)) for probe in LABEL_PROBES]
        for subject in (profile.subject, first.subject)
    )
    return results[:2] != results[2:] and results != first_results


class _Search:
    """The candidates under one pair of labels."""

    def __init__(self, profile: Profile, required: Convention | None) -> None:
        subject = profile.subject
        self.profile = profile
        self.required = required
        self.measurements = Measurements(profile)
        self.epoch_count = self.measurements.count_epochs()
        self.base = Convention(
            fixed_eta=1 if self.measurements.ignores_eta else None,
            start="random" if profile.has_start else "zero",
            epochs=list_epoch_values(self.epoch_count, is_averaged=False)[0],
            labels=subject.labels,
        )
        cases = list_fixed_cases(self.base.epochs, subject.feature_count)
        self.small_cases = [case for case in cases if case.is_small]
        if self.base.epochs != "argument":  # the others take many epochs, or never end
            self.small_cases = [case for case in self.small_cases if case.converges]
        self.screening_cases = list(self.small_cases)
        self.partial_match: Convention | None = None  # only a large case refuted it
        profile.prefetch_starts(self.small_cases)
        subject.prefetch_replies(
            filter(Baseline(profile, self.base).list_outcomes, self.small_cases)
        )

    def find_match(self) -> Inference | None:
        """Return the first candidate that reproduces every case."""
        if not any(self.measurements.change):
            return None
        conventions = list(self._vary_fields())
        if inference := self.confirm_first(self._solve_candidates(conventions, [NO_FAULT])):
            return inference
        known = [
            c for c in (self.partial_match, self.required) if c and c.labels == self.base.labels
        ]
        # Faults are combined with the likeliest epoch counts, and with the common conventions.
        common = [
            c
            for c in ([] if self.partial_match else conventions)
            if c.epochs in {list_epoch_values(self.epoch_count, bool(c.averaging))[0], "argument"}
            and (c.order in {"given", "shuffled"} or not c.averaging)
        ]

        def generate_candidates(faults: list[Fault]) -> Iterator[Baseline]:
            for convention, fault in product(known, faults):
                if is_applicable(fault, convention):
                    yield Baseline(self.profile, convention, fault)
            yield from self._solve_candidates(common, faults)

        early_stop = islice(filter(self._passes_screening, generate_candidates([EARLY_STOP])), 1)
        return self.confirm_first(
            chain(generate_candidates(FAULTS), filter(_has_stopped, early_stop))
        )

    def _vary_fields(self) -> Iterator[Convention]:
        """Yield the combinations of the discrete fields, the simplest first."""
        tie_rules = [rule for rule in TIE_RULES if rule != "none" or self.profile.has_start]
        if self.profile.hides_ties:
            tie_rules = [(self.required or DEFAULT).tie_rule]
        # In a single epoch the two means are equal, so the required one comes first.
        averagings = dict.fromkeys([None, (self.required or DEFAULT).averaging, *AVERAGINGS])
        for order, averaging, tie_rule in product(FIXED_FIRST_ORDERS, averagings, tie_rules):
            for epochs in list_epoch_values(self.epoch_count, bool(averaging)):
                yield replace(
                    self.base, order=order, averaging=averaging, tie_rule=tie_rule, epochs=epochs
                )

    def _solve_candidates(
        self, conventions: list[Convention], faults: list[Fault]
    ) -> Iterator[Baseline]:
        for convention, fault in product(conventions, faults):
            if is_applicable(fault, convention):
                unit = Baseline(self.profile, convention, fault)
                for solved in self.measurements.solve_step_sizes(unit):
                    yield Baseline(self.profile, solved, fault)

    def _passes_screening(self, candidate: Baseline) -> bool:
        cases = self.screening_cases
        for index, case in enumerate(cases):
            if candidate.evaluate_case(case) is False:
                # It is likely to refute the next candidate too.
                cases.insert(0 if case.is_small else min(index, LARGE_CASE_INDEX), cases.pop(index))
                return False
        return True

    def confirm_first(self, candidates: Iterable[Baseline]) -> Inference | None:
        """Return the first candidate that `verdict` confirms."""
        for candidate in filter(self._passes_screening, candidates):
            comparison = compare_all(candidate)
            if comparison.is_agreement and comparison.gap != TOO_FEW_CASES:
                return Inference(candidate, comparison)
            if comparison.mismatch:
                self.screening_cases.insert(LARGE_CASE_INDEX, comparison.mismatch)
                if not candidate.fault and not comparison.mismatch.is_small:
                    self.partial_match = self.partial_match or candidate.convention
        return None

    def find_closest(self) -> tuple[int, Baseline]:
        """Return a convention to compare with, and the number of small cases that it misses.

        A field changes only if that explains more cases, and contradicts almost none. Another
        order or a mean resembles many faults on small cases, so it must also halve the misses.
        """
        if self.partial_match:
            return 0, Baseline(self.profile, self.partial_match)

        def find_misses(convention: Convention) -> set[Case]:
            evaluate_case = Baseline(self.profile, convention).evaluate_case
            return {
                case for case in self.small_cases[:CLOSEST_CASE_COUNT] if not evaluate_case(case)
            }

        solutions = list(self.measurements.solve_step_sizes(Baseline(self.profile, self.base)))
        measured = [c for c in solutions[:1] if c.fixed_eta or c.step_scale == Fraction(2)]
        # A fault can distort any measurement, so one is used only if it explains more.
        # A start with w = 0 may be no more than updates that cancelled in w.
        plain = replace(self.base, fixed_eta=None, start="zero")
        *w, b = self.profile.get_start(self.measurements.probe)
        starts = [plain] if b and not any(w) else [plain, self.base, *measured]
        closest = min(starts, key=lambda c: len(find_misses(c)))
        changes: list[tuple[str, object, int]] = [
            *(("step_scale", c.step_scale, 2) for c in solutions[:1]),
            *(("epochs", value, 1) for value in list_epoch_values(self.epoch_count, False)[-1:]),
            *(("tie_rule", tie_rule, 1) for tie_rule in ("negative", "positive")),
            *(("bias_scale", c.bias_scale, 2) for c in solutions[1:]),
            *(("averaging", averaging, 2) for averaging in AVERAGINGS[1:]),
            *(("order", order, 2) for order in FIXED_FIRST_ORDERS[1:]),
        ]
        misses = find_misses(closest)
        for field, value, factor in changes:
            candidate = replace(closest, **{field: value})  # type: ignore[arg-type]
            remaining = find_misses(candidate)
            is_clear = len(misses - remaining) > EXPLAINED_PER_CONTRADICTED * max(
                1, len(remaining - misses)
            )
            if is_clear and factor * len(remaining) < len(misses):
                closest = candidate
                misses = remaining
        return len(misses), Baseline(self.profile, closest)


def _has_stopped(candidate: Baseline) -> bool:
    """Whether runs that ended early have the same result when given many more epochs."""
    plain = replace(candidate, fault=NO_FAULT)
    for case in islice(generate_mismatches(plain, generate_cases(plain)), LONGER_RUN_COUNT):
        epochs = max(2 * case.epochs, LONGER_RUN_VISITS // len(case.X))
        if not candidate.accepts(case, candidate.subject.get_theta(replace(case, epochs=epochs))):
            return False
    return True

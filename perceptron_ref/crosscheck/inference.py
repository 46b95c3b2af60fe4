"""Find the convention, and any known faults, that reproduce an implementation.

The start and the step sizes are measured. The other fields interact, so their
combinations are enumerated on small cases. A candidate that passes is confirmed on all cases.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain, combinations, islice, product
from math import inf
from typing import Any, NamedTuple

from perceptron_ref._internal.validation import LabelPair
from perceptron_ref.convention import AVERAGINGS, ORDERS, TIE_RULES, Convention
from perceptron_ref.crosscheck import probes
from perceptron_ref.crosscheck.adapters import Subject, SubjectTimeoutError
from perceptron_ref.crosscheck.baseline import Baseline, Profile
from perceptron_ref.crosscheck.cases import Case
from perceptron_ref.crosscheck.comparison import (
    MIN_CASE_COUNT,
    TOO_FEW_CASES,
    Comparison,
    compare_all,
    shows_random_order,
)
from perceptron_ref.crosscheck.faults import ANY_EPOCH, CAUSES, FAULTS, Fault
from perceptron_ref.crosscheck.invocation import Reply, SubjectError

MAX_SMALL_COST = 48
MAX_CONFIRMATIONS = 8  # a candidate that fails on a large case adds that case to the small ones


class Inference(NamedTuple):
    """`comparison` is None unless `baseline` reproduces every case; it is then only the closest."""

    baseline: Baseline
    comparison: Comparison | None = None
    match_rate: float = 1.0


def infer_baseline(subject: Subject) -> Inference:
    """Try labels of ±1, and if no convention explains the results, labels of 0 and 1."""
    return _try_labels(subject, [(-1, 1), (0, 1)], probes.measure_probe_timeout(subject))


def _try_labels(subject: Subject, label_pairs: list[LabelPair], timeout: float | None) -> Inference:
    searches: list[_Search] = []
    errors: list[SubjectError] = []
    inference = None
    for labels in label_pairs:
        baseline = Baseline(subject, Profile(), Convention(labels=labels))
        try:
            baseline = probes.measure_profile(baseline, timeout)
            if baseline.profile.weight_bound:
                baseline = baseline.replace_fields(start="random")
            if labels == (0, 1) and not probes.updates_on_negative_rows(baseline, timeout):
                break
            searches.append(search := _Search(baseline))
        except SubjectError as error:
            errors.append(error)
            continue
        inference = search.find_convention() or inference
        # Code that never updates may only be waiting for its own negative label.
        if search.has_updates and (inference or search.matcher.partial_matches):
            break
    if inference or searches:
        return inference or _find_faults(searches)
    if timeout and isinstance(errors[0], SubjectTimeoutError):  # it may only be slow
        return _try_labels(subject, [(-1, 1)], None)
    raise errors[0]


def _find_faults(searches: list[_Search]) -> Inference:
    closest = [search.find_closest() for search in searches]
    if closest[0].baseline.convention.tie_rule == "none":  # it trained in earlier calls only
        raise probes.KeptStateError(closest[0].baseline.convention.labels)
    for search, inference in zip(searches, closest, strict=True):
        if match := search.matcher.find_match(
            search.generate_faults(inference.baseline.convention)
        ):
            return match
    # Labels of 0 and 1 are assumed only if they explain clearly more.
    index = -1 if closest[-1].match_rate > closest[0].match_rate + 0.2 else 0
    default = searches[index].default
    if default.profile.bias_bound and not default.profile.weight_bound:  # only b starts elsewhere
        return _Search(default.replace_fields(start="random")).find_convention() or closest[index]
    return closest[index]


class _Matcher:
    """Tests candidates on the replies to small cases, and confirms them on all cases."""

    def __init__(self, baseline: Baseline, cases: Iterable[Case]) -> None:
        small = [c for c in cases if 0 < c.cost <= MAX_SMALL_COST and c.kind == "general"]
        small = list(filter(_is_well_scaled, small))
        self.results = list(zip(small, baseline.get_replies(small), strict=True))
        self.partial_matches: list[Convention] = []  # these failed only on a large case

    def _passes_small_cases(self, candidate: Baseline) -> bool:
        accepted_count = 0
        for index, result in enumerate(self.results):
            if (is_accepted := _evaluate_reply(candidate, *result)) is False:
                self.results.insert(0, self.results.pop(index))  # it may refute the next one too
                return False
            accepted_count += bool(is_accepted)
        return accepted_count >= MIN_CASE_COUNT

    def find_match(self, candidates: Iterable[Baseline]) -> Inference | None:
        """Return the first candidate that reproduces every case."""
        candidates = filter(shows_random_order, filter(self._passes_small_cases, candidates))
        for candidate in islice(candidates, MAX_CONFIRMATIONS):
            comparison = compare_all(candidate)
            if comparison.has_threshold:
                return Inference(
                    replace(candidate, faults=(Fault("margin-threshold"),)), comparison
                )
            if not comparison.mismatches and (
                comparison.skip_reason != TOO_FEW_CASES or not candidate.faults
            ):
                return Inference(candidate, comparison)
            self.partial_matches += [] if candidate.faults else [candidate.convention]
            self.results[:0] = [mismatch[:2] for mismatch in comparison.mismatches[:1]]
        return None


def find_fault(required: Baseline) -> Inference | None:
    """Return the required convention with one known fault, if that reproduces every case."""
    required = replace(required, reference=None)
    faults = [f for f in FAULTS if f.detail != ANY_EPOCH and _is_applicable(f, required.convention)]
    matcher = _Matcher(required, required.list_separable_cases(required.convention))
    # Under a random start, a missing bias step would otherwise match a fault in the bias step.
    no_bias = [required.replace_fields(bias_scale=0)] if required.convention.bias_scale else []
    return matcher.find_match([*no_bias, *(replace(required, faults=(f,)) for f in faults)])


class _Search:
    """The candidates under one choice of labels and start. `default` has only those two."""

    def __init__(self, default: Baseline) -> None:
        self.default, measured = default, probes.measure_steps(default)
        self.has_updates, self.measured = bool(measured), measured or default.convention
        baseline = replace(default, convention=self.measured)
        self.epoch_count = probes.measure_epochs(baseline) if measured else None
        self.epochs = self._list_epochs(self.measured)[0]
        baseline = baseline.replace_fields(epochs=self.epochs)
        default.subject.assume_epochs(baseline.convention)
        cases: Iterable[Case] = [c for c in baseline.list_cases() if c.cost <= MAX_SMALL_COST]
        if self.epochs != "argument":  # the others may never end
            cases = filter(baseline.get_expectation, cases)
        self.matcher = _Matcher(baseline, cases)

    def _list_epochs(self, convention: Convention) -> list[Any]:
        """Return the values of `epochs` that the measurement suggests, the likeliest first."""
        if not (count := self.epoch_count):
            return ["argument"]
        if count == inf:
            usual_counts = [50, 100, 200, 500, 1000] if convention.order == "repeat" else []
            return ["until-converged", *usual_counts]
        estimate = round(2 * count if convention.averaging else count)
        return [estimate + offset for offset in (0, -1, 1, -2, 2, -3, 3) if estimate + offset > 0]

    def _vary_fields(self, convention: Convention, max_changes: int) -> Iterator[Convention]:
        """Yield the combinations of tie rule, order and averaging, the simplest first."""
        ties = TIE_RULES[:-1] if self.epochs == "until-converged" else TIE_RULES
        orders = sorted(ORDERS, key=lambda order: order in {"shuffled", "random-mistake"})
        for order, averaging, tie_rule in product(orders, AVERAGINGS, ties):
            if (order != "given") + bool(averaging) + (tie_rule != "both") <= max_changes:
                varied = replace(convention, order=order, averaging=averaging, tie_rule=tie_rule)
                yield from (replace(varied, epochs=epochs) for epochs in self._list_epochs(varied))

    def _list_scales(self) -> list[Convention]:
        """A fault distorts the measured step sizes, so simpler ones are candidates too."""
        simple, profile = self.default.convention, self.default.profile
        if profile.ignores_eta:
            simple = replace(simple, fixed_eta=Fraction(1))
        elif round(profile.first_step, 1) == 2:
            simple = replace(simple, step_scale=Fraction(2))
        unit_bias = replace(self.measured, bias_scale=Fraction(1))
        return list(dict.fromkeys([self.measured, unit_bias, simple]))

    def find_convention(self) -> Inference | None:
        """Return the first candidate without faults that reproduces every case."""
        idle = [] if self.has_updates else [self.default.replace_fields(tie_rule="none")]
        varied = (c for scales in self._list_scales() for c in self._vary_fields(scales, 3))
        return self.matcher.find_match(
            chain(idle, (replace(self.default, convention=c) for c in varied))
        )

    def generate_faults(self, closest: Convention) -> Iterator[Baseline]:
        """Yield the candidates with one or two known faults."""
        faults = sorted(FAULTS, key=lambda fault: fault.detail == ANY_EPOCH)
        conventions = [replace(closest, tie_rule="both"), closest]
        for scales in [] if self.matcher.partial_matches else self._list_scales()[::-1]:
            for varied in self._vary_fields(scales, 2):
                is_online = varied.order in {"given", "shuffled"}
                if is_online or varied == replace(scales, order=varied.order):
                    conventions.append(replace(varied, epochs=closest.epochs))
        for convention, fault in product(dict.fromkeys(conventions), faults):
            if _is_applicable(fault, convention):
                yield replace(self.default, convention=convention, faults=(fault,))
        applicable = [fault for fault in faults if _is_applicable(fault, closest)]
        for pair in [] if self.matcher.partial_matches else combinations(applicable, 2):
            if pair[0].hook != pair[1].hook and pair[1].detail != ANY_EPOCH:  # that fits too much
                yield replace(self.default, convention=closest, faults=pair)

    def find_closest(self) -> Inference:
        """Return the convention that explains the most small cases.

        A field changes only if that explains more cases and contradicts almost none.
        """
        if self.matcher.partial_matches:
            return Inference(replace(self.default, convention=self.matcher.partial_matches[0]))
        replies = {
            case: reply
            for case, reply in self.matcher.results
            if max(len(case.X), case.epochs) <= 4
        }

        def find_mismatches(candidate: Baseline) -> set[Case]:
            return {case for case in replies if not _evaluate_reply(candidate, case, replies[case])}

        closest = self.default
        if self.epochs == "until-converged":
            closest = closest.replace_fields(epochs=self.epochs)
        is_repeatable = closest.run_cases(list(replies)) == list(replies.values())
        if not is_repeatable and closest.convention.start == "zero":
            closest = closest.replace_fields(order="shuffled")
        scales, bias_scale = self._list_scales()[::-1], self.measured.bias_scale
        changes: list[dict[str, Any]] = [
            *({"step_scale": c.step_scale, "fixed_eta": c.fixed_eta} for c in scales),
            # A larger bias step is no constant: it has grown with the probe's long row.
            {"bias_scale": bias_scale if bias_scale < probes.LONG_ROW else 1},
            {"epochs": self.epochs},
            *({"averaging": averaging} for averaging in AVERAGINGS[1:]),
            *({"tie_rule": tie_rule} for tie_rule in TIE_RULES[1:3]),
            *({"order": order} for order in ORDERS[1:]),
        ]
        mismatches = find_mismatches(closest)
        for change in changes:
            remaining = find_mismatches(candidate := closest.replace_fields(**change))
            explained, contradicted = len(mismatches - remaining), len(remaining - mismatches)
            # Another order resembles many faults on small cases, so it must explain most.
            minimum = (0.85 if is_repeatable else 0.3) * len(mismatches) if "order" in change else 0
            if explained >= max(4, 5 * contradicted, minimum):
                closest, mismatches = candidate, remaining
        return Inference(closest, None, 1 - len(mismatches) / max(1, len(replies)))


def _is_well_scaled(case: Case) -> bool:
    """Code that repeats an update until a row is correct is slow on rows of very unequal size."""
    sizes = [size for x in case.X if (size := max(map(abs, x)))] or [1]
    return max(sizes) <= 2**16 * min(sizes)


def _evaluate_reply(candidate: Baseline, case: Case, reply: Reply) -> bool | None:
    """Return whether the candidate accepts the reply, or None if the case is unsuitable."""
    if expectation := candidate.get_expectation(case):
        return candidate.accepts(expectation, reply.theta) or candidate.is_untrained(
            case, reply.theta
        )
    # A fault must not excuse a case, unless it only adds to many alternatives.
    is_simple = candidate.convention.is_deterministic or case.kind == "star" or len(case.X) == 2
    return False if is_simple and candidate.omits_case(case) else None


def _is_applicable(fault: Fault, convention: Convention) -> bool:
    """A variant of an order or of averaging needs that field's value."""
    if convention.order == "repeat" and fault.hook in {"add", "margin", "step"}:
        return False  # the number of repeated updates assumes correct ones
    field, applies = CAUSES[fault.name].field, CAUSES[fault.name].applies
    return field not in {"order", "averaging"} or applies(getattr(convention, field))

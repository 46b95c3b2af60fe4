"""Evaluate each logged visit from the state before it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from perceptron_ref import spec
from perceptron_ref._internal.rationals import format_count, sumprod
from perceptron_ref.convention import TIE_RULES, Convention
from perceptron_ref.crosscheck import tolerance
from perceptron_ref.crosscheck.cases import is_single_precision
from perceptron_ref.crosscheck.divergence import Visit
from perceptron_ref.crosscheck.evidence import format_visit
from perceptron_ref.crosscheck.faults import FAULTS, Fault, Stage, list_causes
from perceptron_ref.crosscheck.report import Counterexample, Finding
from perceptron_ref.formats.text_format import format_rounded
from perceptron_ref.model import Model


class Entry(NamedTuple):
    """One visit. `scoring` is `before`, or under order="batch" θ at the start of the epoch.

    Under order="repeat", an entry `is_partial` if the next entry continues its visit.
    """

    number: int
    row: int
    z: spec.Vector
    scoring: spec.Vector
    before: spec.Vector
    after: spec.Vector
    is_partial: bool


@dataclass(frozen=True)
class StepRule:
    """`roundoff` is 0 for an exact log. A single-precision log may also have been printed."""

    convention: Convention
    eta: Fraction
    roundoff: float
    faults: tuple[Fault, ...] = ()

    def _bound_error(self, value: Fraction, step_length: Fraction) -> float:
        error = tolerance.bound_error(float(abs(value)), 1, self.roundoff) if self.roundoff else 0
        if self.roundoff != tolerance.SINGLE_ROUNDOFF:
            return error
        printing = tolerance.ABSOLUTE_PRINT_ERROR + tolerance.RELATIVE_PRINT_ERROR * abs(value)
        return error + min(printing, float(step_length) / 8)

    def compute_step(self, z: spec.Vector) -> spec.Vector:
        """Return what an update on z adds to θ."""
        x, y, zero = [z[-1] * value for value in z[:-1]], int(z[-1]), Fraction(0)
        step_size = self.convention.get_step_size(self.eta)
        w, b = self.convention.update([zero] * len(x), zero, x, y, step_size)
        return [*w, b]

    def accepts(self, entry: Entry, *, near_ties: bool = True) -> bool:
        """With `near_ties`, a margin within rounding error of 0 may have either decision."""
        hooks, z = {fault.hook: fault.function for fault in self.faults}, entry.z
        step, margin = self.compute_step(z), hooks.get("margin", sumprod)(entry.scoring, z)
        step = hooks["step"](step, z, self.convention) if "step" in hooks else step
        margins, length = {margin}, max(map(abs, step))
        is_rounded = near_ties and self.roundoff and "margin" not in hooks
        if is_rounded and not is_single_precision(list(map(float, [*entry.scoring, *z]))):
            errors = [len(z) * self._bound_error(v, length) if v else 0 for v in entry.scoring]
            slack = Fraction(sumprod(errors, map(abs, z)))
            margins |= {margin - slack, margin + slack}
        counts = {self.convention.count_updates(m, int(z[-1]), sumprod(step, z)) for m in margins}
        for count in counts | {min(count, 1) for count in counts if entry.is_partial}:
            expected = spec.add_scaled(entry.before, Fraction(count), step)
            if count and "add" in hooks:
                expected = hooks["add"](entry.before, step, z, margin)
            if all(
                abs(new - actual)
                <= count * sum(self._bound_error(v, length) for v in (old, new, actual))
                for old, new, actual in zip(entry.before, expected, entry.after, strict=True)
            ):
                return True
        return False


def evaluate_steps(rule: StepRule, entries: list[Entry], *, is_start_assumed: bool) -> Finding:
    """Apply the rule to each entry. If it fails, look for a rule that holds."""
    visits, convention = format_count(len(entries), "visit"), rule.convention
    if not entries:
        return Finding("inconclusive", "no visit has a known state before it. Pass start.")
    if not (inexact := [entry for entry in entries if not rule.accepts(entry, near_ties=False)]):
        return Finding("conforms", f"the rule holds at each of {visits}.", (), convention)
    if not (wrong := [entry for entry in inexact if not rule.accepts(entry)]):
        summary = (
            f"{format_count(len(inexact), 'decision')} within rounding error of a tie differed."
        )
        return _add_entry(Finding("rounding", summary, (), convention), rule, inexact[0])
    summary = f"the rule fails at {len(wrong):,} of {visits}"
    for first in [0, 1] if is_start_assumed and len(entries) > 1 else [0]:
        checked = [entry for entry in wrong + entries if entry.number >= first]
        for candidate in _generate_candidates(rule, entries):
            if all(map(candidate.accepts, checked)):
                causes = list_causes(candidate.faults, candidate.convention, convention)
                causes += [
                    Fault("nonzero-start", "pass start to check the first visit too")
                ] * first
                finding = Finding("explained", f"{summary}.", causes, candidate.convention)
                return _add_entry(finding, rule, wrong[0])
    summary += f", for no known cause. Was eta {format_rounded(rule.eta)}? Is each w a copy?"
    stage: Stage = "decision" if wrong[0].after == wrong[0].before else "update"
    return _add_entry(Finding("unexplained", summary, stage=stage), rule, wrong[0])


def _generate_candidates(rule: StepRule, entries: Sequence[Entry]) -> Iterator[StepRule]:
    """Yield rules for one step: the known faults first, and then the measured step sizes."""
    convention, one = rule.convention, Fraction(1)
    scales = [
        convention,
        replace(convention, step_scale=2 * one),
        replace(convention, fixed_eta=one),
    ]
    for _, _, z, _, before, after, _ in entries[1:]:
        j = max(range(len(z) - 1), key=lambda j: abs(z[j]))
        if z[j] and (step := abs((after[j] - before[j]) / z[j])):
            ratios = float(step / rule.eta), float(abs(after[-1] - before[-1]) / step)
            step_scale, bias_scale = (tolerance.simplify_number(r, 1e-4 * r) for r in ratios)
            measured = replace(convention, step_scale=step_scale, fixed_eta=None)
            scales += [replace(scale, bias_scale=bias_scale) for scale in [*scales, measured]]
            break
    forms = [(), *((fault,) for fault in FAULTS if fault.hook in {"margin", "step", "add"})]
    for scale, faults, tie_rule in product(scales, forms, [convention.tie_rule, *TIE_RULES]):
        yield replace(rule, convention=replace(scale, tie_rule=tie_rule), faults=faults)


def _add_entry(finding: Finding, rule: StepRule, entry: Entry) -> Finding:
    z, step = entry.z, rule.compute_step(entry.z)
    x, y, margin = [z[-1] * value for value in z[:-1]], int(z[-1]), spec.dot(entry.scoring, z)
    count = rule.convention.count_updates(margin, y, spec.dot(step, z))
    thetas = entry.before, spec.add_scaled(entry.before, Fraction(count), step), entry.after
    before, expected, actual = (Model(theta[:-1], theta[-1]) for theta in thetas)
    example = Counterexample(
        [list(map(float, x))], [y], float(rule.eta), 1, expected, actual, before
    )
    text = f"The first is visit {entry.number}, to row {entry.row} (both counting from 0):\n"
    text += format_visit(Visit(entry.row, x, y, margin, before, expected, actual))
    return finding.add_sections(text, counterexample=example, row=entry.row, margin=margin)

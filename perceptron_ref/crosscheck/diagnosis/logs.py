"""Evaluate each logged visit from the state before it, and look for a rule that holds."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import product

from perceptron_ref._internal.text import format_count
from perceptron_ref.convention import TIE_RULES
from perceptron_ref.crosscheck.diagnosis.causes import CAUSES, list_causes
from perceptron_ref.crosscheck.diagnosis.faults import FAULTS
from perceptron_ref.crosscheck.evidence import format_model, format_visit
from perceptron_ref.crosscheck.report import Counterexample, Finding, Location
from perceptron_ref.crosscheck.verdict.hypothesis import NO_FAULT, Hypothesis
from perceptron_ref.crosscheck.verdict.steps import ObservedStep, StepRule
from perceptron_ref.crosscheck.verdict.tolerance import simplify_number
from perceptron_ref.formats.text_format import format_rounded

RATIO_ERROR = 1e-4  # of a step size that is estimated from two printed states


def evaluate_steps(
    rule: StepRule, steps: list[ObservedStep], first: int, *, is_start_assumed: bool
) -> Finding:
    """Apply the rule to the steps from index `first`, before which the state is unknown."""
    convention = rule.hypothesis.convention
    numbers = range(first, len(steps))
    visits = format_count(len(numbers), "visit")
    if not numbers:
        return Finding("inconclusive", "no visit has a known state before it. Pass start.")
    inexact = [number for number in numbers if not rule.accepts(steps[number], near_ties=False)]
    if not inexact:
        return Finding("conforms", f"the rule holds at each of {visits}.", (), convention)
    wrong = [number for number in inexact if not rule.accepts(steps[number])]
    if not wrong:
        decisions = format_count(len(inexact), "decision")
        summary = f"{decisions} within rounding error of a tie differed."
        return _add_step(Finding("rounding", summary, (), convention), rule, steps, inexact[0])
    summary = f"the log differs at {len(wrong):,} of {visits}"
    for skipped in [0, 1] if is_start_assumed and len(numbers) > 1 else [0]:
        checked = [steps[number] for number in [*wrong, *numbers] if number >= skipped]
        for candidate in _generate_candidates(rule, steps[first:]):
            if all(map(candidate.accepts, checked)):
                causes = list_causes(candidate.hypothesis, convention)
                if skipped:
                    detail = "pass start to check the first visit too"
                    causes.append(CAUSES["nonzero-start"]._replace(detail=detail))
                finding = Finding(
                    "explained", f"{summary}.", causes, candidate.hypothesis.convention
                )
                return _add_step(finding, rule, steps, wrong[0])
    summary += f", for no known cause. Was eta {format_rounded(rule.eta)}? Is each w a copy?"
    return _add_step(Finding("unexplained", summary), rule, steps, wrong[0])


def _generate_candidates(rule: StepRule, steps: list[ObservedStep]) -> Iterator[StepRule]:
    """Yield rules for one step: the known faults first, and then the measured step sizes."""
    convention = rule.hypothesis.convention
    scales = [
        convention,
        replace(convention, step_scale=Fraction(2)),
        replace(convention, fixed_eta=Fraction(1)),
    ]
    for _, z, _, before, after, _ in steps[1:]:
        index = max(range(len(z) - 1), key=lambda j: abs(z[j]))
        if z[index] and after[index] != before[index]:
            step_size = abs((after[index] - before[index]) / z[index])
            ratios = step_size / rule.eta, abs(after[-1] - before[-1]) / step_size
            step_scale, bias_scale = (simplify_number(float(r), RATIO_ERROR * r) for r in ratios)
            scales.append(replace(convention, step_scale=step_scale, fixed_eta=None))
            scales += [replace(scale, bias_scale=bias_scale) for scale in scales]
            break
    faults = [NO_FAULT, *(fault for fault in FAULTS if fault.is_in_step)]
    for scale, fault, tie_rule in product(scales, faults, [convention.tie_rule, *TIE_RULES]):
        yield replace(rule, hypothesis=Hypothesis(replace(scale, tie_rule=tie_rule), fault))


def _add_step(finding: Finding, rule: StepRule, steps: list[ObservedStep], number: int) -> Finding:
    visit = rule.describe_visit(steps[number])
    X = [list(map(float, visit.x))]
    example = Counterexample(
        X, [visit.y], float(rule.eta), 1, visit.expected, visit.actual, visit.before
    )
    text = (
        f"The first is visit {number}, to row {visit.row} (both counting from 0):\n"
        f"  state before     {format_model(visit.before)}\n{format_visit(visit)}"
    )
    location = Location(None, visit.row, visit.margin)
    stage = None if finding.is_agreement else visit.stage
    return replace(finding, counterexample=example, location=location, stage=stage).add_sections(
        text
    )

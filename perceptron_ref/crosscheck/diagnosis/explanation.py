"""The finding on the built-in cases: under a declared convention, a reference, or neither."""

from collections.abc import Set
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from perceptron_ref.convention import DEFAULT, Convention
from perceptron_ref.crosscheck.cases import Case
from perceptron_ref.crosscheck.diagnosis import counterexamples
from perceptron_ref.crosscheck.diagnosis.causes import CAUSE_FIELDS, list_causes
from perceptron_ref.crosscheck.diagnosis.inference import Inference, ProfileSource, infer_baseline
from perceptron_ref.crosscheck.diagnosis.shrinking import list_counterexamples
from perceptron_ref.crosscheck.diagnosis.wrong_step import adds_rows, list_wrong_steps
from perceptron_ref.crosscheck.report import Cause, Finding, Location, Severity, get_severity
from perceptron_ref.crosscheck.subject.calls import HangError
from perceptron_ref.crosscheck.subject.invocation import SubjectError
from perceptron_ref.crosscheck.verdict.baseline import Baseline, Reference
from perceptron_ref.crosscheck.verdict.comparison import Comparison, compare_all
from perceptron_ref.crosscheck.verdict.divergence import is_incremental
from perceptron_ref.crosscheck.verdict.hypothesis import NO_FAULT, Hypothesis
from perceptron_ref.formats.text_format import format_convention


class Requirement(NamedTuple):
    """A declared convention, or a reference. Unless that `has_rule`, `convention` is only close."""

    convention: Convention
    reference: Reference | None = None
    has_rule: bool = True


class Diagnosis(NamedTuple):
    """A finding, the baseline that its expected values refer to, and the closest hypothesis."""

    finding: Finding
    baseline: Baseline
    actual: Baseline


def diagnose_subject(
    get_profile: ProfileSource, requirement: Requirement | None, allow: Set[str]
) -> Diagnosis:
    """Confirm what is required. If that fails, or nothing is required, infer the behavior."""
    if not requirement:
        return _explain_inference(get_profile, infer_baseline(get_profile, None), allow)
    convention, reference, has_rule = requirement
    required = failure = None
    try:
        required = Baseline(get_profile(convention.labels), convention, reference=reference)
        comparison = compare_all(required)
        if comparison.is_agreement:
            return _describe_agreement(required, comparison, [])
    except (SubjectError, HangError) as error:  # it may only need other labels, or fewer epochs
        failure = error
    actual, confirmation = inference = infer_baseline(get_profile, convention)
    causes = []
    if confirmation and has_rule:
        causes = list_causes(Hypothesis(actual.convention, actual.fault), convention)
    if confirmation and causes and all(cause.name in allow for cause in causes):
        return _describe_agreement(actual, confirmation, causes)
    if failure and not causes:
        raise failure
    finding = _describe_failure(required, inference, causes, has_rule)
    if reference and confirmation and has_rule and not causes:
        text = "Its convention is that of the reference. To accept any random choices, pass"
        finding = finding.add_sections(f"{text}\n  --convention {format_convention(convention)}")
    return Diagnosis(finding, required or actual, actual)


def _explain_inference(
    get_profile: ProfileSource, inference: Inference, allow: Set[str]
) -> Diagnosis:
    actual, confirmation = inference
    if not confirmation:
        return Diagnosis(_describe_failure(actual, inference, []), actual, actual)
    causes = list_causes(Hypothesis(actual.convention, actual.fault), DEFAULT)
    rejected = [cause.name for cause in causes if cause.name not in allow]
    if rejected:
        baseline: Baseline | None = replace(actual, fault=NO_FAULT)
        if actual.fault.name not in rejected:
            baseline = _reset_fields(get_profile, actual, [CAUSE_FIELDS[name] for name in rejected])
        diagnosis = Diagnosis(
            _describe_failure(baseline, inference, causes), baseline or actual, actual
        )
    else:
        diagnosis = _describe_agreement(actual, confirmation, causes)
    if rejected and not actual.fault and not actual.convention.never_updates:
        declaration = (
            f"To require its convention:\n  in Python:            convention={actual.convention}\n"
            f"  on the command line:  --convention {format_convention(actual.convention)}"
        )
        return diagnosis._replace(finding=diagnosis.finding.add_sections(declaration))
    return diagnosis


def _reset_fields(
    get_profile: ProfileSource, actual: Baseline, fields: list[str]
) -> Baseline | None:
    """Reset these fields. Labels change only if they alone differ."""
    fields = [field for field in fields if field != "labels"] or fields
    convention = replace(actual.convention, **{field: getattr(DEFAULT, field) for field in fields})
    with suppress(SubjectError, HangError):
        return Baseline(get_profile(convention.labels), convention, actual.fault)
    return None


def _describe_agreement(
    baseline: Baseline, comparison: Comparison, causes: list[Cause]
) -> Diagnosis:
    summary = f"the weights agree with {baseline.name} on all {comparison.case_count} cases."
    convention = None if baseline.reference else baseline.convention
    finding = Finding("conforms", summary, causes, convention)
    if comparison.gap:
        summary = f"{comparison.gap}. Check a log of its steps with audit, or correct the cause."
        finding = replace(finding, verdict="inconclusive", summary=summary)
    if baseline.profile.hides_ties and not baseline.reference:
        finding = finding.add_sections("From its start no score was 0, so no tie rule was checked.")
    return Diagnosis(finding, baseline, baseline)


def _describe_failure(
    baseline: Baseline | None, inference: Inference, causes: list[Cause], has_rule: bool = True
) -> Finding:
    """`baseline` is None if the code cannot be called with its labels."""
    actual, confirmation = inference
    finding = Finding("explained", "", causes, actual.convention)
    if not causes:
        summary = "it has a fault: no known convention or cause reproduces its results."
        if baseline and baseline.reference:
            summary = "it differs from the reference, for no known cause."
        finding = Finding("unexplained", summary)

    def can_run(case: Case) -> bool:
        may_hang = (
            actual.convention.epochs == "until-converged" or actual.convention.order == "repeat"
        )
        return not may_hang or bool(actual.list_outcomes(case))

    try:
        mismatches = list_counterexamples(baseline, can_run) if baseline else []
    except HangError:
        if not causes:
            raise
        mismatches = []
    if not baseline or not mismatches:
        summary = "no convention was confirmed, but no case shows a wrong result either."
        return finding if causes or confirmation else Finding("inconclusive", summary)
    case = mismatches[0]
    if error := baseline.subject.get_reply(case).error:
        if causes:
            return finding
        raise SubjectError(error, case.build_request(baseline.subject.labels))
    has_wrong_steps = not confirmation or not actual.fault or actual.fault.is_in_step
    is_online = is_incremental(actual.convention) and is_incremental(baseline.convention)
    steps = []
    if has_wrong_steps and is_online and adds_rows(actual):
        steps = list_wrong_steps(baseline, mismatches, has_rule)
    if not confirmation:  # a wrong step at a tie may only be another tie rule
        steps = [step for step in steps if step.visit.margin] or steps
    step = min(steps, key=lambda step: not step.is_first, default=None)
    if step:
        location = Location(1, step.visit.row, step.visit.margin)
        finding = replace(finding, location=location, stage=step.visit.stage)
    example = counterexamples.build_counterexample(baseline, step.case if step else case)
    finding = replace(finding, counterexample=example)
    if causes and get_severity(causes) is Severity.HARMLESS:
        return finding
    if step:
        return finding.add_sections(*counterexamples.format_wrong_step(baseline, step))
    return finding.add_sections(*counterexamples.format_counterexample(baseline, case, example))

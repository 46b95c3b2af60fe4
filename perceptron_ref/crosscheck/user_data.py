"""The verdict on the user's own data, given the diagnosis on the built-in cases."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice
from math import hypot, isqrt, log2, sqrt
from typing import NamedTuple

from perceptron_ref._internal.rationals import format_count
from perceptron_ref._internal.validation import Dataset, Number, validate_integer, validate_positive
from perceptron_ref.crosscheck.baseline import Baseline
from perceptron_ref.crosscheck.cases import Case, build_case, convert_theta
from perceptron_ref.crosscheck.comparison import Comparison, Mismatch, compare_cases
from perceptron_ref.crosscheck.divergence import Divergence, agrees_with_run, find_divergence
from perceptron_ref.crosscheck.evidence import add_counterexample, format_divergence, format_results
from perceptron_ref.crosscheck.faults import Fault, Stage
from perceptron_ref.crosscheck.invocation import SubjectError
from perceptron_ref.crosscheck.report import Counterexample, Finding
from perceptron_ref.crosscheck.simulation import has_exact_steps
from perceptron_ref.crosscheck.tolerance import DOUBLE_ROUNDOFF, SINGLE_ROUNDOFF, bound_error
from perceptron_ref.formats.text_format import format_rounded, wrap_text
from perceptron_ref.model import Model
from perceptron_ref.training import Run

DEFAULT_EPOCHS = 100
MAX_TRACED_VISITS = 200_000
AUDIT_ADVICE = "To check this run, log its steps and pass them to audit."
COPY_AGREEMENT = "On a copy of the data on which floats are exact, the weights agree."


class UserData(NamedTuple):
    """The user's run. `lines` has each row's line number, if the data is from a file."""

    case: Case
    lines: Sequence[int] | None


def validate_user_data(
    dataset: Dataset, eta: Number | None, epochs: int | None, lines: Sequence[int] | None = None
) -> UserData:
    """Check the arguments, and convert the data to the floats that `fit` takes."""
    rate = validate_positive(1 if eta is None else eta, "eta")
    epochs = DEFAULT_EPOCHS if epochs is None else validate_integer(epochs, "epochs", minimum=1)
    if max(rate, Fraction(max(max(map(abs, z)) for z in dataset.rows), dataset.scale)) >= 2**500:
        raise ValueError("the data or eta is too large for the floats that fit takes")
    rows = zip(dataset.rows, dataset.signs, strict=True)
    X = ([y * value / dataset.scale for value in z[:-1]] for z, y in rows)
    case = build_case(X, dataset.signs, float(rate), epochs, "user")
    return UserData(replace(case, exact_data=dataset, exact_eta=rate), lines)


def evaluate_user_data(builtin: Finding, baseline: Baseline, data: UserData) -> Finding:
    """Give one verdict. A wrong result on a built-in case fails it."""
    case, convention = data.case, baseline.convention
    if builtin.verdict != "conforms":
        actual = builtin.convention or convention
        can_run = actual.epochs == "argument" and actual.labels == convention.labels
        if not baseline.is_exact or not can_run or not baseline.get_theta(case):
            return builtin
        if agrees_with_run(baseline, case, run := case.train(convention)):
            return builtin.add_sections(
                "On this data the weights agree, although the code differs."
            )
        return _add_difference(builtin, baseline, data, run, find_divergence(baseline, case))
    run = case.train(convention)
    if convention.epochs == "until-converged" and not run.converged:
        summary = "the exact run does not converge, so code that waits for that may never end."
        finding = Finding("inconclusive", summary).add_sections(_describe_data(run))
    elif (reply := baseline.get_replies([case])[0]).error:
        raise SubjectError(reply.error, case.build_request(convention.labels))
    elif not baseline.is_exact:
        finding = _evaluate_alternatives(baseline, case)
    elif agrees_with_run(baseline, case, run, DOUBLE_ROUNDOFF):
        summary = (
            f"after {format_count(run.epochs, 'epoch')}, the weights agree with {baseline.name}."
        )
        finding = Finding("conforms", summary).add_sections(_describe_data(run))
    else:
        finding = _evaluate_difference(baseline, data, run)
    summary = f"on this data, {finding.summary}"
    return replace(finding, summary=summary, causes=builtin.causes, convention=builtin.convention)


def evaluate_zero_one_labels(
    builtin: Finding, baseline: Baseline, data: UserData
) -> tuple[Finding, Baseline]:
    """Give the code y's labels as they are. If it fails on those only, that is a cause."""
    builtin = replace(builtin, causes=[c for c in builtin.causes if c.name != "zero-one-labels"])
    if builtin.verdict != "conforms" or baseline.convention.labels == (0, 1):
        return evaluate_user_data(builtin, baseline, data), baseline
    as_given, example = baseline.replace_fields(labels=(0, 1)), None
    with suppress(SubjectError):
        if (finding := evaluate_user_data(builtin, as_given, data)).verdict != "unexplained":
            return finding, as_given
        example = finding.evidence.get("counterexample")
    if (finding := evaluate_user_data(builtin, baseline, data)).verdict == "unexplained":
        return finding, baseline
    advice = "To give it labels of ±1 in place of y's, pass convention=Convention()."
    finding = replace(finding, causes=[*builtin.causes, Fault("needs-signed-labels")])
    return finding.add_sections(advice, counterexample=example), baseline


def _evaluate_alternatives(baseline: Baseline, case: Case) -> Finding:
    """Evaluate code that has random choices or allowed faults, or that has a reference."""
    convention, [reply] = baseline.convention, baseline.get_replies([case])
    if convention.start == "random" and not convention.has_random_order and not baseline.reference:
        # A start that is the same in every call is the result of zero epochs.
        start = convention.epochs == "argument" and baseline.get_theta(replace(case, epochs=0))
        if start and agrees_with_run(baseline, case, case.train(convention, convert_theta(start))):
            return Finding("conforms", "the weights agree with the exact run from its start.")
    step = baseline.get_step_size(case.eta) * max(map(abs, chain(*case.X)))
    if 4 * baseline.start_bounds[0] > step or not (expectation := baseline.get_expectation(case)):
        summary = "the run has too many possible results to compare. The built-in cases agree."
        return Finding("inconclusive", f"{summary} {AUDIT_ADVICE}")
    if baseline.accepts(expectation, reply.theta) or baseline.is_untrained(case, reply.theta):
        return Finding("conforms", "the weights are an accepted result.")
    if baseline.reference and compare_cases(baseline, [_build_exact_copy(case)]) == Comparison(1):
        summary = "the weights differ from the reference, possibly through rounding in either."
        return Finding("inconclusive", f"{summary} {COPY_AGREEMENT}")
    finding = Finding("unexplained", "the weights are not an accepted result.", stage="result")
    return add_counterexample(finding, baseline, Mismatch(case, reply, expectation))


def _evaluate_difference(baseline: Baseline, data: UserData, run: Run) -> Finding:
    """Distinguish rounding from a fault."""
    case, convention, copy = data.case, baseline.convention, _build_exact_copy(data.case)
    copy_run, divergence = copy.train(convention), None
    has_copy = copy_run.converged or convention.epochs != "until-converged"
    explanation: str | None = "It makes the same updates, but accumulates float32 errors."
    if not agrees_with_run(baseline, case, run):
        divergence = find_divergence(baseline, case)
        explanation = _explain_by_rounding(baseline, case, divergence)
    if explanation and has_copy and agrees_with_run(baseline, copy, copy_run):
        finding = Finding("rounding", "the weights differ through rounding alone.")
        finding = finding.add_sections(
            wrap_text(f"{explanation} {COPY_AGREEMENT} Nothing needs to change.")
        )
    elif explanation and not (has_copy and has_exact_steps(convention)):
        summary = "rounding may explain the difference, but this convention has no exact float run."
        finding = Finding("inconclusive", f"{summary} {AUDIT_ADVICE}")
    else:
        visit = divergence and divergence.visit
        stage: Stage = "result" if not visit else "decision" if visit.is_decision else "update"
        summary = "the weights differ, and neither rounding nor a known cause reproduces that."
        if explanation:
            summary += " They also differ on a copy of the data on which floats are exact."
        request, actual = case.build_request(convention.labels), _get_model(baseline, case)
        example = Counterexample(**request, expected=Model(*run.model), actual=actual)
        finding = Finding("unexplained", summary, stage=stage).add_sections(counterexample=example)
    return _add_difference(finding, baseline, data, run, divergence)


def _get_model(baseline: Baseline, case: Case) -> Model:
    return convert_theta(baseline.get_theta(case) or [])


def _add_difference(
    finding: Finding, baseline: Baseline, data: UserData, run: Run, divergence: Divergence | None
) -> Finding:
    """Add both results, and the epoch, the row and the margin of the first difference."""
    results = format_results(run.model, _get_model(baseline, data.case))
    finding = finding.add_sections(f"On this data:\n{results}")
    if divergence:
        text = format_divergence(divergence, data.lines)
        finding = finding.add_sections(text, epoch=divergence.epoch)
        if visit := divergence.visit:
            finding = finding.add_sections(row=visit.row, margin=visit.margin)
    return finding.add_sections(_describe_data(run))


def _describe_data(run: Run) -> str:
    text = (
        f"The exact run has not converged after {format_count(run.epochs, 'epoch')}. The data "
        "may be inseparable or badly scaled: certify gives a certificate that decides it."
    )
    return "" if run.converged else wrap_text(text)


def _build_exact_copy(case: Case) -> Case:
    """Round X so that R²·√updates <= 2²⁴, and eta to a power of two (theorem 15)."""
    limit = max(1, isqrt(2**24 // isqrt(len(case.X) * case.epochs) // (2 * case.width + 2)))
    factors = [limit / (max(map(abs, column)) or 1) for column in zip(*case.X, strict=True)]
    X = [[round(value * factor) for value, factor in zip(x, factors, strict=True)] for x in case.X]
    return build_case(X, case.y, 2.0 ** round(log2(case.eta)), case.epochs)


def _explain_by_rounding(
    baseline: Baseline, case: Case, divergence: Divergence | None
) -> str | None:
    """Return a sentence if the first differing decision is within the error bound of a score."""
    convention, rows = replace(baseline.convention, averaging=None), case.signed_rows
    step = baseline.get_step_size(case.eta) * max(1.0, float(convention.bias_scale))
    step_length = step * max(hypot(*z) for z in rows)
    max_norm = step_length * sqrt(len(rows) * case.get_options(convention).max_epochs)  # theorem 16
    if convention.order != "batch" and hypot(*baseline.get_theta(case) or []) > 2 * max_norm:
        return None
    if (visit := divergence and divergence.visit) and not visit.is_decision:
        return None
    updates, steps = 0, case.trace(convention)
    if divergence:
        earlier = replace(case, epochs=divergence.epoch - 1).train(convention)
        updates, steps = earlier.updates, replace(case, epochs=1).trace(convention, earlier.model)
    for record in islice(steps, MAX_TRACED_VISITS):
        if updates and (not visit or visit.row == record.row):
            magnitude = step_length * sqrt(updates) * hypot(*rows[record.row])
            for name, roundoff in ("float64", DOUBLE_ROUNDOFF), ("float32", SINGLE_ROUNDOFF):
                if abs(record.margin) <= bound_error(magnitude, updates + case.width + 1, roundoff):
                    margin = format_rounded(record.margin)
                    return f"A margin of {margin} is within the rounding error of {name}."
        updates += record.updated
    return None

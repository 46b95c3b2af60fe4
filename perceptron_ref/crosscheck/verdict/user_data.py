"""The verdict on the user's own data, for code that agrees on the built-in cases."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from math import hypot, isqrt, log2, sqrt
from typing import NamedTuple

from perceptron_ref._internal.text import format_count
from perceptron_ref._internal.validation import Dataset, Number, validate_integer, validate_positive
from perceptron_ref.crosscheck.cases import Case, build_case, convert_theta
from perceptron_ref.crosscheck.evidence import (
    format_model,
    format_results,
    format_short,
    record_call,
)
from perceptron_ref.crosscheck.report import Finding, Location
from perceptron_ref.crosscheck.subject.invocation import SubjectError
from perceptron_ref.crosscheck.verdict.baseline import Baseline
from perceptron_ref.crosscheck.verdict.divergence import Divergence, ExactComparison
from perceptron_ref.crosscheck.verdict.float_run import has_exact_steps
from perceptron_ref.crosscheck.verdict.tolerance import (
    DOUBLE_ROUNDOFF,
    SINGLE_ROUNDOFF,
    bound_error,
)
from perceptron_ref.formats.text_format import format_rounded, format_vector, wrap_text
from perceptron_ref.training import Run

DEFAULT_EPOCHS = 100
MAX_VALUE = 2**500  # the product of two such floats is finite
MAX_TRACED_VISITS = 200_000
AUDIT_ADVICE = "To check this run, log its steps and pass them to audit."
COPY_AGREEMENT = "On a copy of the data that is rounded to integers, the weights agree."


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
    largest = Fraction(max(max(max(z), -min(z)) for z in dataset.rows), dataset.scale)
    if max(rate, largest) >= MAX_VALUE:
        raise ValueError("the data or eta is too large for the floats that fit takes")
    rows = zip(dataset.rows, dataset.signs, strict=True)
    X = ([float(y * value / dataset.scale) for value in z[:-1]] for z, y in rows)
    case = build_case(X, dataset.signs, float(rate), epochs)
    return UserData(replace(case, exact_data=dataset, exact_eta=rate), lines)


def evaluate_user_data(baseline: Baseline, data: UserData) -> Finding:
    """Compare the one run."""
    case = data.case
    exact = ExactComparison(baseline, case)
    run = exact.train(case)
    if baseline.convention.epochs == "until-converged" and not run.converged:
        summary = "the exact run does not converge, so code that waits for that may never end."
        finding = Finding("inconclusive", summary).add_sections(_describe_data(run))
    elif error := baseline.subject.get_reply(case).error:
        raise SubjectError(error, case.build_request(baseline.subject.labels))
    elif not baseline.has_exact_run:
        finding = _evaluate_alternatives(baseline, case)
    elif exact.agrees(case, run, DOUBLE_ROUNDOFF):
        epochs = format_count(run.epochs, "epoch")
        finding = Finding("conforms", f"after {epochs}, the weights agree with {baseline.name}.")
        finding = finding.add_sections(_describe_data(run))
    else:
        finding = _evaluate_difference(exact, data, run)
    return replace(finding, summary=f"on this data, {finding.summary}")


def locate_difference(failure: Finding, baseline: Baseline, data: UserData) -> Finding:
    """Add the run on the user's data to a failure on the built-in cases."""
    if not baseline.has_exact_run or not baseline.subject.get_theta(data.case):
        return failure
    exact = ExactComparison(baseline, data.case)
    run = exact.train(data.case)
    if exact.agrees(data.case, run):
        return failure.add_sections("On this data the weights agree, although the code differs.")
    return _add_difference(failure, exact, data, run, exact.find_divergence())


def _evaluate_alternatives(baseline: Baseline, case: Case) -> Finding:
    """Evaluate code that has a random order or an allowed fault, or that has a reference."""
    is_accepted = baseline.evaluate_case(case)
    if is_accepted is None:
        summary = "the run has too many possible results to compare. The built-in cases agree."
        return Finding("inconclusive", f"{summary} {AUDIT_ADVICE}")
    if is_accepted:
        return Finding("conforms", "the weights are an accepted result.")
    if baseline.reference and baseline.evaluate_case(_build_exact_copy(case)):
        summary = "the weights differ from the reference, possibly through rounding in either."
        return Finding("inconclusive", f"{summary} {COPY_AGREEMENT}")
    expected = convert_theta(baseline.list_outcomes(case)[0].theta)
    example = record_call(baseline.subject, case, expected)
    finding = Finding("unexplained", "the weights are not accepted.", counterexample=example)
    return finding.add_sections(f"On this data:\n{format_results(expected, example.actual)}")


def _evaluate_difference(exact: ExactComparison, data: UserData, run: Run) -> Finding:
    """Distinguish rounding from a fault."""
    convention = exact.baseline.convention
    copy = _build_exact_copy(data.case)
    copy_run = exact.train(copy)
    can_run_copy = copy_run.converged or convention.epochs != "until-converged"
    is_copy_exact = can_run_copy and has_exact_steps(convention) and convention.start == "zero"
    divergence = None
    explanation: str | None = "The difference is within the accumulated errors of float32."
    if not exact.agrees(data.case, run):
        divergence = exact.find_divergence()
        explanation = _explain_by_rounding(exact, divergence)
    if explanation and can_run_copy and exact.agrees(copy, copy_run):
        finding = Finding("rounding", "the weights differ through rounding alone.")
        text = f"{explanation} {COPY_AGREEMENT} Nothing needs to change."
        finding = finding.add_sections(wrap_text(text))
    elif explanation and not is_copy_exact:
        summary = "rounding may explain the difference, but this convention has no exact float run."
        finding = Finding("inconclusive", f"{summary} {AUDIT_ADVICE}")
    else:
        summary = "the weights differ, and neither rounding nor a known cause reproduces that."
        example = record_call(exact.baseline.subject, data.case, run.model)
        finding = Finding("unexplained", summary, counterexample=example)
        if divergence and divergence.prefix:
            finding = replace(finding, stage="decision" if divergence.is_decision else "update")
    return _add_difference(finding, exact, data, run, divergence)


def _add_difference(
    finding: Finding,
    exact: ExactComparison,
    data: UserData,
    run: Run,
    divergence: Divergence | None,
) -> Finding:
    """Add both results, and the epoch, the row and the margin of the first difference."""
    get_theta = exact.baseline.subject.get_theta
    results = format_results(run.model, convert_theta(get_theta(data.case) or ()))
    sections = [f"On this data:\n{results}"]
    location = Location()
    if divergence:
        epoch, row, margin, prefix, _ = divergence
        location = Location(epoch, row, margin)
        sections.append(f"The weights first differ in epoch {epoch:,}.")
        if prefix and row is not None and margin is not None:
            position = f"line {data.lines[row]}" if data.lines else f"row {row} (counting from 0)"
            x = format_vector(data.case.data.get_features(row), format_short)
            sections[-1] = (
                f"The weights first differ in epoch {epoch:,}, at {position}:\n"
                + wrap_text(f"x = {x}, y = {data.case.y[row]:+}", "  ")
                + f"\n  Its exact margin is {format_short(margin)}."
                + _format_calls(exact, prefix)
            )
    return replace(finding, location=location).add_sections(*sections, _describe_data(run))


def _format_calls(exact: ExactComparison, prefix: Case) -> str:
    get_theta = exact.baseline.subject.get_theta
    visit_count = len(prefix.X)
    text = ""
    if before := visit_count > 1 and get_theta(prefix.select_rows(range(visit_count - 1))):
        text += f"\nA call with the {format_count(visit_count - 1, 'earlier visit')} as one epoch:"
        text += f"\n  actual    {format_model(convert_theta(before))}"
    results = format_results(exact.train(prefix).model, convert_theta(get_theta(prefix) or ()))
    return f"{text}\nA call with the visits up to this one as one epoch:\n{results}"


def _describe_data(run: Run) -> str:
    text = (
        f"The exact run has not converged after {format_count(run.epochs, 'epoch')}. The data "
        "may be inseparable or badly scaled: certify gives a certificate that decides it."
    )
    return "" if run.converged else wrap_text(text)


def _build_exact_copy(case: Case) -> Case:
    """Round X so that R²·√updates <= 2²⁴, and eta to a power of two (theorem 15)."""
    max_radius_squared = 2**24 // isqrt(len(case.X) * case.epochs)
    limit = max(1, isqrt(max_radius_squared // (2 * case.feature_count + 2)))
    factors = [limit / (max(map(abs, column)) or 1) for column in zip(*case.X, strict=True)]
    X = [[round(value * factor) for value, factor in zip(x, factors, strict=True)] for x in case.X]
    return build_case(X, case.y, 2.0 ** round(log2(case.eta)), case.epochs)


def _explain_by_rounding(exact: ExactComparison, divergence: Divergence | None) -> str | None:
    """Return a sentence if the first differing decision is within the error bound of a score."""
    case = exact.case
    convention = replace(exact.baseline.convention, averaging=None)
    step = convention.get_step_size(Fraction(case.eta)) * max(1.0, float(convention.bias_scale))
    step_length = step * max(hypot(*z) for z in case.signed_rows)
    start_length = hypot(*exact.start.theta)
    visit_count = len(case.X) * case.get_options(convention).max_epochs
    max_length = start_length + step_length * sqrt(visit_count)  # theorem 16
    length = hypot(*exact.baseline.subject.get_theta(case) or ())
    if convention.order != "batch" and length > 2 * max_length:
        return None
    if divergence and divergence.prefix and not divergence.is_decision:
        return None
    update_count = 0
    steps = case.trace(convention, exact.start)
    if divergence:
        earlier = replace(case, epochs=divergence.epoch - 1).train(convention, exact.start)
        update_count = earlier.updates
        steps = replace(case, epochs=1).trace(convention, earlier.model)
    for record in islice(steps, MAX_TRACED_VISITS):
        length = start_length + step_length * sqrt(update_count)
        if length and (not divergence or divergence.row in {None, record.row}):
            magnitude = length * hypot(*case.signed_rows[record.row])
            operation_count = update_count + case.feature_count + 1
            for name, roundoff in ("float64", DOUBLE_ROUNDOFF), ("float32", SINGLE_ROUNDOFF):
                if abs(record.margin) <= bound_error(magnitude, operation_count, roundoff):
                    margin = format_rounded(record.margin)
                    return f"A margin of {margin} is within the rounding error of {name}."
        update_count += record.updated
    return None

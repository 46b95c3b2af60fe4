"""`check` and `assert_conforms`: infer or confirm a convention, and report."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import product
from typing import Any, Literal, NamedTuple

from perceptron_ref._internal.rationals import convert_to_fraction
from perceptron_ref._internal.validation import Labels, Number, Rows, validate_dataset
from perceptron_ref.convention import Convention, validate_convention
from perceptron_ref.crosscheck.adapters import BASE_TIMEOUT, Subject, SubjectTimeoutError, Target
from perceptron_ref.crosscheck.baseline import Baseline, Profile
from perceptron_ref.crosscheck.diagnosis import Diagnosis, diagnose_on_width, diagnose_subject
from perceptron_ref.crosscheck.evidence import format_request
from perceptron_ref.crosscheck.faults import Fault, validate_allowed
from perceptron_ref.crosscheck.invocation import SubjectError, describe_exception, unwrap_scalar
from perceptron_ref.crosscheck.processes import CallTimeout, Watchdog
from perceptron_ref.crosscheck.reference import build_reference
from perceptron_ref.crosscheck.report import Finding, Report, build_report
from perceptron_ref.crosscheck.tolerance import ABSOLUTE_PRINT_ERROR
from perceptron_ref.crosscheck.user_data import (
    UserData,
    evaluate_user_data,
    evaluate_zero_one_labels,
    validate_user_data,
)
from perceptron_ref.formats.text_format import escape_text, wrap_text
from perceptron_ref.model import Model

type Predict = Callable[[list[float], float, list[float]], Any]


def check(
    fit: Target,
    X: Rows | None = None,
    y: Labels | None = None,
    *,
    eta: Number | None = None,
    epochs: int | None = None,
    allow: Iterable[str] = (),
    convention: Convention | None = None,
    reference: Target | None = None,
    predict: Predict | None = None,
    timeout: float | None = None,
    protocol: Literal["json", "plain"] = "json",
) -> Report:
    """Compare `fit(X, y, eta, epochs) -> (w, b)` with the specification.

    `convention` requires that convention, and `reference` the results of another `fit`.
    With neither, the convention is inferred, and `allow` names the causes to accept.

    With `X` and `y`, that run is compared too; `eta` is 1 and `epochs` 100 unless given.
    `predict(w, b, x)` is checked, if given. `fit` may also be "module:function", or a
    command as a list of words that speaks `protocol`. Those run in a process of their
    own. `timeout` is in seconds, for each call of a function or start of a command.

    >>> check(lambda X, y, eta, epochs: ([0] * len(X[0]), 0))
    <Report explained: tie-never-updates>
    """
    data = None
    if X is not None and y is not None:
        data = validate_user_data(validate_dataset(X, y), eta, epochs)
    elif any(value is not None for value in (X, y, eta, epochs)):
        raise ValueError("to check on your own data, give both X and y")
    with ExitStack() as stack:
        subject, solution = stack.enter_context(Subject(fit, timeout, protocol)), None
        if reference is not None:
            solution = stack.enter_context(Subject(reference, timeout, protocol))
        requirements = validate_requirements(allow, convention, solution)
        return check_subject(subject, requirements, data, predict)


def assert_conforms(
    fit: Target,
    *,
    allow: Iterable[str] = (),
    convention: Convention | None = None,
    reference: Target | None = None,
    predict: Predict | None = None,
    timeout: float | None = None,
) -> None:
    """For a test suite: raise `AssertionError`, with the report, unless `check` is ok."""
    __tracebackhide__ = True  # pytest then shows the caller's line
    report = check(
        fit,
        allow=allow,
        convention=convention,
        reference=reference,
        predict=predict,
        timeout=timeout,
    )
    if not report.ok:
        raise AssertionError(str(report))


class Requirements(NamedTuple):
    """The validated `allow`, `convention` and `reference`."""

    allow: frozenset[str]
    convention: Convention | None
    reference: Baseline | None


def validate_requirements(
    allow: Iterable[str], convention: Convention | None, solution: Subject | None
) -> Requirements:
    """Check that the arguments do not contradict each other, and run the reference."""
    validate_convention(convention)
    allowed = validate_allowed(allow, convention)
    if not solution:
        return Requirements(allowed, convention, None)
    if convention:
        raise ValueError("give at most one of convention and reference")
    allowed &= {"mutates-input", "tie-prediction"}  # the weights must equal the reference's
    return Requirements(allowed, None, build_reference(solution))


def check_subject(
    subject: Subject, requirements: Requirements, data: UserData | None, predict: Predict | None
) -> Report:
    """`check`, on validated arguments."""
    allow, convention, reference = requirements
    required = replace(reference, subject=subject) if reference else None
    required = Baseline(subject, Profile(), convention) if convention else required
    prediction = Finding("conforms", "")
    if predict:
        with closing(Watchdog()) as watchdog:
            prediction = _check_predict(predict, watchdog, subject.timeout or BASE_TIMEOUT)
    if prediction.verdict != "conforms":
        return build_report(prediction)
    try:
        if data:
            finding, baseline = _diagnose_on_data(subject, required, allow, data)
        else:
            finding, baseline = diagnose_subject(subject, required, allow)
    except SubjectError as error:
        text = f"The input was:\n{format_request(error.request)}" if error.request else ""
        return build_report(Finding("error", f"{error}.", (), convention, sections=(text,)))
    except OverflowError:
        return build_report(Finding("error", "its weights exceed the range of floats."))
    causes = [*finding.causes, *prediction.causes]
    causes += [Fault("mutates-input")] if subject.mutates_input else []
    if finding.verdict != "conforms":
        finding = replace(finding, convention=convention or finding.convention)
    labels = "fit() was given the labels {} and {}.".format(*baseline.convention.labels)
    return build_report(replace(finding, causes=causes).add_sections(labels), allow)


def _diagnose_on_data(
    subject: Subject, required: Baseline | None, allow: frozenset[str], data: UserData
) -> Diagnosis:
    has_zero_labels, note = not required and data.case.data.labels == (0, 1), ""
    accepted = allow | {"zero-one-labels"} if has_zero_labels else allow
    try:
        builtin, baseline = diagnose_subject(subject, required, accepted)
    except SubjectTimeoutError:
        raise
    except SubjectError as error:  # such as code with a fixed width
        note = f"Only this data and cases of its width were checked: on another case, {error}."
        profile = Profile(ABSOLUTE_PRINT_ERROR)
        baselines = [replace(required, profile=profile) if required else Baseline(subject, profile)]
        baselines += [baselines[0].replace_fields(labels=(0, 1))] if has_zero_labels else []
        builtin, baseline = diagnose_on_width(baselines, data.case.width)
    if has_zero_labels:
        finding, baseline = evaluate_zero_one_labels(builtin, baseline, data)
    else:
        finding = evaluate_user_data(builtin, baseline, data)
    if note and allow and finding.verdict == "unexplained":
        summary = (
            "the weights differ, and the allowed causes could not be measured. Pass convention."
        )
        finding = replace(finding, verdict="inconclusive", summary=summary)
    return Diagnosis(finding.add_sections(wrap_text(escape_text(note))), baseline)


def _check_predict(predict: Predict, watchdog: Watchdog, timeout: float) -> Finding:
    """Compare with `spec.predict`. It may return 0 for -1."""
    finding, rows = Finding("conforms", ""), [[0.5, 0.0], [1.0, 2.0], [-3.0, 1.0]]
    for w, b, x in product([[2.0, -1.0], [0.0, 0.0]], [-1.0, 0.0, 0.25], rows):
        try:
            with watchdog.limit_time(timeout):
                answer = predict(list(w), b, list(x))
            label = convert_to_fraction(unwrap_scalar(answer), "its result")
        except (Exception, CallTimeout) as error:
            return Finding("error", f"predict(w, b, x) failed with {describe_exception(error)}.")
        if (label or -1) != (model := Model(w, b)).predict(x):
            if score := model.score(x):
                summary = f"predict({w}, {b}, {x}) returned {answer}, at score {float(score):g}."
                return Finding("unexplained", summary, stage="decision")
            finding = replace(finding, causes=[Fault("tie-prediction", f"it returns {answer}")])
    return finding

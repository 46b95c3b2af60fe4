"""`check` and `assert_conforms`: validate the arguments, and combine the findings."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import Literal, NamedTuple

from perceptron_ref._internal.text import escape_text
from perceptron_ref._internal.validation import LabelPair, Labels, Number, Rows, validate_dataset
from perceptron_ref.convention import Convention, validate_convention
from perceptron_ref.crosscheck.diagnosis.causes import CAUSES, validate_allowed
from perceptron_ref.crosscheck.diagnosis.counterexamples import describe_hang, describe_kept_weights
from perceptron_ref.crosscheck.diagnosis.explanation import Diagnosis, Requirement, diagnose_subject
from perceptron_ref.crosscheck.diagnosis.inference import ProfileSource, infer_baseline
from perceptron_ref.crosscheck.evidence import format_request
from perceptron_ref.crosscheck.report import (
    Finding,
    Report,
    Severity,
    build_report,
    get_severity,
)
from perceptron_ref.crosscheck.subject.calls import HangError, Subject
from perceptron_ref.crosscheck.subject.invocation import SubjectError, UserCode
from perceptron_ref.crosscheck.subject.runners import Runner, Target, create_runner
from perceptron_ref.crosscheck.verdict import prediction
from perceptron_ref.crosscheck.verdict.baseline import Baseline
from perceptron_ref.crosscheck.verdict.reference import build_reference
from perceptron_ref.crosscheck.verdict.start import (
    KeptWeightsError,
    Profile,
    UnrepeatableStartError,
)
from perceptron_ref.crosscheck.verdict.user_data import (
    UserData,
    evaluate_user_data,
    locate_difference,
    validate_user_data,
)
from perceptron_ref.formats.text_format import wrap_text

CAUSES_BESIDE_WEIGHTS = frozenset({"mutates-input", "tie-prediction"})
SEEDING_ADVICE = """Seed its generator inside each call, with a line such as one of these:
  rng = np.random.default_rng(0)
  rng = random.Random(0)
  srand(0);
In JavaScript, replace Math.random() by a constant or a seeded generator."""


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
    predict: prediction.Predict | None = None,
    timeout: float | None = None,
    protocol: Literal["json", "plain"] = "json",
    adapter: UserCode | str | None = None,
) -> Report:
    """Compare an implementation with the specification.

    `fit` is a function `fit(X, y, eta, epochs) -> (w, b)`, or a class or a function with its
    own signature. It may also be "module:name", "file.py:name" or "file.ipynb:name", or a
    command as a list of words that speaks `protocol`. Those run in a process of their own.
    `adapter(fit, X, y, eta, epochs) -> (w, b)` replaces the generated adapter.

    `convention` requires that convention, and `reference` the results of another `fit`.
    With neither, the convention is inferred, and `allow` names the causes to accept.

    With `X` and `y`, that run is compared too; `eta` is 1 and `epochs` 100 unless given.
    `predict(w, b, x)` is checked, if given. `timeout` is in seconds, for each call of a
    function or start of a command.

    >>> check(lambda X, y, eta, epochs: ([0] * len(X[0]), 0))
    <Report explained: tie-never-updates>
    """
    data = None
    if X is not None and y is not None:
        data = validate_user_data(validate_dataset(X, y), eta, epochs)
    elif any(value is not None for value in (X, y, eta, epochs)):
        raise ValueError("to check on your own data, give both X and y")
    with ExitStack() as stack:
        runner = stack.enter_context(closing(create_runner(fit, adapter, timeout, protocol)))
        solution = None
        if reference is not None:
            solution = create_runner(reference, adapter, timeout, protocol)
            stack.callback(solution.close)
        options = validate_options(allow, convention, solution, data)
        return check_runner(runner, options, predict)


def assert_conforms(
    fit: Target,
    *,
    allow: Iterable[str] = (),
    convention: Convention | None = None,
    reference: Target | None = None,
    predict: prediction.Predict | None = None,
    timeout: float | None = None,
    adapter: UserCode | str | None = None,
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
        adapter=adapter,
    )
    if not report.ok:
        raise AssertionError(str(report))


class CheckOptions(NamedTuple):
    """The validated arguments that all the targets of one command share."""

    allow: frozenset[str]
    requirement: Requirement | None
    data: UserData | None


def validate_options(
    allow: Iterable[str],
    convention: Convention | None,
    solution: Runner | None,
    data: UserData | None,
) -> CheckOptions:
    """Check that the arguments do not contradict each other, and run the reference."""
    validate_convention(convention)
    allowed = validate_allowed(allow, convention)
    if not solution:
        return CheckOptions(allowed, Requirement(convention) if convention else None, data)
    if convention:
        raise ValueError("give at most one of convention and reference")
    if refused := allowed - CAUSES_BESIDE_WEIGHTS:
        raise ValueError(
            f"allow: {min(refused)!r} changes the weights, which must equal those of reference. "
            "Omit reference, or pass convention in its place"
        )
    try:
        baseline, confirmation = infer_baseline(_cache_profiles(solution, data), None)
        has_rule = bool(confirmation) and not baseline.fault
        requirement = Requirement(baseline.convention, build_reference(baseline), has_rule)
    except (SubjectError, HangError, KeptWeightsError, UnrepeatableStartError) as error:
        raise ValueError(f"reference: {error}") from None
    return CheckOptions(allowed, requirement, data)


def _cache_profiles(runner: Runner, data: UserData | None) -> ProfileSource:
    """Return a function that measures the code under a pair of labels, once."""
    results: dict[LabelPair, Profile | Exception] = {}

    def get_profile(labels: LabelPair) -> Profile:
        if labels not in results:
            try:
                results[labels] = Profile(Subject(runner, labels, data and data.case.feature_count))
            except (SubjectError, HangError) as error:
                results[labels] = error
        result = results[labels]
        if isinstance(result, Exception):
            raise result
        return result

    return get_profile


def check_runner(
    runner: Runner, options: CheckOptions, predict: prediction.Predict | None = None
) -> Report:
    """`check`, on validated arguments."""
    try:
        finding = _evaluate_runner(runner, options, predict)
    except SubjectError as error:
        finding = Finding("error", f"{error}.")
        if error.request:
            finding = finding.add_sections(f"The input was:\n{format_request(error.request)}")
    except HangError as error:
        finding = describe_hang(error)
        if runner.needs_adapter:  # only because no call has returned
            runner.adapter_source = None
    except KeptWeightsError as error:
        finding = describe_kept_weights(error)
    except UnrepeatableStartError as error:
        finding = Finding("inconclusive", f"{error}.").add_sections(SEEDING_ADVICE)
    except OverflowError:
        finding = Finding("error", "its weights exceed the range of floats.")
    requirement = options.requirement
    if requirement and not requirement.reference and not finding.is_agreement:
        finding = replace(finding, convention=requirement.convention)
    report = build_report(finding.add_sections(*_describe_runner(runner)), options.allow)
    return replace(report, adapter=runner.adapter_source)


def _describe_runner(runner: Runner) -> Iterator[str]:
    for failure in runner.load_failures:
        yield wrap_text(escape_text(f"While loading, {failure}"))
    if source := runner.adapter_source:
        heading = "It was called through this adapter:"
        if runner.needs_adapter:
            heading = (
                "To adapt it, complete this function at each ..., add it to the file, and check it:"
            )
        yield "\n".join([heading, "", *map(escape_text, source.splitlines())])


def _evaluate_runner(
    runner: Runner, options: CheckOptions, predict: prediction.Predict | None
) -> Finding:
    allow, requirement, data = options
    get_profile = _cache_profiles(runner, data)
    # The user's labels of 0 and 1 reach the code as they are, so it may need them.
    keeps_labels = bool(data and not requirement and data.case.data.labels == (0, 1))
    accepted = allow | {"zero-one-labels"} if keeps_labels else allow
    diagnosis = diagnose_subject(get_profile, requirement, accepted)
    finding = diagnosis.finding
    fault = diagnosis.actual.fault
    if runner.adapter_source and fault.name in {"negated-result", "misplaced-bias"}:
        # The generated adapter chose how to read the weights, so this is no fault of the code.
        summary = f"it needs an adapter: the one below gives {fault.name} ({fault.detail})."
        return Finding("error", f"{summary} {CAUSES[fault.name].remedy}")
    if keeps_labels:
        causes = [cause for cause in finding.causes if cause.name != "zero-one-labels"]
        diagnosis = diagnosis._replace(finding=replace(finding, causes=causes))
    if data:
        diagnosis = _add_user_data(diagnosis, data, get_profile if keeps_labels else None)
    finding, baseline, actual = diagnosis
    if runner.mutates_input and finding.verdict != "unexplained":
        finding = replace(finding, causes=[*finding.causes, CAUSES["mutates-input"]])
    if predict:
        predictions = prediction.call_predict_function(predict, runner.get_limit(0))
        finding = _add_predictions(finding, predictions, actual.subject.labels)
    if runner.adapter_source:
        finding = _add_predictions(
            finding, prediction.call_predict_method(actual.subject), actual.subject.labels
        )
    if baseline.subject.labels == (0, 1) and (
        data or not finding.causes or get_severity(finding.causes)
    ):
        finding = finding.add_sections("fit() was given the labels 0 and 1. Here y = -1 means 0.")
    if count := baseline.subject.feature_count:
        text = f"It accepts only rows of length {count}, so shorter ones were padded with zeros."
        finding = finding.add_sections(text)
    return finding


def _add_user_data(
    diagnosis: Diagnosis, data: UserData, get_profile: ProfileSource | None
) -> Diagnosis:
    """A wrong result on a built-in case fails. With `get_profile`, try y's own labels first."""
    builtin, baseline, actual = diagnosis
    if not builtin.is_agreement:
        ends = actual.convention.epochs == "argument" and actual.subject is baseline.subject
        finding = locate_difference(builtin, baseline, data) if ends else builtin
        return diagnosis._replace(finding=finding)
    finding = evaluate_user_data(baseline, data)
    causes = list(builtin.causes)
    if get_profile and baseline.subject.labels != (0, 1) and finding.verdict != "unexplained":
        as_given = Finding("error")
        with suppress(SubjectError, HangError):
            profile = get_profile((0, 1))
            as_given = evaluate_user_data(
                Baseline(profile, baseline.convention, baseline.fault), data
            )
        if as_given.verdict in {"unexplained", "error"}:
            causes.append(CAUSES["needs-signed-labels"])
            finding = replace(finding, counterexample=as_given.counterexample)
        else:
            finding = as_given
    if finding.verdict != "unexplained":
        finding = replace(finding, causes=causes, convention=builtin.convention)
    return diagnosis._replace(finding=finding.add_sections(*builtin.sections))


def _add_predictions(
    finding: Finding, predictions: Iterator[prediction.Prediction], labels: LabelPair
) -> Finding:
    """A failure of `predict` decides the verdict, unless training has a fault too."""
    try:
        results = list(predictions)
        failure, tie_label = prediction.evaluate_predictions(results)
    except SubjectError as error:
        results = []
        failure, tie_label = Finding("error", f"{error}."), None
    has_fault = finding.verdict == "unexplained" or (
        finding.verdict == "explained" and get_severity(finding.causes) is Severity.FAULT
    )
    if failure and has_fault:
        return finding.add_sections(wrap_text(escape_text(f"Also, {failure.summary}")))
    if tie_label is not None and finding.verdict != "unexplained":
        cause = CAUSES["tie-prediction"]._replace(detail=f"it returns {tie_label:g}")
        finding = replace(finding, causes=[*finding.causes, cause])
    for label in {result.label for result in results} - {*labels}:
        text = f"predict returns {label:g} for the negative class, whose label was {labels[0]}."
        finding = finding.add_sections(text)
    return failure or finding

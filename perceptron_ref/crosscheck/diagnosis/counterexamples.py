"""The calls that a failing report shows: a wrong step, a counterexample, or an endless loop."""

from dataclasses import replace

from perceptron_ref._internal.text import format_count
from perceptron_ref.convention import DEFAULT
from perceptron_ref.crosscheck import evidence
from perceptron_ref.crosscheck.cases import Case, convert_theta
from perceptron_ref.crosscheck.diagnosis.causes import CAUSES
from perceptron_ref.crosscheck.diagnosis.wrong_step import WrongStep
from perceptron_ref.crosscheck.report import Counterexample, Finding
from perceptron_ref.crosscheck.subject.calls import HangError
from perceptron_ref.crosscheck.subject.seeding import SEED
from perceptron_ref.crosscheck.verdict.baseline import Baseline
from perceptron_ref.crosscheck.verdict.selection import list_fixed_cases
from perceptron_ref.crosscheck.verdict.start import KeptWeightsError
from perceptron_ref.formats.text_format import wrap_text
from perceptron_ref.model import Model

SEPARABLE_EPOCHS = 10_000  # every separable probe and small case converges within these
SEED_NOTE = f"Each call began with random.seed({SEED}), and the same for NumPy and PyTorch."


def _train_exactly(baseline: Baseline, case: Case) -> Model | None:
    """Return the exact result in the fixed order, if it is an accepted one."""
    start = convert_theta(baseline.get_start(case))
    model = Model(*case.train(baseline.convention.fix_order(), start).model)
    return model if baseline.accepts(case, tuple(map(float, model.theta))) else None


def build_counterexample(baseline: Baseline, case: Case) -> Counterexample:
    """Return a mismatch on which the subject returned weights."""
    expected = convert_theta(baseline.list_outcomes(case)[0].theta)
    if not baseline.reference:
        expected = _train_exactly(baseline, case) or expected
    return evidence.record_call(baseline.subject, case, expected)


def _describe_source(baseline: Baseline) -> str:
    if baseline.reference:
        return ", relative to the reference"
    return "" if baseline.convention == DEFAULT else f", relative to {baseline.convention}"


def _list_notes(baseline: Baseline, case: Case) -> list[str]:
    """Say what it takes to repeat the call."""
    subject = baseline.subject
    if subject.run_cases([case])[0].values != subject.get_theta(case):
        return ["A repetition of this call returned other weights."]
    return [SEED_NOTE] if subject.get_reply(case).is_random else []


def format_counterexample(baseline: Baseline, case: Case, example: Counterexample) -> list[str]:
    """Return the call, both results, and the expected steps. `example` is that of `case`."""
    request = evidence.format_request(case.build_request(baseline.subject.labels))
    results = evidence.format_results(example.expected, example.actual)
    sections = [
        f"{wrap_text(f'Counterexample{_describe_source(baseline)}:')}\n{request}\n{results}"
    ]
    if baseline.convention.has_random_order and not baseline.reference:
        sections.append("No other order of the rows gives the actual result either.")
    start = convert_theta(baseline.get_start(case))
    is_readable = max(case.feature_count, len(case.X)) <= evidence.MAX_SHOWN and case.epochs
    if is_readable and not baseline.fault and _train_exactly(baseline, case):
        steps = case.trace(baseline.convention.fix_order(), start)
        sections.append(evidence.format_expected_steps(case.data, steps))
    if any(start.theta) and not baseline.reference:
        text = "The expected run starts from the measured start:"
        sections.append(f"{text}\n  {evidence.format_model(start)}")
    return sections + _list_notes(baseline, case)


def format_wrong_step(baseline: Baseline, step: WrongStep) -> list[str]:
    """Return the two calls, and the step between them."""
    case, visit, is_first = step
    heading = (
        f"{'The first' if is_first else 'A'} wrong step, between two calls that differ by one row"
    )
    lines = [wrap_text(f"{heading}{_describe_source(baseline)}:")]
    for call, result in (case.select_rows(range(visit.row)), visit.before), (case, visit.actual):
        lines.append(evidence.format_request(call.build_request(baseline.subject.labels)))
        lines.append(f"    returned {evidence.format_model(result)}")
    return ["\n".join([*lines, evidence.format_visit(visit)]), *_list_notes(baseline, case)]


def describe_kept_weights(error: KeptWeightsError) -> Finding:
    """Show a small call that returned huge weights."""
    request = error.case.build_request(error.labels)
    expected = Model(*error.case.train(DEFAULT).model)
    example = Counterexample(**request, expected=expected, actual=convert_theta(error.theta))
    results = evidence.format_results(expected, example.actual)
    finding = Finding("explained", f"{error}.", [CAUSES["weights-kept"]], counterexample=example)
    return finding.add_sections(f"That call:\n{evidence.format_request(request)}\n{results}")


def describe_hang(error: HangError) -> Finding:
    """Show the smallest input on which the code hangs, and what a correct run does there."""

    def is_separable(case: Case) -> bool:
        return replace(case, epochs=SEPARABLE_EPOCHS).train(DEFAULT).converged

    subject = error.subject
    # Code without an epoch limit hangs on any inseparable case, which would hide another fault.
    needs_separable = not error.case.is_small or is_separable(error.case)
    try:
        for case in list_fixed_cases("argument", subject.feature_count):
            if case.is_small and (is_separable(case) or not needs_separable):
                subject.get_reply(replace(case, epochs=max(case.epochs, error.case.epochs)))
    except HangError as smaller:
        error = smaller
    run = error.case.train(DEFAULT)
    outcome = "converges" if run.converged else "stops at the epoch limit"
    correct = (
        f"A correct run {outcome} there, after {format_count(run.updates, 'update')} in "
        f"{format_count(run.epochs, 'epoch')}, with {evidence.format_model(run.model)}."
    )
    reasons = (
        "The usual reasons are a loop that waits for an epoch without mistakes, together with "
        "a wrong update or a counter that is never reset. If it is only slow, pass --timeout."
    )
    request = evidence.format_request(error.case.build_request(subject.labels))
    steps = evidence.format_expected_steps(error.case.data, error.case.trace(DEFAULT))
    return Finding("error", f"{error}.").add_sections(
        f"The smallest input on which it did not return:\n{request}",
        wrap_text(correct),
        steps if error.case.is_small else "",
        wrap_text(reasons),
    )

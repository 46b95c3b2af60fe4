"""`audit`: read a log of visits, and evaluate its steps, its order and its coverage of the rows."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from math import log
from random import Random

from perceptron_ref._internal import validation
from perceptron_ref._internal.frames import convert_to_list
from perceptron_ref._internal.rationals import sumprod
from perceptron_ref._internal.text import format_count
from perceptron_ref._internal.validation import Dataset, Labels, Number, Row, Rows
from perceptron_ref.convention import Convention, validate_convention
from perceptron_ref.crosscheck.diagnosis.causes import list_causes
from perceptron_ref.crosscheck.diagnosis.logs import evaluate_steps
from perceptron_ref.crosscheck.report import Finding, Location, Report, build_report
from perceptron_ref.crosscheck.subject.invocation import flatten_weights, validate_reply
from perceptron_ref.crosscheck.verdict import tolerance
from perceptron_ref.crosscheck.verdict.hypothesis import Hypothesis
from perceptron_ref.crosscheck.verdict.steps import ObservedStep, StepRule
from perceptron_ref.model import Model, validate_start

LOG_MILLION = log(1e6)  # an event is attributed to chance unless it is rarer than one in this
SINGLE_DIGITS = 9  # enough to print any float32


def audit(
    X: Rows,
    y: Labels,
    visits: Iterable[tuple[int, Row, Number]],
    *,
    eta: Number = 1,
    start: Model | None = None,
    convention: Convention | None = None,
) -> Report:
    """Check a log that has (row index, w, b) after each visit.

    `start` is the model before the first visit, and zero by default. Under a `convention`
    the rows must come in its order. Without one, any order that covers the rows is accepted.

    >>> audit([[2], [-1]], [1, -1], [(1, [1], -1), (0, [1], -1)])
    <Report conforms>
    """
    dataset = validation.validate_dataset(X, y)
    rate = validation.validate_positive(eta, "eta")
    followed = validate_convention(convention)
    rows = []
    thetas = []
    for index, visit in enumerate(visits):
        match convert_to_list(visit, f"visit {index}"):
            case [row, w, b]:
                rows.append(validation.validate_integer(row, f"visit {index}: the row index"))
            case _:
                raise ValueError(f"visit {index} must be (row index, w, b)")
        if rows[-1] >= len(dataset.rows):
            raise ValueError(f"visit {index}: X has no row {rows[-1]}")
        if error := validate_reply(w, b, dataset.feature_count).error:
            summary = f"visit {index} has {error.removeprefix('fit() returned ')}."
            return build_report(Finding("error", summary))
        thetas.append(flatten_weights(w, b))
    if not rows:
        raise ValueError("visits is empty: there is nothing to check")
    states = [validate_start(start, dataset), *(validation.validate_vector(t, "w") for t in thetas)]
    is_exact = all(isinstance(value, (int, Fraction)) for value in chain(*thetas))
    precision = None if is_exact else _measure_precision(chain(*states[1:]))
    rule = StepRule(Hypothesis(followed), rate, precision)
    steps = _build_steps(dataset, rows, states, followed.order)
    is_start_known = start is not None or followed.start == "zero"
    first = 0 if is_start_known else sum(step.scoring is states[0] for step in steps)
    try:
        finding = evaluate_steps(rule, steps, first, is_start_assumed=start is None)
    except OverflowError:
        raise ValueError("X, eta or a weight is beyond the range of floats") from None
    if finding.is_agreement:
        steps = [step for step in steps if not step.is_partial]
        failure = convention and _check_order(steps, dataset, convention)
        if failure and not is_start_known:  # the first visit may not have updated
            steps[0] = steps[0]._replace(before=steps[0].after)
            failure = _check_order(steps, dataset, followed)
        rows = [step.row for step in steps]
        finding = _check_coverage(rows, len(dataset.rows), convention) or finding
        finding = failure or finding
    if not convention:
        finding = finding.add_sections(
            "Any order was accepted. To require epochs, pass convention."
        )
    return build_report(replace(finding, convention=convention or finding.convention))


def _measure_precision(values: Iterable[Fraction]) -> tolerance.Precision:
    if tolerance.needs_double_precision(map(float, values), SINGLE_DIGITS):
        return tolerance.Precision(tolerance.DOUBLE_ROUNDOFF, 0, 0)
    return tolerance.SIX_DECIMALS


def _build_steps(
    dataset: Dataset, rows: list[int], states: list[list[Fraction]], order: str
) -> list[ObservedStep]:
    signed = {row: [Fraction(v, dataset.scale) for v in dataset.rows[row]] for row in set(rows)}
    batch_size = len(dataset.rows) if order == "batch" else 1
    steps = []
    for index, row in enumerate(rows):
        before, after = states[index : index + 2]
        scoring = states[index - index % batch_size]
        is_partial = order == "repeat" and rows[index + 1 : index + 2] == [row] and after != before
        steps.append(ObservedStep(row, signed[row], scoring, before, after, is_partial))
    return steps


def _list_expected_rows(
    window: list[ObservedStep], row_count: int, convention: Convention
) -> list[int]:
    """Return the rows of the epoch that starts the window, with the log's own random choices."""
    if convention.order == "shuffled":
        return list(dict.fromkeys([*(step.row for step in window), *range(row_count)]))
    first_mistake = [step.row for step in window if step.after != step.before][:1]
    return list(convention.schedule_rows(row_count, first_mistake.__iter__, Random(0)))


def _check_order(
    steps: list[ObservedStep], dataset: Dataset, convention: Convention
) -> Finding | None:
    row_count = len(dataset.rows)
    offset = 0
    while window := steps[offset : offset + row_count]:
        expected_rows = _list_expected_rows(window, row_count, convention)
        for number, (step, row) in enumerate(zip(window, expected_rows, strict=False), offset):
            if step.row != row:
                summary = (
                    f"visit {number} is to row {step.row}, against order={convention.order!r}."
                )
                return Finding(
                    "unexplained", summary, stage="rows", location=Location(row=step.row)
                )
        offset += len(expected_rows)
    return _check_randomness(steps, dataset, convention) if convention.has_random_order else None


def _generate_choices(
    steps: list[ObservedStep], dataset: Dataset, convention: Convention
) -> Iterator[tuple[bool, int]]:
    """Yield whether each visit is the first option of its random choice, and the option count."""
    for number, step in enumerate(steps):
        if convention.order == "shuffled":
            position = number % len(dataset.rows)
            yield step.row == position, len(dataset.rows) - position
        elif step.after != step.before:
            margins = (sumprod(step.before, z) for z in dataset.rows)
            flags = list(map(convention.is_mistake, margins, dataset.signs))
            yield not any(flags[: step.row]), max(1, sum(flags))


def _check_randomness(
    steps: list[ObservedStep], dataset: Dataset, convention: Convention
) -> Finding | None:
    """As in `check`, a random order is not satisfied by the fixed one."""
    log_options = 0.0
    for is_first, option_count in _generate_choices(steps, dataset, convention):
        if not is_first:
            return None
        log_options += log(option_count)
    fixed = convention.fix_order()
    summary = f"all {format_count(len(steps), 'visit')} follow order={fixed.order!r}."
    if log_options < LOG_MILLION:
        return Finding("inconclusive", f"{summary} Log more epochs, to show a random order.")
    return Finding("explained", summary, list_causes(Hypothesis(fixed), convention))


def _check_coverage(
    rows: list[int], row_count: int, convention: Convention | None
) -> Finding | None:
    """Even sampling with replacement exceeds `max_gap` less than once in a million logs."""
    max_gap = row_count * (LOG_MILLION + log(len(rows)))
    last_visits = [-1] * row_count
    final_visits = [(len(rows), row) for row in range(row_count)]  # these end the last gaps
    for index, row in [*enumerate(rows), *final_visits]:
        gap = index - last_visits[row] - 1
        if gap > max_gap and not convention:
            summary = f"row {row} is missing from {gap:,} consecutive visits."
            summary += " If the order is intended, pass convention."
            return Finding("unexplained", summary, stage="rows", location=Location(row=row))
        last_visits[row] = index
    if len(rows if convention else set(rows)) < row_count:
        summary = f"the rule holds, but the log covers {len(set(rows)):,} of {row_count:,} rows."
        return Finding("inconclusive", f"{summary} Log whole epochs.")
    return None

"""`audit`: read a log of visits, and evaluate its steps, its order and its coverage of the rows."""

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from math import log
from types import SimpleNamespace
from typing import Any

from perceptron_ref._internal import validation
from perceptron_ref._internal.validation import Dataset, Labels, Number, Row, Rows
from perceptron_ref.convention import Convention, validate_convention
from perceptron_ref.crosscheck.audit_steps import Entry, StepRule, evaluate_steps
from perceptron_ref.crosscheck.cases import is_single_precision
from perceptron_ref.crosscheck.invocation import flatten_weights, validate_reply
from perceptron_ref.crosscheck.report import Finding, Report, build_report
from perceptron_ref.crosscheck.tolerance import DOUBLE_ROUNDOFF, SINGLE_ROUNDOFF
from perceptron_ref.model import Model, validate_start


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
    dataset, rate = validation.validate_dataset(X, y), validation.validate_positive(eta, "eta")
    followed, rows, thetas = validate_convention(convention), list[int](), list[list[Any]]()
    for index, visit in enumerate(visits):
        if len(items := validation.convert_to_list(visit, f"visit {index}")) != 3:
            raise ValueError(f"visit {index} must be (row index, w, b)")
        rows.append(validation.validate_integer(items[0], f"visit {index}: the row index"))
        if rows[-1] >= len(dataset.rows):
            raise ValueError(f"visit {index}: X has no row {rows[-1]}")
        if error := validate_reply(items[1], items[2], dataset.feature_count).error:
            summary = f"visit {index} has {error.removeprefix('fit() returned ')}."
            return build_report(Finding("error", summary))
        thetas.append(flatten_weights(items[1], items[2]))
    if not rows:
        raise ValueError("visits is empty: there is nothing to check")
    states = [validate_start(start, dataset), *(validation.validate_vector(t, "w") for t in thetas)]
    is_exact = all(isinstance(value, (int, Fraction)) for value in chain(*thetas))
    rule = StepRule(followed, rate, 0 if is_exact else _measure_roundoff(chain(*states[1:])))
    entries = _build_entries(dataset, rows, states, followed.order)
    is_start_known = start is not None or followed.start == "zero"
    known = [entry for entry in entries if is_start_known or entry.scoring is not states[0]]
    try:
        finding = evaluate_steps(rule, known, is_start_assumed=start is None)
    except OverflowError:
        raise ValueError("X, eta or a weight is beyond the range of floats") from None
    if finding.verdict in {"conforms", "rounding"}:
        entries = [entry for entry in entries if not entry.is_partial]
        rows = [entry.row for entry in entries]
        failure = convention and _check_order(entries, len(dataset.rows), convention)
        if failure and not is_start_known:  # the first visit may not have updated
            entries[0] = entries[0]._replace(before=entries[0].after)
            failure = _check_order(entries, len(dataset.rows), followed)
        finding = failure or _check_coverage(rows, len(dataset.rows), convention) or finding
    if not convention:
        finding = finding.add_sections(
            "Any order was accepted. To require epochs, pass convention."
        )
    return build_report(replace(finding, convention=convention or finding.convention))


def _measure_roundoff(values: Iterable[Fraction]) -> float:
    """A value needs double precision if it is neither a float32 nor printed as shortly as one."""
    long_values = [v for v in map(float, values) if v not in (float(f"{v:.9g}"), round(v, 6))]
    return SINGLE_ROUNDOFF if is_single_precision([0.0, *long_values]) else DOUBLE_ROUNDOFF


def _build_entries(
    dataset: Dataset, rows: list[int], states: list[list[Fraction]], order: str
) -> list[Entry]:
    signed = {row: [Fraction(v, dataset.scale) for v in dataset.rows[row]] for row in set(rows)}
    batch_size = len(dataset.rows) if order == "batch" else 1
    entries = []
    for i, row in enumerate(rows):
        scoring, before, after = states[i - i % batch_size], states[i], states[i + 1]
        is_partial = order == "repeat" and rows[i + 1 : i + 2] == [row] and after != before
        entries.append(Entry(i, row, signed[row], scoring, before, after, is_partial))
    return entries


def _check_order(entries: list[Entry], row_count: int, convention: Convention) -> Finding | None:
    def get_logged_order(rows: Iterable[int], _: int) -> list[int]:
        return list(dict.fromkeys([*(entry.row for entry in window), *rows]))

    # The log's own choices replace the random ones.
    rng: Any = SimpleNamespace(sample=get_logged_order, choice=lambda rows: rows[0])
    offset = 0
    while window := entries[offset : offset + row_count]:
        mistakes = (entry.row for entry in window if entry.after != entry.before)
        schedule = convention.schedule_rows(row_count, mistakes.__iter__, rng)
        for (number, row, *_), expected_row in zip(window, schedule, strict=False):
            if row != expected_row:
                summary = f"visit {number} is to row {row}, against order={convention.order!r}."
                return Finding("unexplained", summary, stage="rows").add_sections(row=row)
        offset += len(schedule)
    return None


def _check_coverage(
    rows: list[int], row_count: int, convention: Convention | None
) -> Finding | None:
    """Even sampling with replacement exceeds `max_gap` less than once in a million logs."""
    max_gap, last_visits = row_count * (14 + log(len(rows))), [-1] * row_count
    final_visits = [(len(rows), row) for row in range(row_count)]  # these end the last gaps
    for index, row in [*enumerate(rows), *final_visits]:
        if not convention and (gap := index - last_visits[row] - 1) > max_gap:
            summary = f"row {row} is missing from {gap:,} consecutive visits."
            summary += " If the order is intended, pass convention."
            return Finding("unexplained", summary, stage="rows").add_sections(row=row)
        last_visits[row] = index
    if len(rows if convention else set(rows)) < row_count:
        summary = (
            f"the rule holds, but the log covers only {len(set(rows)):,} of {row_count:,} rows."
        )
        return Finding("inconclusive", f"{summary} Log whole epochs.")
    return None

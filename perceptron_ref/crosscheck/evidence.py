"""Calls, results and steps as a report shows them."""

from collections.abc import Iterable
from fractions import Fraction
from functools import partial
from itertools import islice

from perceptron_ref import spec
from perceptron_ref._internal.validation import Dataset
from perceptron_ref.crosscheck.cases import Case, convert_theta
from perceptron_ref.crosscheck.report import Counterexample, Visit
from perceptron_ref.crosscheck.subject.calls import Subject
from perceptron_ref.crosscheck.subject.invocation import Request
from perceptron_ref.formats.text_format import (
    NumberFormatter,
    format_rounded,
    format_steps,
    wrap_text,
)
from perceptron_ref.model import Model
from perceptron_ref.training import Step

MAX_SHOWN = 12  # steps, rows or weights

format_short: NumberFormatter = partial(format_rounded, max_length=10)


def record_call(subject: Subject, case: Case, expected: Model) -> Counterexample:
    """Return the subject's call on the case, with its result beside `expected`."""
    actual = convert_theta(subject.get_theta(case) or ())
    request = case.build_request(subject.labels)
    return Counterexample(**request, expected=Model(*expected), actual=actual)


def _join_items(items: Iterable[str], separator: str = ", ") -> str:
    shown = list(islice(items, MAX_SHOWN + 1))
    if len(shown) > MAX_SHOWN:
        shown[-1] = "..."
    return separator.join(shown)


def format_model(model: Model, format_number: NumberFormatter = format_short) -> str:
    """Return 'w = (1, 3), b = -1'."""
    return f"w = ({_join_items(map(format_number, model.w))}), b = {format_number(model.b)}"


def format_results(expected: Model, actual: Model) -> str:
    """Return the two results, one above the other, with enough digits to differ."""
    is_similar = format_model(expected) == format_model(actual)
    format_number = format_rounded if is_similar else format_short
    text = f"  expected  {format_model(expected, format_number)}\n"
    text += f"  actual    {format_model(actual, format_number)}"
    index = next((j for j, value in enumerate(expected.w) if value != actual.w[j]), 0)
    if index >= MAX_SHOWN:
        text += f"\n  w[{index}] is {format_number(actual.w[index])}; "
        text += f"expected {format_number(expected.w[index])}"
    return text


def format_request(request: Request) -> str:
    """Return the arguments of `fit`, in full if they are small."""

    def format_float(value: float) -> str:
        return repr(value).removesuffix(".0")

    def format_list(values: Iterable[float]) -> str:
        return f"[{_join_items(map(format_float, values))}]"

    X = request["X"]
    rows = f"[{_join_items(map(format_list, X))}]"
    size = f" ({len(X):,} × {len(X[0]):,})" if "..." in rows else ""
    text = f"X = {rows}{size}, y = {format_list(request['y'])}, "
    text += f"eta = {format_float(request['eta'])}, epochs = {request['epochs']}"
    return wrap_text(text, "  ")


def format_expected_steps(dataset: Dataset, steps: Iterable[Step]) -> str:
    """Return the first steps as a table."""
    shown = islice(steps, MAX_SHOWN + 1)
    header, *lines = format_steps(dataset, shown, "row", range(len(dataset.rows)), format_short)
    return f"The expected steps:\n  {header}\n  " + _join_items(lines, "\n  ")


def format_visit(visit: Visit) -> str:
    """Return a visit's row, its margin and the two changes."""

    def format_change(after: Model) -> str:
        *w, b = spec.add_scaled(after.theta, Fraction(-1), visit.before.theta)
        return format_model(Model(w, b)).replace(" = ", " += ") if any(w) or b else "none"

    return (
        f"  row              x = ({_join_items(map(format_short, visit.x))}), y = {visit.y:+}\n"
        f"  margin           {format_short(visit.margin)}\n"
        f"  expected change  {format_change(visit.expected)}\n"
        f"  actual change    {format_change(visit.actual)}"
    )

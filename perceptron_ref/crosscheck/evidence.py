"""The input, the two results and the first wrong visit, as sections of a report."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import islice
from operator import sub

from perceptron_ref import spec
from perceptron_ref.convention import DEFAULT
from perceptron_ref.crosscheck.baseline import Baseline
from perceptron_ref.crosscheck.cases import convert_theta
from perceptron_ref.crosscheck.comparison import Mismatch
from perceptron_ref.crosscheck.divergence import Divergence, Visit, find_divergence
from perceptron_ref.crosscheck.invocation import Request
from perceptron_ref.crosscheck.report import Counterexample, Finding
from perceptron_ref.formats.text_format import escape_text, format_rounded, format_steps, wrap_text
from perceptron_ref.model import Model

MAX_SHOWN = 12  # steps, rows or weights


def add_counterexample(finding: Finding, baseline: Baseline, mismatch: Mismatch) -> Finding:
    """Add a failing case, and its first wrong visit or the expected steps."""
    (case, reply, expectation), convention = mismatch, baseline.convention
    request, source = case.build_request(convention.labels), baseline.name
    text = f"Counterexample, relative to {source if baseline.reference else convention}:"
    text = "Counterexample:" if convention == DEFAULT and not baseline.reference else text
    text += f"\n{format_request(request)}\n"
    if reply.error or not reply.theta or not expectation:
        result = reply.error or "The smallest margin at the end is not within one update of 0"
        return finding.add_sections(text + wrap_text(f"{escape_text(result)}.", "  "))
    expected, actual = convert_theta(expectation.thetas[0]), convert_theta(reply.theta)
    expected = Model(*case.train(convention).model) if baseline.is_exact else expected
    is_near = max(map(abs, map(sub, reply.theta, expectation.thetas[0]))) < 1e-3 < case.eta
    finding = finding.add_sections(
        text + format_results(expected, actual),
        "If the result is rounded for printing, keep six digits." if is_near else "",
        counterexample=Counterexample(**request, expected=expected, actual=actual),
    )
    if not baseline.is_exact:
        is_range = len(expectation.thetas) > 1 or any(expectation.tolerances)
        note = "Other results are accepted too, but not the actual one."
        return finding.add_sections(note if is_range and not baseline.reference else "")
    divergence = finding.stage in {"update", "decision"} and find_divergence(baseline, case)
    if divergence and divergence.visit:
        return finding.add_sections(format_divergence(divergence, None))
    if max(case.width, len(case.X)) > MAX_SHOWN or not case.epochs:
        return finding
    steps = islice(case.trace(convention), MAX_SHOWN + 1)
    header, *lines = format_steps(case.data, steps, "row", range(len(case.X)))
    return finding.add_sections(f"The expected steps:\n  {header}\n  " + _join_items(lines, "\n  "))


def _join_items(items: Iterable[str], separator: str = ", ") -> str:
    shown = list(islice(items, MAX_SHOWN + 1))
    return separator.join(shown[:MAX_SHOWN] + ["..."] * (len(shown) > MAX_SHOWN))


def _format_model(model: Model) -> str:
    return f"w = ({_join_items(map(format_rounded, model.w))}), b = {format_rounded(model.b)}"


def format_results(expected: Model, actual: Model) -> str:
    """Return the two results, one above the other."""
    text = f"  expected  {_format_model(expected)}\n  actual    {_format_model(actual)}"
    j = next((j for j, value in enumerate(expected.w) if value != actual.w[j]), 0)
    if j >= MAX_SHOWN:
        text += (
            f"\n  w[{j}] is {format_rounded(actual.w[j])}; expected {format_rounded(expected.w[j])}"
        )
    return text


def format_request(request: Request) -> str:
    """Return the arguments of `fit`, in full if they are small."""

    def format_list(values: Iterable[float]) -> str:
        return f"[{_join_items(repr(value).removesuffix('.0') for value in values)}]"

    X, eta = request["X"], repr(request["eta"]).removesuffix(".0")
    rows = f"[{_join_items(map(format_list, X))}]"
    size = f" ({len(X):,} × {len(X[0]):,})" if "..." in rows else ""
    arguments = f"X = {rows}{size}, y = {format_list(request['y'])}, eta = {eta}"
    return wrap_text(f"{arguments}, epochs = {request['epochs']}", "  ")


def format_divergence(divergence: Divergence, lines: Sequence[int] | None) -> str:
    """Locate the first difference. `lines` has each row's line number in a file."""
    text = f"The weights first differ in epoch {divergence.epoch:,}"
    if not (visit := divergence.visit):
        return f"{text}."
    location = f"line {lines[visit.row]}" if lines else f"row {visit.row} (counting from 0)"
    return f"{text}, at {location}:\n{format_visit(visit)}"


def format_visit(visit: Visit) -> str:
    """Return the state before a visit, its row, its margin and the two changes."""

    def format_change(after: Model) -> str:
        *w, b = spec.add_scaled(after.theta, Fraction(-1), visit.before.theta)
        return _format_model(Model(w, b)).replace(" = ", " += ") if any(w) or b else "none"

    return (
        f"  state before     {_format_model(visit.before)}\n"
        f"  row              x = ({_join_items(map(format_rounded, visit.x))}), y = {visit.y:+}\n"
        f"  margin           {format_rounded(visit.margin)}\n"
        f"  expected change  {format_change(visit.expected)}\n"
        f"  actual change    {format_change(visit.actual)}"
    )

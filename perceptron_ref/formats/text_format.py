"""Results as text for people."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Context
from fractions import Fraction
from itertools import chain, islice
from textwrap import TextWrapper
from typing import Any

from perceptron_ref._internal.rationals import Exact, format_exact
from perceptron_ref._internal.text import escape_text, format_count
from perceptron_ref._internal.validation import Dataset
from perceptron_ref.convention import Convention
from perceptron_ref.formats.csv.cells import format_list
from perceptron_ref.training import Run, Step
lazy from perceptron_ref.bounds import Certificate, Separable, compute_hull_intersection
lazy from perceptron_ref.formats.csv.reader import Table

type NumberFormatter = Callable[[Exact], str]

MAX_NAMED_FEATURES = 8


def wrap_text(text: str, indent: str = "") -> str:
    """Return a paragraph, wrapped to 78 columns."""
    wrapper = TextWrapper(78, indent, indent, break_on_hyphens=False, break_long_words=False)
    return wrapper.fill(text)


def format_rounded(value: Exact, max_length: int = 24) -> str:
    """Return the exact value if it is short; else six digits of it, marked with ≈."""
    text = format_exact(value)
    if len(text) <= max_length:
        return text
    return f"≈{Context(prec=6).divide(value.numerator, value.denominator):g}"


def format_vector(values: Iterable[Exact], format_number: NumberFormatter = format_exact) -> str:
    """Return '(1.5, 1/3)'."""
    return f"({', '.join(map(format_number, values))})"


def align_columns(rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """Yield lines of aligned cells. It reads only 200 rows ahead, so a long table streams."""
    rows = iter(rows)
    head = list(islice(rows, 200))
    widths = [max(map(len, column)) for column in zip(*head, strict=True)]
    for row in chain(head, rows):
        widths = list(map(max, widths, map(len, row)))
        yield "  ".join(map(str.ljust, row, widths)).rstrip()


def format_steps(
    dataset: Dataset,
    steps: Iterable[Step],
    heading: str,
    row_numbers: Sequence[int],
    format_number: NumberFormatter = format_exact,
) -> Iterator[str]:
    """Yield the table that one would work by hand. `heading` is above the `row_numbers`."""

    def generate_rows() -> Iterator[list[str]]:
        yield ["epoch", heading, "x", "y", "margin", "update", "w", "b"]
        examples: dict[int, list[str]] = {}
        weights: list[str] = []
        for step in steps:
            if step.updated or not weights:
                weights = [format_vector(step.model.w, format_number), format_number(step.model.b)]
            row = step.row
            if row not in examples:
                x = format_vector(dataset.get_features(row), format_number)
                examples[row] = [str(row_numbers[row]), x, f"{dataset.signs[row]:+}"]
            update = "yes" if step.updated else "no"
            yield [str(step.epoch), *examples[row], format_number(step.margin), update, *weights]

    return align_columns(generate_rows())


def format_table_summary(table: Table) -> str:
    """Describe what was read, and what was omitted."""
    row_count = len(table.lines)
    positive_count = table.data.signs.count(1)
    size = (
        f"{format_count(row_count, 'row')} of {format_count(table.data.feature_count, 'feature')}"
    )
    size += (
        f" ({', '.join(table.names)})"
        if table.names and table.data.feature_count <= MAX_NAMED_FEATURES
        else ""
    )
    counts = (
        f"{positive_count:,} positive ({table.positive}), {row_count - positive_count:,} negative"
    )
    counts += f" ({format_list(table.negative_classes, 5)})" if table.negative_classes[1:] else ""
    roles = f"Label column: {table.label}."
    for title, keys in (
        ("Omitted column", table.ignored),
        ("Skipped title line", table.skipped_lines),
    ):
        roles += f" {title}{'s' * (len(keys) > 1)}: {', '.join(map(str, keys))}." if keys else ""
    return f"{escape_text(f'Read {size}: {counts}.')}\n{escape_text(roles)}"


def format_run(run: Run) -> str:
    """Describe how training ended, with the exact weights."""
    updates = format_count(run.updates, "update")
    epochs = format_count(run.epochs, "epoch")
    status = {
        "converged": f"Converged: {updates} in {epochs}",
        "max_epochs": f"NOT converged: reached the limit of {epochs}, after {updates}",
        "max_updates": f"NOT converged: reached the limit of {updates}, in {epochs}",
    }[run.stop_reason]
    return f"{status}.\nw = {format_vector(run.model.w)}\nb = {format_exact(run.model.b)}"


def format_cycle(cycle: range, epoch_count: int) -> str:
    """Say how often the epochs of `cycle` repeat in a run of `epoch_count`."""
    count, remainder = divmod(epoch_count - cycle[-1], len(cycle))
    span = (
        f"Epochs {cycle[0]:,} to {cycle[-1]:,} repeat"
        if cycle[1:]
        else f"Epoch {cycle[0]:,} repeats"
    )
    return f"{span} {format_count(count, 'more time')}{', and then in part' if remainder else ''}."


def format_advice(run: Run, convention: Convention) -> str:
    """Say what a run that has not converged shows. A `certify` command follows the text."""
    if not run.cycle_length:
        return "More epochs may or may not help. To decide whether a separator exists, run:"
    return wrap_text(
        f"The weights repeat after {format_count(run.cycle_length, 'epoch')}, so no separator "
        f"exists{'' if convention.bias_scale else ' with this fixed bias'} and more epochs cannot "
        "help. For the rows that conflict, run:"
    )


def format_certificate(certificate: Certificate, table: Table) -> str:
    """Give the verdict, and the rows that prove it."""
    rows = format_count(len(certificate.coefficients), "row")
    if isinstance(certificate, Separable):
        lines = [
            "Separable. The best separator is",
            f"w = {format_vector(certificate.model.w, format_rounded)}",
            f"b = {format_rounded(certificate.model.b)}",
            f"γ² = {format_rounded(certificate.gamma_squared)} and "
            f"R² = {format_rounded(certificate.radius_squared)}, so training from zero makes "
            f"at most {format_count(certificate.max_updates, 'update')}.",
            f"It is this combination of y·(x, 1) over {rows}:",
        ]
    else:
        point = format_vector(compute_hull_intersection(certificate, table.data), format_rounded)
        explanation = (
            f"Weighted by their coefficients, the positive rows and the negative rows below both "
            f"average to {point}. A separator would have to put that point on both of its sides."
        )
        lines = ["Inseparable: no number of epochs will converge.", wrap_text(explanation)]
    cells = [
        [str(table.lines[row]), f"{table.data.signs[row]:+}", format_rounded(coefficient)]
        for row, coefficient in certificate.coefficients.items()
    ]
    lines += align_columns([["line", "y", "coefficient"], *cells])
    if any("≈" in line for line in lines):
        lines.append("≈ marks a rounded number; the JSON output has it exactly.")
    return "\n".join(lines)


def format_field(convention: Convention, name: str) -> str:
    """Return KEY=VALUE for one field."""
    value = getattr(convention, name)
    if isinstance(value, tuple):
        return f"{name}={'/'.join(map(str, value))}"
    return f"{name}={format_exact(value) if isinstance(value, Fraction) else value}"


def format_convention(convention: Convention) -> str:
    """Return the text that `parse_convention` reads."""
    return ",".join(format_field(convention, n) for n in convention.get_differences() or ["order"])


def parse_convention(text: str) -> Convention:
    """Read KEY=VALUE pairs.

    >>> parse_convention("order=shuffled, epochs=5, labels=0/1")
    Convention(order='shuffled', epochs=5, labels=(0, 1))
    """
    values: dict[str, Any] = {}  # from the user; Convention validates them
    for item in filter(None, re.split(r",(?!\s*1\W*(?:,|$))", text)):  # labels=0,1 is one item
        key, separator, value = (part.strip(" '\"") for part in item.partition("="))
        key = key.replace("-", "_")
        if not separator or key not in Convention.__match_args__ or key in values:
            keys = ", ".join(Convention.__match_args__)
            raise ValueError(f"convention: {item!r} is not KEY=VALUE with a new key among {keys}")
        values[key] = value
        if key == "labels":
            values[key] = tuple(map(int, re.findall(r"-?\d", value))) or value
        elif key == "epochs" and value.isdecimal():
            values[key] = int(value)
        elif key in {"averaging", "fixed_eta"} and value.lower() == "none":
            values[key] = None
    return Convention(**values)

"""The feature columns of a file, as exact numbers or as an error that locates the bad cells."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import batched
from typing import NamedTuple

from perceptron_ref._internal.rationals import (
    DOUBLE_DIGITS,
    Exact,
    ScaledValues,
    convert_to_fraction,
    scale_to_integers,
)
from perceptron_ref._internal.text import format_count
from perceptron_ref._internal.validation import CHUNK_VALUES, validate_size
from perceptron_ref.formats.csv.cells import (
    format_lines,
    has_two_separators,
    is_missing,
    is_numeral,
    normalize_number,
)
from perceptron_ref.formats.csv.labels import are_standard_labels, can_be_labels
from perceptron_ref.formats.csv.layout import LABEL_NAMES, Layout

# Each is searched for in the feature cells, one cell a line, until it is found.
_UNAMBIGUOUS_DECIMALS = frozendict(
    {
        ".": re.compile(r"(?m)^(?!-?[1-9]\d{0,2}\.\d{3}$).*\."),
        ",": re.compile(r"\b0,\d|\d{4},\d|,(?!\d{3}\b)\d"),
    }
)
_SHORT_NUMBER = re.compile(r"-?\d{1,99}(\.\d{1,99})?")


class Columns(NamedTuple):
    """The features in chunks, and each row's line number and label cell."""

    chunks: list[ScaledValues[Exact]]
    lines: list[int]
    labels: list[str]


class _Cell(NamedTuple):
    line: int
    column: int
    text: str


def read_columns(layout: Layout, features: list[int], label: int | None) -> Columns:
    """Read the columns with these indexes."""
    chunks, lines, labels = columns = Columns([], [], [])
    separators: set[str] = set()
    decimal_separators: set[str] = set()
    interned: dict[str, str] = {}
    chunk_size = CHUNK_VALUES // layout.column_count + 1
    for records in batched(layout.read_rows(), chunk_size, strict=False):
        lines += [line for line, _ in records]
        if label is not None:
            labels += [interned.setdefault(row[label], row[label]) for _, row in records]
        cells = [row[column] for _, row in records for column in features]
        text = "\n".join(cells)
        for separator in _UNAMBIGUOUS_DECIMALS.keys() - decimal_separators:
            if separator in text:
                separators.add(separator)
                if _UNAMBIGUOUS_DECIMALS[separator].search(text):
                    decimal_separators.add(separator)
        try:
            chunks.append(_convert_cells(cells, text))
        except ValueError:
            raise ValueError(_describe_bad_cells(layout, features, label)) from None
        validate_size(len(lines), len(features), chunks[-1].scale)
    if "," in separators and ("." in separators or "," not in decimal_separators):
        raise ValueError(_describe_separator(layout, features, ","))
    if "." in separators - decimal_separators and layout.delimiter != ",":
        kinds = {(cell.column, "." in cell.text) for cell in _iterate_cells(layout, features)}
        if mixed := [j for j in features if {(j, True), (j, False)} <= kinds]:
            raise ValueError(_describe_separator(layout, mixed, "."))
    return columns


def _convert_cells(cells: list[str], text: str) -> ScaledValues[Exact]:
    if not text.strip("0123456789+-.eE\n"):
        # A short decimal is the shortest decimal of its double.
        if max(map(len, cells)) <= DOUBLE_DIGITS and not re.search(r"e[-+]?\d{3}", text.lower()):
            return scale_to_integers(list(map(float, cells)), str)
        return scale_to_integers(cells, str)
    return scale_to_integers(list(map(normalize_number, cells)), str)


def _iterate_cells(layout: Layout, features: list[int]) -> Iterator[_Cell]:
    return (_Cell(line, j, cells[j]) for line, cells in layout.read_rows() for j in features)


def _describe_separator(layout: Layout, features: list[int], separator: str) -> str:
    matches = (cell for cell in _iterate_cells(layout, features) if separator in cell.text)
    line, column, text = next(matches)
    return (
        f"line {line}, {layout.format_column(column)}: the {separator!r} in {text!r} may mark "
        f"decimals or thousands ({format_count(1 + sum(1 for _ in matches), 'such cell')}). "
        "Save the file with decimal points, commas between cells, and no thousands separator"
    )


def _get_cell_error(text: str) -> str | None:
    if _SHORT_NUMBER.fullmatch(text):
        return None
    if is_numeral(text) and has_two_separators(text):
        return f"{text!r} is not a number, or has a thousands separator"
    try:
        number = normalize_number(text)
    except ValueError as error:
        return str(error)
    try:
        convert_to_fraction(number, "")
    except ValueError as error:
        return str(error).removeprefix(": ").replace(repr(number), repr(text))
    return None


def _describe_bad_cells(layout: Layout, features: list[int], label: int | None) -> str:
    """Describe the malformed cells if there are any, and else the missing ones."""
    cells = [cell for cell in _iterate_cells(layout, features) if _get_cell_error(cell.text)]
    malformed = [cell for cell in cells if not is_missing(cell.text)]
    line, column, text = (malformed or cells)[0]
    lines = sorted({cell.line for cell in cells})
    message = f"line {line}, {layout.format_column(column)}: "
    row_count = sum(1 for _ in layout.read_rows())
    if malformed:
        message += f"{_get_cell_error(text)} ({format_count(len(cells), 'non-numeric cell')}). "
    else:
        rows = format_count(row_count, "row")
        message += f"{len(lines):,} of {rows} have missing values, {format_lines(lines)}. "
    advice = "Correct the cells" if malformed else "Fill or remove those rows"
    if not layout.names and lines == [layout.sample[0].line]:
        option = layout.options.format_option("header", True)
        return f"{message}{advice}. If line {line} is a header, pass {option}"
    if label is None:  # a model needs all its features
        return message + advice
    texts = defaultdict(list)
    for cell in cells:
        texts[cell.column].append(cell.text)
    return message + advice + _suggest_options(layout, label, texts, (row_count, len(features)))


def _suggest_options(
    layout: Layout, label: int, texts: dict[int, list[str]], shape: tuple[int, int]
) -> str:
    """Give the options that read the file. They never omit every feature, or a likelier label.

    `texts` has the cells that are not numbers, by column.
    """
    options = layout.options
    row_count, feature_count = shape

    def format_options(column: int, labels: list[str]) -> str:
        ignored = [*options.ignore, *(layout.get_key(j) for j in sorted(texts) if j != column)]
        flags = [options.format_option("ignore", ignored)] if ignored else []
        if column != label:
            flags.append(options.format_option("label", layout.get_key(column)))
        if options.positive is None and not are_standard_labels(labels):
            flags.append(options.format_option("positive", labels[0]))
        return " ".join(flags)

    candidates = [j for j in texts if len(texts[j]) == row_count and can_be_labels(texts[j])]
    labels = [cells[label] for _, cells in layout.read_rows()]
    if options.label is not None or str(layout.get_key(label)).casefold() in LABEL_NAMES:
        candidates = []
    advice = ""
    if len(texts) < feature_count and (not candidates or can_be_labels(labels)):
        advice = f", or pass {format_options(label, labels)}"
    for j in candidates[:1]:
        advice += f". If {layout.format_column(j)} is the label, pass {format_options(j, texts[j])}"
    return advice

"""The feature columns of a file, as exact numbers or as an error that locates the bad cells."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import batched
from typing import NamedTuple

from perceptron_ref._internal.rationals import (
    ScaledValues,
    convert_to_fraction,
    format_count,
    scale_to_integers,
)
from perceptron_ref._internal.validation import validate_size
from perceptron_ref.formats.csv_cells import format_lines, is_missing, is_numeral, normalize_number
from perceptron_ref.formats.csv_layout import Layout

CHUNK_VALUES = 50_000  # only this many cells are held as strings at a time

_THOUSANDS_POINT = r"-?[1-9]\d{0,2}\.\d{3}"
# Each pattern is searched for in the feature cells, one cell a line, until it is found.
_NOTATIONS = frozendict(
    point=re.compile(r"\."),
    comma=re.compile(","),
    decimal_point=re.compile(rf"(?m)^(?!{_THOUSANDS_POINT}$).*\."),
    decimal_comma=re.compile(r"\b0,\d|\d{4},\d|,(?!\d{3}\b)\d"),
)


class Columns(NamedTuple):
    """The features in chunks, and each row's line number and label cell."""

    chunks: list[ScaledValues]
    lines: list[int]
    labels: list[str]


def read_columns(layout: Layout, features: list[int], label: int | None) -> Columns:
    """Read the columns with these indexes."""
    chunks, lines, labels = columns = Columns([], [], [])
    notations, interned = set[str](), dict[str, str]()
    for records in batched(layout.read_rows(), CHUNK_VALUES // layout.width + 1, strict=False):
        lines += [line for line, _ in records]
        if label is not None:
            labels += [interned.setdefault(row[label], row[label]) for _, row in records]
        text = "\n".join(cells := [row[column] for _, row in records for column in features])
        notations |= {name for name in _NOTATIONS.keys() - notations if _has_notation(name, text)}
        try:
            chunks.append(_convert_cells(cells, text))
        except ValueError:
            raise ValueError(_describe_bad_cells(layout, features)) from None
        validate_size(len(lines), len(features), chunks[-1].scale)
    if "comma" in notations and ("point" in notations or "decimal_comma" not in notations):
        raise ValueError(_describe_separator(layout, features, ","))
    if "point" in notations and layout.delimiter != "," and "decimal_point" not in notations:
        kinds = {(column, "." in cell) for _, column, cell in _iterate_cells(layout, features)}
        if mixed := [j for j in features if {(j, True), (j, False)} <= kinds]:
            raise ValueError(_describe_separator(layout, mixed, "."))
    return columns


def _has_notation(name: str, text: str) -> bool:
    return ("," if "comma" in name else ".") in text and bool(_NOTATIONS[name].search(text))


def _convert_cells(cells: list[str], text: str) -> ScaledValues:
    if not text.strip("0123456789+-.eE\n"):
        # A decimal of at most 15 digits is the shortest decimal of its double.
        if max(map(len, cells)) <= 15 and not re.search(r"e[-+]?\d{3}", text.lower()):
            return scale_to_integers(list(map(float, cells)), str)
        return scale_to_integers(cells, str)
    return scale_to_integers(list(map(normalize_number, cells)), str)


def _iterate_cells(layout: Layout, features: list[int]) -> Iterator[tuple[int, int, str]]:
    return ((line, j, cells[j]) for line, cells in layout.read_rows() for j in features)


def _describe_separator(layout: Layout, features: list[int], separator: str) -> str:
    matches = (match for match in _iterate_cells(layout, features) if separator in match[2])
    line, column, cell = next(matches)
    return (
        f"line {line}, {layout.format_column(column)}: the {separator!r} in {cell!r} may mark "
        f"decimals or thousands ({format_count(1 + sum(1 for _ in matches), 'such cell')}). "
        "Save the file with decimal points, commas between cells, and no thousands separator"
    )


def _get_cell_error(cell: str) -> str | None:
    with suppress(ValueError):
        if len(cell) < 16 and "_" not in cell and abs(float(cell)) < 1e99 and "e-" not in cell:
            return None
    try:
        convert_to_fraction(normalize_number(cell), "")
    except ValueError as error:
        if is_numeral(cell) and cell.count(",") + cell.count(".") > 1:
            return f"{cell!r} is not a number, or has a thousands separator"
        return str(error).removeprefix(": ").replace(repr(normalize_number(cell)), repr(cell))
    return None


def _describe_bad_cells(layout: Layout, features: list[int]) -> str:
    """Describe the text columns if there are any, else the malformed or the missing cells."""
    samples = {
        j: [cell for cell in layout.sample_column(j) if not is_missing(cell)] for j in features
    }
    text_columns = [j for j in features if samples[j] and all(map(_get_cell_error, samples[j]))]
    cells = [c for c in _iterate_cells(layout, text_columns or features) if _get_cell_error(c[2])]
    malformed = [match for match in cells if text_columns or not is_missing(match[2])]
    line, column, cell = (cells := malformed or cells)[0]
    lines, columns = sorted({c[0] for c in cells}), sorted({c[1] for c in cells})
    location, format_option = (
        f"line {line}, {layout.format_column(column)}",
        layout.options.format_option,
    )
    ignore = format_option("ignore", list(map(layout.get_key, columns)))
    if not malformed:
        rows = format_count(sum(1 for _ in layout.read_rows()), "row")
        return (
            f"{location}: {len(lines):,} of {rows} have missing values, {format_lines(lines)}. "
            f"Fill or remove those rows, or omit the columns with {ignore}"
        )
    message = (
        f"{location}: {_get_cell_error(cell)} ({format_count(len(cells), 'non-numeric cell')})"
    )
    for j in text_columns:
        if 1 < len(set(samples[j])) <= max(2, len(samples[j]) // 2) < len(samples[j]):
            key = layout.get_key(j)
            ignore += f". If {key!r} is the label, pass {format_option('label', key)}"
            break
    if not text_columns and not layout.names and lines == [layout.sample[0].line]:
        return f"{message}. If line {line} is a header, pass {format_option('header', True)}"
    advice = "Convert the text to numbers" if text_columns else "Correct the cells"
    return f"{message}. {advice}, or pass {ignore}"

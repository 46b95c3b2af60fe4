"""Classify a file's first rows as titles, header and examples."""

import re
import reprlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, zip_longest
from pathlib import Path

from perceptron_ref._internal.rationals import format_count
from perceptron_ref._internal.validation import validate_size
from perceptron_ref.formats import csv_records
from perceptron_ref.formats.csv_cells import BOOLEANS, is_name, is_numeral, normalize_cell
from perceptron_ref.formats.csv_records import Record

LABEL_NAMES = frozenset({"label", "class", "target"})

type ColumnKey = str | int  # a name, or a number from 1


def format_parameter(name: str, value: object = None) -> str:
    """Return the keyword argument of `read_csv`."""
    return f"{name}={'...' if value is None else repr(value)}"


@dataclass(frozen=True)
class CsvOptions:
    """The keywords of `read_csv`, and how an error message spells one of them and its value."""

    label: ColumnKey | None = None
    positive: str | None = None
    ignore: Sequence[ColumnKey] = ()
    keep: Sequence[ColumnKey] = ()
    header: bool | None = None
    format_option: Callable[..., str] = format_parameter

    def describe_ambiguous_line(self, line: int, reason: str) -> str:
        """Name the options that settle whether a line is a header."""
        header, no_header = self.format_option("header", True), self.format_option("header", False)
        return f"line {line} may be a header or an example: {reason}. Pass {header} or {no_header}"


@dataclass(frozen=True)
class Layout:
    """A file's structure. `sample` has its first examples."""

    content: bytes
    options: CsvOptions
    delimiter: str
    width: int
    names: list[str] | None
    skipped_lines: list[int]
    sample: list[Record]

    def read_rows(self) -> Iterator[Record]:
        """Yield the examples, each with at least `width` cells."""
        for record in csv_records.read_records(self.content, self.delimiter, self.sample[0].line):
            if len(record.cells) < self.width or any(record.cells[self.width :]):
                raise ValueError(_describe_width(record, self.width))
            yield record

    def sample_column(self, column: int) -> list[str]:
        """Return the column's cells in the sample."""
        return [cells[column] for _, cells in self.sample if column < len(cells)]

    def get_key(self, column: int) -> ColumnKey:
        """Return the column's name, or else its number."""
        return (self.names and self.names[column]) or column + 1

    def format_column(self, column: int) -> str:
        """Return "column 2 ('width')"."""
        name = f" ({reprlib.repr(self.names[column])})" if self.names else ""
        return f"column {column + 1}{name}"


def _describe_width(record: Record, width: int) -> str:
    return (
        f"line {record.line} has {format_count(record.count_cells(), 'cell')} but other lines have "
        f"{width}. Look for a note, a missing cell or a decimal comma"
    )


def read_layout(path: Path, options: CsvOptions) -> Layout:
    """Decide the structure of a file."""
    delimiter = csv_records.choose_delimiter(content := csv_records.read_bytes(path))
    if not (records := csv_records.read_sample(content, delimiter)):
        raise ValueError("the file is empty")
    widths = Counter(r.count_cells() for r in records if r.count_numerals())
    widths = widths or Counter(map(Record.count_cells, records))
    width = max(widths, key=lambda width: (widths[width], width))
    header, first = _locate_examples(records, width, delimiter, options)
    names, skipped = None, [r.line for i, r in enumerate(records[:first]) if i != header]
    if header is not None:
        width = max(width, min(records[header].count_cells(), len(records[-1].cells)))
        cells = [*records[header].cells, *[""] * width][:width]
        names = [normalize_cell(cell.removeprefix("# ")) for cell in cells]
    row_count = content.count(b"\n") - len(re.findall(rb"\n(?=[\r,;]*\n)", content)) - first
    validate_size(row_count, width - 1)  # before the time of parsing is spent
    return Layout(content, options, delimiter, width, names, skipped, records[first:])


def _locate_examples(
    records: list[Record], width: int, delimiter: str, options: CsvOptions
) -> tuple[int | None, int]:
    """Return the indexes of the header and of the first example."""
    # Both are among the full rows, up to the first that has a number.
    full_rows = [i for i in range(len(records)) if not _is_title(records, i, width)]
    numeric = next((i for i in full_rows if records[i].count_numerals()), len(records))
    text_rows = [i for i in full_rows if i < numeric]
    candidates = text_rows or [numeric]
    if options.header is None:
        header = _find_header(records, text_rows, numeric, options)
    else:
        header = candidates[-1] if options.header else None
    first = candidates[0] if header is None else header + 1
    while header is not None and first < numeric and _is_units(records[first], records[numeric:]):
        first += 1
    if first >= len(records):
        raise ValueError(f"line {records[-1].line} looks like a header, and no data follows it")
    if options.header is not False and header in {None, numeric}:
        for title in records[: candidates[0]]:
            if _is_short_row(title, records[candidates[0]], delimiter):
                option = options.format_option("header", False)
                raise ValueError(f"{_describe_width(title, width)}, or skip it with {option}")
    return header, first


def _is_title(records: list[Record], index: int, width: int) -> bool:
    """A title has another width, or is mostly words above a blank line or a header."""
    record, following, third = (records[min(index + i, len(records) - 1)] for i in range(3))
    if len(record.cells) < width:
        return True
    if not (number_count := record.count_numerals()):
        return width > 1 == record.count_cells() or any(record.cells[width + 1 :])
    name_count = sum(map(is_name, record.cells))
    is_mostly_text = number_count < min(name_count, records[-1].count_numerals())
    is_above_blank = following.line - record.line > max(1, third.line - following.line)
    return is_mostly_text and (is_above_blank or not following.count_numerals())


def _is_short_row(title: Record, example: Record, delimiter: str) -> bool:
    """Whether a title could be an example with a missing cell, or a header above decimal commas."""
    cells = list(filter(None, title.cells))
    if is_numeral(cells[0]) and 2 * title.count_numerals() >= len(cells):
        return True
    is_header = len(cells) > 1 and title.line + 1 == example.line and " " not in "".join(cells)
    return (
        is_header
        and delimiter == ","
        and all(c.lstrip("-").isdecimal() for c in example.cells[:-1])
    )


def _count_names(record: Record, examples: list[Record]) -> int:
    """Count the record's names in the columns in which most examples have numbers."""
    columns = zip_longest(*(example.cells for example in examples), fillvalue="")
    is_numeric = [2 * sum(map(is_numeral, column)) > len(column) for column in columns]
    return sum(map(is_name, compress(record.cells, is_numeric)))


def _is_units(record: Record, examples: list[Record]) -> bool:
    return not record.count_numerals() and _count_names(record, examples) > 0


def _find_header(
    records: list[Record], text_rows: list[int], numeric: int, options: CsvOptions
) -> int | None:
    """Return the index of the header. `numeric` is the first full row that has a number."""
    if numeric == len(records):
        return text_rows[0] if text_rows else None
    values = {cell.casefold() for record in records[numeric + 1 :] for cell in record.cells}
    label_names = (LABEL_NAMES | {str(options.label).casefold()}) - values
    for index in [*text_rows, numeric]:
        if label_names & {cell.casefold() for cell in records[index].cells if is_name(cell)}:
            return index
    if not text_rows:
        if _has_default_names(*records[numeric:]):
            raise ValueError(
                options.describe_ambiguous_line(records[numeric].line, "it counts from 0")
            )
        return None
    line, cells = records[text_rows[-1]]
    if not (name_count := _count_names(records[text_rows[-1]], records[numeric:])):
        return text_rows[0] if len(text_rows) > 1 else None
    # A row with a known label could be an example whose features are malformed.
    values |= set(map(str.casefold, records[numeric].cells))
    if values & {c.casefold() for c in cells if c} and (name_count == 1 or len(text_rows) > 1):
        raise ValueError(options.describe_ambiguous_line(line, "it has a known label"))
    return text_rows[-1]


def _has_default_names(row: Record, *body: Record) -> bool:
    """Whether the row counts 0, 1, 2, ... as the header of a frame without column names does."""
    cells = row.cells[: row.count_cells()]
    numbers = list(map(str, range(len(cells) - 1)))
    if numbers not in (cells[:-1], cells[1:]) or not numbers or not body:
        return False
    features = slice(len(numbers)) if cells[:-1] == numbers else slice(1, None)
    has_integers = any(c.lstrip("-").isdecimal() for record in body for c in record.cells[features])
    has_booleans = any(c.casefold() in BOOLEANS for c in body[0].cells)
    return len(cells) > 3 or cells == ["0", "1", "2"] or has_booleans or not has_integers

"""Classify a file's first lines. One is skipped only if it is neither an example nor the header."""

import re
import reprlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, zip_longest
from pathlib import Path

from perceptron_ref._internal.text import format_count
from perceptron_ref._internal.validation import validate_size
from perceptron_ref.formats.csv.cells import BOOLEANS, is_name, is_numeral, normalize_cell
from perceptron_ref.formats.csv.options import ColumnKey, CsvOptions
from perceptron_ref.formats.csv.records import Record, read_content, read_records, read_sample

LABEL_NAMES = frozenset({"label", "class", "target"})


@dataclass(frozen=True)
class Layout:
    """A file's structure. `sample` has its first examples."""

    content: bytes
    options: CsvOptions
    delimiter: str
    column_count: int
    names: list[str] | None
    header: Record | None
    skipped_lines: list[int]
    sample: list[Record]

    def read_rows(self) -> Iterator[Record]:
        """Yield the examples, each with at least `column_count` cells."""
        count = self.column_count
        for record in read_records(self.content, self.delimiter, self.sample[0].line):
            if len(record.cells) < count or any(record.cells[count:]):
                raise ValueError(_describe_width(record, count))
            yield record

    def sample_column(self, column: int) -> list[str]:
        """Return the column's cells in the sample."""
        return [cells[column] for _, cells in self.sample if column < len(cells)]

    def get_name(self, column: int) -> ColumnKey:
        """Return the column's name, or else its number."""
        return (self.names and self.names[column]) or column + 1

    def get_key(self, column: int) -> ColumnKey:
        """Return what selects the column in an option: its name, if that is unambiguous."""
        name = str(self.get_name(column))
        is_unique = (self.names or []).count(name) == 1
        return name if is_unique and not name.isdecimal() and "," not in name else column + 1

    def format_column(self, column: int) -> str:
        """Return "column 2 ('width')"."""
        name = f" ({reprlib.repr(self.names[column])})" if self.names else ""
        return f"column {column + 1}{name}"


def _describe_width(record: Record, column_count: int) -> str:
    return (
        f"line {record.line} has {format_count(record.count_cells(), 'cell')} but other lines have "
        f"{column_count}. Look for a note, a missing cell or a decimal comma"
    )


def read_layout(path: Path, options: CsvOptions) -> Layout:
    """Decide the structure of a file."""
    content, delimiter = read_content(path)
    records = read_sample(content, delimiter)
    if not records:
        raise ValueError("the file is empty")
    lines = _FirstLines(records, delimiter, options)
    header = lines.find_header()
    below = records[records.index(header) + 1 :] if header else records
    first = next((r for r in below if lines.can_be_example(r, bool(header))), None)
    if not first:
        raise ValueError(f"line {records[-1].line} looks like a header, and no data follows it")
    sample = records[records.index(first) :]
    skipped = [r.line for r in records if r.line < first.line and r is not header]
    count = lines.column_count
    names = None
    if header:
        cells = [""] * lines.is_short(header) + header.cells
        count = max(count, min(header.count_cells(), len(records[-1].cells)))
        names = [
            normalize_cell(cell.removeprefix("# ")) for cell in [*cells, *[""] * count][:count]
        ]
    blank_count = len(re.findall(rb"\n(?=[\r,;]*\n)", content))
    validate_size(content.count(b"\n") - blank_count - first.line, count - 1)  # before parsing
    return Layout(content, options, delimiter, count, names, header, skipped, sample)


class _FirstLines:
    """`body` starts at the first line that has numbers in most of the numeric columns."""

    def __init__(self, records: list[Record], delimiter: str, options: CsvOptions) -> None:
        self.delimiter = delimiter
        self.options = options
        rows = [record for record in records if record.count_numerals()] or records
        widths = Counter(map(Record.count_cells, rows))
        self.column_count = max(widths, key=lambda width: (widths[width], width))
        rows = [record for record in rows if len(record.cells) >= self.column_count]
        columns = zip_longest(*(record.cells for record in rows), fillvalue="")
        self.is_numeric = [2 * sum(map(is_numeral, column)) > len(column) for column in columns]
        first = next((row for row in rows if self._has_numbers(row)), rows[-1])
        self.body = records[records.index(first) :]
        self.candidates = records[: records.index(first) + 1]
        cells = {cell.casefold() for record in self.body[1:] for cell in record.cells}
        self.header_words = (LABEL_NAMES | {str(options.label).casefold()}) - cells
        self.labels = {c.casefold() for r in self.body for c in r.cells if is_name(c)}

    def _list_numeric_cells(self, record: Record) -> list[str]:
        return list(compress(record.cells, self.is_numeric))

    def _has_numbers(self, record: Record) -> bool:
        return 2 * sum(map(is_numeral, self._list_numeric_cells(record))) > sum(self.is_numeric)

    def _count_names(self, record: Record) -> int:
        """Count the distinct names where the examples have numbers."""
        cells = [""] * self.is_short(record) + record.cells
        return len(set(filter(is_name, compress(cells, self.is_numeric))))

    def _has_label(self, record: Record) -> bool:
        return any(cell.casefold() in self.labels for cell in record.cells)

    def _is_full(self, record: Record) -> bool:
        return len(record.cells) >= self.column_count >= record.count_cells() - 1

    def is_short(self, record: Record) -> bool:
        """Whether the line has one cell fewer than the examples."""
        is_unpadded = len(record.cells) < len(self.body[-1].cells)
        return is_unpadded and record.count_cells() == self.column_count - 1

    def can_be_example(self, record: Record, is_below_header: bool) -> bool:
        """Whether the line could be an example with missing or malformed cells."""
        if record.line >= self.body[0].line:
            return True
        if self.options.header is False:
            return self._is_full(record) and record.count_cells() > 1
        cells = list(filter(None, record.cells))
        is_numbers = is_numeral(cells[0]) and 2 * record.count_numerals() >= len(cells)
        is_placed = self._is_full(record) and (is_below_header or len(cells) > 1)
        has_no_name = not self._count_names(record)
        is_adjacent = is_below_header or record.line + 1 == self.body[0].line
        has_number = is_adjacent and record.count_numerals() > 0
        return is_numbers or self._has_label(record) or (is_placed and (has_no_name or has_number))

    def _has_stored_names(self, record: Record) -> bool:
        names = self.options.stored and self.options.stored.feature_names
        cells = {normalize_cell(cell.removeprefix("# ")).casefold() for cell in record.cells}
        return bool(names) and cells >= {name.casefold() for name in names or ()}

    def _is_named_header(self, record: Record) -> bool:
        """Whether the line has the name of a label column, or all the stored names."""
        words = {cell.casefold() for cell in record.cells if is_name(cell)}
        return bool(words & self.header_words) or self._has_stored_names(record)

    def _can_be_header(self, record: Record) -> bool:
        if self._is_named_header(record):
            return self._is_full(record) or self.is_short(record)
        is_names = not record.count_numerals() and (
            self._count_names(record) > 0 or not any(self.is_numeric)
        )
        has_row_names = self.is_short(record) and record.count_cells() > 1
        if has_row_names and (is_names or _counts_from_zero(record.cells)):
            is_prose = self.delimiter == " " or " " in "".join(record.cells)
            return self._has_row_names() or not is_prose
        is_padded_title = self.column_count > 1 == record.count_cells()
        return is_names and self._is_full(record) and not is_padded_title

    def _has_row_names(self) -> bool:
        """Whether the first column has distinct words or integers."""
        cells = [record.cells[0] for record in self.body]
        return len(set(cells)) == len(cells) and all(
            c.isdecimal() or not is_numeral(c) for c in cells
        )

    def find_header(self) -> Record | None:
        """Return the likeliest header, or raise ValueError if an option must decide."""
        options = self.options
        if options.header is False:
            return None
        header = max(
            filter(self._can_be_header, self.candidates),
            key=lambda r: (
                self._is_named_header(r),
                not self._has_label(r),
                self._count_names(r),
                r.line,
            ),
            default=None,
        )
        if header and self.is_short(header) and not self._has_stored_names(header):
            self._confirm_row_names(header)
        if options.header:
            return header or next(filter(self._is_full, self.candidates), self.body[0])
        is_doubtful = header and self._has_label(header) and not self._is_named_header(header)
        if header and is_doubtful and self._count_names(header) == 1:
            raise ValueError(options.describe_ambiguous_line(header.line, "it has a known label"))
        return header or self._find_default_names()

    def _confirm_row_names(self, header: Record) -> None:
        """A short header means that the rows have names, unless a decimal comma splits a cell."""
        numerals = [cell for record in self.body for cell in record.cells if is_numeral(cell)]
        may_be_split = self.delimiter == "," and not any("." in cell for cell in numerals)
        if (may_be_split or not self._has_row_names()) and "1" not in map(str, self.options.ignore):
            option = self.options.format_option("ignore", [1])
            description = _describe_width(header, self.column_count)
            raise ValueError(f"{description}. If column 1 has row names, pass {option}")

    def _find_default_names(self) -> Record | None:
        """A frame without column names has the header 0, 1, 2, which could be an example too."""
        row, *examples = self.body
        cells = row.cells[: row.count_cells()]
        if not cells[0] and _counts_from_zero(cells[1:]) and examples:  # above an index
            return row
        if not _counts_from_zero(cells) or not examples:
            return None
        features = slice(-1) if cells[0] == "0" and cells[1:2] != ["0"] else slice(1, None)
        has_integers = any(c.lstrip("-").isdecimal() for r in examples for c in r.cells[features])
        has_booleans = any(cell.casefold() in BOOLEANS for cell in examples[0].cells)
        is_likely = cells[3:] or cells == ["0", "1", "2"] or has_booleans or not has_integers
        stored = self.options.stored
        if is_likely and not (stored and stored.header is False):
            raise ValueError(self.options.describe_ambiguous_line(row.line, "it counts from 0"))
        return None


def _counts_from_zero(cells: list[str]) -> bool:
    """Whether all cells but the first or the last are 0, 1, 2 and so on."""
    numbers = list(map(str, range(len(cells) - 1)))
    return bool(numbers) and numbers in (cells[:-1], cells[1:])

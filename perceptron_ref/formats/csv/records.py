"""From the bytes of a file to its delimiter, and to rows of cells."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from perceptron_ref.formats.csv.cells import is_numeral

MAX_BYTES = 256 << 20
# The layout is decided on this much of the file.
SAMPLE_ROWS = 200
SAMPLE_BYTES = 2_000_000
OTHER_FORMATS = frozendict(ARFF=r"(?im)^@relation\b", LIBSVM=r"\A\s*[-+.\d]+( +\d+:[-+.\deE]+)+\s")


class Record(NamedTuple):
    """A row that is not blank. `line` counts from 1."""

    line: int
    cells: list[str]

    def count_cells(self) -> int:
        """Count the cells, without the empty ones that trailing separators leave."""
        return next(end for end in range(len(self.cells), 0, -1) if self.cells[end - 1])

    def count_numerals(self) -> int:
        """Count the cells that look like numbers."""
        return sum(map(is_numeral, self.cells))


@contextmanager
def prefix_errors(path: str | PathLike[str]) -> Iterator[None]:
    """Start the message of a ValueError with the path of the file."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def read_bytes(path: Path) -> bytes:
    """Return a file's content, unless it is larger than MAX_BYTES."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError(f"the file is larger than the limit of {MAX_BYTES >> 20} MB")
    return content


def read_content(path: Path) -> tuple[bytes, str]:
    """Return a file's content and its delimiter."""
    content = read_bytes(path).removeprefix(codecs.BOM_UTF8)
    delimiter = _choose_delimiter(content)
    if delimiter != " " and b'" ' in content:  # strict parsing refuses a space after a quoted cell
        quoted_cell = rf'(?<![^{delimiter}\r\n])( *"(?:[^"]++|"")*+") *'
        content = re.sub(quoted_cell.encode(), rb"\1", content)
    return content, delimiter


def _choose_delimiter(content: bytes) -> str:
    """Return the delimiter that gives the most numbers in rows of equal width."""
    text = content.decode("utf-8", errors="replace")
    if offsets := [offset for offset in map(text.find, "\0\ufffd") if offset >= 0]:
        line = text.count("\n", 0, min(offsets)) + 1
        raise ValueError(f"line {line} is not UTF-8 text. Save the file as CSV in UTF-8")
    for name, pattern in OTHER_FORMATS.items():
        if re.search(pattern, text[:SAMPLE_BYTES]):
            raise ValueError(f"the file is in {name} format. Convert it to CSV")
    lines = text[:100_000].splitlines()[:SAMPLE_ROWS]
    numbers = {}
    others = {}
    for delimiter in "\t;, ":
        rows = [line.split(None if delimiter == " " else delimiter) for line in lines]
        rows = [[cell.strip(' \t\xa0"') for cell in row] for row in rows if "".join(row).strip()]
        width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
        numbers[delimiter] = sum(
            is_numeral(c) for row in rows if len(row) == width > 1 for c in row
        )
        others[delimiter] = sum(map(len, rows)) - numbers[delimiter]
    best = max("\t;,", key=lambda d: (numbers[d], d in "".join(lines[:5])))
    # A label such as "class 1" must not make white space the delimiter.
    is_spaced = numbers[" "] > numbers[best] and (others[" "] < others[best] or not numbers[best])
    return " " if is_spaced else best


def read_records(
    content: bytes, delimiter: str, first_line: int = 1, *, is_blank: bool = False
) -> Iterator[Record]:
    """Yield the rows that are not blank, or only those. " " stands for any run of white space."""
    file = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    lines: Iterator[str] = islice(file, first_line - 1, None)
    if delimiter == " ":
        lines = (" ".join(line.removeprefix("# ").split()) for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            if any(cells) is not is_blank:
                yield Record(line, cells)
            line = first_line + reader.line_num
    except csv.Error:
        text = content.splitlines()[line - 1].decode()
        raise ValueError(f"line {line}, {_describe_bad_cell(text, delimiter)}") from None


def _describe_bad_cell(text: str, delimiter: str) -> str:
    cell = re.compile(rf'\s*("([^"]|"")*+"\s*|(?!\s*")[^{delimiter}]*){delimiter}')
    limit = csv.field_size_limit()
    column = 1
    offset = 0
    text += delimiter
    while match := cell.match(text, offset):
        if len(match[1]) > limit:
            return f"column {column}: the cell is longer than the limit of {limit:,} characters"
        column += 1
        offset = match.end()
    return f"column {column}: a quoted cell is malformed or not closed"


def read_sample(content: bytes, delimiter: str) -> list[Record]:
    """Return the first rows."""
    line_count = max(5, content.count(b"\n", 0, SAMPLE_BYTES) or SAMPLE_ROWS)
    return list(islice(read_records(content, delimiter), min(SAMPLE_ROWS, line_count + 1)))

"""The meaning of single cells: numbers, names, missing values and class labels."""

import re
import reprlib
import unicodedata
from collections.abc import Sequence
from fractions import Fraction

from perceptron_ref._internal.rationals import convert_to_fraction

BOOLEANS = frozendict(true="1", false="0")
CLASS_COUNT = 2
MAX_LISTED = 12

_NUMERAL = re.compile(r"[-+−]?[.,]?\d([\d.,]*\d)?\.?([eE][-+−]?\d+|/\d+)?|(?i:true|false)")
_MISSING = re.compile(r"(?i:|[-?.]|#?n/a|na|nan|nat|null|<na>|#[a-z/0]+[!?])|None|\\N")
_DATE = re.compile(r"0\d+/\d+|\d+/0\d+|\d\d?/(19|20)\d\d|(19|20)\d\d/\d\d?")


def is_numeral(cell: str) -> bool:
    """Whether it looks like a boolean, or a number with a decimal point or a decimal comma."""
    return bool(_NUMERAL.fullmatch(cell.strip("'")))


def is_missing(cell: str) -> bool:
    """Whether it is a usual marker for a missing value."""
    return bool(_MISSING.fullmatch(cell))


def is_name(cell: str) -> bool:
    """Whether it is text that cannot be a malformed or missing number."""
    is_like_number = re.match(r"(?i)[-+.]*(\d|inf$|infinity$)", cell) or is_numeral(cell)
    return not is_like_number and not is_missing(cell)


def has_two_separators(cell: str) -> bool:
    """Whether a numeral has more than the one mark for its decimals."""
    return cell.count(",") + cell.count(".") > 1


def normalize_cell(cell: str) -> str:
    """Remove single quotes, and the differences between Unicode spellings."""
    if len(cell) > 1 and cell[0] == cell[-1] == "'":
        cell = cell[1:-1].strip()
    return unicodedata.normalize("NFC", cell).replace("−", "-")


def normalize_number(cell: str) -> str:
    """Return a feature cell as the library reads numbers. A date is not a ratio."""
    cell = normalize_cell(cell)
    if "/" in cell and _DATE.fullmatch(cell):
        raise ValueError(f"{cell!r} looks like a date")
    return BOOLEANS.get(cell.lower(), cell).replace(",", ".")


def get_class_key(label: str) -> Fraction | str:
    """Return one key for all spellings of a number, and for all letter cases of a word."""
    if is_numeral(label) and not has_two_separators(label) and "/" not in label:
        return convert_to_fraction(normalize_number(label), "label")
    return normalize_cell(normalize_cell(label).casefold())


def format_list(values: Sequence[object], limit: int = MAX_LISTED) -> str:
    """Return the first `limit` values, as literals."""
    suffix = f" and {len(values) - limit:,} more" if len(values) > limit else ""
    return ", ".join(map(reprlib.repr, values[:limit])) + suffix


def format_lines(lines: list[int]) -> str:
    """Return "line 3" or "lines 3, 5 and 6"."""
    if 1 < len(lines) <= MAX_LISTED:
        return f"lines {format_list(lines[:-1])} and {lines[-1]}"
    return f"line{'s' if len(lines) > 1 else ''} {format_list(lines)}"

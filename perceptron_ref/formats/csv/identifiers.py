"""Refuse a feature that only looks like an identifier or a date."""

import re
from itertools import pairwise
from math import gcd

from perceptron_ref._internal.validation import Dataset
from perceptron_ref.formats.csv.columns import find_columns
from perceptron_ref.formats.csv.layout import Layout

# Fewer rows than these show such a pattern by chance.
MIN_COUNTING_ROWS = 5
MIN_SERIAL_ROWS = 20
MIN_SERIAL_NUMBER = 1000  # without a header, larger distinct integers need not be dense
MIN_DISTINCT_SHARE = 0.9
MONTH_COUNT = 12
MAX_DAY = 31

_COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d")


def refuse_identifiers(layout: Layout, dataset: Dataset, features: list[int]) -> None:
    """Name all such columns at once. The only feature is refused only if it reads as a ratio."""
    kept = find_columns(layout, "keep")
    reasons = {}
    for index, column in enumerate(features):
        if column not in kept and _has_days(layout.sample_column(column)):
            reasons[column] = "may be dates or fractions"
        elif column not in kept and features[1:]:
            reasons[column] = _describe_identifier(layout, dataset, index, column)
    columns = [column for column in reasons if reasons[column]]
    if not columns:
        return
    keys = list(map(layout.get_key, columns))
    advice = f"keep it with {layout.options.format_option('keep', keys)}"
    if len(columns) < len(features):
        advice = f"omit it with {layout.options.format_option('ignore', keys)}, or {advice}"
    raise ValueError(
        f"line {layout.sample[0].line}, {layout.format_column(columns[0])} looks like an "
        f"identifier: its {len(dataset.rows):,} cells {reasons[columns[0]]}; {advice}"
    )


def _has_days(cells: list[str]) -> bool:
    """Whether all are a month and a day, and one is unlike a usual fraction."""
    if not all(re.fullmatch(r"\d\d?/\d\d?", cell) for cell in cells):
        return False
    pairs = [sorted(map(int, cell.split("/"))) for cell in cells]
    are_days = all(0 < low <= MONTH_COUNT and high <= MAX_DAY for low, high in pairs)
    return are_days and any(high > MONTH_COUNT or gcd(low, high) > 1 for low, high in pairs)


def _describe_identifier(layout: Layout, dataset: Dataset, index: int, column: int) -> str:
    """Return why the feature at `index` looks like an identifier, or an empty string."""
    cells = layout.sample_column(column)
    name = layout.names[column].casefold() if layout.names else ""
    if name in {"date", "timestamp"} or all(map(_COMPACT_DATE.fullmatch, cells)):
        return "are dates"
    row_count = len(dataset.rows)
    if row_count < MIN_COUNTING_ROWS or not all(map(str.isdecimal, cells)):
        return ""
    values = (max(z[index], -z[index]) // dataset.scale for z in dataset.rows)
    if index or row_count < MIN_SERIAL_ROWS:
        return "count up by 1" if all(b == a + 1 for a, b in pairwise(values)) else ""
    distinct = set(values)
    is_dense = max(distinct) - min(distinct) < 2 * row_count
    is_long = not layout.names and min(distinct) >= MIN_SERIAL_NUMBER
    is_unique = len(distinct) >= MIN_DISTINCT_SHARE * row_count
    return "are distinct integers" if is_unique and (is_dense or is_long) else ""

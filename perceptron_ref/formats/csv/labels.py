"""The label column of a file, as two classes."""

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from perceptron_ref._internal.text import format_count
from perceptron_ref.formats.csv.cells import (
    CLASS_COUNT,
    format_list,
    get_class_key,
    is_missing,
    normalize_cell,
)
from perceptron_ref.formats.csv.layout import Layout

MAX_CLASSES = 30


class Classes(NamedTuple):
    """Each row's label as ±1, and the classes as the file spells them."""

    signs: list[int]
    positive: str
    negatives: list[str]


def are_standard_labels(cells: Iterable[str]) -> bool:
    """Whether the classes are -1 and 1, 0 and 1, or false and true."""
    return set(map(get_class_key, set(cells))) in ({-1, 1}, {0, 1})


def can_be_labels(cells: list[str]) -> bool:
    """Whether a column has a few classes, with two rows for each on average."""
    return 1 < len(set(cells)) <= min(MAX_CLASSES, max(CLASS_COUNT, len(cells) // 2))


def convert_labels(layout: Layout, column: int, cells: list[str], lines: list[int]) -> Classes:
    """Set the positive class against the rest."""
    options = layout.options
    counts = Counter(cells)
    location = layout.format_column(column)
    missing = [c for c in counts if is_missing(c) and (c != options.positive or not c)]
    if bad_cells := missing or [cell for cell in counts if "\n" in cell]:
        raise ValueError(
            f"line {lines[cells.index(bad_cells[0])]}, {location}: the label "
            f"{'is missing' if missing else 'has a line break'} ({format_list(bad_cells)}, "
            f"{format_count(sum(counts[cell] for cell in bad_cells), 'cell')})"
        )
    keys = {cell: get_class_key(cell) for cell in counts}
    names: dict[Fraction | str, str] = {}
    for cell, key in keys.items():
        names.setdefault(key, normalize_cell(cell))
    positive = Fraction(1) if options.positive is None else get_class_key(options.positive.strip())
    # A header such as 2019,2020,outcome would otherwise be read as one more example.
    is_first_unique = sum(counts[cell] for cell in counts if keys[cell] == keys[cells[0]]) == 1
    may_be_header = not layout.names and options.header is None and keys[cells[0]] != positive
    if may_be_header and is_first_unique and CLASS_COUNT < len(names) < len(cells):
        raise ValueError(options.describe_ambiguous_line(lines[0], "no other row has its label"))
    listing = format_list(list(names.values()))
    label_option = options.format_option("label")
    if len(names) == 1:
        raise ValueError(
            f"line {lines[0]}, {location}: all {len(lines):,} labels are {listing}, "
            f"but two classes are needed. Name the label column with {label_option}"
        )
    if options.positive is None and not are_standard_labels(counts):
        others = (
            j for j in range(layout.column_count) if are_standard_labels(layout.sample_column(j))
        )
        other = next(others, None)
        if other is not None and options.label is None:
            label_option = options.format_option("label", layout.get_key(other))
        raise ValueError(
            f"the labels in {location} are {listing}. Name the positive class with "
            f"{options.format_option('positive')}, or another column with {label_option}"
        )
    if positive not in names:
        option = options.format_option("positive", options.positive)
        raise ValueError(f"{option} is not among the labels in {location}: {listing}")
    signs = {cell: 1 if key == positive else -1 for cell, key in keys.items()}
    return Classes([signs[cell] for cell in cells], names.pop(positive), list(names.values()))

"""The label column of a file, as two classes."""

from collections import Counter
from fractions import Fraction
from typing import NamedTuple

from perceptron_ref._internal.rationals import format_count
from perceptron_ref.formats.csv_cells import format_list, get_class_key, is_missing, normalize_cell
from perceptron_ref.formats.csv_layout import Layout


class Classes(NamedTuple):
    """Each row's label as ±1, and the classes as the file spells them."""

    signs: list[int]
    positive: str
    negatives: list[str]


def convert_labels(layout: Layout, column: int, cells: list[str], lines: list[int]) -> Classes:
    """Set the positive class against the rest."""
    options, counts, location = layout.options, Counter(cells), layout.format_column(column)
    missing = [c for c in counts if is_missing(c) and (c != options.positive or not c)]
    if bad_cells := missing or [cell for cell in counts if "\n" in cell]:
        raise ValueError(
            f"line {lines[cells.index(bad_cells[0])]}, {location}: the label "
            f"{'is missing' if missing else 'has a line break'} ({format_list(bad_cells)}, "
            f"{format_count(sum(counts[cell] for cell in bad_cells), 'cell')})"
        )
    keys, names = {cell: get_class_key(cell) for cell in counts}, dict[Fraction | str, str]()
    for cell, key in keys.items():
        names.setdefault(key, normalize_cell(cell))
    positive = Fraction(1) if options.positive is None else get_class_key(options.positive.strip())
    # A header such as 2019,2020,outcome would otherwise be read as one more example.
    is_first_unique = sum(counts[cell] for cell in counts if keys[cell] == keys[cells[0]]) == 1
    may_be_header = not layout.names and options.header is None and keys[cells[0]] != positive
    if may_be_header and is_first_unique and 2 < len(names) < len(cells):
        raise ValueError(options.describe_ambiguous_line(lines[0], "no other row has its label"))
    listing, label_option = format_list(list(names.values())), options.format_option("label")
    if len(names) == 1:
        raise ValueError(
            f"line {lines[0]}, {location}: all {len(lines):,} labels are {listing}, "
            f"but two classes are needed. Name the label column with {label_option}"
        )
    if options.positive is None and names.keys() not in ({-1, 1}, {0, 1}):
        raise ValueError(
            f"the labels in {location} are {listing}. Name the positive class with "
            f"{options.format_option('positive')}, or another column with {label_option}"
        )
    if positive not in names:
        option = options.format_option("positive", options.positive)
        raise ValueError(f"{option} is not among the labels in {location}: {listing}")
    signs = {cell: 1 if key == positive else -1 for cell, key in keys.items()}
    return Classes([signs[cell] for cell in cells], names.pop(positive), list(names.values()))

"""The role of each column of a file: label, omitted or feature."""

import re
from itertools import pairwise
from typing import NamedTuple

from perceptron_ref._internal.rationals import format_count
from perceptron_ref._internal.validation import Dataset
from perceptron_ref.formats.csv_cells import format_list, get_class_key, is_name, normalize_cell
from perceptron_ref.formats.csv_layout import LABEL_NAMES, ColumnKey, Layout

_IDENTIFIER_NAME = re.compile(r"(?i:|unnamed: \d+|id|idx|index|rowid|.*[ _.-]id)|.*[a-z](Id|ID)")
_COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d")


class Schema(NamedTuple):
    """The roles of a file's columns, by index."""

    feature_names: tuple[str, ...] | None
    feature_columns: list[int]
    label_column: int
    column_count: int


def assign_roles(layout: Layout) -> Schema:
    """Choose the label and the features of a file to train on."""
    if layout.width < 2:
        raise ValueError(
            f"line {layout.sample[0].line} has one column, but a feature and a label are "
            "needed, separated by commas, semicolons, tabs or spaces"
        )
    label = _find_label_column(layout, remaining := _find_remaining_columns(layout))
    if not (features := [column for column in remaining if column != label]):
        raise ValueError(
            f"no feature remains. Name one with {layout.options.format_option('keep')}"
        )
    names = tuple(layout.names[column] for column in features) if layout.names else ()
    return Schema(
        names if len(set(names)) == len(features) else None, features, label, layout.width
    )


def match_features(layout: Layout, schema: Schema) -> list[int]:
    """Find the features of `schema` in a file that may lack the label column."""
    if layout.names and schema.feature_names:
        return [_find_name(layout, name, "the model's feature") for name in schema.feature_names]
    remaining, features = _find_remaining_columns(layout), schema.feature_columns
    if layout.options.label is not None or LABEL_NAMES & {n.casefold() for n in layout.names or ()}:
        label = _find_label_column(layout, remaining)
        remaining = [column for column in remaining if column != label]
    else:
        # The file has the training file's columns, with or without the label, or only features.
        roles = list(range(schema.column_count))
        if len(remaining) < layout.width:
            roles = sorted([*features, schema.label_column])
        if len(remaining) == len(roles) - 1:
            roles.remove(schema.label_column)
        if len(remaining) == len(roles):
            remaining = list(map(dict(zip(roles, remaining, strict=True)).__getitem__, features))
    if len(remaining) != len(features):
        expected, actual = (
            format_count(len(features), "feature"),
            format_count(len(remaining), "column"),
        )
        raise ValueError(f"the model has {expected}, but the file has {actual} for them")
    return remaining


def _find_name(layout: Layout, name: str, subject: str) -> int:
    names = layout.names or []
    matches = [j for j, other in enumerate(names) if other == name]
    matches = matches or [j for j, other in enumerate(names) if other.casefold() == name.casefold()]
    if len(matches) == 1:
        return matches[0]
    header = f"the header has {format_list(names)}" if names else "the file has no header"
    raise ValueError(
        f"{subject} {name!r} matches {format_count(len(matches), 'column')}: "
        f"the columns are numbered from 1 to {layout.width}, and {header}"
    )


def _find_column(layout: Layout, key: ColumnKey, parameter_name: str) -> int:
    name = str(key).strip()
    if name.isdecimal() and len(name) < 9 and 1 <= int(name) <= layout.width:
        return int(name) - 1
    return _find_name(
        layout, normalize_cell(name), f"{layout.options.format_option(parameter_name)}:"
    )


def _find_columns(layout: Layout, parameter_name: str) -> set[int]:
    keys = getattr(layout.options, parameter_name)
    return {_find_column(layout, key, parameter_name) for key in keys}


def _find_remaining_columns(layout: Layout) -> list[int]:
    """Return the columns that are neither ignored nor identifiers according to the header."""
    omitted, kept = _find_columns(layout, "ignore"), _find_columns(layout, "keep")
    for column, name in enumerate(layout.names or []):
        # With decimals, a column named "index" or a later one without a name is a measurement.
        is_measured = (name.casefold() == "index" or (column > 0 and not name)) and any(
            re.search(r"[.,]\d*[1-9]", cell) for cell in layout.sample_column(column)
        )
        if _IDENTIFIER_NAME.fullmatch(name) and not is_measured and column not in kept:
            omitted.add(column)
    return [column for column in range(layout.width) if column not in omitted]


def _find_label_column(layout: Layout, remaining: list[int]) -> int:
    if layout.options.label is not None:
        return _find_column(layout, layout.options.label, "label")
    named = [j for j in remaining if layout.names and layout.names[j].casefold() in LABEL_NAMES]
    if not named and (positive := layout.options.positive) and is_name(positive):
        keys = {j: map(get_class_key, filter(is_name, layout.sample_column(j))) for j in remaining}
        named = [j for j in remaining if get_class_key(positive) in keys[j]]
    last = max({*range(layout.width)} - _find_columns(layout, "ignore"), default=layout.width - 1)
    is_first_y = layout.get_key(0) in {"y", "Y"} and len(set(layout.sample_column(0))) == 2
    if not named and is_first_y and 0 in remaining and last:
        named, last = [0, last], -1  # as in y,x1,x2
    if len(named) > 1 and last not in named:
        raise ValueError(
            f"{' and '.join(map(layout.format_column, named))} could each be the label. "
            f"Choose one with {layout.options.format_option('label')}"
        )
    return named[-1] if named else last


def refuse_identifiers(layout: Layout, dataset: Dataset, features: list[int]) -> None:
    """Refuse a feature that only looks like an identifier."""
    kept, format_option = _find_columns(layout, "keep"), layout.options.format_option
    for index, column in enumerate(features if len(features) > 1 else []):
        if column not in kept and (reason := _describe_identifier(layout, dataset, index, column)):
            keys = [layout.get_key(column)]
            raise ValueError(
                f"line {layout.sample[0].line}, {layout.format_column(column)} looks like an "
                f"identifier: its {len(dataset.rows):,} cells {reason}. Omit it with "
                f"{format_option('ignore', keys)}, or keep it with {format_option('keep', keys)}"
            )


def _describe_identifier(layout: Layout, dataset: Dataset, index: int, column: int) -> str | None:
    """Return why the feature at `index` looks like an identifier, if it does."""
    name, cells = str(layout.get_key(column)).casefold(), layout.sample_column(column)
    if name in {"date", "timestamp"} or all(map(_COMPACT_DATE.fullmatch, cells)):
        return "are dates"
    if (row_count := len(dataset.rows)) < 5 or not all(map(str.isdecimal, cells)):
        return None
    values = (abs(z[index]) // dataset.scale for z in dataset.rows)
    if index or row_count < 20:
        return "count up by 1" if all(b == a + 1 for a, b in pairwise(values)) else None
    distinct = set(values)
    is_dense = max(distinct) - min(distinct) < 2 * row_count
    is_long = not layout.names and min(distinct) >= 1000
    is_unique = len(distinct) >= 0.9 * row_count
    return "are distinct integers" if is_unique and (is_dense or is_long) else None

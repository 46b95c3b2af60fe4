"""The role of each column of a file: label, omitted or feature."""

import re

from perceptron_ref._internal.text import format_count
from perceptron_ref.formats.csv.cells import (
    CLASS_COUNT,
    format_list,
    get_class_key,
    is_name,
    normalize_cell,
)
from perceptron_ref.formats.csv.layout import LABEL_NAMES, Layout
from perceptron_ref.formats.csv.options import ColumnKey, Schema

_IDENTIFIER_NAME = re.compile(r"(?i:|unnamed: \d+|id|idx|index|rowid|.*[ _.-]id)|.*[a-z](Id|ID)")


def assign_roles(layout: Layout) -> Schema:
    """Choose the label and the features of a file to train on."""
    options = layout.options
    if layout.column_count == 1:
        raise ValueError(
            f"line {layout.sample[0].line} has one column, but a feature and a label are "
            "needed, separated by commas, semicolons, tabs or spaces"
        )
    has_roles = options.label is not None or options.ignore or options.keep
    if options.stored and options.stored.column_count == layout.column_count and not has_roles:
        return options.stored
    remaining = _find_remaining_columns(layout)
    label = _find_label_column(layout, remaining)
    features = [column for column in remaining if column != label]
    if not features:
        raise ValueError(f"no feature remains. Name one with {options.format_option('keep')}")
    names = tuple(layout.names[column] for column in features) if layout.names else ()
    has_names = len(set(names)) == len(features)
    return Schema(
        names if has_names else None, features, label, layout.column_count, options.header
    )


def match_features(layout: Layout, schema: Schema) -> list[int]:
    """Find the features of `schema` in a file that may lack the label column."""
    if layout.names and schema.feature_names:
        return [_find_name(layout, name, "the model's feature") for name in schema.feature_names]
    remaining = _find_remaining_columns(layout)
    features = schema.feature_columns
    if layout.options.label is not None or LABEL_NAMES & {n.casefold() for n in layout.names or ()}:
        label = _find_label_column(layout, remaining)
        remaining = [column for column in remaining if column != label]
    else:
        # The file has the training file's columns, with or without the label, or only features.
        roles = list(range(schema.column_count))
        if len(remaining) < layout.column_count:
            roles = sorted([*features, schema.label_column])
        if len(remaining) == len(roles) - 1:
            roles.remove(schema.label_column)
        if len(remaining) == len(roles):
            columns = dict(zip(roles, remaining, strict=True))
            remaining = [columns[column] for column in features]
    if len(remaining) != len(features):
        raise ValueError(
            f"the model has {format_count(len(features), 'feature')}, "
            f"but the file has {format_count(len(remaining), 'column')} for them"
        )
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
        f"the columns are numbered from 1 to {layout.column_count}, and {header}"
    )


def _find_column(layout: Layout, key: ColumnKey, parameter_name: str) -> int:
    name = str(key).strip()
    if name.isdecimal() and 1 <= float(name) <= layout.column_count:
        return int(name) - 1
    return _find_name(
        layout, normalize_cell(name), f"{layout.options.format_option(parameter_name)}:"
    )


def find_columns(layout: Layout, parameter_name: str) -> set[int]:
    """Return the indexes of the columns that an option names."""
    keys = getattr(layout.options, parameter_name)
    return {_find_column(layout, key, parameter_name) for key in keys}


def _find_remaining_columns(layout: Layout) -> list[int]:
    """Return the columns that are neither ignored nor identifiers according to the header."""
    omitted = find_columns(layout, "ignore")
    kept = find_columns(layout, "keep")
    for column, name in enumerate(layout.names or []):
        # With decimals, a column named "index" or a later one without a name is a measurement.
        is_measured = (name.casefold() == "index" or (column > 0 and not name)) and any(
            re.search(r"[.,]\d*[1-9]", cell) for cell in layout.sample_column(column)
        )
        if _IDENTIFIER_NAME.fullmatch(name) and not is_measured and column not in kept:
            omitted.add(column)
    return [column for column in range(layout.column_count) if column not in omitted]


def _find_label_column(layout: Layout, remaining: list[int]) -> int:
    if layout.options.label is not None:
        return _find_column(layout, layout.options.label, "label")
    named = [j for j in remaining if layout.names and layout.names[j].casefold() in LABEL_NAMES]
    positive = layout.options.positive
    if not named and positive and is_name(positive):
        keys = {j: map(get_class_key, filter(is_name, layout.sample_column(j))) for j in remaining}
        named = [j for j in remaining if get_class_key(positive) in keys[j]]
    last = max(
        {*range(layout.column_count)} - find_columns(layout, "ignore"),
        default=layout.column_count - 1,
    )
    is_first_y = (
        layout.get_key(0) in {"y", "Y"} and len(set(layout.sample_column(0))) == CLASS_COUNT
    )
    if not named and is_first_y and 0 in remaining and last:
        named = [0, last]  # as in y,x1,x2
    elif last in named:
        return last
    if len(named) > 1:
        raise ValueError(
            f"{' and '.join(map(layout.format_column, named))} could each be the label. "
            f"Choose one with {layout.options.format_option('label')}"
        )
    return named[-1] if named else last

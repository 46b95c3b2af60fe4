"""Examples from a CSV file: one result for all ordinary forms, or an error that names the cause."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import chain, pairwise
from os import PathLike
from pathlib import Path

from perceptron_ref._internal.validation import Dataset, build_dataset
from perceptron_ref.formats import csv_columns
from perceptron_ref.formats.csv_features import read_columns
from perceptron_ref.formats.csv_labels import convert_labels
from perceptron_ref.formats.csv_layout import ColumnKey, CsvOptions, read_layout
from perceptron_ref.formats.csv_records import prefix_errors


@dataclass(frozen=True)
class Table:
    """A file's examples.

    `lines` has each row's line number, and `names` the features' names. `positive` and
    `negative_classes` are the labels as the file spells them. `label` and `ignored`
    identify columns, by name or by number from 1, and `skipped_lines` are the titles.
    """

    data: Dataset = field(repr=False)
    schema: csv_columns.Schema = field(repr=False)
    lines: list[int] = field(repr=False)
    names: list[str] | None
    label: ColumnKey
    positive: str
    negative_classes: list[str]
    ignored: list[ColumnKey]
    skipped_lines: list[int]

    @property
    def negative(self) -> str:
        """The one negative label, or "not" and the positive label."""
        return f"not {self.positive}" if self.negative_classes[1:] else self.negative_classes[0]

    @cached_property
    def X(self) -> list[list[Fraction]]:
        """The features."""
        return list(map(self.data.get_features, range(len(self.lines))))

    @cached_property
    def y(self) -> list[int]:
        """The labels, as ±1."""
        return list(self.data.signs)


def read_csv(
    path: str | PathLike[str],
    *,
    label: str | int | None = None,
    positive: str | None = None,
    ignore: Iterable[str | int] = (),
    keep: Iterable[str | int] = (),
    header: bool | None = None,
) -> Table:
    """Read a file as the command line does. A column is a name, or a number from 1.

    `label` is the label column, and `positive` the label of the positive class. `ignore`
    omits columns, and `keep` makes features of columns that look like identifiers.
    `header` says whether the file has one; None decides from the file.
    """
    ignore = [ignore] if isinstance(ignore, (str, int)) else list(ignore)
    keep = [keep] if isinstance(keep, (str, int)) else list(keep)
    positive = None if positive is None else str(positive)
    return read_table(path, CsvOptions(label, positive, ignore, keep, header))


def read_table(path: str | PathLike[str], options: CsvOptions) -> Table:
    """`read_csv`, with its keywords as a record."""
    with prefix_errors(path):
        layout = read_layout(Path(path), options)
        feature_names, features, label, width = schema = csv_columns.assign_roles(layout)
        chunks, lines, labels = read_columns(layout, features, label)
        signs, positive, negatives = convert_labels(layout, label, labels, lines)
        dataset = build_dataset(chunks, len(features), signs)
        csv_columns.refuse_identifiers(layout, dataset, features)
    dataset = replace(dataset, labels=(-1, 1), feature_names=feature_names)
    names = layout.names and [layout.names[column] for column in features]
    ignored = list(map(layout.get_key, sorted({*range(width)} - {label, *features})))
    key, titles = layout.get_key(label), layout.skipped_lines
    return Table(dataset, schema, lines, names, key, positive, negatives, ignored, titles)


def read_features(
    path: str, options: CsvOptions, schema: csv_columns.Schema
) -> tuple[Dataset, list[int]]:
    """Read the features of `schema`, and list the lines that were skipped before the last row."""
    with prefix_errors(path):
        layout = read_layout(Path(path), options)
        chunks, lines, _ = read_columns(layout, csv_columns.match_features(layout, schema), None)
        dataset = build_dataset(chunks, len(schema.feature_columns), [1] * len(lines))
    gaps = (range(line + 1, next_line) for line, next_line in pairwise(lines))
    return dataset, [*layout.skipped_lines, *chain.from_iterable(gaps)]

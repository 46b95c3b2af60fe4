"""Examples from a CSV file: one result for all ordinary forms, or an error that names the cause."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from os import PathLike
from pathlib import Path

from perceptron_ref._internal.validation import Dataset, build_dataset
from perceptron_ref.formats.csv.cells import is_numeral
from perceptron_ref.formats.csv.columns import assign_roles, match_features
from perceptron_ref.formats.csv.features import read_columns
from perceptron_ref.formats.csv.identifiers import refuse_identifiers
from perceptron_ref.formats.csv.labels import convert_labels
from perceptron_ref.formats.csv.layout import read_layout
from perceptron_ref.formats.csv.options import ColumnKey, CsvOptions, Schema
from perceptron_ref.formats.csv.records import prefix_errors, read_records


@dataclass(frozen=True)
class Table:
    """A file's examples.

    `lines` has each row's line number, and `names` the features' names. `positive` and
    `negative_classes` are the labels as the file spells them. `label` and `ignored`
    identify columns, by name or by number from 1, and `skipped_lines` are the titles.
    """

    data: Dataset = field(repr=False)
    schema: Schema = field(repr=False)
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
        schema = assign_roles(layout)
        features = schema.feature_columns
        label = schema.label_column
        chunks, lines, labels = read_columns(layout, features, label)
        signs, positive, negatives = convert_labels(layout, label, labels, lines)
        dataset = build_dataset(chunks, len(features), signs)
        if schema is not options.stored:
            refuse_identifiers(layout, dataset, features)
    ignored = sorted({*range(layout.column_count)} - {label, *features})
    return Table(
        replace(dataset, labels=(-1, 1), feature_names=schema.feature_names),
        schema,
        lines,
        layout.names and [layout.names[column] for column in features],
        layout.get_name(label),
        positive,
        negatives,
        list(map(layout.get_name, ignored)),
        layout.skipped_lines,
    )


def read_features(path: str, options: CsvOptions, schema: Schema) -> tuple[Dataset, list[int]]:
    """Read the features of `schema`. List the other lines, except a header of names."""
    with prefix_errors(path):
        layout = read_layout(Path(path), replace(options, stored=schema))
        chunks, lines, _ = read_columns(layout, match_features(layout, schema), None)
        dataset = build_dataset(chunks, len(schema.feature_columns), [1] * len(lines))
    other_lines = list(layout.skipped_lines)
    if len(layout.content.splitlines()) > len(lines) + len(other_lines) + bool(layout.header):
        other_lines += [
            r.line for r in read_records(layout.content, layout.delimiter, is_blank=True)
        ]
    if layout.header and all(map(is_numeral, layout.header.cells)):
        other_lines.append(layout.header.line)
    return dataset, sorted(other_lines)

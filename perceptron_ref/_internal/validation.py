"""Arguments are copied, checked and made exact, once.

The specification relies on this. A one-shot iterator would make the second epoch
appear free of updates, and one float would turn every later number into a float.
"""

import operator
import reprlib
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import batched, chain, islice
from typing import Protocol, SupportsFloat, SupportsIndex

from perceptron_ref._internal import frames
from perceptron_ref._internal.rationals import (
    Exact,
    ScaledValues,
    ScaledVector,
    convert_to_fraction,
    find_common_scale,
    format_exact,
    is_boolean,
    scale_to_integers,
)
from perceptron_ref._internal.text import format_count

# These limits keep training within 4 GB.
MAX_ROWS = 3_000_000
MAX_VALUES = 50_000_000
MAX_TOTAL_BITS = 64 * MAX_VALUES  # the value count times the bits of the common denominator
CHUNK_VALUES = 50_000


class DataFrame(Protocol):
    """A pandas or polars frame."""

    @property
    def columns(self) -> Iterable[object]: ...


type Number = SupportsFloat | str  # int, float, Fraction, Decimal, str or a NumPy scalar
type Row = Iterable[Number]
type Rows = Iterable[Row] | DataFrame
type Labels = Iterable[SupportsFloat]
type LabelPair = tuple[int, int]  # the negative label and the positive one


@dataclass(frozen=True)
class Dataset:
    """Validated examples. `rows[i] / scale` is z = y·(x, 1), and `signs[i]` is y as ±1."""

    rows: list[ScaledVector]
    scale: int
    signs: list[int]
    labels: LabelPair | None = None
    feature_names: tuple[str, ...] | None = None

    @property
    def feature_count(self) -> int:
        """The number of features."""
        return len(self.rows[0]) - 1

    def get_features(self, index: int) -> list[Fraction]:
        """Return x for one row."""
        return [Fraction(value, self.signs[index] * self.scale) for value in self.rows[index][:-1]]

    def select_rows(self, indexes: Sequence[int]) -> Dataset:
        """Return these rows, in this order."""
        rows = [self.rows[index] for index in indexes]
        return replace(self, rows=rows, signs=[self.signs[index] for index in indexes])


def validate_dataset(X: Rows, y: Labels | None) -> Dataset:
    """Check X and y against each other, and make them exact. Without y, all labels are +1."""
    names = frames.get_column_names(X)
    chunks = []
    row_count = feature_count = 0

    def get_location(index: int) -> str:
        row, column = divmod(index, feature_count)
        return (
            f"X, row {row_count + row}, column {column}{f' ({names[column]!r})' if names else ''}"
        )

    for rows in _generate_chunks(X):
        feature_count = feature_count or len(rows[0])
        _validate_lengths(rows, row_count, feature_count)
        chunks.append(scale_to_integers(list(chain.from_iterable(rows)), get_location))
        row_count += len(rows)
        validate_size(row_count, feature_count, chunks[-1].scale)
    if not row_count:
        raise ValueError("X is empty: it needs at least one row")
    labels = [1] * row_count if y is None else frames.convert_to_list(y, "y", MAX_ROWS + 1)
    if labels and isinstance(labels[0], (list, tuple)):
        raise TypeError(f"y must be flat (one-dimensional), but row 0 is {reprlib.repr(labels[0])}")
    if len(labels) != row_count:
        raise ValueError(f"X has {format_count(row_count, 'row')} but y has {len(labels)}")
    frames.validate_same_index(X, y)
    signs, label_pair = convert_to_signs(labels)
    dataset = build_dataset(chunks, feature_count, signs)
    return replace(dataset, labels=label_pair, feature_names=names)


def _generate_chunks(X: Rows) -> Iterator[Sequence[Sequence[object]]]:
    """Yield consecutive rows, so that only CHUNK_VALUES unconverted values exist at a time.

    A size that is known in advance is checked first.
    """
    shape = frames.get_table_shape(X)
    if shape:
        validate_size(*shape)
        size = CHUNK_VALUES // max(1, shape[1]) + 1
        for first in range(0, shape[0], size):
            yield _convert_rows(frames.slice_rows(X, first, first + size), first)
        return
    unread_rows = frames.iterate_items(X, "X")
    first = 0
    size = 1
    while rows := _convert_rows(islice(unread_rows, size), first):
        if isinstance(X, Sized):
            validate_size(len(X), len(rows[0]))
        if not first:  # the first row gives the size of a chunk
            size = CHUNK_VALUES // max(1, len(rows[0])) + 1
            rows += _convert_rows(islice(unread_rows, size), 1)
        yield rows
        first += len(rows)


def _convert_rows(rows: Iterable[object], first: int) -> list[Sequence[object]]:
    """Each row is copied before the next is read, since a generator may reuse one list."""
    return [
        row[:] if type(row) is list else frames.convert_to_list(row, f"X, row {i}", MAX_VALUES + 1)
        for i, row in enumerate(rows, first)
    ]


def _validate_lengths(rows: Sequence[Sequence[object]], first: int, feature_count: int) -> None:
    if not feature_count:
        raise ValueError("X, row 0 is empty: it needs at least one feature")
    validate_size(first + len(rows), feature_count)
    for index, row in enumerate(rows, first):
        if len(row) != feature_count:
            features = format_count(len(row), "feature")
            raise ValueError(f"X, row {index} has {features} but row 0 has {feature_count}")


def validate_size(row_count: int, feature_count: int, scale: int = 1) -> None:
    """Refuse data beyond the limits."""
    size = f"{format_count(row_count, 'row')} of {format_count(feature_count, 'feature')}"
    if row_count > MAX_ROWS or row_count * feature_count > MAX_VALUES:
        raise ValueError(f"{size} exceed the limit of {MAX_ROWS:,} rows and {MAX_VALUES:,} values")
    if row_count * feature_count * scale.bit_length() > MAX_TOTAL_BITS:
        raise ValueError(
            f"{size} over a common denominator of {scale.bit_length()} bits exceed the limit "
            f"of {MAX_TOTAL_BITS:,} bits. Round the values to fewer decimals"
        )


def build_dataset(
    chunks: list[ScaledValues[Exact]], feature_count: int, signs: list[int]
) -> Dataset:
    """Join consecutive chunks of rows. This empties `chunks`, to halve the peak memory."""
    is_integral = all(type(chunk.numerators[0]) is int for chunk in chunks)
    common_scale = find_common_scale(chunk.scale for chunk in chunks) if is_integral else None
    scale = common_scale or 1
    validate_size(len(signs), feature_count, scale)
    rows: list[ScaledVector] = []
    unread_signs = iter(signs)
    while chunks:
        values, chunk_scale = chunks.pop(0)
        factor = scale // chunk_scale if common_scale else Fraction(1, chunk_scale)
        if not common_scale or factor > 1:
            values = [value * factor for value in values]
        examples = zip(batched(values, feature_count, strict=True), unread_signs, strict=False)
        rows += [(*x, scale) if y > 0 else (*[-value for value in x], -scale) for x, y in examples]
    return Dataset(rows, scale, signs)


def validate_vector(values: Row, location: str, feature_count: int | None = None) -> list[Fraction]:
    """Return one exact vector, of `feature_count` numbers if that is given."""
    items = frames.convert_to_list(values, location)
    if items and isinstance(items[0], (list, tuple)):
        raise TypeError(f"{location} must be one row of numbers, not a table")
    vector = [convert_to_fraction(item, f"{location}, column {i}") for i, item in enumerate(items)]
    if feature_count is not None and len(vector) != feature_count:
        raise ValueError(
            f"{location} has {format_count(len(vector), 'feature')}, not {feature_count}"
        )
    return vector


def convert_to_signs(labels: Sequence[object]) -> tuple[list[int], LabelPair | None]:
    """Return the labels as ±1, and their pair: None if all are 1, which both pairs contain."""
    negative = None
    signs = []
    for index, label in enumerate(labels):
        value = label if isinstance(label, (int, float)) else _convert_label(label)
        if value == 1:
            signs.append(1)
        elif value in {0, -1} and negative in {None, value}:
            negative = -1 if value else 0
            signs.append(-1)
        else:
            cause = "mixes -1 and 0" if value in {0, -1} else "is not a label"
            raise ValueError(
                f"y, row {index}: {reprlib.repr(label)} {cause}. Use -1/+1, 0/1 or booleans: "
                "y = [label == positive for label in y], where positive is the positive class"
            )
    if all(map(is_boolean, labels)):
        return signs, (False, True)
    return signs, None if negative is None else (negative, 1)


def _convert_label(label: object) -> Fraction | None:
    try:
        return None if isinstance(label, str) else convert_to_fraction(label, "y")
    except TypeError, ValueError:
        return None


def validate_positive(value: Number, parameter_name: str) -> Fraction:
    """Return an exact, positive number."""
    number = convert_to_fraction(value, parameter_name)
    if number <= 0:
        raise ValueError(f"{parameter_name} must be positive, got {format_exact(number)}")
    return number


def validate_integer(value: object, parameter_name: str, minimum: int = 0) -> int:
    """Return an integer of at least `minimum`."""
    if is_boolean(value) or not isinstance(value, SupportsIndex):
        raise TypeError(f"{parameter_name} must be an integer, got {reprlib.repr(value)}")
    number = operator.index(value)
    if number < minimum:
        raise ValueError(f"{parameter_name} must be at least {minimum}, got {number}")
    return number

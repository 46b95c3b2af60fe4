"""Arguments are copied, checked and made exact, once.

The specification relies on this. A one-shot iterator would make the second epoch
appear free of updates, and one float would turn every later number into a float.
"""

import operator
import reprlib
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import batched, chain
from typing import Any, Protocol, SupportsFloat

from perceptron_ref._internal.rationals import (
    ScaledValues,
    ScaledVector,
    convert_to_fraction,
    find_common_scale,
    format_count,
    format_exact,
    is_boolean,
    scale_to_integers,
)

# These limits keep training within 4 GB.
MAX_ROWS = 3_000_000
MAX_VALUES = 50_000_000
MAX_TOTAL_BITS = 64 * MAX_VALUES  # the value count times the bits of the common denominator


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
        rows, signs = [self.rows[i] for i in indexes], [self.signs[i] for i in indexes]
        return replace(self, rows=rows, signs=signs)


def validate_dataset(X: Rows, y: Labels | None) -> Dataset:
    """Check X and y against each other, and make them exact. Without y, all labels are +1."""
    rows = _convert_to_rows(X)
    width = len(rows[0])
    validate_size(len(rows), width)
    names = get_column_names(X)

    def get_location(index: int) -> str:
        row, column = divmod(index, width)
        return f"X, row {row}, column {column}{f' ({names[column]!r})' if names else ''}"

    values = scale_to_integers(list(chain.from_iterable(rows)), get_location)
    labels = [1] * len(rows) if y is None else convert_to_list(y, "y")
    if labels and isinstance(labels[0], (list, tuple)):
        raise TypeError(f"y must be flat (one-dimensional), but row 0 is {reprlib.repr(labels[0])}")
    if len(labels) != len(rows):
        raise ValueError(f"X has {format_count(len(rows), 'row')} but y has {len(labels)}")
    _validate_same_index(X, y)
    signs, label_pair = convert_to_signs(labels)
    dataset = build_dataset([values], width, signs)
    return replace(dataset, labels=label_pair, feature_names=names)


def validate_size(row_count: int, width: int, scale: int = 1) -> None:
    """Refuse data beyond the limits."""
    size = f"{format_count(row_count, 'row')} of {format_count(width, 'feature')}"
    if row_count > MAX_ROWS or row_count * width > MAX_VALUES:
        raise ValueError(f"{size} exceed the limit of {MAX_ROWS:,} rows and {MAX_VALUES:,} values")
    if row_count * width * scale.bit_length() > MAX_TOTAL_BITS:
        raise ValueError(
            f"{size} over a common denominator of {scale.bit_length()} bits exceed the limit "
            f"of {MAX_TOTAL_BITS:,} bits. Round the values to fewer decimals"
        )


def build_dataset(chunks: list[ScaledValues], width: int, signs: list[int]) -> Dataset:
    """Join consecutive chunks of rows. This empties `chunks`, to halve the peak memory."""
    is_integral = all(type(chunk.numerators[0]) is int for chunk in chunks)
    scale = find_common_scale(chunk.scale for chunk in chunks) if is_integral else None
    validate_size(len(signs), width, scale or 1)
    rows: list[ScaledVector] = []
    unread_signs = iter(signs)
    while chunks:
        values, chunk_scale = chunks.pop(0)
        factor = scale // chunk_scale if scale else Fraction(1, chunk_scale)
        if not scale or factor > 1:
            values = [value * factor for value in values]
        one, minus_one = scale or 1, -(scale or 1)
        rows += [
            (*x, one) if y > 0 else (*[-value for value in x], minus_one)
            for x, y in zip(batched(values, width, strict=True), unread_signs, strict=False)
        ]
    return Dataset(rows, scale or 1, signs)


def _convert_to_rows(X: Any) -> list[Sequence[Any]]:
    if not isinstance(X, (list, tuple)) and hasattr(X, "shape"):
        X = convert_to_list(X, "X")
    _validate_sequence(X, "X")
    if type(X) in {list, tuple} and set(map(type, X)) <= {list, tuple}:
        rows = list(X)
    else:  # each row is copied before the next is read, since a generator may reuse one list
        rows = [convert_to_list(row, f"X, row {index}") for index, row in enumerate(X)]
    if not rows:
        raise ValueError("X is empty: it needs at least one row")
    if not (width := len(rows[0])):
        raise ValueError("X, row 0 is empty: it needs at least one feature")
    if len(set(map(len, rows))) > 1:
        index = next(index for index, row in enumerate(rows) if len(row) != width)
        features = format_count(len(rows[index]), "feature")
        raise ValueError(f"X, row {index} has {features} but row 0 has {width}")
    return rows


def _validate_sequence(values: Any, location: str) -> None:
    is_scalar = not isinstance(values, Iterable) or getattr(values, "ndim", 1) == 0
    if is_scalar or isinstance(values, (str, bytes, Mapping, Set)):
        actual = f"{type(values).__name__} {reprlib.repr(values)}"
        raise TypeError(f"{location}: expected a sequence, got {actual}")


def convert_to_list(values: Any, location: str) -> list[Any]:
    """Return a new list of the items of a sequence, an iterator, an array or a frame."""
    if type(values) in {list, tuple}:
        return list(values)
    if hasattr(values, "columns"):  # a frame is read by column, so that each keeps its type
        if not hasattr(values, "items") and not hasattr(values, "get_columns"):
            raise TypeError(f"{location}: convert this kind of table with .to_numpy()")
        columns = [c for _, c in values.items()] if hasattr(values, "items") else values
        return list(zip(*(convert_to_list(column, location) for column in columns), strict=True))
    # to_list and tolist are fast, but widen a float32 and so change its shortest decimal.
    if hasattr(values, "to_list") and hasattr(values, "cast"):  # a polars series
        is_narrow = str(values.dtype) in {"Float16", "Float32"}
        values = [v and Fraction(v) for v in values.cast(str)] if is_narrow else values.to_list()
    elif hasattr(values, "to_numpy"):
        values = values.to_numpy()
    _validate_sequence(values, location)
    if getattr(getattr(values, "dtype", None), "char", "e") in "?bBhHiIlLqQd":
        return list(values.tolist())
    return list(values)


def get_column_names(table: Any) -> tuple[str, ...] | None:
    """Return a frame's column names, if they are distinct strings."""
    names = tuple(getattr(table, "columns", ()))
    is_named = names and all(isinstance(name, str) for name in names)
    return names if is_named and len(set(names)) == len(names) else None


def _validate_same_index(X: Any, y: Any) -> None:
    x_index, y_index = getattr(X, "index", None), getattr(y, "index", None)
    if x_index is None or y_index is None or callable(x_index) or callable(y_index):
        return
    if list(x_index) != list(y_index) and set(x_index) == set(y_index):
        raise ValueError(
            "X and y have the same index values in different orders. Pass y.loc[X.index] "
            "to pair the rows by index, or y.to_numpy() to pair them by position"
        )


def validate_vector(values: Row, location: str, width: int | None = None) -> list[Fraction]:
    """Return one exact vector, of `width` numbers if that is given."""
    items = convert_to_list(values, location)
    if items and isinstance(items[0], (list, tuple)):
        raise TypeError(f"{location} must be one row of numbers, not a table")
    vector = [convert_to_fraction(item, f"{location}, column {i}") for i, item in enumerate(items)]
    if width is not None and len(vector) != width:
        raise ValueError(f"{location} has {format_count(len(vector), 'feature')}, not {width}")
    return vector


def convert_to_signs(labels: list[Any]) -> tuple[list[int], LabelPair | None]:
    """Return the labels as ±1, and their pair: None if all are 1, which both pairs contain."""
    negative = None
    signs = []
    for index, label in enumerate(labels):
        value = label if type(label) in {int, bool, float} else _convert_label(label)
        if value == 1:
            signs.append(1)
        elif value in {0, -1} and negative in {None, value}:
            negative = int(value)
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


def _convert_label(label: object) -> Any:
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


def validate_integer(value: Any, parameter_name: str, minimum: int = 0) -> int:
    """Return an integer of at least `minimum`."""
    if is_boolean(value) or not hasattr(value, "__index__"):
        raise TypeError(f"{parameter_name} must be an integer, got {reprlib.repr(value)}")
    if (number := operator.index(value)) < minimum:
        raise ValueError(f"{parameter_name} must be at least {minimum}, got {number}")
    return number

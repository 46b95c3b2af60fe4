"""Sequences from NumPy, pandas and polars, which are recognized by their methods, not imported.

A method is looked up on the type, because pandas also exposes each label as an attribute.
"""

import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from decimal import Decimal
from itertools import islice
from typing import Any

type Foreign = Any  # an object of the user's

LOSSLESS_DTYPES = "?bBhHiIlLqQd"  # tolist widens a float32, and so changes its shortest decimal


def _has_member(value: object, name: str) -> bool:
    return hasattr(type(value), name)


def iterate_items(values: Foreign, location: str) -> Iterator[Foreign]:
    """Iterate over a sequence, an iterator, an array, or the rows of a frame."""
    if _has_member(values, "toarray"):
        raise TypeError(f"{location}: convert a sparse array with .toarray()")
    if _has_member(values, "columns"):  # a frame is read by column, so that each keeps its type
        if not _has_member(values, "items") and not _has_member(values, "get_columns"):
            raise TypeError(f"{location}: convert this kind of table with .to_numpy()")
        columns = [c for _, c in values.items()] if _has_member(values, "items") else values
        return zip(*(iterate_items(column, location) for column in columns), strict=True)
    dtype = getattr(values, "dtype", None)
    if _has_member(values, "cast") and _has_member(values, "to_list"):  # a polars series
        if str(dtype) == "Float32":  # polars does not need NumPy, so this avoids it too
            return (text and Decimal(text) for text in values.cast(str))
        is_narrow = "Float16" in str(dtype) or "Float32" in str(dtype)
        values = values.to_numpy() if is_narrow else values.to_list()
    elif _has_member(values, "to_numpy"):
        is_sparse = hasattr(dtype, "fill_value")  # pandas would widen it to the fill value's type
        values = values.to_numpy(values.dtype.subtype) if is_sparse else values.to_numpy()
    is_scalar = not isinstance(values, Iterable) or getattr(values, "ndim", 1) == 0
    if is_scalar or isinstance(values, (str, bytes, Mapping, Set)):
        actual = f"{type(values).__name__} {reprlib.repr(values)}"
        raise TypeError(f"{location}: expected a sequence, got {actual}")
    is_lossless = getattr(getattr(values, "dtype", None), "char", "e") in LOSSLESS_DTYPES
    items: Iterable[object] = values.tolist() if is_lossless else values
    return iter(items)


def convert_to_list(values: object, location: str, max_length: int | None = None) -> list[Foreign]:
    """Return a new list of the first `max_length` items."""
    if type(values) is list or type(values) is tuple:
        return list(values)
    return list(islice(iterate_items(values, location), max_length))


def get_table_shape(table: Foreign) -> tuple[int, int] | None:
    """Return the counts of rows and columns of an array or a frame."""
    match getattr(table, "shape", None):
        case [int(row_count), int(column_count)]:
            return row_count, column_count
    return None


def slice_rows(table: Foreign, start: int, stop: int) -> Iterator[object]:
    """Iterate over these rows of an array or a frame."""
    if not _has_member(table, "toarray"):
        table = (table.iloc if _has_member(table, "iloc") else table)[start:stop]
    return iterate_items(table, "X")


def get_column_names(table: object) -> tuple[str, ...] | None:
    """Return a frame's column names, if they are distinct strings."""
    names = tuple(getattr(table, "columns", ()))
    is_named = names and all(isinstance(name, str) for name in names)
    return names if is_named and len(set(names)) == len(names) else None


def select_columns(table: Foreign, names: Sequence[str] | None) -> Foreign:
    """Return the named columns of a frame, in this order. Any other table stays as it is."""
    column_names = get_column_names(table)
    if not names or not column_names:
        return table
    for name in names:
        if name not in column_names:
            raise ValueError(f"X has no column {name!r}, which the model was trained on")
    return table[list(names)]


def order_entries(row: Foreign, names: Sequence[str] | None) -> Foreign:
    """Return a row of a pandas frame in the order of `names`, if those are its labels."""
    is_labelled = names and _has_member(row, "loc") and set(names) == set(row.index)
    return row[list(names or ())] if is_labelled else row


def validate_same_index(X: Foreign, y: Foreign) -> None:
    """Refuse pandas objects that could be paired either by position or by index."""
    if not _has_member(X, "loc") or not _has_member(y, "loc"):
        return
    if list(X.index) != list(y.index) and set(X.index) == set(y.index):
        raise ValueError(
            "X and y have the same index values in different orders. Pass y.loc[X.index] "
            "to pair the rows by index, or y.to_numpy() to pair them by position"
        )

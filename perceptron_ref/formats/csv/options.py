"""What the user, or a stored result, says about a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

type ColumnKey = str | int  # a name, or a number from 1


class Schema(NamedTuple):
    """The roles of a file's columns, by index, and the `header` option that it was read with."""

    feature_names: tuple[str, ...] | None
    feature_columns: list[int]
    label_column: int
    column_count: int
    header: bool | None = None


def format_parameter(name: str, value: object = None) -> str:
    """Return the keyword argument of `read_csv`."""
    return f"{name}={'...' if value is None else repr(value)}"


@dataclass(frozen=True)
class CsvOptions:
    """The keywords of `read_csv`, and how an error message spells one of them and its value.

    `stored` is the schema of the file that a model or a certificate came from.
    """

    label: ColumnKey | None = None
    positive: str | None = None
    ignore: Sequence[ColumnKey] = ()
    keep: Sequence[ColumnKey] = ()
    header: bool | None = None
    format_option: Callable[..., str] = format_parameter
    stored: Schema | None = None

    def describe_ambiguous_line(self, line: int, reason: str) -> str:
        """Name the options that settle whether a line is a header."""
        flags = f"{self.format_option('header', True)} or {self.format_option('header', False)}"
        return f"line {line} may be a header or an example: {reason}. Pass {flags}"

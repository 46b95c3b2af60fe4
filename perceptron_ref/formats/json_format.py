"""Results as JSON, and stored results back from it. A fraction is a string such as "-26/5"."""

import json
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from perceptron_ref._internal.rationals import convert_to_fraction, format_ratio
from perceptron_ref._internal.validation import validate_integer
from perceptron_ref.model import Model
from perceptron_ref.training import Run, Step
lazy from perceptron_ref.bounds import Certificate, Inseparable, Separable
lazy from perceptron_ref.formats.csv.options import Schema
lazy from perceptron_ref.formats.csv.reader import Table
lazy from perceptron_ref.formats.csv.records import prefix_errors, read_bytes

FORMAT_VERSION = 1  # a new field does not change it
MAX_COLUMNS = 10_000_000  # a corrupt column_count must not exhaust the memory

type Document = dict[str, Any]  # from the user's file


def format_json(document: object) -> str:
    """Return JSON in which a model is {w, b}, and any other record is its fields."""

    def encode_value(value: object) -> object:
        if isinstance(value, Model):
            return {"w": value.w, "b": value.b}
        return format_ratio(value) if isinstance(value, Fraction) else vars(value)

    return json.dumps(document, default=encode_value)


def _describe_table(table: Table) -> Document:
    return {
        "version": FORMAT_VERSION,
        "rows": len(table.lines),
        "features": table.data.feature_count,
        "positive_rows": table.data.signs.count(1),
        "feature_names": table.schema.feature_names,
        "labels": [table.negative, table.positive],
        "feature_columns": [column + 1 for column in table.schema.feature_columns],
        "label_column": table.schema.label_column + 1,
        "column_count": table.schema.column_count,
        "header": table.schema.header,
        "skipped_lines": table.skipped_lines,
    }


def stream_run(
    run: Run, table: Table, counts: Document, steps: Iterable[Step] | None
) -> Iterator[str]:
    """Yield the document of `train` in parts, since the steps may not fit in memory."""
    names = "updates", "epochs", "converged", "stop_reason", "cycle_length"
    fields = {"w": run.model.w, "b": run.model.b} | {name: getattr(run, name) for name in names}
    members = (_describe_table(table) | fields | counts).items()
    yield "{" + ", ".join(f"{format_json(name)}: {format_json(value)}" for name, value in members)
    if steps is not None:
        yield ', "steps": ['
        yield from (f"{',' if i else ''}\n{format_json(step)}" for i, step in enumerate(steps))
        yield "]"
    yield "}\n"


def format_certificate(certificate: Certificate, table: Table) -> str:
    """Return the document of `certify`."""
    document = _describe_table(table) | {"separable": isinstance(certificate, Separable)}
    document |= {name: getattr(certificate, name) for name in certificate.__match_args__}
    if isinstance(certificate, Separable):
        document["max_updates"] = Fraction(certificate.max_updates)  # too long for a JSON number
    lines = {row: table.lines[row] for row in certificate.coefficients}
    return format_json(document | {"lines": lines})


class StoredResult[T](NamedTuple):
    """A model or a certificate, with what its document says about the file it came from."""

    result: T
    schema: Schema
    labels: list[str] | None  # negative, positive
    row_count: int


def read_model(path: str) -> StoredResult[Model]:
    """Read the output of `train`."""
    return _read_result(path, "train", lambda document: Model(document["w"], document["b"]))


def read_certificate(path: str) -> StoredResult[Certificate]:
    """Read the output of `certify`."""
    return _read_result(path, "certify", _convert_certificate)


def _convert_certificate(document: Document) -> Certificate:
    if not isinstance(document["coefficients"], dict) or type(document["separable"]) is not bool:
        raise ValueError("coefficients must be an object, and separable a boolean")
    items = document["coefficients"].items()
    coefficients = {int(row): convert_to_fraction(c, f"coefficients[{row}]") for row, c in items}
    if not document["separable"]:
        return Inseparable(coefficients)
    names = "gamma_squared", "radius_squared", "max_updates"
    gamma_squared, radius_squared, max_updates = (
        convert_to_fraction(document[name], name) for name in names
    )
    if max_updates.denominator > 1:
        raise ValueError("max_updates must be an integer")
    model = Model(document["model"]["w"], document["model"]["b"])
    return Separable(model, gamma_squared, radius_squared, int(max_updates), coefficients)


def _read_result[T](path: str, command: str, convert: Callable[[Document], T]) -> StoredResult[T]:
    with prefix_errors(path):
        try:
            document = json.loads(read_bytes(Path(path)))
            if not isinstance(document, dict):
                raise ValueError(f"expected a JSON object, as {command} prints")
            if document["version"] != FORMAT_VERSION:
                raise ValueError(f"version is {document['version']!r}; expected {FORMAT_VERSION}")
            result = convert(document)
            feature_count = validate_integer(document["features"], "features", 1)
            if isinstance(result, Model) and len(result.w) != feature_count:
                raise ValueError(f"w has {len(result.w)} entries, but features is {feature_count}")
            schema = _convert_schema(document, feature_count)
            labels = _get_list(document, "labels", str, 2)
            return StoredResult(result, schema, labels, validate_integer(document["rows"], "rows"))
        except KeyError as error:
            cause = f"the field {error} is missing. Is it the JSON output of {command}?"
        except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
            cause = f"it is not valid JSON ({error})"
        except TypeError as error:
            cause = f"a field has the wrong type ({error})"
        raise ValueError(cause)


def _convert_schema(document: Document, feature_count: int) -> Schema:
    """A document without these fields describes features followed by the label."""
    label = validate_integer(document.get("label_column", feature_count + 1), "label_column", 1)
    count = validate_integer(
        document.get("column_count", feature_count + 1), "column_count", feature_count + 1
    )
    if count > MAX_COLUMNS:
        raise ValueError(f"column_count exceeds the limit of {MAX_COLUMNS:,}")
    features = _get_list(document, "feature_columns", int, feature_count) or range(
        1, feature_count + 1
    )
    if len({label, *features} & {*range(1, count + 1)}) <= feature_count:
        raise ValueError("feature_columns and label_column must be distinct, up to column_count")
    header = document.get("header")
    if not isinstance(header, bool | None):
        raise ValueError("header must be true, false or null")
    names = _get_list(document, "feature_names", str, feature_count)
    return Schema(
        tuple(names) if names else None, [j - 1 for j in features], label - 1, count, header
    )


def _get_list[T](document: Document, key: str, item_type: type[T], length: int) -> list[T] | None:
    items = document.get(key)
    if items is None:
        return None
    if not isinstance(items, list) or len(items) != length or set(map(type, items)) != {item_type}:
        raise ValueError(f"{key} must be a list of {length} values of type {item_type.__name__}")
    return items

"""Arrays, frames and generators: narrow floats, unusual labels, and the limits on their size."""

import tracemalloc
from fractions import Fraction
from itertools import repeat

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_array

from perceptron_ref import Model, trace, train
from perceptron_ref._internal import validation


@pytest.mark.parametrize(
    "X",
    [
        pl.DataFrame({"a": [0.1]}, schema={"a": pl.Float32}),
        pl.DataFrame({"a": [0.1]}, schema={"a": pl.Float16}),
        pl.Series([[0.1]], dtype=pl.Array(pl.Float32, 1)),
        pd.DataFrame({"a": pd.arrays.SparseArray(np.float32([0.1]))}),
    ],
)
def test_narrow_float_means_its_own_shortest_decimal(X):
    assert train(X, [1]).model.w == [Fraction(1, 10)]


def test_polars_nan_is_located():
    X = pl.DataFrame({"a": [1.0, float("nan")]}, schema={"a": pl.Float32})
    with pytest.raises(ValueError, match=r"row 1, column 0 \('a'\): NaN is not a finite"):
        train(X, [1, 0])


def test_sparse_array_is_refused_with_its_conversion():
    with pytest.raises(TypeError, match=r"\.toarray\(\)"):
        train(csr_array([[1, 2]]), [1])


def test_labels_of_a_row_are_not_its_methods():
    row = pd.Series({"columns": 1, "toarray": 2, "cast": 3})
    assert Model([1, 10, 100], 0).score(row) == 321


def test_every_model_of_a_run_has_the_feature_names():
    X, y = pd.DataFrame({"a": [1, -1], "b": [0, 2]}), [1, -1]
    models = [train(X, y).model, *(step.model for step in trace(X, y))]
    assert {tuple(model.feature_names) for model in models} == {("a", "b")}


def test_changed_model_stays_in_its_set():
    model = Model([1, 3], -1)
    models = {model}
    assert model.w == [1, 3]
    model.w[0] = 5
    assert model in models


@pytest.mark.parametrize("convert", [np.array, pd.DataFrame, pl.DataFrame, iter, list])
def test_chunks_are_joined_and_errors_are_located(convert, monkeypatch):
    monkeypatch.setattr(validation, "CHUNK_VALUES", 3)
    X, y = [[row / 2**row, 1.0] for row in range(9)], [1, 0, 0] * 3

    def build_table(rows):
        return pl.DataFrame(rows, orient="row") if convert is pl.DataFrame else convert(rows)

    dataset = validation.validate_dataset(build_table(X), y)
    assert list(map(dataset.get_features, range(9))) == X
    with pytest.raises(ValueError, match="row 9, column 1"):
        train(build_table([*X, [1.0, float("inf")]]), [*y, 1])


def test_array_past_the_limit_is_refused_before_it_is_read():
    X = np.broadcast_to(np.nan, (200_000, 750))
    with pytest.raises(ValueError, match="exceed the limit"):
        train(X, repeat(1))


def test_endless_generator_is_refused(monkeypatch):
    monkeypatch.setattr(validation, "MAX_VALUES", 200_000)
    with pytest.raises(ValueError, match="exceed the limit"):
        train(repeat([1.5] * 100), repeat(1))


def test_array_is_converted_in_chunks():
    """A value needs a pointer and an int. A float for each value as well would exceed this."""
    X = np.random.default_rng(0).random((1000, 500)).round(3)
    tracemalloc.start()
    validation.validate_dataset(X, None)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 48 * X.size

"""The library beside NumPy, pandas, SciPy and scikit-learn."""

from fractions import Fraction as F

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_iris
from sklearn.linear_model import Perceptron

from perceptron_ref import Inseparable, Model, Run, Separable, certify, train, verify
from tests.benchmarks.baselines import solve_linear_program
from tests.support import FOUR_POINTS, XOR


@pytest.mark.parametrize(("digit", "epochs"), [(0, 50), (3, 300), (8, 30)])
def test_integer_data_gives_the_weights_of_scikit_learn(digit, epochs):
    X, y = load_digits(return_X_y=True)
    baseline = Perceptron(shuffle=False, tol=None, max_iter=epochs).fit(X, y == digit)
    assert train(X, y == digit, max_epochs=epochs).model == Model(
        baseline.coef_[0], baseline.intercept_[0]
    )


def test_iris():
    X, y = load_iris(return_X_y=True)
    assert train(X, y == 0) == Run(Model([1.3, 4.1, -5.2, -2.2], 1), 5, 4, True)
    best = certify(X, y == 0)
    assert (best.gamma_squared, best.max_updates) == (F(678213, 1208555), 221)
    assert train(X[50:], y[50:] == 2) == Run(
        Model([-94, -123.6, 160.5, 248.4], -177), 3203, 1000, False
    )
    assert isinstance(certify(X[50:], y[50:] == 2), Inseparable)


def test_breast_cancer_is_separable():
    best = certify(*load_breast_cancer(return_X_y=True))
    assert float(best.gamma_squared) == pytest.approx(1.7115e-9, rel=1e-4, abs=0)
    assert best.max_updates == 14_459_289_768_964_798


def test_verdicts_agree_with_linprog():
    rng, verdicts = np.random.default_rng(0), []
    for width in list(range(1, 13)) * 5:
        X = rng.normal(size=(2 * width + 2, width)).round(2)  # separable half of the time
        y = rng.choice([-1, 1], len(X))
        baseline = solve_linear_program(X, y > 0)
        verdicts.append(isinstance(certify(X, y), Separable))
        assert baseline.status == (0 if verdicts[-1] else 2)
    assert 15 < sum(verdicts) < 45


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.longdouble])
def test_numpy_floats_mean_their_shortest_decimal(dtype):
    X = np.array([["0.1", "2.5"]]).astype(dtype)
    for form in X, list(X), [list(X[0])]:
        assert train(form, np.array([1.0])).model == Model([F(1, 10), F(5, 2)], 1)


def test_numpy_integers_do_not_wrap():
    big = np.int64(2**62)
    for value in big, F(big):
        assert train([[value]], [np.int8(1)], eta=np.uint8(4), max_epochs=np.int64(2)).model.w == [
            2**64
        ]
        assert Model([value], 0).score([4]) == 2**64


def test_a_frame_is_read_by_rows_and_each_column_keeps_its_type():
    frame = pd.DataFrame(
        {"a": [2**62 + 1], "b": np.float32([0.1]), "c": [True], "d": pd.array([3], "Int64")},
        index=[7],
    )
    run = train(frame, pd.Series([True], index=[7]))
    assert run.model == Model([2**62 + 1, F(1, 10), 1, 3], 1)
    assert run.model.predict(frame.iloc[0]) is True


def test_missing_values_are_located():
    with pytest.raises(ValueError, match="row 1, column 0"):
        train(pd.DataFrame({"a": [1, None]}), [1, -1])
    with pytest.raises(TypeError, match="row 0, column 1"):
        train(np.ma.array([[1, 2]], mask=[[0, 1]]), [1])


def test_iris_cycle_is_skipped_exactly():
    X, y = load_iris(return_X_y=True)
    run = train(X[50:], y[50:] == 2, max_epochs=48_487 + 89 * 10**9)
    assert (run.cycle_length, run.model) == (
        89,
        train(X[50:], y[50:] == 2, max_epochs=48_487).model,
    )


def test_print_options_do_not_change_values():
    with np.printoptions(legacy="1.13"):
        model = Model([np.float64(0.1234567890123456), np.float32(0.12345679)], 0)
    assert model.w == [F("0.1234567890123456"), F("0.12345679")]


def test_verify_converts_the_certificate():
    quarter = F(np.int64(1), np.int64(4))
    assert not verify(
        Inseparable(dict.fromkeys(range(4), quarter)), [[2**62], [-(2**62)]] * 2, [1, -1] * 2
    )
    assert verify(Inseparable({np.int64(row): 0.25 for row in range(4)}), *XOR)


def test_time_differences_are_refused():
    with pytest.raises(TypeError, match="timedelta64"):
        train(pd.DataFrame({"a": np.array([1, 2], "timedelta64[ns]")}), [1, -1])


def test_indexes_in_different_orders_are_refused():
    frame, labels = pd.DataFrame(FOUR_POINTS[0]), pd.Series(FOUR_POINTS[1])
    with pytest.raises(ValueError, match="different orders"):
        train(frame.iloc[::-1], labels)
    assert train(frame[:-1], labels[1:]) == train(FOUR_POINTS[0][:-1], FOUR_POINTS[1][1:])


@pytest.mark.parametrize("library", [pd, pl])
def test_frame_columns_are_matched_by_name(library):
    frame = library.DataFrame(
        {"a": np.float32([0.2, 0, 0.1, -0.1]), "b": [1, -1, -1, 2], "y": FOUR_POINTS[1]}
    )
    model = train(frame[["a", "b"]], frame["y"]).model
    assert model == train([[0.2, 1], [0, -1], [0.1, -1], [-0.1, 2]], FOUR_POINTS[1]).model
    assert model.predict_rows(frame[["y", "b", "a"]]) == FOUR_POINTS[1]
    assert model.count_errors(frame[["b", "a"]], frame["y"]) == 0
    with pytest.raises(ValueError, match="no column 'b'"):
        model.predict_rows(frame[["a", "y"]])

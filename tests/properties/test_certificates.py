"""The search against brute force and on hard data, and the checker against false certificates."""

from dataclasses import replace
from fractions import Fraction as F
from itertools import combinations
from random import Random
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perceptron_ref import Inseparable, Model, Separable, bounds, certify, verify
from perceptron_ref._solvers import min_norm_point
from tests.properties.strategies import draw_datasets, rationals, small
from tests.properties.test_theorems import dot
from tests.support import AND, FOUR_POINTS, XOR

tiny_data = st.sampled_from([small, rationals]).flatmap(
    lambda kind: draw_datasets(kind, st.integers(1, 3), rows=6)
)


def solve_system(matrix):
    """Gauss-Jordan on an augmented matrix; None if it is singular."""
    for i in range(len(matrix)):
        matrix[i:] = sorted(matrix[i:], key=lambda row: row[i] == 0)
        if matrix[i][i] == 0:
            return None
        pivot_row = [F(value) / matrix[i][i] for value in matrix[i]]
        matrix = [[p - row[i] * q for p, q in zip(row, pivot_row, strict=True)] for row in matrix]
        matrix[i] = pivot_row
    return [row[-1] for row in matrix]


def search_all_supports(X, y):
    """The least ‖p‖² over the hull, by trying every support."""
    rows = [[label * value for value in [*x, 1]] for x, label in zip(X, y, strict=True)]
    values = []
    for size in range(1, len(rows[0]) + 2):
        for support in combinations(rows, size):
            system = [[*(dot(u, v) for v in support), -1, 0] for u in support]
            solution = solve_system([*system, [1] * size + [0, 1]])
            if solution and min(solution[:-1]) >= 0:
                values.append(solution[-1])
    return min(values)


@given(tiny_data)
def test_agrees_with_brute_force(data):
    assert getattr(certify(*data), "gamma_squared", 0) == search_all_supports(*data)


@given(draw_datasets(rows=12), st.data())
def test_result_is_independent_of_the_float_estimate(examples, data):
    estimate = data.draw(st.lists(st.integers(0, len(examples[0]) - 1)))
    with patch.object(min_norm_point, "_estimate_support", return_value=estimate):
        certificate = certify(*examples)
    assert getattr(certificate, "model", None) == getattr(certify(*examples), "model", None)


@given(
    draw_datasets(
        st.sampled_from([0, 1, -1, 1e-300, -3e-300, 1e300, 7e300]), st.integers(1, 3), rows=5
    )
)
def test_magnitudes_that_floats_cannot_hold_together(data):
    X = [[F(repr(value)) for value in x] for x in data[0]]
    assert getattr(certify(*data), "gamma_squared", 0) == search_all_supports(X, data[1])


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[3, 4]], [-1]),
        ([[1], [2], [-5]], [1, 1, 1]),
        ([[1, 1]] * 4 + [[2, 2]] * 3, [1] * 4 + [-1] * 3),
        ([[k, 2 * k] for k in range(5)], [1, -1, 1, -1, 1]),
        ([[0, 7, 1], [0, 7, 2], [0, 7, 3]], [1, 1, -1]),
        ([[0, 0], [0, 0]], [1, -1]),
        ([[1], [1 + F(1, 10**30)], [2], [0]], [-1, 1, 1, -1]),
        ([[F(1, 10**200 + k), k] for k in range(6)], [1, -1, -1, -1, -1, 1]),
    ],
    ids=[
        "one row",
        "one class",
        "duplicates",
        "collinear",
        "constant",
        "zeros",
        "1e-30",
        "no scale",
    ],
)
def test_hard_cases(X, y):
    assert getattr(certify(X, y), "gamma_squared", 0) == search_all_supports(X, y)


def test_more_features_than_rows():
    rng = Random(0)
    X = [[rng.gauss() for _ in range(300)] for _ in range(12)]
    certificate = certify(X, [1, -1] * 6)
    assert isinstance(certificate, Separable)
    assert verify(certificate, X, [1, -1] * 6)


@pytest.mark.parametrize(
    "change",
    [
        {"model": Model([2, 13], -3)},
        {"gamma_squared": F(15, 13)},
        {"radius_squared": F(61, 10)},
        {"max_updates": 4},
        {"max_updates": 5.9},
        {"coefficients": {0: F(1, 2), 2: F(1, 2)}},
        {"coefficients": {-4: F(5, 13), 2: F(8, 13)}},
        {"coefficients": {4: F(5, 13), 2: F(8, 13)}},
        {"coefficients": {"0": F(5, 13), 2: F(8, 13)}},
        {"coefficients": {0: 5 / 13, 2: 8 / 13}},
        {"coefficients": {}},
    ],
)
def test_an_altered_certificate_is_rejected(change):
    certificate = certify(*FOUR_POINTS)
    assert verify(
        replace(certificate, coefficients=certificate.coefficients | {1: 0}), *FOUR_POINTS
    )
    assert verify(replace(certificate, **change), *FOUR_POINTS) is False


def test_false_certificates_are_rejected():
    # Consistent in itself, but not the nearest point.
    assert not verify(Separable(Model([2, 1], 1), 6, 6, 1, {0: 1}), *FOUR_POINTS)
    assert not verify(
        Separable(Model([0.5], 1), F(5, 4), F(5, 4), 1, {0: 1}), [[0.5], [0.25]], [1, 1]
    )
    # Half of the best separator, with coefficients that sum to a half.
    best = certify(*FOUR_POINTS)
    half = Model([value / 2 for value in best.model.w], best.model.b / 2)
    quarter = best.gamma_squared / 4
    coefficients = {row: value / 2 for row, value in best.coefficients.items()}
    assert not verify(Separable(half, quarter, 6, 6 // quarter, coefficients), *FOUR_POINTS)
    # The origin, presented as a separator.
    assert not verify(Separable(Model([0, 0], 0), 0, 3, 0, certify(*XOR).coefficients), *XOR)
    # Sums to zero, but only with a negative coefficient, or with none at all.
    assert not verify(Inseparable({0: F(1), 1: F(-1, 2), 2: F(1, 2)}), [[1], [0], [2]], [1, 1, -1])
    assert not verify(Inseparable({0: F(0)}), *XOR)
    # Made for other data.
    assert not verify(certify(*XOR), *AND)
    assert not verify(certify(*AND), *XOR)
    with pytest.raises(TypeError, match="a Separable or an Inseparable, got dict"):
        verify({}, *XOR)


def test_a_false_answer_from_the_search_is_never_returned():
    with (
        patch.object(bounds, "find_min_norm_point", return_value=({0: F(1)}, [0, 0, 0], 1)),
        pytest.raises(AssertionError, match=r"^the search gave a false certificate"),
    ):
        certify(*FOUR_POINTS)

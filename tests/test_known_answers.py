"""Results that can be worked by hand."""

from fractions import Fraction as F

import pytest

from perceptron_ref import (
    Inseparable,
    Model,
    Run,
    Separable,
    certify,
    gamma_squared,
    mistake_bound,
    radius_squared,
    trace,
    train,
    train_averaged,
    train_batch,
    train_trick,
)
from tests.support import AND, FOUR_POINTS, GATE, XOR, run_specification


def test_one_update_gains_three():
    before = Model([-1, 0], 0)
    after = before.update([1, 2], 1, eta=F(1, 2))
    assert after == Model([F(-1, 2), 1], F(1, 2))
    assert (before.score([1, 2]), after.score([1, 2])) == (-1, 2)
    assert Model(after.w, before.b).score([1, 2]) == F(3, 2)
    assert (before.loss([1, 2], 1), after.loss([1, 2], 1)) == (1, 0)


def test_four_points_step_by_step():
    steps = list(trace(*FOUR_POINTS))
    models = [step.model for step in steps if step.updated]
    assert models == [Model([2, 1], 1), Model([2, 2], 0), Model([1, 3], -1)]
    assert [step.margin for step in steps] == [0, 0, 0, 4, 4, 4, 3, 4]
    assert [(step.epoch, step.row) for step in steps[3:5]] == [(1, 3), (2, 0)]


@pytest.mark.parametrize("run", [train, run_specification])
@pytest.mark.parametrize(
    ("data", "eta", "expected"),
    [
        (FOUR_POINTS, 1, Run(Model([1, 3], -1), 3, 2, True)),
        (([[1], [-1]], [1, -1]), 1, Run(Model([2], 0), 2, 2, True)),
        (([[3], [4]], [-1, 1]), 1, Run(Model([2], -7), 53, 31, True)),
        (AND, F(1, 10), Run(Model(["3/10", "1/5"], "-2/5"), 18, 9, True)),
        (XOR, 1, Run(Model([0, 0], 0), 4000, 1000, False)),
        (([[p, q, p * q] for p, q in GATE], XOR[1]), 1, Run(Model([2, 2, -5], -1), 29, 12, True)),
    ],
)
def test_runs(run, data, eta, expected):
    assert run(*data, eta=eta) == expected


def test_xor_is_back_at_zero_after_every_epoch():
    ends = {step.model for step in trace(*XOR, max_epochs=5) if step.row == 3}
    assert ends == {Model([0, 0], 0)}


def test_the_bound_from_the_separator_found():
    separator = train(*FOUR_POINTS).model
    assert radius_squared(FOUR_POINTS[0]) == 6
    assert gamma_squared(*FOUR_POINTS, separator) == F(9, 11)
    assert mistake_bound(*FOUR_POINTS, separator) == F(22, 3)
    assert mistake_bound(*FOUR_POINTS, Model([2, 13], -3), eta="1/7") == F(39, 7)


def test_the_bound_is_tight():
    assert mistake_bound([[1], [-1]], [1, -1], Model([1], 0)) == 2


def test_the_start_and_the_origin_matter():
    X, y = FOUR_POINTS
    start = Model([0, -100], 0)
    assert train(X, y, start=start).updates == 83
    # θ₀ - R²v = (0, -100, 0) - 6·(1, 3, -1)/3 = (-2, -106, 2)
    assert mistake_bound(X, y, Model([1, 3], -1), start=start) == F(4 + 106**2 + 4, 6)
    assert train([[p, q + 10] for p, q in X], y).updates == 731


def test_update_is_forced_but_learn_is_not():
    model = Model([3, 5], 2)
    assert model.score([4, 5]) == 39
    assert model.update([4, 5], 1, eta=0.1) == Model([3.4, 5.5], 2.1)
    assert model.learn([4, 5], 1, eta=0.1) == model


def test_variants():
    assert train_averaged(*FOUR_POINTS).model == Model(["5/4", "21/8"], "-5/8")
    assert train_batch(*FOUR_POINTS, eta="1/10") == Run(Model([0, "1/8"], 0), 1, 2, True)
    trick = train_trick(FOUR_POINTS[0], [1, 0, 0, 1])
    assert trick == Run(Model([0, 1], -1), 1, 2, True)
    assert trick.model.score([2, 1]) == 0


def test_a_zero_batch_step_is_not_convergence():
    assert train_batch(*XOR, max_epochs=7) == Run(Model([0, 0], 0), 7, 7, False)


def test_certificates():
    best = Model(["2/13", 1], "-3/13")
    assert certify(*FOUR_POINTS) == Separable(best, F(14, 13), 6, 5, {0: F(5, 13), 2: F(8, 13)})
    assert certify(*XOR) == Inseparable(dict.fromkeys(range(4), F(1, 4)))


def test_bounds_on_fractional_data():
    X, y, separator = [[0.5], [-0.25]], [1, -1], Model(["1/3"], 0)
    assert radius_squared(X) == F(5, 4)
    assert gamma_squared(X, y, separator) == F(1, 16)
    assert mistake_bound(X, y, separator) == 20


def test_certificates_print():
    assert repr(certify(*XOR)) == "<Inseparable: coefficients={0: 0.25, 1: 0.25, 2: 0.25, 3: 0.25}>"
    assert repr(certify(*FOUR_POINTS)) == (
        "<Separable: Model(w=['2/13', 1], b='-3/13'), gamma_squared='14/13', radius_squared=6, "
        "max_updates=5, coefficients={0: '5/13', 2: '8/13'}>"
    )


def test_geometric_margin_leaves_the_bias_out_of_the_norm():
    model = Model([3, 4], -5)
    assert model.geometric_margin([3, 4], 1) == (1, 16)
    assert model.geometric_margin([0, 0], 1) == (-1, 1)
    assert model.geometric_margin([-1, 2], -1) == (0, 0)

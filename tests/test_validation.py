"""How numbers and labels are taken, and how bad ones are refused."""

import copy
import pickle
from decimal import Decimal
from fractions import Fraction as F
from itertools import islice

import pytest

import perceptron_ref as p
from perceptron_ref import Convention, Model, trace, train
from tests.support import FOUR_POINTS, XOR

TRAINERS = [train, trace, p.train_averaged, p.train_batch, p.train_trick]


@pytest.mark.parametrize("tenth", [0.1, "0.1", " 1/10 ", "1e-1", Decimal("0.10"), F(1, 10)])
def test_every_spelling_of_a_number(tenth):
    assert train([[tenth]], [1]).model == Model([F(1, 10)], 1)


def test_equal_values_of_different_types_keep_their_own_meaning():
    row = [0.1, F(0.1), 1e23, int(1e23)] * 200
    assert train([row], [1]).model.w == [F(1, 10), F(0.1), 10**23, int(1e23)] * 200


def test_every_double_is_admitted():
    extremes = [5e-324, 1.7976931348623157e308]
    assert train([extremes], [1]).model.w == [F(5, 10**324), 17976931348623157 * 10**292]


@pytest.mark.parametrize("run", [train, p.train_averaged, p.train_batch, p.train_trick])
def test_one_shot_iterators_do_not_make_xor_converge(run):
    assert not run((iter(x) for x in XOR[0]), iter(XOR[1]), max_epochs=5).converged


def test_nothing_is_changed_or_aliased():
    X, y = copy.deepcopy(FOUR_POINTS)
    start = Model([1, 3], -1)
    steps = trace(X, y, start=start)
    train(X, y, start=start).model.w[0] = 99
    assert (X, y, start) == (*FOUR_POINTS, Model([1, 3], -1))
    X[0][0] = start.w[0] = -99
    assert [step.margin for step in steps] == [4, 4, 3, 4]


def test_trace_is_lazy():
    assert len(list(islice(trace(*XOR, max_epochs=10**30), 9))) == 9


@pytest.mark.parametrize("run", [train, p.train_averaged, p.train_batch, p.certify])
@pytest.mark.parametrize(("negative", "positive"), [(-1, 1), (0, 1), (False, True)])
def test_predict_answers_in_the_training_labels(run, negative, positive):
    y = [positive, negative, negative, positive]
    model = run(FOUR_POINTS[0], y).model
    assert repr([model.predict(x) for x in FOUR_POINTS[0]]) == repr(y)


def test_online_labels():
    model = Model([0], 0).learn([1], 1).learn([-1], 0)
    assert (Model([1], 0).predict([-1]), model.predict([-1])) == (-1, 0)
    with pytest.raises(ValueError, match="mixes -1 and 0"):
        model.learn([1], -1)


@pytest.mark.parametrize("call", [*TRAINERS, p.certify])
@pytest.mark.parametrize(
    ("X", "y", "error", "message"),
    [
        ([], [], ValueError, "X is empty"),
        ([[]], [1], ValueError, "at least one feature"),
        ([[1, 2], [3]], [1, -1], ValueError, "row 1 has 1 feature"),
        ([[1], [2]], [1], ValueError, "2 rows but y has 1"),
        ([[1.0, 2.0], [3.0, float("nan")]], [1, 0], ValueError, "row 1, column 1: nan is not a"),
        ([[float("-inf")]], [1], ValueError, "row 0, column 0: -inf is not a finite"),
        ([[1, "abc"]], [1], ValueError, "column 1: 'abc' is not a number"),
        ([["1/0"]], [1], ValueError, "divides by zero"),
        ([["2024_01"]], [1], ValueError, "not a number"),
        ([["1/x"]], [1], ValueError, "not a number"),
        ([["1e999999999"]], [1], ValueError, "exponent"),
        ([["1e-" + "9" * 30]], [1], ValueError, "exponent"),
        ([[Decimal("1e999999999")]], [1], ValueError, "exponent"),
        ([["7" * 200_000]], [1], ValueError, "at most 100,000 digits"),
        ([[None]], [1], TypeError, "row 0, column 0: expected a number"),
        ([[1j]], [1], TypeError, "complex"),
        ([[[1]]], [1], TypeError, "expected a number, got list"),
        ([1, 2], [1, -1], TypeError, "row 0: expected a sequence"),
        (["12"], [1], TypeError, "row 0: expected a sequence"),
        ([{1, 2}], [1], TypeError, "row 0: expected a sequence"),
        ([[1], [2]], [[1], [0]], TypeError, "y must be flat"),
        ([[1], [2]], [1, 2], ValueError, r"row 1: 2 is not a label.*label == positive"),
        ([[1], [2]], ["a", "b"], ValueError, "row 0: 'a' is not a label"),
        ([[1], [2]], [1, float("nan")], ValueError, "row 1: nan is not a label"),
        ([[1], [2], [3]], [-1, 1, 0], ValueError, "row 2: 0 mixes -1 and 0"),
    ],
)
def test_bad_data(call, X, y, error, message):
    with pytest.raises(error, match=message):
        call(X, y)


@pytest.mark.parametrize("call", TRAINERS)
@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"eta": 0}, ValueError, "eta must be positive"),
        ({"eta": "-1/2"}, ValueError, "eta must be positive, got -0.5"),
        ({"max_epochs": -1}, ValueError, "max_epochs must be at least 0"),
        ({"max_epochs": 2.5}, TypeError, "max_epochs must be an integer"),
        ({"start": Model([1], 0)}, ValueError, "start has 1 weight but X has 2"),
        ({"start": [0, 0]}, TypeError, "start must be a Model"),
    ],
)
def test_bad_options(call, options, error, message):
    with pytest.raises(error, match=message):
        call(*FOUR_POINTS, **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: p.mistake_bound(*FOUR_POINTS, Model([1, 1], 0)), "row 2 has margin 0,"),
        (lambda: p.gamma_squared(*FOUR_POINTS, Model([1], 0)), "^separator has 1 weight"),
        (lambda: p.mistake_bound(*FOUR_POINTS, Model([1, 3], -1), start=Model([1], 0)), "^start"),
        (lambda: p.train_batch(*FOUR_POINTS, batch_size=0), "batch_size must be at least 1"),
        (lambda: Model([1, 2], 0).score([1]), "x has 1 feature"),
        (lambda: Model([0], 1).geometric_margin([1], 1), "no boundary"),
    ],
)
def test_other_bad_values(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_predict_takes_one_row():
    with pytest.raises(TypeError, match="one row of numbers"):
        Model([1, 2], 0).predict(FOUR_POINTS[0])


def test_results_print_and_pickle():
    assert "NOT converged" in repr(train(*XOR))
    assert "NOT" not in repr(train(*FOUR_POINTS))
    model = Model(["1/3", 0.1, F(7**6000, 3), 7**6000, "1e-30"], "0.12345678901234567")
    assert eval(repr(model)) == model == pickle.loads(pickle.dumps(model))


def test_generator_may_reuse_one_row():
    def generate_rows():
        row = [0, 0]
        for row[:] in FOUR_POINTS[0]:
            yield row

    assert p.certify(generate_rows(), FOUR_POINTS[1]) == p.certify(*FOUR_POINTS)


def test_step_with_a_long_margin_has_a_repr():
    step = next(trace([[1]], [1], start=Model([10**5000], 0)))
    assert "0" * 5000 in repr(step)


def test_whole_tables():
    model = train(FOUR_POINTS[0], [1, 0, 0, 1]).model
    X = [*FOUR_POINTS[0], [1, 0], ["1/3", 0.2]]
    assert model.predict_rows(X) == [model.predict(x) for x in X] == [1, 0, 0, 1, 1, 0]
    assert model.count_errors(X, [1, 0, 1, 1, 0, 0]) == 2
    with pytest.raises(ValueError, match="2 weights but X has 1 feature"):
        model.predict_rows([[1]])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"tie_rule": "neither"}, "tie_rule must be one of 'both', 'negative', 'positive', 'none'"),
        ({"order": "sorted"}, "order must be one of 'given', "),
        ({"start": 0}, "start must be one of 'zero', 'random'"),
        ({"averaging": True}, "averaging must be one of None, "),
        ({"labels": (1, 2)}, "labels must be one of"),
        ({"epochs": "many"}, "epochs must be 'argument', 'until-converged' or an integer"),
        ({"epochs": 0}, "epochs must be at least 1"),
        ({"step_scale": 0}, "step_scale must be positive"),
        ({"bias_scale": -1}, "bias_scale must be at least 0"),
        ({"fixed_eta": "fast"}, "fixed_eta: 'fast' is not a number"),
    ],
)
def test_bad_convention(fields, message):
    with pytest.raises(ValueError, match=message):
        Convention(**fields)


def test_input_beyond_the_limits_is_refused():
    with pytest.raises(ValueError, match="exceed the limit of 3,000,000 rows"):
        train([[0] * 10_000] * 5001, [1] * 5001)
    with pytest.raises(ValueError, match="limit of 1,000 features"):
        p.certify([[0] * 1001] * 1001, [1] * 1001)

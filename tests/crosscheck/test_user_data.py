"""On the user's data, rounding is distinguished from logic."""

from fractions import Fraction
from random import Random

import numpy as np
import pytest
from sklearn.datasets import load_iris

from perceptron_ref import Convention, audit, check, trace
from tests.crosscheck.subjects import standalone
from tests.crosscheck.subjects.loops import FAULTS, build_fit, format_output
from tests.support import AND, FOUR_POINTS, XOR


def build_numpy_fit(dtype, add_terms, log=None):
    """Return a correct loop with this precision and order of summation."""

    def fit(X, y, eta, epochs):
        rows, eta = np.array([[*x, 1] for x in X], dtype), dtype(eta)
        theta = np.zeros(rows.shape[1], dtype)
        for row in list(range(len(y))) * epochs:
            if y[row] * add_terms(theta * rows[row]) <= 0:
                theta = theta + eta * y[row] * rows[row]
            if log is not None:
                log.append((row, theta[:-1], theta[-1]))
        return theta[:-1], theta[-1]

    return fit


def generate_decimals(seed, row_count=12):
    rng = Random(seed)
    X = [[rng.randint(-9, 9) / 10 for _ in range(3)] for _ in range(row_count)]
    return X, [1, -1, *rng.choices([1, -1], k=row_count - 2)]


@pytest.mark.parametrize(
    ("dtype", "add_terms", "seed"),
    [(np.float32, np.sum, 0), (np.float64, lambda terms: sum(terms[::-1]), 3)],
)
def test_rounding_is_located_at_the_first_differing_decision(dtype, add_terms, seed):
    X, y = generate_decimals(seed)
    report = check(build_numpy_fit(dtype, add_terms), X, y, eta=0.1, epochs=40)
    build_numpy_fit(dtype, add_terms, log := [])(X, y, 0.1, 40)
    pairs = zip(trace(X, y, eta=0.1, max_epochs=40), log, strict=False)
    first = next(step for step, (_, _, b) in pairs if abs(step.model.b - Fraction(float(b))) > 0.01)
    assert (report.verdict, report.ok, report.counterexample) == ("rounding", True, None)
    assert (report.epoch, report.row, report.margin) == (first.epoch, first.row, first.margin)
    assert audit(X, y, log, eta=0.1).ok


def hold_eta_in_float32(X, y, eta, epochs):
    return build_fit()(X, y, float(np.float32(eta)), epochs)


@pytest.mark.parametrize(
    "fit",
    [
        hold_eta_in_float32,
        build_fit(get_result=lambda w, b: (np.float32(w), np.float32(b))),
        format_output(build_fit(), "g"),
        format_output(build_fit(), "f"),
        standalone.fit_dual_form,
    ],
)
def test_limited_precision_is_no_false_alarm(fit):
    for X, y in AND, generate_decimals(1, 60):
        assert check(fit, X, y, eta=0.1, epochs=30).verdict in {"rounding", "conforms"}


def test_ignoring_half_of_many_rows_is_not_rounding():
    fit = build_fit(select_rows=lambda rows: rows[:5000])
    report = check(fit, *generate_decimals(0, 10_000), epochs=2)
    assert (report.verdict, report.ok) == ("unexplained", False)


def test_huge_weights_are_not_rounding():
    rng = Random(0)
    X, y = [rng.choices([0, 1], k=5) for _ in range(200)], rng.choices([-1, 1], k=200)

    def fit(X, y, eta, epochs):
        w, b = build_fit()(X, y, eta, epochs)
        return ([1e6] * len(w), b) if (eta, epochs) == (0.1, 100) else (w, b)

    assert check(fit, X, y, eta=0.1).verdict == "unexplained"


def test_shuffled_code_on_large_data_is_never_passed_unchecked():
    X, y = load_iris(return_X_y=True)

    shuffled_fit = build_fit(Convention(order="shuffled"))

    def negate_on_iris(X, y, eta, epochs):
        w, b = shuffled_fit(X, y, eta, epochs)
        return ([-value for value in w], -b) if len(X) == 150 else (w, b)

    report = check(negate_on_iris, X, 2 * (y == 0) - 1, allow=["shuffled"])
    assert (report.verdict, report.ok) == ("inconclusive", False)


def test_shuffled_code_on_small_data_is_compared_with_every_order():
    assert check(build_fit(Convention(order="shuffled")), *FOUR_POINTS, allow=["shuffled"]).ok


def test_builtin_failure_fails_although_the_data_agrees():
    report = check(build_fit(Convention(fixed_eta=1)), *FOUR_POINTS)
    assert (report.ok, report.causes) == (False, ["eta-ignored"])
    assert check(build_fit(Convention(fixed_eta=1)), *FOUR_POINTS, eta=2, allow=report.causes).ok


def test_zero_one_labels_are_passed_as_given():
    labels = [0, 0, 0, 1]
    report = check(build_fit(), AND[0], labels)
    assert (report.ok, report.causes, report.stage) == (False, ["needs-signed-labels"], "update")
    assert check(build_fit(), AND[0], labels, convention=Convention()).verdict == "conforms"
    report = check(build_fit(Convention(labels=(0, 1))), AND[0], labels)
    assert (report.verdict, "labels 0 and 1" in report.text) == ("conforms", True)


def test_constant_start_is_accepted_when_allowed():
    fit = build_fit(get_start=lambda X: ([-0.01] * len(X[0]), -0.01))
    assert check(fit, [[1000], [-1000]], [1, -1], allow=["nonzero-start"]).ok
    assert check(
        fit, np.random.default_rng(0).normal(size=(40, 3)), [1, -1] * 20, allow=["nonzero-start"]
    ).ok


def test_fixed_width_code_is_checked_on_its_own_width():
    report = check(build_fit(get_start=lambda _: ([0.0, 0.0], 0.0)), *FOUR_POINTS)
    assert (report.verdict, "only rows of length 2" in report.text) == ("conforms", True)
    faulty = FAULTS["w is overwritten"][1](get_start=lambda _: ([0.0, 0.0], 0.0))
    assert check(faulty, *FOUR_POINTS).causes == check(faulty).causes == ["overwritten-weights"]


def restrict_width(fit):
    return lambda X, *arguments: fit([[p, q] for p, q in X], *arguments)


@pytest.mark.parametrize(
    ("fit", "options", "causes", "ok"),
    [
        (build_fit(get_epochs=lambda epochs: min(epochs, 2)), {}, ["stops-early"], False),
        (lambda *_: ([0, 0], 0), {"eta": 1e-7}, ["tie-never-updates"], False),
        (build_fit(Convention("negative")), {"convention": Convention("negative")}, [], True),
        (build_fit(), {"convention": Convention(order="shuffled")}, ["convention-mismatch"], False),
        (
            build_fit(Convention(start="random")),
            {"allow": "nonzero-start"},
            ["nonzero-start"],
            True,
        ),
    ],
)
def test_fixed_width_masks_no_fault(fit, options, causes, ok):
    report = check(restrict_width(fit), *FOUR_POINTS, **options)
    assert (report.causes, report.ok) == (causes, ok)


@pytest.mark.parametrize("order", ["given", "batch"])
def test_random_start_is_compared_on_the_data(order):
    convention = Convention(order=order, start="random")
    X, y = load_iris(return_X_y=True)
    correct = build_fit(convention, start_size=1)
    assert check(correct, X, y == 1, convention=convention).verdict == "conforms"

    def fit(X, y, eta, epochs):
        return correct(X, y, eta, epochs - (len(X) == 150))

    assert check(fit, X, y == 1, convention=convention).verdict == "unexplained"


def test_fixed_width_code_may_need_zero_one_labels():
    fit = restrict_width(build_fit(Convention(labels=(0, 1))))
    assert check(fit, AND[0], [0, 0, 0, 1]).verdict == "conforms"


def test_difference_is_located_at_its_row():
    report = check(build_fit(Convention(tie_rule="positive")), *FOUR_POINTS)
    assert (report.ok, report.epoch, report.row, report.margin) == (False, 1, 1, 0)


def test_fault_that_only_this_data_shows():
    def compute_margin(w, b, x, y):
        margin = y * (sum(p * q for p, q in zip(w, x, strict=True)) + b)
        return 1 if margin == -11 / 128 else margin

    X, y = [[1], [0], [9], [-11 / 128], [4]], [1, -1, 1, 1, 1]
    report = check(build_fit(compute_margin=compute_margin), X, y, epochs=3)
    assert (report.verdict, report.stage, report.epoch, report.row) == (
        "unexplained",
        "decision",
        1,
        3,
    )


def test_code_that_waits_for_convergence_is_not_run_on_inseparable_data():
    convention = Convention(epochs="until-converged")
    report = check(build_fit(convention), *XOR, convention=convention)
    assert (report.verdict, "certify" in report.text) == ("inconclusive", True)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([[[1]]], {}, "both X and y"),
        ([], {"eta": 2}, "both X and y"),
        (FOUR_POINTS, {"epochs": 0}, "at least 1"),
        ([[["1e400"]], [1]], {}, "too large"),
    ],
)
def test_bad_arguments(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        check(build_fit(), *arguments, **options)

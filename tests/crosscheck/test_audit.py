"""A log is judged step by step, and for the rows that it visits."""

import math
from fractions import Fraction
from random import Random

import pytest

from perceptron_ref import Convention, Model, audit, trace
from perceptron_ref.convention import ORDERS
from tests.crosscheck.subjects.loops import add_step, dot
from tests.support import FOUR_POINTS

NOISY = [[1, 2], [0, 0], [2, -1], [1, 1], [-1, 0.5], [0, 0]], [1, -1, 1, -1, -1, 1]


def log_visits(
    eta, start, is_mistake=lambda margin, y: margin <= 0, get_steps=lambda step: (step, step)
):
    (X, y), (w, b) = NOISY, start
    for row in [0, *Random(2).choices(range(len(X)), k=200)]:
        if is_mistake(y[row] * (dot(w, X[row]) + b), y[row]):
            w, b = add_step(w, b, X[row], *get_steps(eta * y[row]))
        yield row, w, b


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        (
            {"is_mistake": lambda margin, y: margin < 0 or (margin == 0 > y)},
            "tie-updates-negative-only",
        ),
        ({"is_mistake": lambda margin, y: int(margin) <= 0}, "truncated-score"),
        ({"get_steps": lambda step: (2 * step, 2 * step)}, "doubled-step"),
        ({"get_steps": lambda step: (4 * step, 4 * step)}, "eta-ignored"),
        ({"get_steps": lambda step: (-step, -step)}, "sign-flipped"),
        ({"get_steps": lambda step: (step, 0)}, "no-bias"),
        ({"get_steps": lambda step: (step, math.copysign(1, step))}, "bias-without-eta"),
        ({"get_steps": lambda step: (step, 0.1 * step)}, "bias-scaled"),
    ],
)
def test_fault_of_a_step_is_named(parts, cause):
    report = audit(
        *NOISY, log_visits(0.25, ([0.5, -1.0], 0.0), **parts), eta=0.25, start=Model([0.5, -1], 0)
    )
    assert (report.verdict, report.causes, report.ok) == ("explained", [cause], False)
    assert report.counterexample.expected != report.counterexample.actual


@pytest.mark.parametrize("order", ORDERS)
def test_log_passes_under_its_own_order_only(order):
    convention = Convention("negative", 2, 0.5, order=order, start="random")
    steps = trace(*NOISY, max_epochs=12, convention=convention, seed=3)
    log = [(step.row, *step.model) for step in steps]
    for other in ORDERS:
        report = audit(
            *NOISY, log, convention=Convention("negative", 2, 0.5, order=other, start="random")
        )
        assert report.ok is (other == order)


@pytest.mark.parametrize(("epochs", "verdict"), [(1, "inconclusive"), (20, "explained")])
def test_given_order_does_not_satisfy_a_random_one(epochs, verdict):
    log = [(step.row, *step.model) for step in trace(*NOISY, max_epochs=epochs)]
    report = audit(*NOISY, log, convention=Convention(order="shuffled"))
    assert (report.verdict, report.ok) == (verdict, False)


def test_first_mistake_does_not_satisfy_a_random_one():
    steps = trace(*NOISY, max_epochs=60, convention=Convention(order="restart"))
    log = [(step.row, *step.model) for step in steps if step.updated]
    report = audit(*NOISY, log, convention=Convention(order="random-mistake"))
    assert (report.ok, report.causes) == (False, ["restart-after-update"])


def test_small_threshold_is_not_reported_as_truncation():
    log = log_visits(0.1, ([0.0, 0.0], 0.0), is_mistake=lambda margin, y: margin < 0.15)
    assert audit(*NOISY, log, eta=0.1).verdict == "unexplained"


def test_nonzero_start_is_accepted_only_if_given():
    log = list(log_visits(0.1, ([0.123, -0.77], 0.4)))
    assert audit(*NOISY, log, eta=0.1, start=Model([0.123, -0.77], 0.4)).verdict == "conforms"
    assert audit(*NOISY, log, eta=0.1).causes == ["nonzero-start"]


def test_rows_must_be_covered():
    report = audit(*FOUR_POINTS, [(0, [2, 1], 1)] * 100)
    assert (report.ok, report.stage) == (False, "rows")
    assert audit(*FOUR_POINTS, [(0, [2, 1], 1)]).verdict == "inconclusive"


def test_repeated_updates_are_checked_one_by_one():
    repeat = Convention(order="repeat")
    assert audit(*FOUR_POINTS, [(0, [2, 1], 1)] * 100, convention=repeat).stage == "rows"
    log = [(0, [99], 99), (0, [1], 1), (1, [2], 0)]
    assert audit([[1], [-1]], [1, -1], log, convention=repeat).row == 0


def test_one_wrong_step_is_found():
    log = list(log_visits(1, ([0, 0], 0)))
    log[-1] = log[-1][0], log[-1][1], log[-1][2] + 0.001
    report = audit(*NOISY, log)
    assert (report.verdict, report.row, "visit 200" in report.text) == (
        "unexplained",
        log[-1][0],
        True,
    )


def test_near_tie_is_distinguished_from_a_tie_rule():
    X, y = [[-0.8, 0.9], [0.8, -0.4]], [-1, 1]
    assert audit(X, y, [(0, [0.8, -0.9], -1), (1, [0.8, -0.9], -1)]).verdict == "rounding"
    w = [Fraction("0.8"), Fraction("-0.9")]
    assert audit(X, y, [(0, w, -1), (1, w, -1)]).causes == ["tie-updates-negative-only"]


def test_bad_log_is_refused():
    assert audit(*FOUR_POINTS, [(0, [float("nan"), 1], 1)]).verdict == "error"
    for log in [], [(4, [2, 1], 1)], [(-1, [2, 1], 1)], [(0, [2, 1])]:
        with pytest.raises(ValueError, match="visit"):
            audit(*FOUR_POINTS, log)

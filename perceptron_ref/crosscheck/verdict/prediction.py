"""Compare a `predict` function or method with `spec.predict`."""

from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import product
from typing import NamedTuple

from perceptron_ref._internal.rationals import sumprod
from perceptron_ref.crosscheck.cases import build_case, convert_theta, is_single_precision
from perceptron_ref.crosscheck.evidence import format_model
from perceptron_ref.crosscheck.report import Finding
from perceptron_ref.crosscheck.subject.calls import Subject
from perceptron_ref.crosscheck.subject.invocation import (
    SubjectError,
    Theta,
    convert_to_float,
    describe_exception,
)
from perceptron_ref.crosscheck.subject.watchdog import CallTimeout, TimeLimit, Watchdog
from perceptron_ref.crosscheck.verdict.tolerance import bound_error

type Predict = Callable[[list[float], float, list[float]], object]

# From zero this trains w = ±(2, 1) and b = ±1, so the rows have ties and small scores.
TRAINING_CASE = build_case([[2, 1], [-2, -1]], [1, -1], 1, 1)
ROWS = [[index / 8, second] for second in (0.0, 1.0, -2.0) for index in range(-12, 13)]


class Prediction(NamedTuple):
    """The label that was returned for x, under the weights θ."""

    theta: Theta
    x: list[float]
    label: float


def call_predict_function(predict: Predict, limit: TimeLimit) -> Iterator[Prediction]:
    """Yield the results of `predict(w, b, x)`."""
    with closing(Watchdog()) as watchdog:
        for w, b, x in product([[2.0, 1.0], [0.0, 0.0]], [-1.0, 0.0, 0.25], ROWS):
            try:
                with watchdog.limit_time(limit):
                    result = predict(list(w), b, list(x))
            except (Exception, CallTimeout) as error:
                raise SubjectError(
                    f"predict(w, b, x) failed with {describe_exception(error)}"
                ) from None
            label = convert_to_float(result)
            if label is None:
                raise SubjectError(f"predict(w, b, x) returned a {type(result).__name__}")
            yield Prediction((*w, b), x, label)


def call_predict_method(subject: Subject) -> Iterator[Prediction]:
    """Yield the results of a class's `predict`, if it has one, after training."""
    rows = subject.resize_case(build_case(ROWS, [1] * len(ROWS), 1, 1)).X
    for case in TRAINING_CASE, TRAINING_CASE.negate_labels():
        [trained] = subject.run_cases([subject.resize_case(case)])
        if trained.error or not trained.values:
            continue
        reply = subject.runner.predict_rows(list(map(list, rows)))
        if reply.error:
            cause = "it timed out" if reply.is_timeout else reply.error
            raise SubjectError(f"predict failed on a list of rows, and on one row: {cause}")
        for x, label in zip(rows, reply.values or (), strict=False):
            yield Prediction(trained.values, list(x), label)


def evaluate_predictions(predictions: list[Prediction]) -> tuple[Finding | None, float | None]:
    """Return a failure, and a label other than +1 at score 0. The negative label may be 0."""
    tie_label = None
    for theta, x, label in predictions:
        z = [*x, 1]
        score = sumprod(theta, z)
        is_exact = is_single_precision(list(theta))
        if not is_exact and abs(score) <= bound_error(
            sumprod(map(abs, theta), map(abs, z)), len(z)
        ):
            continue
        if label == 1 if score >= 0 else label in {0, -1}:
            continue
        if score or label not in {0, -1}:
            summary = (
                f"predict has a fault. With {format_model(convert_theta(theta))} it returned "
                f"{label:g} for x = {x}, at score {score:g}."
            )
            return Finding("unexplained", summary, stage="decision"), None
        tie_label = label
    return None, tie_label

"""A report states only what was observed or confirmed, and no realistic fault passes."""

import ast
import random
import re
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from sklearn.datasets import load_iris

from perceptron_ref import Convention, Model, check
from tests.crosscheck.subjects.loops import FAULTS, add_step, build_fit, dot, generate_convention
from tests.support import FOUR_POINTS

SHUFFLED = Convention(order="shuffled")
RANDOM_START = Convention(start="random")
STUDENT = Convention(fixed_eta=0.1, order="shuffled", start="random", epochs=10)
CALL = re.compile(
    r"X = (\[\[[^=]*\]\]), y = (\[[^=]*\]), eta = (\S+), epochs = (\d+) "
    r"(?:returned|expected .*? actual) w = \((.*?)\), b = (\S+)"
)


def repeat_call(fit, *arguments):
    random.seed(0)
    w, b = fit(*arguments)
    return [*w, b]


def assert_calls_happened(report, fit):
    """Repeat each call in the text and in the counterexample. Return the number in the text."""
    calls = [c for c in CALL.findall(" ".join(report.text.split())) if "..." not in str(c)]
    for *arguments, w, b in calls:
        shown = [float(value.lstrip("≈")) for value in [*w.split(", "), b]]
        actual = repeat_call(fit, *map(ast.literal_eval, arguments))
        assert actual == pytest.approx(shown, rel=1e-5)
    if example := report.counterexample:
        actual = repeat_call(fit, example.X, example.y, example.eta, example.epochs)
        assert actual == pytest.approx(example.actual.theta, rel=1e-12)
    return len(calls)


def build_seeded_fit(build, convention, **parts):
    """Return a loop whose order also comes from the global generator, so its calls repeat."""
    return lambda *arguments: build(convention, order_rng=random, **parts)(*arguments)


# The causes that are true of each fault.
TRUE_CAUSES = {
    "bias outside the product": "bias-outside-product",
    "score omits b": "score-without-bias",
    "w is overwritten": "overwritten-weights",
    "b is overwritten": "overwritten-weights",
    "skips the first row": "skipped-row",
    "negated model": "negated-result",
    "weight decay": None,
    "only the first 10 rows": None,
    "margin at most 0.001": None,
}


@pytest.mark.parametrize("seed", range(18))
def test_every_shown_call_happened_and_every_cause_is_true(seed):
    convention = generate_convention(Random(seed))
    name = list(TRUE_CAUSES)[seed // 2] if seed % 2 else None
    if name and (convention.order == "repeat" or convention.epochs == "until-converged"):
        convention = replace(convention, order="given", epochs="argument")  # it could hang
    fit = build_seeded_fit(FAULTS[name][1] if name else build_fit, convention, start_size=1)
    report = check(fit)
    assert_calls_happened(report, fit)
    if report.verdict == "unexplained":
        assert name
        assert (report.causes, report.convention) == ([], None)
    else:
        assert report.convention == convention
        faults = set(report.causes) & set(TRUE_CAUSES.values())
        assert faults == ({TRUE_CAUSES[name]} if name else set())
    assert check(fit).text == report.text


@pytest.mark.parametrize(
    "convention",
    [Convention(fixed_eta=1, epochs=100), RANDOM_START, Convention(labels=(0, 1))],
    ids=repr,
)
def test_correct_code_is_shown_no_step(convention):
    fit = build_fit(convention)
    report = check(fit)
    assert report.convention == convention
    assert not re.search("state before|change  |labels -1", report.text)
    assert assert_calls_happened(report, fit) == bool(convention.fixed_eta)


def run_epochs(X, y, eta, epochs, get_rows=list):
    """Yield w and b after each epoch."""
    w, b = [0.0] * len(X[0]), 0.0
    for _ in range(epochs):
        for x, label in get_rows(zip(map(tuple, X), y, strict=True)):
            if label * (dot(w, x) + b) <= 0:
                w, b = add_step(w, b, x, eta * label, eta * label)
        yield w, b


def get_last(X, results):
    return [([0.0] * len(X[0]), 0.0), *results][-1]


def fit_bias_outside_loop(X, y, eta, epochs):
    w, b, step = [0.0] * len(X[0]), 0.0, 0.0
    for _ in range(epochs):
        for x, label in zip(X, y, strict=True):
            step = eta * label * (label * (dot(w, x) + b) <= 0)
            w, _ = add_step(w, b, x, step, 0)
        b += step
    return w, b


def fit_pocket(X, y, eta, epochs):
    def count_errors(model):
        return sum(t * (dot(model[0], x) + model[1]) <= 0 for x, t in zip(X, y, strict=True))

    return min(run_epochs(X, y, eta, epochs), key=count_errors, default=get_last(X, []))


def fit_minibatches(X, y, eta, epochs):
    w, b, rows = [0.0] * len(X[0]), 0.0, list(zip(X, y, strict=True))
    for first in list(range(0, len(X), 4)) * epochs:
        for x, t in [(x, t) for x, t in rows[first : first + 4] if t * (dot(w, x) + b) <= 0]:
            w, b = add_step(w, b, x, eta * t, eta * t)
    return w, b


def fit_distinct_rows(X, y, eta, epochs):
    return get_last(X, run_epochs(X, y, eta, epochs, get_rows=dict.fromkeys))


@pytest.mark.parametrize(
    "fit",
    [
        fit_bias_outside_loop,
        fit_pocket,
        fit_minibatches,
        fit_distinct_rows,
        build_seeded_fit(FAULTS["drops a partial block of 32"][1], SHUFFLED),
    ],
)
def test_unknown_fault_gets_no_cause(fit):
    report = check(fit)
    assert (report.verdict, report.causes, report.convention) == ("unexplained", [], None)
    assert report.counterexample
    assert not re.search("bias_scale|dense|tol=None|stops-early", report.text)
    assert_calls_happened(report, fit)


def test_advice_gives_the_reasons_as_possibilities():
    resets_weights = check(lambda X, y, eta, epochs: build_fit()(X, y, eta, min(epochs, 1)))
    discards_update = check(build_fit(update=lambda w, b, *_: (w, b)))
    assert resets_weights.causes == ["single-epoch"]
    assert discards_update.causes == ["tie-never-updates"]
    assert "weights that each epoch resets" in " ".join(resets_weights.text.split())
    assert "computed but not stored" in " ".join(discards_update.text.split())


def test_global_weights_of_a_fixed_width_are_named():
    model = [[0.0, 0.0], 0.0]

    def fit(X, y, eta, epochs):
        model[:] = build_fit(get_start=lambda _: model)(X, y, eta, epochs)
        return model

    assert check(fit, *FOUR_POINTS).causes == ["weights-kept"]


@pytest.mark.parametrize(
    "convention", [STUDENT, Convention(fixed_eta=0.1, start="random")], ids=repr
)
@pytest.mark.parametrize("name", ["score omits b", "bias outside the product"])
def test_fault_in_the_bias_is_named_from_a_random_start(name, convention):
    fit = FAULTS[name][1](convention, start_size=1)
    assert check(fit, convention=convention).causes == [TRUE_CAUSES[name]]


def build_tolerant_fit(convention, tolerance):
    """Return a loop that stops when an epoch changes no weight by more than `tolerance`."""

    def fit(X, y, eta, epochs):
        change = [0.0] * (len(X[0]) + 1)

        def update(w, b, x, step, bias_step):
            change[:] = [*add_step(change[:-1], 0, x, step, 0)[0], change[-1] + bias_step]
            return add_step(w, b, x, step, bias_step)

        def should_stop(*_):
            is_small = max(map(abs, change)) < tolerance
            change[:] = [0.0] * len(change)
            return is_small

        parts = {"update": update, "should_stop": should_stop, "order_rng": random}
        return build_fit(convention, start_size=1, **parts)(X, y, eta, epochs)

    return fit


def build_threshold_fit(convention, threshold):
    return build_fit(
        convention, start_size=1, compute_margin=lambda w, b, x, y: y * (dot(w, x) + b) - threshold
    )


def build_sampling_fit(convention, size):
    return build_fit(convention, select_rows=lambda rows: rows[:size])


def build_block_fit(convention, size):
    return build_fit(convention, select_rows=lambda rows: rows[: len(rows) // size * size] or rows)


@pytest.mark.parametrize(
    ("build", "value", "convention"),
    [
        (build_tolerant_fit, 1e-4, RANDOM_START),
        (build_tolerant_fit, 1e-2, STUDENT),
        (build_tolerant_fit, 1e-4, Convention(order="shuffled", fixed_eta=0.1)),
        (build_threshold_fit, 1e-3, STUDENT),
        (build_threshold_fit, 1e-9, STUDENT),
        (build_threshold_fit, 1e-9, RANDOM_START),
        (build_threshold_fit, 1e-9, Convention(fixed_eta=0.1)),
        (build_block_fit, 32, STUDENT),
        (build_block_fit, 32, replace(STUDENT, averaging="all-epochs")),
        (build_sampling_fit, 1000, Convention(order="shuffled", averaging="all-epochs")),
    ],
)
def test_subtle_fault_does_not_pass(build, value, convention):
    assert check(build(convention, value), convention=convention).verdict in {
        "explained",
        "unexplained",
    }


@pytest.mark.parametrize("name", ["stops at 50 epochs", "only the first 10 rows", "weight decay"])
def test_fixed_width_does_not_hide_a_fault(name):
    X, y = load_iris(return_X_y=True)
    fit = FAULTS[name][1](get_start=lambda _: ([0.0] * 4, 0.0))
    assert check(fit, X, 2 * (y == 0) - 1).counterexample


def decay_weights(w, b, x, step, bias_step):
    return add_step([0.9 * value for value in w], b, x, step, bias_step)


@pytest.mark.parametrize("has_reference", [False, True])
@pytest.mark.parametrize("convention", [Convention(), Convention("negative", 2, start="random")])
def test_first_wrong_step_is_two_calls(convention, has_reference):
    fit = build_fit(convention, update=decay_weights, start_size=1)
    report = check(fit, reference=build_fit(convention, start_size=1) if has_reference else None)
    example = report.counterexample
    *w, b = repeat_call(fit, example.X[:-1], example.y[:-1], example.eta, 1)
    assert (report.row, report.stage) == (len(example.X) - 1, "update")
    assert report.margin == pytest.approx(Model(w, b).margin(example.X[-1], example.y[-1]))
    assert assert_calls_happened(report, fit) == 2


def test_step_is_called_the_first_only_if_the_earlier_result_is_correct():
    always_wrong = build_fit(update=lambda w, b, x, step, _: add_step(w, b, x, step, -step))
    assert "A wrong step" in check(always_wrong).text
    assert "The first wrong step" in check(build_fit(update=decay_weights)).text


def test_wrong_step_is_not_another_tie_rule():
    def fit(X, y, eta, epochs):
        w, b = [0.0] * len(X[0]), 0.0
        for x, label in list(zip(X, y, strict=True)) * epochs:
            w, _ = add_step(w, b, x, eta * (label - (dot(w, x) + b >= 0)), 0)
            b += eta * (label - (dot(w, x) + b >= 0))  # the prediction is computed again
        return w, b

    report = check(fit)
    assert (report.verdict, bool(report.margin)) == ("unexplained", True)
    assert "labels 0 and 1" in report.text


def test_code_that_tests_for_the_label_0_has_no_fault():
    def fit(X, y, eta, epochs):
        w, b = [0.0] * len(X[0]), 0.0
        for x, label in list(zip(X, y, strict=True)) * epochs:
            if label == 1 and dot(w, x) + b <= 0:
                w, b = add_step(w, b, x, eta, eta)
            elif label == 0 and dot(w, x) + b >= 0:
                w, b = add_step(w, b, x, -eta, -eta)
        return w, b

    assert check(fit).causes == ["zero-one-labels"]


def test_seed_is_stated_exactly_if_the_code_used_it():
    def fit(X, y, eta, epochs):
        return build_fit()(random.sample(X, len(X)), y, eta, epochs)

    report = check(fit)
    assert ("random.seed(0)" in report.text, assert_calls_happened(report, fit)) == (True, 1)
    assert "seed" not in check(fit_pocket).text


def test_wrong_step_against_a_reference_with_an_unknown_rule():
    report = check(build_fit(), reference=build_fit(update=decay_weights))
    assert (report.verdict, report.row, report.stage) == ("unexplained", 1, None)
    assert assert_calls_happened(report, build_fit()) == 2


def test_generators_of_the_caller_are_restored():
    def fit(X, y, eta, epochs):
        return build_fit(get_start=lambda X: (list(np.random.rand(len(X[0]))), random.random()))(
            X, y, eta, epochs
        )

    states = random.getstate(), repr(np.random.get_state())
    assert check(fit).causes == ["nonzero-start"]
    assert (random.getstate(), repr(np.random.get_state())) == states


@pytest.mark.parametrize("weight_size", [0, 1])
def test_start_that_cannot_be_repeated_is_inconclusive(weight_size):
    rng = Random(1)
    fit = build_fit(get_start=lambda X: ([weight_size * rng.random() for _ in X[0]], rng.random()))
    report = check(fit, convention=RANDOM_START)
    assert (report.verdict, "random.Random(0)" in report.text) == ("inconclusive", True)


def test_code_that_never_ends_is_shown_its_smallest_input():
    def fit(X, y, eta, epochs):
        w, b, error_count = [0.0] * len(X[0]), 0.0, 0
        while True:  # error_count is never reset
            for x, label in zip(X, y, strict=True):
                if label * (dot(w, x) + b) <= 0:
                    w, b = add_step(w, b, x, eta * label, eta * label)
                    error_count += 1
            if not error_count:
                return w, b

    report = check(fit)
    assert (report.verdict, "X = [[1], [-1]], y = [1, -1]" in report.text) == ("error", True)
    assert "A correct run converges there" in report.text

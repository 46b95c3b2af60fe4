"""Conventions are inferred and required, and wrong code never passes."""

import struct
import time
from dataclasses import replace
from itertools import count
from random import Random

import pytest

from perceptron_ref import Convention, assert_conforms, check, train
from tests.crosscheck.matrix import MATRIX, build_faulty_fit
from tests.crosscheck.subjects import standalone
from tests.crosscheck.subjects.loops import (
    FAULTS,
    build_fit,
    dot,
    format_output,
    generate_convention,
)

SHUFFLED, RANDOM_START = Convention(order="shuffled"), Convention(start="random")


@pytest.mark.parametrize(
    "fit",
    [
        *standalone.CORRECT,
        format_output(build_fit(), "g"),
        format_output(build_fit(), "f"),
        lambda X, y, eta, epochs: train(X, y, eta=eta, max_epochs=epochs).model,
    ],
    ids=lambda fit: fit.__name__,
)
def test_correct_code_conforms(fit):
    report = check(fit)
    assert (report.verdict, report.ok, report.causes) == ("conforms", True, [])
    assert (report.convention, report.stage, report.counterexample) == (Convention(), None, None)


@pytest.mark.parametrize("seed", range(7))
def test_generated_convention_is_accepted_inferred_and_distinguished(seed):
    rng = Random(seed)
    convention = generate_convention(rng)
    assert check(build_fit(convention), convention=convention).verdict == "conforms"
    assert check(build_fit(convention)).convention == convention
    changes = [
        {"step_scale": 2 * convention.step_scale},
        {"order": "shuffled" if convention.order == "given" else "given"},
        {"start": "random" if convention.start == "zero" else "zero"},
        {"averaging": None if convention.averaging else "until-converged"},
    ]
    report = check(build_fit(convention), convention=replace(convention, **changes[seed % 4]))
    assert (report.ok, report.verdict) == (False, "explained")


@pytest.mark.parametrize(
    ("fields", "causes"),
    [
        ({"tie_rule": "negative", "step_scale": 2}, "tie-updates-negative-only doubled-step"),
        ({"tie_rule": "positive", "bias_scale": 0}, "tie-updates-positive-only no-bias"),
        ({"tie_rule": "none"}, "tie-never-updates"),
        ({"fixed_eta": 1, "order": "batch"}, "eta-ignored stale-scores"),
        ({"step_scale": 3, "bias_scale": 0.1}, "step-scaled bias-scaled"),
        ({"start": "random", "order": "shuffled"}, "nonzero-start shuffled"),
        ({"order": "repeat", "averaging": "all-epochs"}, "repeat-until-correct averaged"),
        ({"order": "restart", "epochs": "until-converged"}, "restart-after-update until-converged"),
        ({"order": "random-mistake"}, "random-mistake"),
        (
            {"order": "random-mistake", "epochs": "until-converged"},
            "random-mistake until-converged",
        ),
        ({"epochs": 100}, "fixed-epochs"),
        ({"labels": (0, 1)}, "zero-one-labels"),
    ],
)
def test_convention_is_named_and_can_be_allowed(fields, causes):
    convention = Convention(**fields)
    report = check(build_fit(convention))
    assert (report.verdict, report.ok, report.causes) == ("explained", False, causes.split())
    assert (f"convention={convention}" in report.text) is not convention.never_updates
    allowed = check(build_fit(convention), allow=report.causes)
    assert (allowed.ok, allowed.counterexample, allowed.convention) == (True, None, convention)


@pytest.mark.parametrize(
    ("fault", "convention", "allowed"),
    [
        ("only the first 10 rows", SHUFFLED, "shuffled"),
        ("skips a tenth of each epoch", SHUFFLED, "shuffled"),
        ("drops a partial block of 32", SHUFFLED, "shuffled"),
        ("stops at 50 epochs", SHUFFLED, "shuffled"),
        ("stops at 1,000 updates", SHUFFLED, "shuffled"),
        ("stops at 95% accuracy", SHUFFLED, "shuffled"),
        ("eta halves after epoch 50", SHUFFLED, "shuffled"),
        ("margin at most 0.001", RANDOM_START, "nonzero-start"),
        ("margin below 1", RANDOM_START, "nonzero-start"),
    ],
)
def test_allowed_convention_masks_no_fault(fault, convention, allowed):
    stage, build_faulty = FAULTS[fault]
    report = check(build_faulty(convention), allow=[allowed])
    assert not report.ok
    assert (allowed in report.causes) is (report.verdict == "explained")
    assert report.stage in {stage, None}


@pytest.mark.parametrize(
    ("name", "convention"),
    [
        *Random(0).sample(MATRIX, 6),
        # Each of these needs a case that is adapted to the built-in epoch count.
        ("constant_columns_zeroed", Convention(fixed_eta=0.1, epochs=10)),
        ("row_index_wraps_at_256", Convention(start="random", fixed_eta=1, epochs=100)),
    ],
)
def test_sample_of_the_fault_matrix(name, convention):
    report = check(build_faulty_fit(name, convention), convention=convention)
    assert report.verdict in {"explained", "unexplained"}
    assert not report.ok


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("margin at most 0.001", {"fixed_eta": 1, "epochs": 10}),
        ("drops a partial block of 32", {"order": "shuffled", "epochs": 100}),
        ("bias outside the product", {"order": "shuffled", "start": "random", "fixed_eta": 0.1}),
        ("large_negative_margin_ignored", {"fixed_eta": 0.1}),
    ],
)
def test_ignoring_eta_or_epochs_masks_no_fault(name, fields):
    convention = Convention(**fields)
    report = check(build_faulty_fit(name, convention), convention=convention)
    assert (report.ok, report.counterexample is None) == (False, False)


@pytest.mark.parametrize("value", [1.0, 1e12, 1e300])
def test_code_that_never_trains_fails_whatever_is_allowed(value):
    allowed = ["nonzero-start", "doubled-step", "one-class-never-updates", "skipped-row"]
    report = check(lambda X, *_: ([value] * len(X[0]), value), allow=allowed)
    assert (report.verdict, report.counterexample.actual.b > 0) == ("unexplained", True)


def test_one_delay_does_not_suggest_other_labels():
    delays = iter([0, 0.7])

    def fit(X, y, eta, epochs):
        time.sleep(next(delays, 0))
        return build_fit()(X, [1 if label > 0 else -1 for label in y], eta, epochs)

    assert check(fit).verdict == "conforms"


def test_predict_has_a_timeout():
    report = check(build_fit(), predict=lambda *_: sum(1 for _ in count()), timeout=0.2)
    assert (report.verdict, "CallTimeout" in report.summary) == ("error", True)


@pytest.mark.parametrize(
    ("fields", "initial_w", "initial_b"),
    [
        ({"fixed_eta": 0.1, "bias_scale": 2}, 0.01, -0.01),
        ({"fixed_eta": 0.01, "labels": (0, 1)}, 0.01, 0.01),
        ({"fixed_eta": 0.1}, 0, 1),
        ({"fixed_eta": 1, "epochs": 100}, 0.01, 1),
    ],
)
def test_start_is_measured_without_eta(fields, initial_w, initial_b):
    fit = build_fit(Convention(**fields), get_start=lambda X: ([initial_w] * len(X[0]), initial_b))
    report = check(fit)
    assert (report.verdict, report.convention) == (
        "explained",
        Convention(**fields, start="random"),
    )
    assert "margin-threshold" not in report.causes


@pytest.mark.parametrize("fit", standalone.FAULTY, ids=lambda fit: fit.__name__)
def test_independently_written_fault_fails(fit):
    # Every built-in case has both labels, so this fault shows only on the user's data.
    report = check(fit, [[2]], [1]) if fit is standalone.fit_reencodes_labels else check(fit)
    assert report.counterexample.expected != report.counterexample.actual
    assert not report.ok
    if "shuffled" in report.causes:
        is_only_shuffled = fit is standalone.fit_reshuffled_after_first_pass
        assert check(fit, allow=report.causes).ok is is_only_shuffled


def test_exhausted_iterator_is_not_an_early_stop():
    report = check(standalone.fit_exhausted_iterator, allow=["stops-early"])
    assert (report.ok, report.causes, report.stage) == (False, ["single-epoch"], "epochs")


def test_unidentified_stopping_rule_is_inconclusive_when_allowed():
    report = check(FAULTS["stops at 50 epochs"][1](), allow=["stops-early"])
    assert (report.verdict, report.ok) == ("inconclusive", False)
    assert check(build_fit(get_epochs=lambda epochs: max(0, epochs - 1)), allow=["stops-early"]).ok


def test_float16_inputs_fail():
    def round_to_half(value):
        return struct.unpack("e", struct.pack("e", value))[0] if abs(value) < 60_000 else value

    def fit(X, y, eta, epochs):
        return build_fit()([list(map(round_to_half, x)) for x in X], y, eta, epochs)

    assert check(fit).verdict == "unexplained"


def test_declared_convention_is_required():
    report = check(build_fit(), convention=Convention(averaging="all-epochs"))
    assert (report.ok, report.causes, report.stage) == (False, ["convention-mismatch"], "result")
    assert check(build_fit(), convention=SHUFFLED).causes == ["convention-mismatch"]
    with pytest.raises(AssertionError, match="no-bias"):
        assert_conforms(build_fit(Convention(step_scale=2, bias_scale=0)), allow="doubled-step")


def test_reference_fixes_its_own_row_order():
    def build_ordered_fit(seed, **parts):
        def fit(X, y, eta, epochs):
            order = Random(seed).sample(range(len(X)), len(X))
            return build_fit(select_rows=lambda _: order, **parts)(X, y, eta, epochs)

        return fit

    reference = build_ordered_fit(1)
    assert check(build_ordered_fit(1), reference=reference).verdict == "conforms"
    for fit, stage in (
        (build_ordered_fit(2), None),
        (build_ordered_fit(1, get_epochs=lambda e: e + 1), "epochs"),
    ):
        report = check(fit, reference=reference)
        example = report.counterexample
        assert (report.ok, report.stage) == (False, stage)
        assert tuple(example.expected) == reference(
            example.X, example.y, example.eta, example.epochs
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"allow": ["convention-mismatch"]}, "cannot be allowed"),
        ({"allow": ["doubled"]}, "'doubled' is not one of"),
        (
            {"allow": ["shuffled"], "convention": Convention(order="batch")},
            "order='batch'.*stale-scores",
        ),
        ({"convention": SHUFFLED, "reference": build_fit()}, "at most one"),
        ({"allow": ["shuffled"], "reference": build_fit()}, "'shuffled' changes the weights"),
        ({"reference": build_fit(SHUFFLED)}, "not deterministic.*convention="),
        ({"reference": lambda *_: 1 / 0}, "reference: .*ZeroDivisionError"),
    ],
)
def test_contradictory_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        check(build_fit(), **options)


@pytest.mark.parametrize(
    ("predict", "verdict", "causes"),
    [
        (lambda score: 1 if score >= 0 else -1, "conforms", []),
        (lambda score: score >= 0, "conforms", []),
        (lambda score: 1 if score > 0 else -1, "explained", ["tie-prediction"]),
        (lambda score: 1 if score >= 0.5 else -1, "unexplained", []),
        (lambda score: None, "error", []),
    ],
)
def test_predict(predict, verdict, causes):
    report = check(build_fit(), predict=lambda w, b, x: predict(dot(w, x) + b))
    assert (report.verdict, report.causes) == (verdict, causes)


def test_report_displays_as_escaped_html():
    def fit(*_):
        raise ValueError("<script>\x1b")

    report = check(fit)
    assert "&lt;script&gt;\\x1b" in report._repr_html_()
    assert "test_checker.py" in report.text


def test_random_order_is_evident_from_a_random_start_on_separable_cases():
    convention = Convention(order="shuffled", start="random", epochs="until-converged")
    assert check(build_fit(convention), convention=convention).verdict == "conforms"


def test_early_stop_of_an_unbounded_loop_is_not_attributed_to_the_update():
    convention = Convention(epochs="until-converged")
    report = check(FAULTS["stops at 95% accuracy"][1](convention), convention=convention)
    assert (report.verdict, report.stage) == ("unexplained", None)


def test_remedy_names_the_required_value():
    report = check(build_fit(Convention("negative")), reference=build_fit(Convention("positive")))
    assert "To conform: Use tie_rule=positive." in report.text

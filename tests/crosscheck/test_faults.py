"""A failure has the right stage, and a counterexample that the correction repairs."""

import math

import pytest

from perceptron_ref import Convention, Model, check
from tests.crosscheck.subjects import faults_by_stage
from tests.crosscheck.subjects.loops import FAULTS, add_step, build_fit, dot

TIE_NEGATIVE = Convention(tie_rule="negative")


def build_gradient_fit(activate):
    def fit(X, y, eta, epochs):
        w, b = [0.0] * len(X[0]), 0.0
        for x, label in list(zip(X, y, strict=True)) * epochs:
            step = eta * (label - activate(dot(w, x) + b))
            w, b = add_step(w, b, x, step, step)
        return w, b

    return fit


def fit_with_aliased_row(X, y, eta, epochs):
    w, b = X[0], 0.0
    for x, label in list(zip(X, y, strict=True)) * epochs:
        if label * (dot(w, x) + b) <= 0:
            w[:], b = add_step(w, b, x, eta * label, eta * label)
    return w, b


def build_fit_with_kept_weights():
    kept = {}

    def fit(X, y, eta, epochs):
        start = kept.get(len(X[0]), ([0.0] * len(X[0]), 0.0))
        kept[len(X[0])] = build_fit(get_start=lambda _: start)(X, y, eta, epochs)
        return kept[len(X[0])]

    return fit


def build_relabeled_fit(convert):
    return lambda X, y, eta, epochs: build_fit()(X, list(map(convert, y)), eta, epochs)


def assert_counterexample(report, faulty_fit, corrected_fit):
    example = report.counterexample
    for fit, is_expected in (corrected_fit, True), (faulty_fit, False):
        result = fit([list(x) for x in example.X], example.y, example.eta, example.epochs)
        assert (Model(*result) == example.expected) is is_expected


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("bias outside the product", "bias-outside-product"),
        ("score omits b", "score-without-bias"),
        ("w is overwritten", "overwritten-weights"),
        ("b is overwritten", "overwritten-weights"),
        ("one class never updates", "one-class-never-updates"),
        ("one epoch too many", "extra-epoch"),
        ("stops when any row is correct", "stops-early"),
        ("skips the first row", "skipped-row"),
        ("skips the last row", "skipped-row"),
        ("bias from the wrong end", "misplaced-bias"),
        ("negated model", "negated-result"),
        ("margin below 1", "truncated-score"),
    ],
)
def test_known_fault(name, cause):
    stage, build_faulty = FAULTS[name]
    report = check(build_faulty())
    example = report.counterexample
    assert (report.verdict, report.ok, report.causes, report.stage) == (
        "explained",
        False,
        [cause],
        stage,
    )
    assert len({tuple(x) for x in example.X if any(x)}) == len(example.X) <= 4
    assert_counterexample(report, build_faulty(), build_fit())


@pytest.mark.parametrize(
    ("fit", "stage"),
    [
        (build_relabeled_fit(lambda label: max(label, 0)), "update"),
        (build_relabeled_fit(lambda label: 2 * label - 1), "update"),
        (build_gradient_fit(lambda score: score), "update"),
        (build_gradient_fit(lambda score: math.tanh(score / 2)), "update"),
        (fit_with_aliased_row, None),
        (build_fit(get_epochs=lambda epochs: epochs or 100), "epochs"),
        (build_fit_with_kept_weights(), "state"),
    ],
    ids=[
        "0/1 labels",
        "2y-1",
        "delta rule",
        "sigmoid",
        "aliased row",
        "epochs or 100",
        "kept weights",
    ],
)
def test_reported_fault(fit, stage):
    report = check(fit)
    assert (report.ok, report.stage) == (False, stage)
    assert_counterexample(report, fit, build_fit())


def test_counterexample_is_relative_to_the_inferred_convention():
    fit = FAULTS["return inside the score loop"][1](TIE_NEGATIVE)
    report = check(fit)
    assert (report.causes, report.stage) == (
        ["tie-updates-negative-only", "score-uses-one-feature"],
        "decision",
    )
    assert_counterexample(report, fit, build_fit(TIE_NEGATIVE))
    for label in "  returned", "row", "margin", "expected change", "actual change":
        assert f"\n  {label}" in report.text


@pytest.mark.parametrize(
    "convention", [Convention("negative", 2), Convention("positive", labels=(0, 1))], ids=repr
)
def test_fault_is_named_under_a_convention(convention):
    fit = FAULTS["w is overwritten"][1](convention)
    report = check(fit)
    assert (report.convention, report.stage) == (convention, "update")
    assert_counterexample(report, fit, build_fit(convention))


@pytest.mark.parametrize("name", ["skips the first row", "negated model"])
def test_random_start_does_not_suggest_other_labels(name):
    convention, (stage, build_faulty) = Convention(start="random"), FAULTS[name]
    report = check(build_faulty(convention))
    assert (report.verdict, report.convention, report.stage) == ("explained", convention, stage)


def test_fault_is_named_under_the_required_convention():
    convention = Convention("negative", 1, 1, 0.1, "shuffled", "random", labels=(0, 1))
    fit = build_fit(convention, update=lambda w, b, x, s, t: add_step(w, b, x, s, -t))
    report = check(fit, convention=convention)
    assert (report.causes, report.stage) == (["sign-flipped"], "update")


def test_two_spellings_of_a_fixed_step_are_one_convention():
    convention = Convention(step_scale=2, fixed_eta=0.01, start="random")
    fit = build_fit(Convention(step_scale=2, bias_scale=0, fixed_eta=0.01, start="random"))
    assert check(fit, convention=convention).causes == ["no-bias"]
    fit = build_fit(Convention(fixed_eta=0.02, order="batch"))
    report = check(fit, convention=Convention(step_scale=2, fixed_eta=0.01))
    assert report.causes == ["stale-scores"]


def test_variant_of_a_required_order_has_its_own_remedy():
    batch = Convention(order="batch")

    def fit(X, y, eta, epochs):
        return build_fit(batch)(X, y, eta / len(X), epochs)

    assert "Use the plain form of order=batch" in check(fit, convention=batch).text


def test_fault_is_not_named_without_long_runs():
    """With amplified rows, a score of 32 bits would make most long runs unsuitable."""
    convention = Convention(fixed_eta=0.1, start="random")
    fit = FAULTS["stops when any row is correct"][1](convention, start_size=1)
    assert check(fit, convention=convention).causes == ["stops-early"]


def test_bias_step_that_depends_on_the_data_is_no_constant():
    def fit(X, y, eta, epochs):
        radius_squared = max(dot(x, x) for x in X)
        return build_fit(Convention(bias_scale=radius_squared))(X, y, eta, epochs)

    report = check(fit)
    assert (report.verdict, report.convention, report.stage) == (
        "unexplained",
        None,
        "update",
    )


def test_mean_batch_step_can_be_allowed():
    def fit(X, y, eta, epochs):
        return build_fit(Convention(order="batch"))(X, y, eta / len(X), epochs)

    report = check(fit, allow=["stale-scores"])
    assert (report.ok, report.causes) == (True, ["stale-scores"])


@pytest.mark.parametrize("name", faults_by_stage.FAULTS)
def test_independently_written_fault_has_no_wrong_stage(name):
    stage, build_faulty = faults_by_stage.FAULTS[name]
    fit = build_faulty()
    report = check(fit)
    assert not report.ok
    # Code that keeps a state can show the results of another fault.
    assert report.stage in {stage, None} or stage == "state"
    example = report.counterexample
    corrected = faults_by_stage.fit_correctly(example.X, example.y, example.eta, example.epochs)
    assert [*corrected[0], corrected[1]] == pytest.approx(example.expected.theta)
    assert example.expected != example.actual


@pytest.mark.parametrize(
    ("fit", "cause"),
    [
        (build_fit(update=lambda w, b, x, s, t: add_step(w, b, x, s, -t)), "sign-flipped"),
        (
            build_fit(update=lambda w, b, x, s, t: add_step(w, b, x, s, math.copysign(1, t))),
            "bias-without-eta",
        ),
        (
            build_fit(update=lambda w, b, x, s, t: add_step(w, b, x, s, t * len(x))),
            "bias-per-feature",
        ),
        (
            build_fit(
                update=lambda w, b, x, s, t: (list(map(int, add_step(w, b, x, s, t)[0])), b + t)
            ),
            "integer-weights",
        ),
        (build_fit(get_start=lambda X: ([0.0] * len(X[0]), 0.1)), "nonzero-start"),
        (build_fit(get_start=lambda X: ([1.0] * len(X[0]), 1.0)), "nonzero-start"),
        (build_fit(select_rows=lambda rows: rows[::-1]), "shuffled"),
        (
            lambda X, y, eta, epochs: (build_fit()(X, y, eta, epochs), X[0].append(1))[0],
            "mutates-input",
        ),
    ],
)
def test_cause_can_be_allowed(fit, cause):
    report = check(fit, allow=[cause])
    assert (report.verdict, report.ok, report.causes) == ("explained", True, [cause])


def test_unknown_fault_shrinks_to_its_threshold():
    report = check(FAULTS["only the first 10 rows"][1]())
    assert (report.verdict, report.stage, len(report.counterexample.X)) == (
        "unexplained",
        None,
        11,
    )

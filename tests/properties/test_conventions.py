"""Training and tracing under a convention agree with each other, and with independent code."""

from dataclasses import replace
from itertools import batched
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perceptron_ref import Convention, Model, spec, trace, train, train_batch, train_trick
from perceptron_ref._solvers.packed_training import PackedTrainer
from perceptron_ref.convention import AVERAGINGS, ORDERS, TIE_RULES
from perceptron_ref.formats.text_format import format_convention, parse_convention
from perceptron_ref.variants import batch_step
from tests.properties.plain_loop import run_plain_loop
from tests.properties.strategies import draw_datasets, draw_models, rates
from tests.support import FOUR_POINTS

conventions = st.builds(
    Convention,
    tie_rule=st.sampled_from(TIE_RULES),
    step_scale=st.sampled_from([1, 2, 0.5]),
    bias_scale=st.sampled_from([1, 0.25, 3]),
    fixed_eta=st.sampled_from([None, 0.5]),
    order=st.sampled_from(ORDERS),
    start=st.sampled_from(["zero", "random"]),
    averaging=st.sampled_from(AVERAGINGS),
    epochs=st.sampled_from(["argument", 3]),
    labels=st.sampled_from([(-1, 1), (0, 1)]),
)


def assert_equals_plain_loop(X, y, convention, **options):
    """Compare every field of the run and of each step."""
    expected = run_plain_loop(X, y, convention, **options)
    labels = [max(label, 0) for label in y] if options.get("seed", 0) % 2 else y
    start = options.get("start")
    label_pair = (min(labels), 1) if min(labels) < 1 else start and start.labels
    run = train(X, labels, convention=convention, **options)
    assert (run.model.theta, run.model.labels) == (expected.theta, label_pair)
    for name in "updates", "epochs", "converged", "stop_reason":
        assert getattr(run, name) == getattr(expected, name)
    if run.cycle_length:
        ends = expected.epoch_ends[:-1] if run.stop_reason == "max_updates" else expected.epoch_ends
        assert not convention.has_random_order
        assert ends[-2::-1].index(ends[-1]) + 1 == run.cycle_length
    steps = list(trace(X, labels, convention=convention, **options))
    assert [(s.epoch, s.row, s.margin, s.updated, s.model.theta) for s in steps] == expected.steps
    assert {step.model.labels for step in steps} <= {label_pair}


@given(draw_datasets(), rates, conventions, st.data())
def test_train_and_trace_equal_a_plain_loop(examples, eta, convention, data):
    start = data.draw(st.none() | draw_models(len(examples[0][0])))
    assert_equals_plain_loop(
        *examples,
        replace(convention, bias_scale=data.draw(st.sampled_from([0, "1/7", 1]))),
        eta=eta,
        max_epochs=data.draw(st.sampled_from([0, 1, 12])),
        start=start and Model(*start, labels=(0, 1)),
        seed=data.draw(st.integers(0, 3)),
        max_updates=data.draw(st.none() | st.integers(0, 40)),
    )


@pytest.mark.parametrize("max_updates", [0, *range(98, 104)])
@pytest.mark.parametrize("averaging", AVERAGINGS)
def test_update_limit_ends_a_cycling_run_at_the_right_visit(averaging, max_updates):
    convention = Convention(averaging=averaging)
    options = {"eta": 1, "max_epochs": 200, "max_updates": max_updates}
    assert_equals_plain_loop([[1], [1], [-1]], [1, -1, -1], convention, **options)


def test_start_gives_the_labels_that_the_data_lacks():
    start = Model([0], 0, labels=(0, 1))
    assert_equals_plain_loop([[1], [2]], [1, 1], Convention(), eta=1, max_epochs=3, start=start)


# This takes thousands of epochs, with ties for both labels throughout.
SLOW_DATA = [[40, 1], [41, 1], [0, 0], [0, 0], [39, -1]], [-1, 1, 1, -1, -1]


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("tie_rule", TIE_RULES)
@pytest.mark.parametrize(
    "fields",
    [{}, {"averaging": "all-epochs", "step_scale": 2}, {"bias_scale": 0.5}, {"fixed_eta": "1/3"}],
    ids=repr,
)
def test_long_run_reaches_the_fast_path_and_equals_a_plain_loop(fields, tie_rule, order):
    convention = Convention(tie_rule, order=order, **fields)
    options = {"eta": "1/2", "max_epochs": 70, "start": Model([1, 0], 0)}
    options |= {"max_updates": 150} if "fixed_eta" in fields else {}
    train_chunk = PackedTrainer.train_chunk
    with patch.object(PackedTrainer, "train_chunk", autospec=True, side_effect=train_chunk) as spy:
        assert_equals_plain_loop(*SLOW_DATA, convention, **options)
    assert spy.called is (order == "given" and "bias_scale" not in fields)


@given(draw_datasets(), rates, st.data())
def test_trace_equals_the_specification_on_fractions(examples, eta, data):
    start = data.draw(draw_models(len(examples[0][0])))
    visits = spec.train(spec.step, *start, list(zip(*examples, strict=True)), eta, 3)
    for step, (w, b, updated) in zip(
        trace(*examples, eta=eta, start=start, max_epochs=3), visits, strict=True
    ):
        margin = start.margin(examples[0][step.row], examples[1][step.row])
        assert (step.margin, step.updated, step.model) == (margin, updated, Model(w, b))
        start = step.model


@given(draw_datasets(), rates, st.integers(1, 9), st.data())
def test_train_batch_equals_the_proved_rule(examples, eta, batch_size, data):
    start = data.draw(draw_models(len(examples[0][0])))
    batches = list(
        zip(*(batched(part, batch_size, strict=False) for part in examples), strict=True)
    )
    visits = list(spec.train(batch_step, *start, batches, eta, 8))
    run = train_batch(*examples, eta=eta, start=start, max_epochs=8, batch_size=batch_size)
    assert (run.model, run.updates) == (Model(*visits[-1][:2]), sum(visit[2] for visit in visits))
    assert run.epochs * len(batches) == len(visits)


def test_seeded_trick_keeps_its_released_result():
    assert train_trick(*FOUR_POINTS, seed=5).model == Model(w=[0.275, 2.523], b=-0.481)


@given(conventions)
def test_convention_can_be_pasted(convention):
    assert eval(repr(convention)) == parse_convention(format_convention(convention)) == convention

"""Training and tracing under a convention agree with each other, and with independent code."""

from dataclasses import replace
from itertools import batched

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perceptron_ref import Convention, Model, spec, trace, train, train_batch, train_trick
from perceptron_ref.convention import AVERAGINGS, ORDERS, TIE_RULES
from perceptron_ref.formats.text_format import format_convention, parse_convention
from perceptron_ref.variants import batch_step
from tests.crosscheck.subjects.loops import build_fit
from tests.properties.strategies import draw_datasets, draw_models, rates, small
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


@given(
    draw_datasets(),
    rates,
    conventions,
    st.sampled_from([0, "1/7", 1]),
    st.none() | st.integers(0, 40),
)
def test_trace_ends_where_train_does(examples, eta, convention, bias_scale, max_updates):
    convention = replace(convention, averaging=None, bias_scale=bias_scale)
    options = {
        "eta": eta,
        "max_epochs": 25,
        "convention": convention,
        "seed": 7,
        "max_updates": max_updates,
    }
    run, steps = train(*examples, **options), list(trace(*examples, **options))
    assert run.updates == sum(step.updated for step in steps)
    assert [(run.epochs, run.model)][: len(steps)] == [(s.epoch, s.model) for s in steps[-1:]]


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


@given(draw_datasets(small), conventions.filter(lambda c: not c.has_random_order))
def test_train_equals_an_independent_float_loop(examples, convention):
    convention = replace(convention, start="zero", labels=(-1, 1))
    w, b = build_fit(convention)([list(map(float, x)) for x in examples[0]], examples[1], 1, 30)
    run = train(*examples, max_epochs=30, convention=convention)
    assert [*w, b] == pytest.approx(run.model.theta)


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

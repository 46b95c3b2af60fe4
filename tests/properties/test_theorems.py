"""The theorems again, sampled through the public interface. tests/proofs proves them."""

from fractions import Fraction
from math import floor

from hypothesis import find, given
from hypothesis import strategies as st

from perceptron_ref import (
    Inseparable,
    Model,
    certify,
    gamma_squared,
    mistake_bound,
    radius_squared,
    spec,
    trace,
    train,
    train_averaged,
    train_batch,
    train_trick,
)
from tests.properties.strategies import (
    draw_datasets,
    draw_models,
    draw_vectors,
    draw_visits,
    rates,
    separable,
)
from tests.support import XOR

MAX_EPOCHS = 10**9


def dot(u, v):
    return sum(p * q for p, q in zip(u, v, strict=True))


def scale_vector(c, model):
    return Model([c * value for value in model.w], c * model.b)


@given(separable, rates, st.data())
def test_bounds_equal_those_of_the_specification(problem, eta, data):
    X, y, separator = problem
    examples = list(zip(X, y, strict=True))
    r2 = spec.compute_radius_squared(examples)
    assert radius_squared(X) == r2
    assert gamma_squared(X, y, separator) == spec.compute_gamma_squared(*separator, examples)
    assert mistake_bound(*problem, eta=eta) == spec.compute_mistake_bound(*separator, examples)
    start = data.draw(draw_models(len(X[0])))
    factor = eta * r2 / min(map(separator.margin, X, y))
    gap = [p - factor * q for p, q in zip(start.theta, separator.theta, strict=True)]
    assert mistake_bound(*problem, eta=eta, start=start) == dot(gap, gap) / (eta**2 * r2)


def test_the_strategies_reach_ties_and_tight_bounds():
    def has_late_tie(problem):
        return any(
            step.margin == 0 and step.epoch > 1 for step in trace(*problem[:2], max_epochs=9)
        )

    def is_nearly_tight(problem):
        return 3 <= train(*problem[:2]).updates > mistake_bound(*problem) - 1

    for condition in has_late_tie, is_nearly_tight:
        assert condition(find(separable, condition))


@given(separable, rates)
def test_progress(problem, eta):
    X, y, _ = problem
    run = train(X, y, eta=eta, max_epochs=floor(mistake_bound(*problem)) + 1)
    assert run.converged
    assert min(map(run.model.margin, X, y)) > 0


@given(draw_visits(), rates)
def test_model_applies_the_specification(visit, eta):
    model, x, y = visit
    assert model.score(x) == dot(model.w, x) + model.b == y * model.margin(x, y)
    assert model.predict(x) == spec.predict(*model, x)
    assert tuple(model.update(x, y, eta)) == spec.update(*model, x, y, eta)


@given(draw_datasets(), rates)
def test_eta_only_rescales(data, eta):
    for one, other in zip(
        trace(*data, max_epochs=4), trace(*data, eta=eta, max_epochs=4), strict=True
    ):
        assert (other.updated, other.model) == (one.updated, scale_vector(eta, one.model))


@given(separable, rates, st.integers(1, 5), st.data())
def test_any_start(problem, eta, size, data):
    X, y, separator = problem
    options = {"eta": eta, "start": data.draw(draw_models(len(X[0])))}
    bound = mistake_bound(X, y, separator, **options)
    assert train(X, y, max_epochs=MAX_EPOCHS, **options).updates <= bound
    assert train_batch(X, y, max_epochs=30, batch_size=size, **options).updates <= bound
    assert train_trick(X, y, max_epochs=30, seed=size, **options).updates <= bound


@given(draw_datasets(), rates, st.data())
def test_inseparable_bound(examples, gamma, data):
    X, y = examples
    # Stereographic projection gives a rational vector of length exactly 1.
    t = data.draw(draw_vectors(len(X[0])))
    u = scale_vector(1 / (dot(t, t) + 1), Model([2 * value for value in t], dot(t, t) - 1))
    run = train(X, y, max_epochs=6)
    r2 = radius_squared(X)
    d2 = run.epochs * sum(max(0, gamma - margin) ** 2 for margin in map(u.margin, X, y))
    excess = run.updates * gamma**2 - r2 - d2  # k·γ² <= (R + D)² says: excess <= 2·R·D
    assert excess <= 0 or excess**2 <= 4 * r2 * d2


@given(draw_visits(), rates, st.data())
def test_subgradient(visit, eta, data):
    model, x, y = visit
    other = data.draw(draw_models(len(x)))
    slope = [(p - q) / eta for p, q in zip(model.theta, model.learn(x, y, eta).theta, strict=True)]
    rise = dot(slope, other.theta) - dot(slope, model.theta)
    assert other.loss(x, y) >= model.loss(x, y) + rise


@given(draw_datasets(), rates)
def test_bias_is_a_weight(data, eta):
    X, y = data
    theta = [0] * (len(X[0]) + 1)
    for step in trace(X, y, eta=eta, max_epochs=4):
        z = [y[step.row] * value for value in [*X[step.row], 1]]
        if dot(theta, z) <= 0:
            theta = [p + eta * q for p, q in zip(theta, z, strict=True)]
        assert step.model.theta == theta


@given(draw_models(2), draw_datasets())
def test_no_line_fits(model, data):
    assert list(map(model.predict, XOR[0])) != XOR[1]
    X, y = [*data[0], data[0][0]], [*data[1], -data[1][0]]
    assert not train(X, y, max_epochs=20).converged
    assert isinstance(certify(X, y), Inseparable)


@given(separable)
def test_certificates(problem):
    X, y, separator = problem
    best = certify(X, y)
    assert best.gamma_squared == gamma_squared(X, y, best.model) >= gamma_squared(*problem)
    assert (
        train(X, y, max_epochs=MAX_EPOCHS).updates
        <= best.max_updates
        <= mistake_bound(X, y, separator)
    )


@given(draw_datasets(), rates, st.integers(1, 30), st.data())
def test_averaged_is_the_mean_of_the_trace(examples, eta, epochs, data):
    options = {
        "eta": eta,
        "max_epochs": epochs,
        "start": data.draw(draw_models(len(examples[0][0]))),
    }
    states = [step.model.theta for step in trace(*examples, **options)]
    mean = [Fraction(sum(column), len(states)) for column in zip(*states, strict=True)]
    assert train_averaged(*examples, **options).model.theta == mean


@given(draw_datasets(), rates)
def test_batches_of_one_and_online_use_are_the_perceptron(data, eta):
    assert train_batch(*data, eta=eta, max_epochs=5, batch_size=1) == train(
        *data, eta=eta, max_epochs=5
    )
    model = Model([0] * len(data[0][0]), 0)
    for x, y in zip(*data, strict=True):
        model = model.learn(x, y, eta)
    assert model == train(*data, eta=eta, max_epochs=1).model


@given(separable, st.integers(0, 100))
def test_a_seeded_trick_is_repeatable_and_predicts_its_rows(problem, seed):
    X, y = problem[0], [max(label, 0) for label in problem[1]]
    run = train_trick(X, y, seed=seed, max_epochs=MAX_EPOCHS)
    assert run == train_trick(X, y, seed=seed, max_epochs=MAX_EPOCHS)
    assert list(map(run.model.predict, X)) == y

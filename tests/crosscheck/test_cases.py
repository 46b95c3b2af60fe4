"""The built-in cases are safe in float32, and the vectors are a stable file."""

import json
from fractions import Fraction
from itertools import permutations, product
from random import Random

import pytest

from perceptron_ref import Convention, Model, trace, train
from perceptron_ref.convention import AVERAGINGS, ORDERS, TIE_RULES
from perceptron_ref.crosscheck.cases import all_cases, build_star, vectors_json
from perceptron_ref.crosscheck.subject.protocols import encode_request
from perceptron_ref.crosscheck.verdict.baseline import list_outcomes
from perceptron_ref.crosscheck.verdict.hypothesis import Hypothesis
from perceptron_ref.crosscheck.verdict.tolerance import SIX_DIGITS
from tests.crosscheck.subjects.loops import build_fit
from tests.support import FIXTURES, run_specification

VECTORS = json.loads(vectors_json())["vectors"]


def test_no_case_lets_float32_change_a_decision():
    """At each visit, the arithmetic is exact or the margin is far beyond its rounding error."""
    for case in filter(lambda case: case.is_single_precision, all_cases()):
        assert set(case.y) == {-1, 1}
        theta = [0] * (case.feature_count + 1)
        for z in case.data.rows * case.epochs:
            terms = [p * q for p, q in zip(theta, z, strict=True)]
            size, margin = sum(map(abs, terms)), sum(terms)
            grid = min((term & -term for term in terms if term), default=1)
            assert size < grid * 2**24 or abs(margin) * 2**24 > 2 * len(z) * size
            if margin <= 0:
                theta = [p + q for p, q in zip(theta, z, strict=True)]


@pytest.mark.parametrize("start_name", ["zero", "random"])
@pytest.mark.parametrize("order", ORDERS)
def test_outcomes_include_the_exact_run(order, start_name):
    """This holds both the search of outcomes and the interval bounds equal to `train`."""
    rng, count = Random(order + start_name), 0
    structured = [case for case in all_cases() if case.is_structured and case.cost < 6000]
    for case in [*rng.sample(all_cases()[:-20], 50), *structured]:
        convention = Convention(
            rng.choice(TIE_RULES),
            rng.choice([2, 0.1]),
            rng.choice([0.5, 1]),
            order=order,
            averaging=rng.choice(AVERAGINGS),
        )
        size = 0 if start_name == "zero" else 1
        *w, b = start = tuple(size * rng.uniform(-1, 1) for _ in range(case.feature_count + 1))
        if outcomes := list_outcomes(case, Hypothesis(convention), start, SIX_DIGITS):
            options = {"eta": case.eta, "max_epochs": case.epochs, "start": Model(w, b)}
            run = train(case.X, case.y, convention=convention, seed=count, **options)
            theta = list(map(float, run.model.theta))
            assert any(outcome.accepts(theta, SIX_DIGITS) for outcome in outcomes)
            count += 1
    assert count > 25


@pytest.mark.parametrize("averaging", AVERAGINGS)
@pytest.mark.parametrize("start", [(0.0, 0.0, 0.0), (-0.5, 2.5, 1.25), (0.75, -0.25, 0.5)])
def test_interval_bounds_include_every_order_of_a_star(averaging, start):
    star, convention = build_star(1, 4, 3, 32), Convention(order="shuffled", averaging=averaging)
    outcomes = list_outcomes(star, Hypothesis(convention), start, SIX_DIGITS)
    for orders in product(range(5), repeat=3):  # the long row's position in each epoch
        schedule = iter([*[0] * position, 2, *[0] * (4 - position)] for position in orders)
        fit = build_fit(
            Convention(averaging=averaging),
            select_rows=lambda _, schedule=schedule: next(schedule),
            get_start=lambda _: (list(start[:-1]), start[-1]),
        )
        w, b = fit(star.X, star.y, star.eta, star.epochs)
        assert any(outcome.accepts([*w, b], SIX_DIGITS) for outcome in outcomes)


def test_every_json_request_fits_a_line_of_64_kib():
    requests = [encode_request(case.build_request((-1, 1)), "json") for case in all_cases()]
    assert max(map(len, requests)) < 1 << 16


@pytest.mark.parametrize("vector", VECTORS, ids=lambda vector: vector["name"])
def test_vector_has_the_steps_of_the_specification(vector):
    X, y, options = vector["X"], vector["y"], {"eta": vector["eta"], "max_epochs": vector["epochs"]}
    run = run_specification(X, y, **options)
    counts = {"updates": run.updates, "epochs": run.epochs, "converged": run.converged}
    assert vector["expected"] == {"w": run.model.w, "b": run.model.b} | counts
    assert vector["steps"] == [
        {"epoch": s.epoch, "row": s.row, "margin": s.margin, "updated": s.updated}
        | {"w": s.model.w, "b": s.model.b}
        for s in trace(X, y, **options)
    ]


def test_vectors_file_keeps_the_released_vectors():
    released = json.loads((FIXTURES / "vectors.json").read_text())
    assert VECTORS[:28] == released["vectors"]
    assert json.loads(vectors_json(), parse_float=Fraction)["vectors"] == VECTORS  # all are exact


@pytest.mark.parametrize("vector", VECTORS, ids=lambda vector: vector["name"])
def test_vector_matches_an_independent_loop(vector):
    X, y, eta, epochs, expected = (vector[key] for key in ("X", "y", "eta", "epochs", "expected"))
    fits = [build_fit()]
    if vector.get("order_independent"):
        fits += [build_fit(Convention(order="shuffled"), seed=seed) for seed in range(30)]
        fits += (
            [
                build_fit(select_rows=lambda _, order=order: order)
                for order in permutations(range(len(X)))
            ]
            if len(X) < 6
            else []
        )
    for fit in fits:
        assert fit(X, y, eta, epochs) == (expected["w"], expected["b"])

"""The built-in cases are safe in float32, and the vectors are a stable file."""

import json
from fractions import Fraction
from itertools import permutations
from random import Random

import pytest

from perceptron_ref import Convention, trace, train
from perceptron_ref.convention import AVERAGINGS, TIE_RULES
from perceptron_ref.crosscheck.cases import all_cases, vectors_json
from perceptron_ref.crosscheck.protocols import encode_request
from perceptron_ref.crosscheck.simulation import compute_expectation
from tests.crosscheck.subjects import build_fit
from tests.support import FIXTURES, run_specification

VECTORS = json.loads(vectors_json())["vectors"]


def test_no_case_lets_float32_change_a_decision():
    """At each visit, the arithmetic is exact or the margin is far beyond its rounding error."""
    for case in filter(lambda case: case.is_single_precision, all_cases()):
        assert set(case.y) == {-1, 1}
        theta = [0] * (case.width + 1)
        for z in case.data.rows * case.epochs:
            terms = [p * q for p, q in zip(theta, z, strict=True)]
            size, margin = sum(map(abs, terms)), sum(terms)
            grid = min((term & -term for term in terms if term), default=1)
            assert size < grid * 2**24 or abs(margin) * 2**24 > 2 * len(z) * size
            if margin <= 0:
                theta = [p + q for p, q in zip(theta, z, strict=True)]


@pytest.mark.parametrize(
    "order", ["given", "restart", "repeat", "batch", "shuffled", "random-mistake"]
)
def test_simulation_accepts_the_exact_run(order):
    rng, count = Random(order), 0
    for case in rng.sample(all_cases()[:-12], 60):
        convention = Convention(
            rng.choice(TIE_RULES), 2, 0.5, order=order, averaging=rng.choice(AVERAGINGS)
        )
        if expectation := compute_expectation(case, convention):
            run = train(
                case.X,
                case.y,
                eta=case.eta,
                max_epochs=case.epochs,
                convention=convention,
                seed=count,
            )
            assert expectation.accepts(list(map(float, run.model.theta)))
            assert len(expectation.thetas) == 1 or convention.has_random_order
            count += 1
    assert count > 20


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

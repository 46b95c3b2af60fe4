"""`train` equals the specification, on each of its paths and across switches between them."""

from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from random import Random
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perceptron_ref import Convention, Model, spec, train
from perceptron_ref._internal.rationals import scale_to_integers
from perceptron_ref._solvers import integer_training, packed_training
from perceptron_ref.variants import trick_step
from tests.properties.strategies import (
    draw_datasets,
    draw_models,
    rates,
    rationals,
    separable,
    small,
)
from tests.support import XOR, run_specification

extreme = st.sampled_from([0, 1, 1e-300, -3e-300, 1e300, -7e299, 2**63, -(2**31), "1/9973"])
numbers = st.sampled_from([small, rationals, extreme, st.floats(-1e9, 1e9)])

# Small limits put small data through every path.
limits = st.fixed_dictionaries(
    {
        "CHUNK_VISITS": st.sampled_from([1, 30, 1 << 19]),
        "FIRST_CHUNK_EPOCHS": st.sampled_from([1, 4]),
        "BLOCK_BITS": st.sampled_from([1, 64, 3000]),
        "MAX_LANE_BITS": st.sampled_from([16, 512, 10**6]),
        "CACHE_BYTES": st.sampled_from([1, 40_000_000]),
    }
)


@contextmanager
def patch_limits(values):
    engine = {"CHUNK_VISITS": integer_training.CHUNK_VISITS} | values
    with (
        patch.multiple(integer_training, **{k: v for k, v in engine.items() if "CHUNK" in k}),
        patch.dict(vars(packed_training), {k: v for k, v in values.items() if "CHUNK" not in k}),
    ):
        yield


@given(numbers.flatmap(lambda kind: draw_datasets(kind, rows=12)), rates, limits, st.data())
def test_train_equals_the_specification(examples, eta, limits, data):
    start = data.draw(st.none() | draw_models(len(examples[0][0]), data.draw(numbers)))
    options = {"eta": eta, "start": start, "max_epochs": data.draw(st.sampled_from([0, 1, 7, 40]))}
    with patch_limits(limits):
        assert train(*examples, **options) == run_specification(*examples, **options)


@given(
    draw_datasets(small, st.integers(1, 2)),
    limits,
    st.none() | st.integers(0, 300),
    st.booleans(),
    st.booleans(),
)
def test_cycle_skipping_equals_the_specification(
    examples, limits, max_updates, is_averaged, is_trick
):
    convention = Convention(
        "negative" if is_trick else "both", averaging="until-converged" if is_averaged else None
    )
    options = {"max_epochs": 90, "max_updates": max_updates}
    with patch_limits(limits):
        run = train(*examples, convention=convention, **options)
    rule = trick_step if is_trick else spec.step
    assert run == run_specification(*examples, is_averaged=is_averaged, rule=rule, **options)
    if run.cycle_length:
        plain = replace(convention, averaging=None)
        first, second = (
            train(*examples, convention=plain, max_epochs=90 + k) for k in (0, run.cycle_length)
        )
        assert (first.model, second.converged) == (second.model, False)


@pytest.mark.parametrize("block_bits", [1, 4500])
@pytest.mark.parametrize(
    ("X", "y", "cycle_length"),
    [
        ([[1], [1], [1]], [1, -1, 1], 1),
        ([[-7], [-7], [-9]], [1, -1, -1], 1),
        ([[-9], [-9], [8]], [1, -1, 1], 1),
        ([[5], [-1], [-2]], [1, -1, 1], 7),
        ([[6, -9], [6, -8], [0, 9]], [1, -1, -1], None),
    ],
)
def test_cycle_length_is_the_shortest_period(X, y, cycle_length, block_bits):
    with patch_limits({"BLOCK_BITS": block_bits, "FIRST_CHUNK_EPOCHS": 1}):
        run = train(X, y, max_epochs=300)
    assert (run, run.cycle_length) == (run_specification(X, y, max_epochs=300), cycle_length)


def test_cycle_is_skipped():
    run = train(*XOR, max_epochs=10**12)
    assert (run.cycle_length, run.updates, run.stop_reason) == (1, 4 * 10**12, "max_epochs")
    run = train(*XOR, max_epochs=10**12, max_updates=10**9 + 1)
    assert (run.model, run.epochs, run.stop_reason) == (
        Model([0, 0], -1),
        250_000_001,
        "max_updates",
    )


@given(draw_datasets(small, st.integers(1, 2)), limits)
def test_every_path_finds_cycles(examples, limits):
    with patch_limits(limits):
        run = train(*examples, max_epochs=10**15)
    assert run.converged != bool(run.cycle_length)


@given(separable, limits)
def test_huge_epoch_limit(problem, limits):
    X, y, _ = problem
    with patch_limits(limits):
        assert train(X, y, max_epochs=10**400) == run_specification(X, y, max_epochs=10**400)


def test_input_that_overflows_a_lane_sized_without_the_visits():
    data = [[-3, 9, 9], [-2, 3, 4], [1, -5, -9], [9, 7, -8]], [1, -1, 1, 1]
    assert train(*data, max_epochs=16) == run_specification(*data, max_epochs=16)


def list_first_blocks(X, y, **limits):
    """Return the size and lane width of each first block, in a run that is correct."""
    with (
        patch_limits(limits),
        patch.object(packed_training, "Block", wraps=packed_training.Block) as spy,
    ):
        assert train(X, y, max_epochs=300) == run_specification(X, y, max_epochs=300)
    return [call.args[3:] for call in spy.call_args_list if call.args[2] == 0]


def generate_data(noise):
    rng = Random(4)
    X = [[rng.randint(-99, 99) for _ in range(3)] for _ in range(60)]
    return X, [(x[0] + x[1] > 12) != (rng.random() < noise) for x in X]


def test_high_update_rate_keeps_small_blocks():
    [(size, _)] = list_first_blocks(*generate_data(0.3), BLOCK_BITS=300)
    assert 1 < size < 60


def test_low_update_rate_selects_single_block():
    (first, _), (second, _) = list_first_blocks(
        *generate_data(0), BLOCK_BITS=300, FIRST_CHUNK_EPOCHS=1
    )
    assert first < second == 60


def test_lanes_widen_as_the_weights_grow():
    blocks = list_first_blocks([[3], [4]], [-1, 1], CHUNK_VISITS=1)
    assert blocks[0][1] < blocks[-1][1]


@given(st.integers(2, 80), st.booleans(), st.data())
def test_margins_at_the_limit_of_a_lane(lane_bits, updates_on_tie, data):
    limit = 2 ** (lane_bits - 1) - 1
    margins = data.draw(
        st.lists(st.sampled_from([-limit, -1, 0, 1, limit]), min_size=1, max_size=9)
    )
    rows = [[int(i == j) for j in range(len(margins))] for i in range(len(margins))]
    block = packed_training.Block(rows, [updates_on_tie] * len(rows), 0, len(rows), lane_bits)
    expected = [row for row, margin in enumerate(margins) if margin < updates_on_tie]
    assert block.train_epochs(margins, 1, None) == [expected]


def test_denominators_with_no_common_scale():
    X = [[Fraction(row % 7 - 3, 10**9 + row), Fraction(1, row + 1)] for row in range(80)]
    y = [row % 3 == 0 for row in range(80)]
    options = {"max_epochs": 20, "start": Model(["1/3", 0], 1)}
    assert train(X, y, **options) == run_specification(X, y, **options)


decimals = st.builds(
    lambda numerator, exponent: numerator / 10**exponent,
    st.integers(-(10**16), 10**16) | st.integers(-999, 999),
    st.integers(0, 14),
)


@given(
    st.lists(decimals, min_size=1, max_size=4)
    | st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1),
    st.integers(0, 99),
)
def test_bulk_conversion_gives_the_shortest_decimals(values, padding):
    values = [0.5] * padding + values
    numerators, scale = scale_to_integers(values, str)
    assert [Fraction(n, scale) for n in numerators] == [Fraction(repr(value)) for value in values]

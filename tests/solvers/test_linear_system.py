"""Lifting solves regular systems, and tells a singular one from an unlucky prime."""

from math import sumprod

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perceptron_ref._solvers.linear_system import (
    DependentRowError,
    generate_primes,
    solve_gram_system,
)


@given(
    st.lists(
        st.lists(st.integers(-(10**20), 10**20), min_size=4, max_size=4), min_size=1, max_size=6
    )
)
def test_solution_is_exact(rows):
    gram = [[sumprod(u, v) + (u is v) for v in rows] for u in rows]
    numerators, denominator = solve_gram_system(gram, range(len(rows)))
    assert [sumprod(row, numerators) for row in gram] == [denominator * i for i in range(len(rows))]


def test_dependent_row_is_named():
    rows = [[1, 2], [3, 1], [4, 3], [0, 0]]
    with pytest.raises(DependentRowError, match="row 2"):
        solve_gram_system([[sumprod(u, v) for v in rows] for u in rows], [1] * 4)


def test_pivot_that_is_a_multiple_of_the_first_primes():
    primes = generate_primes()
    product = next(primes) * next(primes)
    assert solve_gram_system([[1, 1], [1, 1 + product]], [0, 1]) == ([-1, 1], product)

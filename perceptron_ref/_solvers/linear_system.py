"""Exact solution of a Gram system by p-adic lifting (Dixon, 1982).

The matrix is inverted once, modulo a prime. Each lifting step then finds one more
base-p digit of the solution, with small integers only.
"""

from array import array
from collections.abc import Iterator, Sequence
from math import isqrt

from perceptron_ref._internal.rationals import ScaledValues, sumprod

type Matrix = Sequence[Sequence[int]]

# A 64-bit lane holds a sum of 2,048 products of two residues, with a bit to spare.
MAX_PRIME = 1 << 26
LANE_BITS = 64
LANE_MASK = (1 << LANE_BITS) - 1


class DependentRowError(ArithmeticError):
    """The row at `index` is a combination of the rows before it."""

    def __init__(self, index: int) -> None:
        super().__init__(f"row {index} depends on the rows before it")
        self.index = index


def solve_gram_system(gram: Matrix, right_side: Sequence[int]) -> ScaledValues[int]:
    """Solve gram·u = right_side, for a positive semidefinite matrix of integers.

    >>> solve_gram_system([[2, 1], [1, 3]], [1, 1])
    ScaledValues(numerators=[2, 1], scale=5)
    """
    primes = generate_primes()
    while True:
        prime = next(primes)
        inverse = _invert_leading_block(gram, prime)
        if len(inverse) == len(gram):
            return _lift_solution(gram, inverse, right_side, prime)
        # A pivot is zero modulo the prime. If it is not exactly zero, try the next prime.
        index = len(inverse)
        block = [row[:index] for row in gram[:index]]
        column = gram[index][:index]
        numerators, denominator = _lift_solution(block, inverse, column, prime)
        if sumprod(numerators, column) == denominator * gram[index][index]:
            raise DependentRowError(index)


def generate_primes() -> Iterator[int]:
    """Yield the primes below MAX_PRIME, in descending order."""
    for number in range(MAX_PRIME - 1, 2, -2):
        if all(number % divisor for divisor in range(3, isqrt(number) + 1, 2)):
            yield number


def _invert_leading_block(matrix: Matrix, prime: int) -> list[int]:
    """Return the packed rows of the inverse of the block before the first zero pivot.

    This is in-place Gauss-Jordan elimination, with each row packed into one integer.
    """
    size = len(matrix)
    rows = [_pack_residues(row, prime) for row in matrix]
    for k in range(size):
        values = _unpack_residues(rows[k], size, prime)
        if not values[k]:
            size = k
            break
        factor = pow(values[k], -1, prime)
        values[k] = 1
        rows[k] = pivot_row = _pack_residues([factor * value for value in values], prime)
        pivot_row += (
            1 << LANE_BITS * k
        )  # this replaces column k, where it would otherwise add to it
        for i, row in enumerate(rows):
            if i != k:
                rows[i] = row + -(row >> LANE_BITS * k & LANE_MASK) % prime * pivot_row
    unpacked = (_unpack_residues(row, len(matrix), prime) for row in rows[:size])
    return [_pack_residues(values[:size], prime) for values in unpacked]


def _pack_residues(values: Sequence[int], prime: int) -> int:
    return int.from_bytes(array("Q", [value % prime for value in values]), "little")


def _unpack_residues(packed: int, size: int, prime: int) -> list[int]:
    return [value % prime for value in array("Q", packed.to_bytes(LANE_BITS // 8 * size, "little"))]


def _lift_solution(
    gram: Matrix, inverse: list[int], right_side: Sequence[int], prime: int
) -> ScaledValues[int]:
    # By Cramer's rule and Hadamard's inequality, this bounds the numerators and denominator.
    bit_count = sum(row[i].bit_length() for i, row in enumerate(gram))
    bit_count += sum(map(abs, right_side)).bit_length()
    residual = list(right_side)
    solution = [0] * len(gram)
    modulus = 1
    while modulus.bit_length() <= 2 * bit_count + 2:
        packed_digits = sumprod([value % prime for value in residual], inverse)  # it is symmetric
        digits = _unpack_residues(packed_digits, len(gram), prime)
        residual = [
            (r - sumprod(row, digits)) // prime for r, row in zip(residual, gram, strict=True)
        ]
        solution = [value + digit * modulus for value, digit in zip(solution, digits, strict=True)]
        modulus *= prime
    denominator = 1
    half = modulus // 2
    for value in solution:
        denominator *= _reconstruct_denominator(value * denominator % modulus, modulus)
    numerators = [(value * denominator + half) % modulus - half for value in solution]
    return ScaledValues(numerators, denominator)


def _reconstruct_denominator(residue: int, modulus: int) -> int:
    """Return q such that residue = p / q, for |p| and q at most √(modulus / 2)."""
    bound = isqrt(modulus // 2)
    previous, current = modulus, residue
    previous_factor, factor = 0, 1
    while current > bound:
        quotient, remainder = divmod(previous, current)
        previous, current = current, remainder
        previous_factor, factor = factor, previous_factor - quotient * factor
    return abs(factor)

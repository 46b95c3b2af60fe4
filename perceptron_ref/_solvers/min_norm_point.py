"""The search for a certificate: the point of the rows' convex hull nearest the origin.

Nothing here is trusted, since `verify` checks the result.

This is Wolfe's algorithm in least-squares form. Extend each row to a = (z, c) for a
constant c > 0, and let e = (0, ..., 0, 1). If u >= 0 minimises ‖e - Σ uᵢ·aᵢ‖, then
u / Σu is the required convex combination. The search keeps a small support of
independent rows with positive weights. It runs first in floats, to estimate the
support, and then in integers from that estimate, which is usually already right.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import batched, chain, islice, repeat
from math import hypot
from operator import add, truediv
from typing import NamedTuple

from perceptron_ref._internal.rationals import (
    IntegerVector,
    ScaledValues,
    ScaledVector,
    clear_denominators,
    has_integer_rows,
    sumprod,
)
from perceptron_ref._solvers.linear_system import DependentRowError, solve_gram_system

type Vector = Sequence[float]

FLOAT_TOLERANCE = 1e-14  # about 100 times the unit roundoff, on rows scaled to size 1
CANCELLATION_RATIO = 0.1  # a projection that shrinks a vector this much is repeated
CANDIDATE_COUNT = 40  # the rows that are examined between two scans of all rows
CANDIDATE_SHARE = 1 / 20  # of the rows, if that is more
FLOAT_ITERATIONS_PER_COLUMN = 50  # floats can cycle, so their search has a limit


class MinNormPoint(NamedTuple):
    """Σ coefficients[i]·rows[i], which is `point / denominator`."""

    coefficients: dict[int, Fraction]
    point: list[int]
    denominator: int


def find_min_norm_point(
    rows: Sequence[ScaledVector], on_progress: Callable[[int], None] | None
) -> MinNormPoint:
    """Run the search. `on_progress` receives the size of the support after each iteration."""
    report = on_progress or (lambda _: None)
    scale = 1
    if not has_integer_rows(rows):
        values, scale = clear_denominators(chain.from_iterable(rows))
        rows = list(batched(values, len(rows[0]), strict=True))
    assert has_integer_rows(rows)
    support = ExactSupport([(*z, 1) for z in rows])
    for row in _estimate_support(rows, report):
        support.add_row(row)
    while support.members and min(support.solve_weights()) <= 0:
        weights = support.solve_weights()
        support.remove_row(weights.index(min(weights)))
    for size in _minimize_residual(support):
        report(size)
    numerators = support.solve_system().numerators
    total = sum(numerators)
    coefficients = {
        row: Fraction(n, total) for row, n in sorted(zip(support.members, numerators, strict=True))
    }
    return MinNormPoint(coefficients, [-v for v in support.get_residual()[:-1]], total * scale)


def _estimate_support(rows: Sequence[Vector], report: Callable[[int], None]) -> list[int]:
    """Return the support according to floats, which may stall, underflow or be wrong."""
    largest = max(max(map(max, rows)), -min(map(min, rows)))
    support = FloatSupport([(*map(truediv, z, repeat(largest)), 1.0) for z in rows])
    with suppress(ArithmeticError, ValueError):
        for size in islice(_minimize_residual(support), FLOAT_ITERATIONS_PER_COLUMN * len(rows[0])):
            report(size)
    return support.members


def _minimize_residual(support: FloatSupport | ExactSupport) -> Iterator[int]:
    """Add rows that have a positive product with the residual, until none has.

    Each one shortens the residual, so in exact arithmetic no support occurs twice.
    """
    rows = support.rows
    weights: list[float | Fraction] = list(support.solve_weights())
    candidates: list[int] = []
    while True:
        residual = support.get_residual()
        tolerance = support.get_tolerance()
        products = {row: sumprod(residual, rows[row]) for row in candidates}
        if max(products.values(), default=0) <= tolerance:  # only then examine every row
            scan = list(map(sumprod, repeat(residual), rows))
            count = max(CANDIDATE_COUNT, int(CANDIDATE_SHARE * len(rows)))
            candidates = sorted(range(len(rows)), key=scan.__getitem__)[-count:]
            products = {row: scan[row] for row in candidates}
        best = max(candidates, key=products.__getitem__)
        if products[best] <= tolerance or not support.add_row(best):
            return
        weights.append(0)
        # Move towards the unconstrained optimum, and remove a row when its weight reaches 0.
        targets: Sequence[float | Fraction] = support.solve_weights()
        while any(target <= 0 for target in targets):
            pairs = list(zip(weights, targets, strict=True))
            step_length, leaving = min(
                (weight / (weight - target) if weight else 0, index)
                for index, (weight, target) in enumerate(pairs)
                if target <= 0
            )
            weights = [weight + step_length * (target - weight) for weight, target in pairs]
            del weights[leaving]
            support.remove_row(leaving)
            targets = support.solve_weights()
        weights = list(targets)
        yield len(weights)


class FloatSupport:
    """Least squares on the members by a QR factorisation, updated as they change."""

    def __init__(self, rows: Sequence[Vector]) -> None:
        self.rows = rows
        self.members: list[int] = []
        self.q: list[list[float]] = []  # orthonormal vectors
        self.r: list[list[float]] = []  # upper triangular, by rows
        self.residual = [0.0] * (len(rows[0]) - 1) + [1.0]

    def _project_out(self, vector: Vector) -> tuple[list[float], list[float]]:
        """Return the vector's coordinates along q, and its orthogonal remainder."""
        coordinates = [sumprod(vector, unit) for unit in self.q]
        if not coordinates:
            return coordinates, list(vector)
        columns = zip(vector, zip(*self.q, strict=True), strict=True)
        return coordinates, [value - sumprod(coordinates, column) for value, column in columns]

    def add_row(self, row: int) -> bool:
        """Add a member, unless it depends on the others."""
        coordinates, remainder = self._project_out(self.rows[row])
        if hypot(*remainder) < CANCELLATION_RATIO * hypot(*coordinates):
            corrections, remainder = self._project_out(remainder)
            coordinates = list(map(add, coordinates, corrections))
        length = hypot(*remainder)
        if length < FLOAT_TOLERANCE:
            return False
        for r_row, coordinate in zip(self.r, coordinates, strict=True):
            r_row.append(coordinate)
        self.r.append([0.0] * len(self.members) + [length])
        self.q.append([value / length for value in remainder])
        self.members.append(row)
        self.residual = self._project_out(self.residual)[1]
        return True

    def remove_row(self, index: int) -> None:
        """Remove a member, and rotate r back to triangular form."""
        del self.members[index]
        for r_row in self.r:
            del r_row[index]
        for i in range(index, len(self.members)):
            length = hypot(self.r[i][i], self.r[i + 1][i])
            cos = self.r[i][i] / length
            sin = self.r[i + 1][i] / length
            for matrix in self.r, self.q:
                first = i if matrix is self.r else 0  # r has zeros before its diagonal
                pairs = list(zip(matrix[i][first:], matrix[i + 1][first:], strict=True))
                matrix[i][first:] = [cos * upper + sin * lower for upper, lower in pairs]
                matrix[i + 1][first:] = [cos * lower - sin * upper for upper, lower in pairs]
        self.r.pop()
        unit = self.q.pop()
        self.residual = [v + unit[-1] * u for v, u in zip(self.residual, unit, strict=True)]

    def solve_weights(self) -> list[float]:
        """Return the members' least-squares weights, of either sign."""
        weights = [0.0] * len(self.members)
        for i in reversed(range(len(weights))):
            weights[i] = (self.q[i][-1] - sumprod(self.r[i], weights)) / self.r[i][i]
        return weights

    def get_residual(self) -> Vector:
        """Return e minus the weighted members."""
        return self.residual

    def get_tolerance(self) -> float:
        """Return the product with the residual that rounding alone could give a row."""
        length = hypot(*self.residual)
        return FLOAT_TOLERANCE * length if length > FLOAT_TOLERANCE else 1.0


class ExactSupport:
    """The same in integers, from the members' Gram matrix."""

    def __init__(self, rows: Sequence[IntegerVector]) -> None:
        self.rows = rows
        self.members: list[int] = []
        self.gram: list[list[int]] = []
        self.solution: ScaledValues[int] | None = None

    def add_row(self, row: int) -> bool:
        """Add a member. If it depends on the others, `solve_system` removes it."""
        self.members.append(row)
        products = [sumprod(self.rows[row], self.rows[member]) for member in self.members]
        for gram_row, product in zip(self.gram, products, strict=False):
            gram_row.append(product)
        self.gram.append(products)
        self.solution = None
        return True

    def remove_row(self, index: int) -> None:
        """Remove a member."""
        del self.members[index], self.gram[index]
        for gram_row in self.gram:
            del gram_row[index]
        self.solution = None

    def solve_system(self) -> ScaledValues[int]:
        """Return the members' least-squares weights, over one denominator."""
        while not self.solution:
            try:
                self.solution = solve_gram_system(self.gram, [1] * len(self.gram))
            except DependentRowError as error:  # only the float estimate can contain one
                self.remove_row(error.index)
        return self.solution

    def solve_weights(self) -> list[Fraction]:
        """Return the members' least-squares weights, of either sign."""
        numerators, denominator = self.solve_system()
        return [Fraction(numerator, denominator) for numerator in numerators]

    def get_residual(self) -> IntegerVector:
        """Return e minus the weighted members, times the weights' denominator."""
        numerators, denominator = self.solve_system()
        members = [self.rows[row] for row in self.members]
        residual = [-sumprod(numerators, [a[j] for a in members]) for j in range(len(self.rows[0]))]
        residual[-1] += denominator
        return residual

    def get_tolerance(self) -> int:
        """Exact arithmetic needs none."""
        return 0

"""The inputs that an implementation is run on, and the conformance vectors.

Under `spec.py`, rounding changes no decision in any of them, even in float32 and in
any order of summation. Each has both labels, as estimators require.
"""

import json
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import chain
from pathlib import Path
from random import Random

from perceptron_ref._internal.validation import Dataset, LabelPair, validate_dataset
from perceptron_ref.convention import DEFAULT, Convention
from perceptron_ref.crosscheck.subject.invocation import Request
from perceptron_ref.model import Model
from perceptron_ref.training import Run, Step, TrainingOptions, trace_dataset, train_dataset

MAX_VISITS = 5_000_000  # of an exact run that continues until convergence
MAX_SMALL_COST = 48
MAX_SINGLE = 1e38  # float32 overflows a little above this
MIN_STAR_LENGTH = 4096  # one step on the long row exceeds a start, even with a small fixed eta
NONZERO = -3, -2, -1, 1, 2, 3


@dataclass(frozen=True)
class Case:
    """The arguments of one call to `fit`, with labels of ±1.

    A case `is_structured` if few of its decisions depend on the order of the rows.
    For the user's data, `exact_data` and `exact_eta` are the numbers that the floats stand for.
    """

    X: tuple[tuple[float, ...], ...]
    y: tuple[int, ...]
    eta: float
    epochs: int
    is_structured: bool = False
    exact_data: Dataset | None = field(default=None, compare=False)
    exact_eta: Fraction | None = field(default=None, compare=False)

    def __hash__(self) -> int:
        return hash((len(self.X), self.X[0], self.X[-1], self.y[:8], self.eta, self.epochs))

    @property
    def feature_count(self) -> int:
        """The length of a row."""
        return len(self.X[0])

    @property
    def cost(self) -> int:
        """The most multiplications that a plain loop needs for it."""
        return len(self.X) * self.feature_count * self.epochs

    @cached_property
    def data(self) -> Dataset:
        """X and y, in exact numbers."""
        return self.exact_data or validate_dataset(self.X, self.y)

    @cached_property
    def signed_rows(self) -> list[tuple[float, ...]]:
        """The rows z = y·(x, 1)."""
        return [(*[y * v for v in x], y) for x, y in zip(self.X, self.y, strict=True)]

    @cached_property
    def is_single_precision(self) -> bool:
        """Whether float32 holds eta and every feature exactly."""
        return is_single_precision([self.eta, *chain.from_iterable(self.X)])

    @cached_property
    def is_small(self) -> bool:
        """Whether it is short, and has numbers that a person can calculate with."""
        values = self.eta, *chain.from_iterable(self.X)
        is_plain = all(
            abs(value) <= MAX_SMALL_COST and (4 * value).is_integer() for value in values
        )
        return is_plain and 0 < self.cost <= MAX_SMALL_COST

    @cached_property
    def converges(self) -> bool:
        """Whether the specification converges within its epochs."""
        return self.train(DEFAULT).converged

    def get_options(self, convention: Convention, start: Model | None = None) -> TrainingOptions:
        """Return the options of the exact run."""
        max_epochs = convention.epochs if isinstance(convention.epochs, int) else self.epochs
        if convention.epochs == "until-converged":
            max_epochs = MAX_VISITS // len(self.X) + 1
            convention = replace(convention, averaging=convention.averaging and "until-converged")
        eta = self.exact_eta or convert_float(self.eta)
        return TrainingOptions(eta, max_epochs, start, convention)

    def train(self, convention: Convention, start: Model | None = None) -> Run:
        """Return the exact result."""
        return train_dataset(self.data, self.get_options(convention, start))

    def trace(self, convention: Convention, start: Model | None = None) -> Iterator[Step]:
        """Yield the exact steps."""
        return trace_dataset(self.data, self.get_options(convention, start))

    def build_request(self, labels: LabelPair) -> Request:
        """Return new lists, which an implementation may change."""
        y = [labels[sign > 0] for sign in self.y]
        return Request(X=list(map(list, self.X)), y=y, eta=self.eta, epochs=self.epochs)

    def select_rows(self, indexes: Sequence[int]) -> Case:
        """Return the case on these rows, in this order."""
        X = tuple(self.X[index] for index in indexes)
        y = tuple(self.y[index] for index in indexes)
        exact_data = self.exact_data and self.exact_data.select_rows(indexes)
        return replace(self, X=X, y=y, exact_data=exact_data)

    def negate_labels(self) -> Case:
        """Return the case with the classes exchanged."""
        return replace(self, y=tuple(-y for y in self.y), exact_data=None)

    def resize_rows(self, feature_count: int) -> Case:
        """Return the case with its rows truncated, or padded with zeros."""
        padding = (0.0,) * (feature_count - self.feature_count)
        return replace(self, X=tuple(x[:feature_count] + padding for x in self.X))

    def unroll_epochs(self) -> Case:
        """Return one epoch that has every visit of this case."""
        return replace(self.select_rows(list(range(len(self.X))) * self.epochs), epochs=1)


def build_case(X: Iterable[Iterable[float]], y: Iterable[int], eta: float, epochs: int) -> Case:
    """Return a case from any sequences of numbers."""
    return Case(tuple(tuple(map(float, x)) for x in X), tuple(y), float(eta), epochs)


def is_single_precision(values: list[float]) -> bool:
    """Whether every value is a float32."""
    return max(map(abs, values)) < MAX_SINGLE and array("f", values).tolist() == values


def convert_float(value: float) -> Fraction:
    """Return a float32's binary value, and any other float's shortest decimal."""
    return Fraction(value if is_single_precision([value]) else repr(value))


def convert_theta(theta: Sequence[float | Fraction]) -> Model:
    """Return the model with these floats."""
    *w, b = map(convert_float, map(float, theta))
    return Model(w, b)


def build_star(long_count: int, short_count: int, epochs: int, length: int | None = None) -> Case:
    """Return copies of a long row in the middle of copies of a short row.

    The long row updates once. Every later visit to a short row updates, until about a third
    as many have as the long row is long. So w[1] counts the visits, in any order.
    """
    length = length or max(MIN_STAR_LENGTH, 1 << (4 * short_count * epochs).bit_length())
    offset = short_count // 2
    is_long = [offset <= i < offset + long_count for i in range(long_count + short_count)]
    X = [[length, 0] if flag else [1, 1] for flag in is_long]
    case = build_case(X, [1 if flag else -1 for flag in is_long], 1, epochs)
    return replace(case, is_structured=True)


def generate_special_stars() -> Iterator[Case]:
    """Yield stars that have a constant column, or a third kind of row."""
    star = build_star(1, 12, 6)
    yield replace(star, X=tuple((*x, 1.0) for x in star.X))
    # The short row is there with both labels.
    X = [[1, 1]] * 3 + [[MIN_STAR_LENGTH, 0]] + [[1, 1]] * 3
    yield replace(build_case(X, [-1, 1, 1, 1, 1, 1, -1], 1, 8), is_structured=True)
    # Two short rows cancel in b, so an epoch barely changes the weights.
    for size in 2**-10, 2**-17, 2**-36:
        case = build_case([[64 / size, 0], [size, size], [-size, -size]], [1, -1, 1], 1, 24)
        yield replace(case, is_structured=True)


def build_simplex(row_count: int) -> Case:
    """Return rows with negative products, so that each updates once in the one epoch."""
    y = [(-1) ** i for i in range(row_count)]
    Z = [[row_count * (i == j) - 1 for j in range(row_count)] + [1] for i in range(row_count)]
    X = [[sign * value for value in z] for z, sign in zip(Z, y, strict=True)]
    return replace(build_case(X, y, 0.5, 1), is_structured=True)


def generate_random_case(
    rng: Random, shape: tuple[int, int], epochs: int, values: Sequence[float], noise: float = 0.5
) -> Case:
    """Return rows of these values. `noise` is the share of labels that contradict a plane."""
    row_count, feature_count = shape
    X = [rng.choices(values, k=feature_count) for _ in range(row_count)]
    median = sorted(map(sum, X))[row_count // 2]
    y = [1 if (sum(x) >= median) != (rng.random() < noise) else -1 for x in X]
    if len(set(y)) == 1:
        y[-1] *= -1
    return build_case(X, y, rng.choice([0.25, 0.5, 1, 2]), epochs)


def generate_wide_cases(rng: Random, feature_count: int) -> Iterator[Case]:
    """Yield short cases that need every one of this many features."""
    yield generate_random_case(rng, (4, feature_count), 2, NONZERO)
    x = rng.choices(NONZERO, k=feature_count - 1)
    yield build_case([[*x, 64], [*x, -96]], [1, -1], 1, 2)  # only the last feature differs


def vectors_json() -> str:
    """The vectors, one a line. Every number is a short binary fraction, so JSON's are exact."""
    return Path(__file__).with_name("vectors.json").read_text("utf-8").strip()


@cache
def all_cases() -> list[Case]:
    """The vectors and the generated cases, cheapest first."""
    cases = []
    for vector in json.loads(vectors_json())["vectors"]:
        case = build_case(vector["X"], vector["y"], vector["eta"], vector["epochs"])
        is_structured = vector["name"].startswith(("any-order-copies", "any-order-one-epoch"))
        cases.append(replace(case, is_structured=is_structured))
    cases += chain(_generate_random_cases(), _generate_long_cases())
    for case in _generate_edge_cases():
        cases += case, case.negate_labels()
    return sorted(dict.fromkeys(cases), key=lambda case: case.cost)


def _generate_random_cases() -> Iterator[Case]:
    rng = Random(1958)
    generate_case = partial(generate_random_case, rng)
    bits = [0, 1]
    small = range(-3, 4)
    quarters = [k / 4 for k in range(-12, 13)]
    for values in [bits, small, quarters, range(1, 10)] * 10:
        yield generate_case((rng.randint(2, 5), rng.randint(1, 4)), rng.randint(1, 4), values)
    for row_count, epochs in [(2, 1), (3, 1), (2, 2), (3, 2)] * 8:  # these suit any convention
        yield generate_case((row_count, 2), epochs, NONZERO)
    for values in bits, small, quarters, range(1, 10), range(-9, 0), range(256):
        for noise in 0, 0.2:
            yield generate_case((rng.randint(7, 20), rng.randint(2, 5)), 30, values, noise)
    # The sizes are odd and just past a power of two, so that any block size leaves a remainder.
    for feature_count in 9, 11, 17, 35, 67, 131, 263, 1031:
        yield from generate_wide_cases(rng, feature_count)
    yield generate_case((5, 100), 3, [0] * 12 + [1, 2])  # sparse
    for row_count in 35, 67, 131, 263, 1031:
        yield generate_case((row_count, 2), 2, quarters)
    yield generate_case((4099, 1), 1, quarters)
    yield generate_case((41, 41), 3, small)
    yield generate_case((151, 13), 25, small, noise=0.1)


def _generate_long_cases() -> Iterator[Case]:
    for row_count, epochs in (67, 2), (263, 2), (1031, 5):  # two hard rows among many easy ones
        yield build_case(
            [[3]] * (row_count - 2) + [[2], [1]], [1] * (row_count - 1) + [-1], 1, epochs
        )
    for epochs in 5, 11, 21, 51, 101, 301:  # far from converged at any of these
        yield build_case([[31], [32]], [-1, 1], 1, epochs)
    yield build_case([[12], [15], [14], [17], [5]], [-1, 1, -1, 1, -1], 0.5, 600)
    # One run at many lengths shows a cycle, or the return of earlier weights.
    for X, y in [
        ([[5], [7], [-7], [-2]], [1, -1, -1, 1]),
        ([[1], [1], [1], [3]], [1, 1, 1, -1]),
        ([[-2], [1], [3]], [1, -1, 1]),
    ]:
        for epochs in 1, 2, 3, 4, 5, 6, 13, 41, 42:
            yield build_case(X, y, 1, epochs)
    # A row count just below a power of two leaves the largest partial block.
    stars = [(1, 1, epochs) for epochs in (5, 11, 21, 60, 150, 1201)]
    stars += [(1, 2, 9), (1, 11, 30), (1, 14, 6), (1, 62, 40), (1, 254, 6), (1, 262, 20)]
    stars += [(1, 2046, 5), (130, 1, 9), (2052, 1, 4)]
    for index, arguments in enumerate(stars):
        yield build_star(*arguments).negate_labels() if index % 2 else build_star(*arguments)
    yield from generate_special_stars()
    yield from map(build_simplex, [11, 37, 70])
    # These positive rows raise b in the first epoch. After that, only b changes.
    rows = [z[:-1] for z in build_simplex(12).signed_rows]
    yield replace(build_case([*rows, [0] * 13], [1] * 12 + [-1], 1, 6), is_structured=True)


def _generate_edge_cases() -> Iterator[Case]:
    y = [1, -1, 1]
    yield build_case([[2, 1], [1, 3]], y[:2], 1, 0)  # no epochs; an exception is accepted
    yield build_case([[1, 2], [1, 5], [1, -1]], y, 1, 3)  # a constant column
    for epochs in range(1, 9):  # ties that a random w cannot remove
        yield build_case([[0]] * 2, y[:2], 1, epochs)
        yield build_case([[0]] * 3, y, 1, epochs)
    yield build_case([[0]] * 2, y[:2], 1, 40)  # only b changes, for long enough to outgrow a start
    for size in 2**-9, 2**-24:  # small margins, whatever eta is
        yield build_case([[size], [-size]], y[:2], 1, 4)
    yield build_case([[2**15], [2**14]], y[:2], 1, 1)  # and large ones
    yield build_case([[64], [5]], y[:2], 1, 30)  # a row that is correct for long, and then wrong
    for length, epochs in (5, 3), (6, 4), (6, 5), (8, 6):  # an earlier model has fewer errors
        yield build_case([[3], [length], [3]], y, 1, epochs)
    yield build_case([[1, 2**-18], [-2, -(2**-18)]], y[:2], 2**30, 1)  # a very small feature
    for length in range(15, 23):  # the short rows alternate, unless mistakes are chosen at random
        yield build_case([[1, 0.25], [length, 0], [1, -0.25]], y, 1, 2)
    yield build_case([[2], [2], [2]], y, 1, 2)  # one point with both labels
    yield build_case([[2**17], [1], [-2]], y, 1, 4)  # steps that are small beside w
    yield build_case([[3000, -1], [-2, 1500], [-1000, 1]], y, 1, 2)
    yield build_case([[1], [0], [2**-16]], y, 2**-16, 1)  # a margin of 2e-10, visible in b
    yield build_case([[1 / 3, 22 / 7], [1 / 7, 29 / 9]], y[:2], 1 / 3, 1)  # rounded inputs
    for eta in 2**-10, 2**-70, 2**12, 2**30:  # a tolerance, clipping or an overflow
        yield build_case([[1, 2], [2, 3], [3, 3]], y, eta, 3)

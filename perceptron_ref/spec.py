"""The perceptron.

A model is a weight vector w and a bias b. An example is a feature vector x and
a label y, which is +1 or -1. The learning rate eta is positive. Every number is
an exact fraction.

The theorems in tests/proofs are about these very functions, so they stay plain:
no checks, no conversions, and no vector is ever changed in place.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from fractions import Fraction

type Vector = Sequence[Fraction]
type Visit = tuple[Vector, Fraction, bool]  # w and b afterwards, and "did it update?"


def dot(u: Vector, v: Vector) -> Fraction:
    """u·v."""
    total = Fraction(0)
    for p, q in zip(u, v, strict=True):
        total = total + p * q
    return total


def add_scaled(u: Vector, c: Fraction, v: Vector) -> Vector:
    """u + c·v."""
    return [p + c * q for p, q in zip(u, v, strict=True)]


def score(w: Vector, b: Fraction, x: Vector) -> Fraction:
    """Zero on the boundary; its sign tells the two sides apart."""
    return dot(w, x) + b


def predict(w: Vector, b: Fraction, x: Vector) -> int:
    """The boundary itself counts as positive."""
    return 1 if score(w, b, x) >= 0 else -1


def margin(w: Vector, b: Fraction, x: Vector, y: int) -> Fraction:
    """Positive exactly when x is strictly on the side that y asks for."""
    return y * score(w, b, x)


def loss(w: Vector, b: Fraction, x: Vector, y: int) -> Fraction:
    """How far the margin falls below zero."""
    return max(Fraction(0), -margin(w, b, x, y))


def update(w: Vector, b: Fraction, x: Vector, y: int, eta: Fraction) -> tuple[Vector, Fraction]:
    """Move the score of x towards y."""
    return add_scaled(w, eta * y, x), b + eta * y


def step(w: Vector, b: Fraction, x: Vector, y: int, eta: Fraction) -> Visit:
    """Update unless the margin is positive. A tie updates, whatever the label."""
    if margin(w, b, x, y) <= 0:
        w, b = update(w, b, x, y, eta)
        return w, b, True
    return w, b, False


def train[X, Y](
    rule: Callable[[Vector, Fraction, X, Y, Fraction], Visit],
    w: Vector,
    b: Fraction,
    data: Iterable[tuple[X, Y]],
    eta: Fraction,
    max_epochs: int,
) -> Generator[Visit, None, bool]:
    """Pass over the data until one pass makes no update, at most `max_epochs` times.

    The perceptron is `rule=step`, from w = 0 and b = 0. This yields after every
    visit, and returns whether it converged.
    """
    for _ in range(max_epochs):
        clean = True
        for x, y in data:
            w, b, updated = rule(w, b, x, y, eta)
            if updated:
                clean = False
            yield w, b, updated
        if clean:
            return True
    return False

"""The perceptron: its update rule, its loop, and three properties.

A model is a weight vector w and a bias b. An example is a feature vector x and
a label y, which is +1 or -1. The learning rate eta is positive. Every number is
an exact fraction.

The properties are margin gain (see `update`), the mistake bound (see
`compute_mistake_bound`) and scale invariance (see `predict`). The theorems in
tests/proofs are about these very functions, so they stay plain: no checks, no
conversions, and no vector is ever changed in place.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from fractions import Fraction

type Vector = Sequence[Fraction]
type Data = Sequence[tuple[Vector, int]]  # examples (x, y)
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
    """The boundary itself counts as positive.

    Scale invariance: for any c > 0, the model (c·w, c·b) has c times the score of
    (w, b), and so makes the same prediction.
    """
    return 1 if score(w, b, x) >= 0 else -1


def margin(w: Vector, b: Fraction, x: Vector, y: int) -> Fraction:
    """Positive exactly when x is strictly on the side that y asks for."""
    return y * score(w, b, x)


def loss(w: Vector, b: Fraction, x: Vector, y: int) -> Fraction:
    """How far the margin falls below zero."""
    return max(Fraction(0), -margin(w, b, x, y))


def update(w: Vector, b: Fraction, x: Vector, y: int, eta: Fraction) -> tuple[Vector, Fraction]:
    """Move the score of x towards y.

    Margin gain: this raises the margin of (x, y) by exactly eta·(‖x‖² + 1).
    """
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


def compute_radius_squared(data: Data) -> Fraction:
    """R² = max ‖x‖² + 1. The 1 is the constant feature whose weight is b."""
    return max(dot(x, x) + 1 for x, _ in data)


def compute_gamma_squared(w: Vector, b: Fraction, data: Data) -> Fraction:
    """γ² = (least margin)² / (‖w‖² + b²), for a separator: all its margins are positive."""
    least_margin = min(margin(w, b, x, y) for x, y in data)
    return least_margin * least_margin / (dot(w, w) + b * b)


def compute_mistake_bound(w: Vector, b: Fraction, data: Data) -> Fraction:
    """R² / γ², for a separator (w, b) of the data.

    Mistake bound: from zero, `train` makes at most this many updates, for any eta
    and in any order. Each update moves the model at least eta·γ along the separator,
    and adds at most eta²·R² to its squared length. So after k updates,
    k·eta·γ <= length <= √k·eta·R.
    """
    return compute_radius_squared(data) / compute_gamma_squared(w, b, data)

"""The three properties of the perceptron, sampled on `spec.py`. `tests/proofs` proves them."""

from fractions import Fraction
from math import floor

from hypothesis import assume, example, given
from hypothesis import strategies as st

from perceptron_ref import spec

# Small values make ties and tight bounds likely.
numbers = st.integers(-2, 2).map(Fraction) | st.fractions(-5, 5, max_denominator=6)
positives = st.fractions(Fraction(1, 8), 4, max_denominator=8)
labels = st.sampled_from([-1, 1])


def compute_dot(u, v):
    """The expected values use this, and nothing from `spec.py`."""
    return sum(p * q for p, q in zip(u, v, strict=True))


@st.composite
def draw_models(draw):
    """Return any w and b, and some points with the length of w."""
    size = draw(st.integers(1, 4))
    vectors = st.lists(numbers, min_size=size, max_size=size)
    return draw(vectors), draw(numbers), draw(st.lists(vectors, min_size=1, max_size=6))


@given(draw_models(), labels, positives)
def test_margin_gain(model, y, eta):
    """An update raises the margin of its example by exactly η(‖x‖² + 1)."""
    w, b, [x, *_] = model
    margin_before = y * (compute_dot(w, x) + b)
    new_w, new_b = spec.update(w, b, x, y, eta)
    assert spec.margin(new_w, new_b, x, y) == margin_before + eta * (compute_dot(x, x) + 1)


@given(draw_models(), positives)
@example(([Fraction(1)], Fraction(0), [[Fraction(1)], [Fraction(-1)]]), Fraction(1))  # it is tight
def test_mistake_bound(model, eta):
    """From zero, training converges after at most R²/γ² updates, for any separator (w, b)."""
    w, b, points = model
    # The model labels the points that are not too close to it, and so separates them.
    scores = [(x, compute_dot(w, x) + b) for x in points]
    data = [(x, 1 if score > 0 else -1) for x, score in scores if abs(score) >= 1]
    assume(data)
    radius_squared = max(compute_dot(x, x) + 1 for x, _ in data)
    least_margin = min(y * (compute_dot(w, x) + b) for x, y in data)
    gamma_squared = least_margin**2 / (compute_dot(w, w) + b**2)
    bound = radius_squared / gamma_squared
    assert spec.compute_mistake_bound(w, b, data) == bound

    # Every epoch but the last has an update, so this many epochs are enough.
    zero = [Fraction(0)] * len(w)
    visits = list(spec.train(spec.step, zero, Fraction(0), data, eta, floor(bound) + 1))
    assert sum(updated for _, _, updated in visits) <= bound
    final_w, final_b, _ = visits[-1]
    assert all(y * (compute_dot(final_w, x) + final_b) > 0 for x, y in data)


@given(draw_models(), positives)
def test_scale_invariance(model, c):
    """For c > 0, the model (c·w, c·b) has c times the score, and so the same prediction."""
    w, b, [x, *_] = model
    score = compute_dot(w, x) + b
    scaled_w = [c * weight for weight in w]
    assert spec.score(scaled_w, c * b, x) == c * score
    assert spec.predict(scaled_w, c * b, x) == spec.predict(w, b, x) == (1 if score >= 0 else -1)

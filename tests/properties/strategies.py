"""Rational data of any dimension. Small values are favoured, so that ties really occur."""

from fractions import Fraction

from hypothesis import strategies as st

from perceptron_ref import Model

small = st.integers(-2, 2).map(Fraction)
rationals = small | st.fractions(-5, 5, max_denominator=6)
rates = st.fractions(Fraction(1, 8), 4, max_denominator=8)
labels = st.sampled_from([-1, 1])
widths = st.integers(1, 3) | st.integers(1, 12)


def draw_vectors(width, numbers=rationals):
    return st.lists(numbers, min_size=width, max_size=width)


def draw_models(width, numbers=rationals):
    return st.builds(Model, draw_vectors(width, numbers), numbers)


@st.composite
def draw_visits(draw):
    """A model and an example; one time in three, the example is on the boundary."""
    width = draw(widths)
    model, x = draw(draw_models(width)), draw(draw_vectors(width))
    if draw(st.integers(0, 2)) == 0:
        model = Model(model.w, model.b - model.score(x))
    return model, x, draw(labels)


@st.composite
def draw_datasets(draw, numbers=rationals, widths=widths, rows=8):
    """X and y, with arbitrary labels."""
    X = draw(st.lists(draw_vectors(draw(widths), numbers), min_size=1, max_size=rows))
    return X, draw(draw_vectors(len(X), labels))


@st.composite
def draw_planted_problems(draw):
    """X, y and the separator that labelled them. Rows too close to it are moved, not dropped."""
    width = draw(widths)
    w = [draw(st.sampled_from([-2, -1, 1, 2])), *draw(draw_vectors(width - 1, small))]
    separator = Model(w, draw(small))
    X = draw(st.lists(draw_vectors(width), min_size=1, max_size=8))
    for x in X:
        if abs(separator.score(x)) < 1:
            x[0] += (draw(labels) - separator.score(x)) / w[0]
    return X, [separator.predict(x) for x in X], separator


@st.composite
def draw_tight_problems(draw):
    """Long rows on distinct axes: each needs an update, and R²/γ² is barely their number."""
    width, length = draw(st.integers(1, 10)), draw(st.integers(1, 50))
    y = [(-1) ** row for row in range(width)]
    X = [[length * (row == column) for column in range(width)] for row in range(width)]
    return X, y, Model(y, 0)


separable = draw_planted_problems() | draw_tight_problems()

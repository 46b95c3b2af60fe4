"""Three common relatives of the perceptron: averaged, batch and the 0/1 trick.

`batch_step` and `trick_step` are rules for `spec.train`, and are proved like it.
Tests hold `train_batch` and `train_trick` equal to them.
"""

from collections.abc import Iterable
from fractions import Fraction
from random import Random

from perceptron_ref import spec
from perceptron_ref._internal.drawing import keep_drawable
from perceptron_ref._internal.validation import (
    Labels,
    Number,
    Rows,
    validate_dataset,
    validate_integer,
)
from perceptron_ref._solvers.integer_training import scale_problem, train_mean_batches
from perceptron_ref.convention import DEFAULT, Convention
from perceptron_ref.model import Model, build_model, validate_start
from perceptron_ref.spec import Vector, Visit
from perceptron_ref.training import Run, train, validate_options


def batch_step(
    w: Vector, b: Fraction, xs: Iterable[Vector], ys: Iterable[int], eta: Fraction
) -> Visit:
    """Add eta times the mean of y·(x, 1) over the batch's rows with margin <= 0."""
    sum_w = spec.add_scaled(w, Fraction(-1), w)  # zero
    sum_b = Fraction(0)
    mistakes = 0
    for x, y in zip(xs, ys, strict=True):
        if spec.margin(w, b, x, y) <= 0:
            sum_w, sum_b = spec.update(sum_w, sum_b, x, y, Fraction(1))
            mistakes = mistakes + 1
    if mistakes == 0:
        return w, b, False
    rate = eta / Fraction(mistakes)
    return spec.add_scaled(w, rate, sum_w), b + rate * sum_b, True


def trick_step(w: Vector, b: Fraction, x: Vector, y: int, eta: Fraction) -> Visit:
    """Update only on a wrong prediction, so a positive row may stay on the boundary."""
    if spec.predict(w, b, x) == y:
        return w, b, False
    w, b = spec.update(w, b, x, y, eta)
    return w, b, True


def train_averaged(
    X: Rows, y: Labels, *, eta: Number = 1, max_epochs: int = 1000, start: Model | None = None
) -> Run:
    """The mean of the models after every visit of `train`, its last pass included.

    `converged` describes that run. The mean itself need not separate the data.

    >>> train_averaged([[2, 1], [0, -1], [1, -1], [-1, 2]], [1, -1, -1, 1]).model
    Model(w=[1.25, 2.625], b=-0.625)
    """
    convention = Convention(averaging="until-converged")
    return train(X, y, eta=eta, max_epochs=max_epochs, start=start, convention=convention)


def train_batch(
    X: Rows,
    y: Labels,
    *,
    eta: Number = 1,
    max_epochs: int = 1000,
    start: Model | None = None,
    batch_size: int | None = None,
) -> Run:
    """One mean step for each batch of consecutive rows, or for all rows at once.

    A batch with a mistake counts as one update, even if its step sums to zero.

    >>> train_batch([[2, 1], [0, -1], [1, -1], [-1, 2]], [1, -1, -1, 1], eta=0.1)
    <Run converged: updates=1, epochs=2, Model(w=[0, 0.125], b=0)>
    """
    dataset = validate_dataset(X, y)
    options = validate_options(dataset, eta, max_epochs, start)
    size = len(dataset.rows)
    if batch_size is not None:
        size = min(size, validate_integer(batch_size, "batch_size", minimum=1))
    start_theta = validate_start(options.start, dataset)
    problem, theta, unit = scale_problem(dataset, start_theta, options.eta, DEFAULT, Random(0))
    state, denominator = train_mean_batches(problem.rows, theta, size, options.max_epochs)
    model = build_model(state.theta, unit / denominator, options.start or dataset)
    return Run(model, state.updates, state.epochs, state.converged, dataset=keep_drawable(dataset))


def train_trick(
    X: Rows,
    y: Labels,
    *,
    eta: Number = 1,
    max_epochs: int = 1000,
    start: Model | None = None,
    seed: int | None = None,
) -> Run:
    """The 0/1 form, w += eta·(y - prediction)·x: only a wrong prediction updates.

    A `seed` shuffles the rows anew for each epoch and, unless `start` is given, draws
    the start from the multiples of 0.001 between -1 and 1.

    >>> train_trick([[2, 1], [0, -1], [1, -1], [-1, 2]], [1, 0, 0, 1])
    <Run converged: updates=1, epochs=2, Model(w=[0, 1], b=-1, labels=(0, 1))>
    """
    convention = Convention(tie_rule="negative")
    if seed is not None:
        convention = Convention(tie_rule="negative", order="shuffled", start="random")
    return train(
        X, y, eta=eta, max_epochs=max_epochs, start=start, convention=convention, seed=seed
    )

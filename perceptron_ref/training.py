"""Training: `trace` runs the specification's loop, and `train` its fast equal."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from random import Random
from typing import Any, Literal

from perceptron_ref import spec
from perceptron_ref._internal.notebook import SvgDisplay
from perceptron_ref._internal.rationals import (
    Exact,
    ScaledVector,
    clear_denominators,
    format_literal,
    format_ratio,
    sumprod,
)
from perceptron_ref._internal.validation import (
    Dataset,
    Labels,
    Number,
    Rows,
    validate_dataset,
    validate_integer,
    validate_positive,
)
from perceptron_ref._solvers.integer_training import IntegerProblem, train_in_chunks
from perceptron_ref.convention import DEFAULT, Convention, validate_convention
from perceptron_ref.model import Model, build_model, validate_model
from perceptron_ref.spec import Vector, Visit


@dataclass(frozen=True)
class TrainingOptions:
    """The validated keywords of `train`."""

    eta: Fraction
    max_epochs: int
    start: Model | None = None
    convention: Convention = DEFAULT
    seed: int = 0
    max_updates: int | None = None


@dataclass(frozen=True, repr=False)
class Run(SvgDisplay):
    """How training ended. The final pass without updates counts among the `epochs`.

    `stop_reason` is "converged", "max_epochs" or "max_updates". Reaching a limit says
    nothing about the data. `cycle_length` does: if the weights were seen to repeat
    after that many epochs, no number of epochs will converge.
    """

    model: Model
    updates: int
    epochs: int
    converged: bool
    cycle_length: int | None = field(default=None, compare=False)
    options: TrainingOptions | None = field(default=None, compare=False)

    @property
    def stop_reason(self) -> Literal["converged", "max_epochs", "max_updates"]:
        """What ended the run."""
        if self.options and self.updates == self.options.max_updates:
            return "max_updates"
        return "converged" if self.converged else "max_epochs"

    def __repr__(self) -> str:
        status = "converged" if self.converged else f"NOT converged, reached {self.stop_reason}"
        counts = f"updates={format_ratio(self.updates)}, epochs={format_ratio(self.epochs)}"
        cycle = f", cycle_length={self.cycle_length}" if self.cycle_length else ""
        return f"<Run {status}: {counts}{cycle}, {self.model}>"


@dataclass(frozen=True, repr=False)
class Step:
    """One visit: `epoch` from 1, `row` from 0, the `margin` before, the `model` after."""

    epoch: int
    row: int
    margin: Fraction
    updated: bool
    model: Model

    def __repr__(self) -> str:
        return (
            f"Step(epoch={self.epoch}, row={self.row}, margin={format_literal(self.margin)}, "
            f"updated={self.updated}, model={self.model})"
        )


def train(
    X: Rows,
    y: Labels,
    *,
    eta: Number = 1,
    max_epochs: int = 1000,
    start: Model | None = None,
    convention: Convention | None = None,
    seed: int | None = None,
    max_updates: int | None = None,
) -> Run:
    """Visit the rows in order, from `start` or zero, until a pass makes no update.

    Training also ends after `max_epochs` or `max_updates`. `seed`, 0 by default,
    determines a `convention`'s random order and random start.

    >>> train([[2, 1], [0, -1], [1, -1], [-1, 2]], [1, -1, -1, 1])
    <Run converged: updates=3, epochs=2, Model(w=[1, 3], b=-1)>
    """
    dataset = validate_dataset(X, y)
    options = validate_options(dataset, eta, max_epochs, start, convention, seed, max_updates)
    return train_dataset(dataset, options)


def trace(
    X: Rows,
    y: Labels,
    *,
    eta: Number = 1,
    max_epochs: int = 1000,
    start: Model | None = None,
    convention: Convention | None = None,
    seed: int | None = None,
    max_updates: int | None = None,
) -> Iterator[Step]:
    """The run of `train`, one visit at a time. It is lazy, but checks its input at once.

    Each step has the current weights, not their average.

    >>> next(trace([[2, 1], [0, -1]], [1, -1]))
    Step(epoch=1, row=0, margin=0, updated=True, model=Model(w=[2, 1], b=1))
    """
    dataset = validate_dataset(X, y)
    options = validate_options(dataset, eta, max_epochs, start, convention, seed, max_updates)
    return trace_dataset(dataset, options)


def validate_options(
    dataset: Dataset,
    eta: Number,
    max_epochs: int,
    start: Model | None = None,
    convention: Convention | None = None,
    seed: int | None = None,
    max_updates: int | None = None,
) -> TrainingOptions:
    """Check the keywords of a training call."""
    return TrainingOptions(
        validate_positive(eta, "eta"),
        validate_integer(max_epochs, "max_epochs"),
        None if start is None else validate_model(start, dataset, "start"),
        validate_convention(convention),
        0 if seed is None else validate_integer(seed, "seed"),
        None if max_updates is None else validate_integer(max_updates, "max_updates"),
    )


def scale_problem(
    dataset: Dataset, options: TrainingOptions
) -> tuple[IntegerProblem, ScaledVector, Fraction]:
    """Return the problem in integers, its initial θ, and the unit such that (w, b) = unit·θ."""
    convention, rng = options.convention, Random(options.seed)
    start = (
        options.start.theta
        if options.start
        else convention.generate_start(dataset.feature_count, rng)
    )
    bias_factor, weight_factor = convention.bias_scale.as_integer_ratio()
    unit = convention.get_step_size(options.eta) / (dataset.scale * weight_factor)
    theta, factor = clear_denominators([value and value / unit for value in start])
    rows = dataset.rows
    if factor > 1:
        rows = [[factor * value for value in z] for z in rows]
    steps = rows
    if convention.bias_scale != 1:
        steps = [[*(weight_factor * value for value in z[:-1]), bias_factor * z[-1]] for z in rows]
    return IntegerProblem(rows, steps, dataset.signs, convention, rng), theta, unit / factor


def train_dataset(
    dataset: Dataset, options: TrainingOptions, on_epoch: Callable[[int], None] | None = None
) -> Run:
    """`train`, on validated arguments. `on_epoch` periodically receives the epoch count."""
    problem, theta, unit = scale_problem(dataset, options)
    averaging = options.convention.averaging
    max_epochs = options.convention.get_epoch_limit(options.max_epochs)
    for state in train_in_chunks(problem, theta, max_epochs, options.max_updates):
        if on_epoch:
            on_epoch(state.epochs)
    theta = state.theta
    if averaging and state.visits:
        is_extended = averaging == "all-epochs" and state.converged
        idle_visits = (max_epochs - state.epochs) * len(dataset.rows) if is_extended else 0
        theta = [s + idle_visits * t for s, t in zip(state.theta_sum, theta, strict=True)]
        unit /= state.visits + idle_visits
    model = build_model(theta, unit, options.start or dataset)
    run = Run(model, state.updates, state.epochs, state.converged, state.cycle_length, options)
    return run._attach_dataset(dataset)


def trace_dataset(dataset: Dataset, options: TrainingOptions) -> Iterator[Step]:
    """`trace`, on validated arguments."""
    tracer, update_count = _Tracer(dataset, options), 0
    template, scale, unit = options.start or dataset, dataset.scale, tracer.unit
    model = build_model(tracer.theta, unit, template)
    numerator, denominator = (unit / scale).as_integer_ratio()
    max_epochs = options.convention.get_epoch_limit(options.max_epochs)
    w, b = tracer.theta[:-1], tracer.theta[-1] * scale
    visits = spec.train(tracer.visit_row, w, b, tracer, tracer.step_size, max_epochs)
    while update_count != options.max_updates and (visit := next(visits, None)):
        w, b, updated = visit
        if updated:
            tracer.theta = [*w, b / scale]
            model, update_count = build_model(tracer.theta, unit, template), update_count + 1
        margin = Fraction(numerator * tracer.margin, denominator)
        yield Step(tracer.epoch, tracer.row, margin, updated, model)


class _Tracer:
    """The `data` and the `rule` that make `spec.train` follow a convention.

    The specification's functions get integers, on which they are faster: the features
    s·x for the dataset's scale s, the weights w / unit, and the bias s·b / unit.
    """

    def __init__(self, dataset: Dataset, options: TrainingOptions) -> None:
        self.problem, self.theta, self.unit = scale_problem(dataset, options)
        convention, scale = options.convention, dataset.scale
        self.convention = replace(convention, bias_scale=convention.bias_scale * scale**2)
        self.step_size: Any = int(convention.get_step_size(options.eta) / (scale * self.unit))
        examples = zip(dataset.rows, dataset.signs, strict=True)
        self.examples = [([y * value for value in z[:-1]], y) for z, y in examples]
        self.epoch = self.row = self.pending_updates = 0
        self.margin: Exact = 0
        self.batch_weights: tuple[Vector, Fraction] | None = None

    def __iter__(self) -> Iterator[tuple[Vector, int]]:
        self.epoch, self.batch_weights = self.epoch + 1, None
        find_mistakes = partial(self.problem.find_mistakes, self.theta)
        rows = self.convention.schedule_rows(len(self.examples), find_mistakes, self.problem.rng)
        for row in rows:
            self.row = row
            yield self.examples[row]
            while self.pending_updates:  # under order="repeat", each update is a step
                yield self.examples[row]

    def visit_row(self, w: Vector, b: Fraction, x: Vector, y: int, step_size: Fraction) -> Visit:
        convention = self.convention
        if convention.order == "batch":
            self.batch_weights = self.batch_weights or (w, b)
        margin = spec.margin(*(self.batch_weights or (w, b)), x, y)
        self.margin = margin.numerator if margin.denominator == 1 else margin
        if not convention.is_mistake(self.margin, y):
            return w, b, False
        if convention.order == "repeat":
            gain = step_size * (sumprod(x, x) + convention.bias_scale)
            self.pending_updates = convention.count_updates(self.margin, y, gain) - 1
        w, b = convention.update(w, b, x, y, step_size)
        return w, b, True

"""Training: `trace` is the loop on fractions, and `train` its fast equal on integers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache
from random import Random
from typing import Literal

from perceptron_ref import spec
from perceptron_ref._internal.drawing import PANEL_COUNT, Drawable, Scene, keep_drawable
from perceptron_ref._internal.rationals import format_literal, format_ratio
from perceptron_ref._internal.text import format_count
from perceptron_ref._internal.validation import (
    Dataset,
    Labels,
    Number,
    Rows,
    validate_dataset,
    validate_integer,
    validate_positive,
)
from perceptron_ref._solvers.integer_training import scale_problem, train_in_chunks
from perceptron_ref.convention import DEFAULT, Convention, validate_convention
from perceptron_ref.model import Model, build_model, validate_model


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
class Run(Drawable):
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

    def build_scene(self, dataset: Dataset) -> Scene:
        """Describe the plot. It has a few of the updates, if the run was on this data."""
        status = "Converged" if self.converged else "Not converged"
        history = {}
        if self.options and self.updates and train_dataset(dataset, self.options) == self:
            # A run that cycles is shown at its first updates, since the later ones repeat.
            last = min(self.updates, PANEL_COUNT) if self.cycle_length == 1 else self.updates
            convention = replace(self.options.convention, averaging=None)
            for panel in range(PANEL_COUNT):
                count = 1 + (last - 1) * panel // (PANEL_COUNT - 1)
                options = replace(self.options, convention=convention, max_updates=count)
                history[count] = train_dataset(dataset, options).model.theta
        theta = validate_model(self.model, dataset, "result").theta
        return Scene(f"{status} after {format_count(self.updates, 'update')}", theta, history)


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


def choose_start(dataset: Dataset, options: TrainingOptions, rng: Random) -> list[Fraction]:
    """Return θ before training."""
    if options.start:
        return options.start.theta
    return options.convention.generate_start(dataset.feature_count, rng)


def train_dataset(
    dataset: Dataset, options: TrainingOptions, on_epoch: Callable[[int], None] | None = None
) -> Run:
    """`train`, on validated arguments. `on_epoch` periodically receives the epoch count."""
    convention = options.convention
    rng = Random(options.seed)
    start = choose_start(dataset, options, rng)
    problem, theta, unit = scale_problem(dataset, start, options.eta, convention, rng)
    max_epochs = convention.get_epoch_limit(options.max_epochs)
    for state in train_in_chunks(problem, theta, max_epochs, options.max_updates):
        if on_epoch:
            on_epoch(state.epochs)
    theta = state.theta
    if convention.averaging and state.visits:
        idle_visits = 0
        if convention.averaging == "all-epochs" and state.converged:
            idle_visits = (max_epochs - state.epochs) * len(dataset.rows)
        theta = [s + idle_visits * t for s, t in zip(state.theta_sum, theta, strict=True)]
        unit /= state.visits + idle_visits
    return Run(
        build_model(theta, unit, options.start or dataset),
        state.updates,
        state.epochs,
        state.converged,
        state.cycle_length,
        options,
        dataset=keep_drawable(dataset),
    )


def trace_dataset(dataset: Dataset, options: TrainingOptions) -> Iterator[Step]:
    """`trace`, on validated arguments. It is `spec.train`, with the rule of the convention."""
    convention = options.convention
    step_size = convention.get_step_size(options.eta)
    get_features = cache(dataset.get_features)
    rng = Random(options.seed)
    theta = choose_start(dataset, options, rng)
    w: spec.Vector = theta[:-1]
    b = theta[-1]
    model = build_model(theta, Fraction(1), options.start or dataset)
    update_count = 0

    def find_mistakes() -> Iterator[int]:
        for row, y in enumerate(dataset.signs):
            if convention.is_mistake(spec.margin(w, b, get_features(row), y), y):
                yield row

    for epoch in range(1, convention.get_epoch_limit(options.max_epochs) + 1):
        earlier_update_count = update_count
        epoch_start = w, b
        for row in convention.schedule_rows(len(dataset.rows), find_mistakes, rng):
            x = get_features(row)
            y = dataset.signs[row]
            is_repeating = True
            while is_repeating:  # under order="repeat", each update is a step
                if update_count == options.max_updates:
                    return
                scoring_w, scoring_b = epoch_start if convention.order == "batch" else (w, b)
                margin = spec.margin(scoring_w, scoring_b, x, y)
                updated = convention.is_mistake(margin, y)
                is_repeating = False
                if updated:
                    w, b = convention.update(w, b, x, y, step_size)
                    model = Model(w, b, labels=model.labels, feature_names=model.feature_names)
                    update_count += 1
                    if convention.order == "repeat":
                        gain = spec.margin(w, b, x, y) - margin
                        is_repeating = convention.count_updates(margin, y, gain) > 1
                yield Step(epoch, row, margin, updated, model)
        if update_count == earlier_update_count:
            return

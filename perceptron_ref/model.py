"""A linear model: the specification's functions, with validated arguments."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from operator import ne
from typing import Any, NamedTuple

from perceptron_ref import spec
from perceptron_ref._internal import frames
from perceptron_ref._internal.rationals import (
    ScaledVector,
    clear_denominators,
    convert_to_fraction,
    format_literal,
    sumprod,
)
from perceptron_ref._internal.text import format_count
from perceptron_ref._internal.validation import (
    Dataset,
    LabelPair,
    Labels,
    Number,
    Row,
    Rows,
    convert_to_signs,
    validate_dataset,
    validate_positive,
    validate_vector,
)


class GeometricMargin(NamedTuple):
    """A signed distance, which may be irrational, as its sign and its square."""

    sign: int
    square: Fraction


@dataclass(frozen=True, init=False, repr=False)
class Model:
    """Weights `w` and a bias `b`. Models compare by those two, and unpack to them.

    `labels` is the (negative, positive) pair that `predict` returns. Training sets it;
    None means -1 and +1. Training on a frame also sets `feature_names`.

    >>> model = Model([-1, 0], 0)
    >>> model.score([1, 2]), model.predict([1, 2])
    (Fraction(-1, 1), -1)
    >>> model.update([1, 2], +1, eta="1/2")
    Model(w=[-0.5, 1], b=0.5)
    """

    w: list[Fraction]
    b: Fraction
    labels: LabelPair | None = field(compare=False)
    feature_names: tuple[str, ...] | None = field(default=None, compare=False)

    def __init__(
        self,
        w: Row,
        b: Number,
        *,
        labels: LabelPair | None = None,
        feature_names: Sequence[str] | None = None,
    ) -> None:
        if labels not in {None, (-1, 1), (0, 1)}:
            raise ValueError(f"labels must be (-1, 1), (0, 1) or (False, True), got {labels}")
        names = None if feature_names is None else tuple(feature_names)
        w = validate_vector(w, "w", len(names) if names else None)
        vars(self).update(w=w, b=convert_to_fraction(b, "b"), labels=labels, feature_names=names)

    def __iter__(self) -> Iterator[Any]:  # a list, and then a fraction
        return iter((self.w, self.b))

    def __hash__(self) -> int:
        return self._first_hash

    @cached_property
    def _first_hash(self) -> int:
        """`w` is a list, but a model that is in a set must stay findable."""
        return hash(tuple(self.theta))

    def __repr__(self) -> str:
        w = ", ".join(map(format_literal, self.w))
        labels = "" if self.labels in {None, (-1, 1)} else f", labels={self.labels}"
        return f"Model(w=[{w}], b={format_literal(self.b)}{labels})"

    @property
    def theta(self) -> list[Fraction]:
        """θ = (w, b), as one vector."""
        return [*self.w, self.b]

    def score(self, x: Row) -> Fraction:
        """w·x + b."""
        return spec.score(self.w, self.b, self._validate_row(x))

    def predict(self, x: Row) -> int:
        """The positive label when the score is at least 0, else the negative one."""
        negative, positive = self.labels or (-1, 1)
        return positive if spec.predict(self.w, self.b, self._validate_row(x)) > 0 else negative

    def predict_rows(self, X: Rows) -> list[int]:
        """`predict` for each row. A frame's columns are matched to `feature_names`.

        >>> Model([1], -2).predict_rows([[1], [2], [3]])
        [-1, 1, 1]
        """
        negative, positive = self.labels or (-1, 1)
        signs = predict_signs(
            self, validate_dataset(frames.select_columns(X, self.feature_names), None)
        )
        return [positive if sign > 0 else negative for sign in signs]

    def count_errors(self, X: Rows, y: Labels) -> int:
        """The number of rows whose prediction differs from the label."""
        return count_errors(self, validate_dataset(frames.select_columns(X, self.feature_names), y))

    def margin(self, x: Row, y: Number) -> Fraction:
        """y·(w·x + b), with y read as ±1."""
        [sign], _ = convert_to_signs([y])
        return spec.margin(self.w, self.b, self._validate_row(x), sign)

    def loss(self, x: Row, y: Number) -> Fraction:
        """max(0, -margin)."""
        [sign], _ = convert_to_signs([y])
        return spec.loss(self.w, self.b, self._validate_row(x), sign)

    def geometric_margin(self, x: Row, y: Number) -> GeometricMargin:
        """The signed distance margin / ‖w‖ to the boundary.

        >>> Model([3, 4], 0).geometric_margin([1, 1], -1)
        GeometricMargin(sign=-1, square=Fraction(49, 25))
        """
        margin = self.margin(x, y)
        if not any(self.w):
            raise ValueError("w is zero, so there is no boundary to measure from")
        return GeometricMargin((margin > 0) - (margin < 0), margin**2 / spec.dot(self.w, self.w))

    def update(self, x: Row, y: Number, eta: Number = 1) -> Model:
        """The model after one update on (x, y), whether or not training would make it."""
        return self._apply_rule(spec.update, x, y, eta)

    def learn(self, x: Row, y: Number, eta: Number = 1) -> Model:
        """The model after one visit to (x, y): online training, with no stored data.

        >>> model = Model([0], 0)
        >>> for x, y in [([2], 1), ([5], 1), ([0], 0)]:
        ...     model = model.learn(x, y)
        >>> model
        Model(w=[2], b=0, labels=(0, 1))
        """
        return self._apply_rule(spec.step, x, y, eta)

    def _apply_rule(
        self,
        rule: Callable[..., tuple[spec.Vector, Fraction] | spec.Visit],
        x: Row,
        y: Number,
        eta: Number,
    ) -> Model:
        [sign], labels = convert_to_signs([y])
        if sign < 0 and self.labels not in {None, labels}:
            raise ValueError(
                f"y: {y} mixes -1 and 0, as this model was trained with labels {self.labels}. "
                "Model(model.w, model.b) has no labels"
            )
        result = rule(self.w, self.b, self._validate_row(x), sign, validate_positive(eta, "eta"))
        w, b = result[:2]
        return Model(w, b, labels=self.labels or labels, feature_names=self.feature_names)

    def _validate_row(self, x: Row) -> list[Fraction]:
        return validate_vector(frames.order_entries(x, self.feature_names), "x", len(self.w))


def validate_model(model: Model, dataset: Dataset, parameter_name: str) -> Model:
    """Return a copy of `model` with the labels and the column order of `dataset`."""
    if not isinstance(model, Model):
        raise TypeError(f"{parameter_name} must be a Model(w, b), got {type(model).__name__}")
    if len(model.w) != dataset.feature_count:
        weights = format_count(len(model.w), "weight")
        features = format_count(dataset.feature_count, "feature")
        raise ValueError(f"{parameter_name} has {weights} but X has {features}")
    w = model.w
    names = dataset.feature_names
    if names and model.feature_names and set(names) == set(model.feature_names):
        weight_by_name = dict(zip(model.feature_names, w, strict=True))
        w = [weight_by_name[name] for name in names]
    return Model(w, model.b, labels=dataset.labels or model.labels, feature_names=names)


def validate_start(start: Model | None, dataset: Dataset) -> list[Fraction]:
    """Return the initial θ, which is zero by default."""
    start = Model([0] * dataset.feature_count, 0) if start is None else start
    return validate_model(start, dataset, "start").theta


def build_model(theta: ScaledVector, unit: Fraction, template: Model | Dataset) -> Model:
    """Return (w, b) = unit·θ, with the labels and feature names of `template`."""
    *w, b = [Fraction(unit.numerator * value, unit.denominator) for value in theta]
    return Model(w, b, labels=template.labels, feature_names=template.feature_names)


def predict_signs(model: Model, dataset: Dataset) -> list[int]:
    """Return `spec.predict` for each row."""
    theta, _ = clear_denominators(validate_model(model, dataset, "the model").theta)
    examples = zip(dataset.rows, dataset.signs, strict=True)
    return [1 if y * sumprod(theta, z) >= 0 else -1 for z, y in examples]


def count_errors(model: Model, dataset: Dataset) -> int:
    """`Model.count_errors`, on validated data."""
    return sum(map(ne, predict_signs(model, dataset), dataset.signs))

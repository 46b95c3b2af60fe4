"""Mistake bounds, and the certificates that decide whether a separator exists.

Throughout, z = y·(x, 1) and θ = (w, b). Everything is stated in squares, so no
root is ever taken. The arithmetic that decides is in `_internal/certificate_rules.py`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from perceptron_ref import spec
from perceptron_ref._internal import certificate_rules as rules
from perceptron_ref._internal.drawing import Drawable, Scene, format_point, keep_drawable
from perceptron_ref._internal.rationals import (
    IntegerVector,
    clear_denominators,
    convert_to_fraction,
    format_exact,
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
from perceptron_ref._solvers.min_norm_point import find_min_norm_point
from perceptron_ref.model import Model, build_model, validate_model, validate_start

MAX_CERTIFIED_RANK = 1000  # the time grows with the cube of min(rows, features)


def radius_squared(X: Rows) -> Fraction:
    """R², the largest ‖(x, 1)‖².

    >>> radius_squared([[2, 1], [0, -1]])
    Fraction(6, 1)
    """
    dataset = validate_dataset(X, None)
    return rules.compute_radius_squared(dataset.rows, dataset.scale)


def gamma_squared(X: Rows, y: Labels, separator: Model) -> Fraction:
    """γ² of one separator: its least margin, squared, over ‖θ‖².

    >>> gamma_squared([[2, 1], [0, -1], [1, -1], [-1, 2]], [1, -1, -1, 1], Model([1, 3], -1))
    Fraction(9, 11)
    """
    dataset = validate_dataset(X, y)
    u = _validate_separator(separator, dataset)
    return rules.compute_gamma_squared(u, dataset.rows, dataset.scale)


def mistake_bound(
    X: Rows, y: Labels, separator: Model, *, eta: Number = 1, start: Model | None = None
) -> Fraction:
    """The most updates that training can make, in any order, given one separator.

    From zero this is R²/γ², whatever `eta` is. It holds for the batch rule and the
    0/1 trick too.

    >>> mistake_bound([[2, 1], [0, -1], [1, -1], [-1, 2]], [1, -1, -1, 1], Model([1, 3], -1))
    Fraction(22, 3)
    """
    dataset = validate_dataset(X, y)
    theta = validate_start(start, dataset)
    u = _validate_separator(separator, dataset)
    rate = validate_positive(eta, "eta")
    return rules.compute_mistake_bound(theta, u, dataset.rows, dataset.scale, rate)


def _validate_separator(separator: Model, dataset: Dataset) -> IntegerVector:
    """Return a positive multiple of the separator's θ, in integers."""
    u, scale = clear_denominators(validate_model(separator, dataset, "separator").theta)
    for index, z in enumerate(dataset.rows):
        margin = sumprod(u, z)
        if margin <= 0:
            raise ValueError(
                f"the separator does not separate: row {index} has margin "
                f"{format_exact(Fraction(margin, scale * dataset.scale))}, "
                "and every margin must be positive"
            )
    return u


@dataclass(frozen=True, repr=False)
class Separable(Drawable):
    """The best separator, with its proof.

    `model` is p = Σ coefficients[i]·zᵢ, a convex combination with p·z >= p·p on every
    row. So `gamma_squared` is p·p, and `max_updates` = ⌊R²/γ²⌋ holds from zero.
    """

    model: Model
    gamma_squared: Fraction
    radius_squared: Fraction
    max_updates: int
    coefficients: dict[int, Fraction]

    def __repr__(self) -> str:
        return (
            f"<Separable: {self.model}, gamma_squared={format_literal(self.gamma_squared)}, "
            f"radius_squared={format_literal(self.radius_squared)}, "
            f"max_updates={format_ratio(self.max_updates)}, "
            f"coefficients={_format_coefficients(self.coefficients)}>"
        )

    def build_scene(self, dataset: Dataset) -> Scene:
        """Describe the plot."""
        theta = validate_model(self.model, dataset, "result").theta
        return Scene("Separable: the best separator", theta, support=self.coefficients)


@dataclass(frozen=True, repr=False)
class Inseparable(Drawable):
    """Proof that no separator exists: Σ coefficients[i]·zᵢ = 0, a convex combination."""

    coefficients: dict[int, Fraction]

    def __repr__(self) -> str:
        return f"<Inseparable: coefficients={_format_coefficients(self.coefficients)}>"

    def build_scene(self, dataset: Dataset) -> Scene:
        """Describe the plot."""
        point = compute_hull_intersection(self, dataset)
        title = f"Inseparable: rows of both classes average to {format_point(point)}"
        return Scene(title, support=self.coefficients, intersection=point)


type Certificate = Separable | Inseparable


def _format_coefficients(coefficients: dict[int, Fraction]) -> str:
    items = (
        f"{row}: {format_literal(value) if isinstance(value, Fraction) else value}"
        for row, value in coefficients.items()
    )
    return "{" + ", ".join(items) + "}"


def certify(X: Rows, y: Labels) -> Separable | Inseparable:
    """The best separator, or proof that there is none. `verify` has accepted either.

    >>> certify([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    <Inseparable: coefficients={0: 0.25, 1: 0.25, 2: 0.25, 3: 0.25}>
    """
    return certify_dataset(validate_dataset(X, y))


def certify_dataset(
    dataset: Dataset, on_progress: Callable[[int], None] | None = None
) -> Certificate:
    """`certify`, on validated data. `on_progress` receives the number of supporting rows."""
    if min(len(dataset.rows), dataset.feature_count) > MAX_CERTIFIED_RANK:
        raise ValueError(
            f"certify has a limit of {MAX_CERTIFIED_RANK:,} features, unless there are at most "
            f"as many rows; got {len(dataset.rows):,} rows of {dataset.feature_count:,} features"
        )
    coefficients, point, denominator = find_min_norm_point(dataset.rows, on_progress)
    certificate: Certificate = Inseparable(coefficients, dataset=keep_drawable(dataset))
    if any(point):
        unit = Fraction(1, denominator * dataset.scale)
        gamma_squared = unit * unit * sumprod(point, point)
        radius_squared = rules.compute_radius_squared(dataset.rows, dataset.scale)
        model = build_model(point, unit, dataset)
        certificate = Separable(
            model,
            gamma_squared,
            radius_squared,
            radius_squared // gamma_squared,
            coefficients,
            dataset=certificate.dataset,
        )
    if not verify_certificate(certificate, dataset):
        raise AssertionError("the search gave a false certificate: a bug in perceptron_ref")
    return certificate


def verify(certificate: Separable | Inseparable, X: Rows, y: Labels) -> bool:
    """Whether every claim of the certificate is true of this data.

    >>> certificate = Inseparable({0: Fraction(1, 2), 1: Fraction(1, 2)})
    >>> verify(certificate, [[7], [7]], [1, -1]), verify(certificate, [[7], [8]], [1, -1])
    (True, False)
    """
    if not isinstance(certificate, (Separable, Inseparable)):
        raise TypeError(f"expected a Separable or an Inseparable, got {type(certificate).__name__}")
    return verify_certificate(certificate, validate_dataset(X, y))


def verify_certificate(certificate: Certificate, dataset: Dataset) -> bool:
    """`verify`, on validated data. A certificate with a malformed field is false."""
    try:
        items = dict(certificate.coefficients).items()
        support = [dataset.rows[validate_integer(row, "row")] for row, _ in items]
        weights, total = clear_denominators(convert_to_fraction(c, "coefficient") for _, c in items)
        combination = weights, total, support, [0] * (dataset.feature_count + 1)
        if isinstance(certificate, Inseparable):
            return rules.proves_inseparable(*combination)
        theta = validate_model(certificate.model, dataset, "model").theta
        claims = certificate.gamma_squared, certificate.radius_squared, certificate.max_updates
        numbers = [convert_to_fraction(claim, "certificate") for claim in claims]
    except TypeError, ValueError, IndexError:
        return False
    return rules.proves_separable(*combination, dataset.rows, dataset.scale, theta, *numbers)


def compute_hull_intersection(certificate: Inseparable, dataset: Dataset) -> list[Fraction]:
    """Return the weighted mean of the certificate's positive rows, and so of its negative rows."""
    point: spec.Vector = [Fraction(0)] * dataset.feature_count
    for row, coefficient in certificate.coefficients.items():
        point = spec.add_scaled(point, Fraction(coefficient), dataset.get_features(row))
    return list(point)

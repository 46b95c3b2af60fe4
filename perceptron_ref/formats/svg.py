"""Plots of data with one or two features, as SVG text."""

from perceptron_ref._internal.drawing import MAX_FEATURES, Drawable, Scene, draw_scene
from perceptron_ref._internal.text import format_count
from perceptron_ref._internal.validation import Dataset, Labels, Rows, validate_dataset
from perceptron_ref.bounds import Inseparable, Separable, verify_certificate
from perceptron_ref.model import Model, validate_model
from perceptron_ref.training import Run

type Result = Model | Run | Separable | Inseparable | None


def render_svg(X: Rows, y: Labels, result: Result = None) -> str:
    """Draw data with one or two features, and a model, a run or a certificate on it.

    >>> render_svg([[1], [2]], [-1, 1], Model([2], -3))[:4]
    '<svg'
    """
    return render_dataset(validate_dataset(X, y), result)


def validate_drawable(dataset: Dataset) -> None:
    """Refuse data that has too many features."""
    if dataset.feature_count > MAX_FEATURES:
        raise ValueError(
            f"a plot needs one or two features, but the data has {dataset.feature_count}"
        )


def render_dataset(dataset: Dataset, result: Result) -> str:
    """`render_svg`, on validated data."""
    validate_drawable(dataset)
    if result is None or isinstance(result, Model):
        theta = validate_model(result, dataset, "result").theta if result else None
        return draw_scene(dataset, Scene(format_count(len(dataset.rows), "row"), theta))
    if not isinstance(result, Drawable):
        raise TypeError(f"result must be a Model, Run or certificate, got {type(result).__name__}")
    if not isinstance(result, Run) and not verify_certificate(result, dataset):
        raise ValueError("result is not a valid certificate for X and y")
    return draw_scene(dataset, result.build_scene(dataset))

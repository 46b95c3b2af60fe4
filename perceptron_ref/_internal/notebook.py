"""Rich display of runs and certificates, by IPython's `_repr_svg_` convention."""

lazy from collections.abc import Callable
lazy from typing import Any, Self

lazy from perceptron_ref._internal.validation import Dataset

MAX_DISPLAYED_ROWS = 2000  # a result keeps its data alive only up to this size


class SvgDisplay:
    """A result that a notebook draws together with its data."""

    # The package's __init__ assigns this, so that the library does not import `formats`.
    render: Callable[[Dataset, Any], str]

    def _attach_dataset(self, dataset: Dataset) -> Self:
        if dataset.feature_count <= 2 and len(dataset.rows) <= MAX_DISPLAYED_ROWS:
            vars(self)["_dataset"] = dataset
        return self

    def _repr_svg_(self) -> str | None:
        dataset = vars(self).get("_dataset")
        return None if dataset is None else type(self).render(dataset, self)

    def __getstate__(self) -> dict[str, object]:
        """A pickled result does not contain the data."""
        return {name: value for name, value in vars(self).items() if name != "_dataset"}

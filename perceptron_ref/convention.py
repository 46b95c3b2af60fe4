"""Each accepted way to differ from `spec.py`, defined once.

Training, tracing, checking and `audit` all call the methods of `Convention`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from typing import Literal, get_args
lazy from random import Random

from perceptron_ref import spec
from perceptron_ref._internal.rationals import (
    Exact,
    convert_to_fraction,
    format_exact,
    format_literal,
)
from perceptron_ref._internal.validation import (
    LabelPair,
    Number,
    validate_integer,
    validate_positive,
)
from perceptron_ref.spec import Vector

type TieRule = Literal["both", "negative", "positive", "none"]
type Order = Literal["given", "shuffled", "restart", "repeat", "random-mistake", "batch"]
type Start = Literal["zero", "random"]
type Averaging = Literal[None, "until-converged", "all-epochs"]
type Epochs = Literal["argument", "until-converged"] | int

TIE_RULES: tuple[TieRule, ...] = get_args(TieRule.__value__)
ORDERS: tuple[Order, ...] = get_args(Order.__value__)
AVERAGINGS: tuple[Averaging, ...] = get_args(Averaging.__value__)
LABEL_PAIRS = (-1, 1), (0, 1)
# Each random order, and the fixed order that is one of its possible runs.
RANDOM_TO_FIXED_ORDER: frozendict[Order, Order] = frozendict(
    {"shuffled": "given", "random-mistake": "restart"}
)
_CHOICES: frozendict[str, tuple[object, ...]] = frozendict(
    tie_rule=TIE_RULES,
    order=ORDERS,
    start=get_args(Start.__value__),
    averaging=AVERAGINGS,
    labels=LABEL_PAIRS,
)


@dataclass(frozen=True, init=False, repr=False)
class Convention:
    """How an implementation differs from `spec.py`. `Convention()` is `spec.py` itself.

    >>> Convention(tie_rule="negative", step_scale=2)
    Convention(tie_rule='negative', step_scale=2)
    """

    tie_rule: TieRule
    step_scale: Fraction
    bias_scale: Fraction
    fixed_eta: Fraction | None
    order: Order
    start: Start
    averaging: Averaging
    epochs: Epochs
    labels: LabelPair

    def __init__(
        self,
        tie_rule: TieRule = "both",
        step_scale: Number = 1,
        bias_scale: Number = 1,
        fixed_eta: Number | None = None,
        order: Order = "given",
        start: Start = "zero",
        averaging: Averaging = None,
        epochs: Epochs = "argument",
        labels: LabelPair = (-1, 1),
    ) -> None:
        if not isinstance(epochs, str):
            epochs = validate_integer(epochs, "epochs", minimum=1)
        elif epochs not in {"argument", "until-converged"}:
            raise ValueError(
                f"epochs must be 'argument', 'until-converged' or an integer, got {epochs!r}"
            )
        vars(self).update(
            tie_rule=tie_rule,
            step_scale=validate_positive(step_scale, "step_scale"),
            bias_scale=convert_to_fraction(bias_scale, "bias_scale"),
            fixed_eta=None if fixed_eta is None else validate_positive(fixed_eta, "fixed_eta"),
            order=order,
            start=start,
            averaging=averaging,
            epochs=epochs,
            labels=tuple(labels) if isinstance(labels, list) else labels,
        )
        if self.bias_scale < 0:
            raise ValueError(f"bias_scale must be at least 0, got {format_exact(self.bias_scale)}")
        for name, choices in _CHOICES.items():
            value = getattr(self, name)
            if value not in choices:
                accepted = ", ".join(map(repr, choices))
                raise ValueError(f"{name} must be one of {accepted}; got {value!r}")

    def __repr__(self) -> str:
        arguments = (
            f"{name}={format_literal(value) if isinstance(value, Fraction) else repr(value)}"
            for name, value in self.get_differences().items()
        )
        return f"Convention({', '.join(arguments)})"

    def get_differences(self) -> dict[str, object]:
        """Return the fields that differ from `spec.py`."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value != getattr(DEFAULT, name)}

    @property
    def has_random_order(self) -> bool:
        """Whether the order of the visits depends on a seed."""
        return self.order in RANDOM_TO_FIXED_ORDER

    @property
    def never_updates(self) -> bool:
        """Whether training stays at zero, which hides every other field."""
        return self.start == "zero" and self.tie_rule == "none"

    def fix_order(self) -> Convention:
        """Return the convention with a random order replaced by its fixed one."""
        return replace(self, order=RANDOM_TO_FIXED_ORDER.get(self.order, self.order))

    def get_step_size(self, eta: Fraction) -> Fraction:
        """Return the factor of y·x in an update."""
        return self.step_scale * (self.fixed_eta or eta)

    def get_epoch_limit(self, max_epochs: int) -> int:
        """Return the most epochs that training runs."""
        return min(self.epochs, max_epochs) if isinstance(self.epochs, int) else max_epochs

    def generate_start(self, feature_count: int, rng: Random) -> list[Fraction]:
        """Return θ before training: zero, or multiples of 0.001 between -1 and 1."""
        if self.start == "zero":
            return [Fraction(0)] * (feature_count + 1)
        return [Fraction(rng.randint(-1000, 1000), 1000) for _ in range(feature_count + 1)]

    def schedule_rows(
        self, row_count: int, find_mistakes: Callable[[], Iterator[int]], rng: Random
    ) -> Sequence[int]:
        """Return the row indexes that the next epoch visits.

        `find_mistakes()` yields the rows on which the current weights would update.
        """
        if self.order == "shuffled":
            return rng.sample(range(row_count), row_count)
        if self.order == "restart":
            return range(next(find_mistakes(), row_count - 1) + 1)
        mistakes = list(find_mistakes()) if self.order == "random-mistake" else []
        return [rng.choice(mistakes)] if mistakes else range(row_count)

    def is_mistake(self, margin: Exact | float, y: int) -> bool:
        """Whether a row with this margin and label updates."""
        if margin == 0:
            return self.tie_rule in ("both", "positive" if y > 0 else "negative")
        return margin < 0

    def count_updates(self, margin: Exact | float, y: int, gain: Exact | float) -> int:
        """Return the updates in one visit, where each adds `gain` to the row's margin."""
        if not self.is_mistake(margin, y):
            return 0
        if self.order != "repeat" or gain <= 0:
            return 1
        count = -int(margin // gain)  # the fewest that make the margin at least 0
        return count + self.is_mistake(margin + count * gain, y)

    def update(
        self, w: Vector, b: Fraction, x: Vector, y: int, step_size: Fraction
    ) -> tuple[Vector, Fraction]:
        """`spec.update`, with the bias step multiplied by `bias_scale`."""
        return spec.add_scaled(w, step_size * y, x), b + self.bias_scale * step_size * y


DEFAULT = Convention()


def validate_convention(convention: Convention | None) -> Convention:
    """Return `convention`, or the default for None."""
    if convention is not None and not isinstance(convention, Convention):
        raise TypeError(f"convention must be a Convention, got {type(convention).__name__}")
    return convention or DEFAULT

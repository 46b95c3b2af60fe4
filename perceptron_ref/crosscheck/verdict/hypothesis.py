"""A claim about an implementation: a convention, and at most one fault."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from typing import NamedTuple

from perceptron_ref.convention import DEFAULT, Convention
from perceptron_ref.crosscheck.cases import Case

type Real = float | Fraction  # a simulation has floats, and a log may be exact
type Vector = Sequence[Real]


class StopRule(Enum):
    """How a run ends, apart from convergence."""

    EPOCH_LIMIT = auto()
    VISIT_LIMIT = auto()  # after epochs × rows visits
    ANY_EPOCH = auto()


def _keep_value[T](value: T, *_: object) -> T:
    return value


@dataclass(frozen=True, eq=False)
class Fault:
    """One form of a cause. Each field replaces one part of a correct run, on rows z = y·(x, 1)."""

    name: str
    detail: str = ""
    change_case: Callable[[Case], Case] = _keep_value
    change_start: Callable[[Vector, Case], Vector] = _keep_value
    change_scored_row: Callable[[Vector], Vector] = _keep_value
    change_margin: Callable[[Real, int], Real] | None = None  # margin, y
    change_step: Callable[[Vector, Vector], Vector] = _keep_value  # step, z
    apply_step: Callable[[Vector, Vector, Real], Vector] | None = None  # θ, step, margin
    get_epoch_divisor: Callable[[int, int], int] | None = None  # updates, rows
    stop_rule: StopRule = StopRule.EPOCH_LIMIT
    change_mean: Callable[[Vector, Vector, Vector, int], Vector] = _keep_value  # θ₀, last θ, visits
    change_result: Callable[[Vector], Vector] = _keep_value  # a signed permutation
    restore_result: Callable[[Vector], Vector] = _keep_value  # its inverse

    def __bool__(self) -> bool:
        return bool(self.name)

    @property
    def is_in_step(self) -> bool:
        """Whether it changes what a single visit does."""
        parts = self.change_scored_row, self.change_margin, self.change_step, self.apply_step
        return any(part not in {_keep_value, None} for part in parts)


NO_FAULT = Fault("")


class Hypothesis(NamedTuple):
    """The code follows `convention`, except for `fault`."""

    convention: Convention = DEFAULT
    fault: Fault = NO_FAULT

    def compute_step(self, z: Vector, step_size: Real, bias_scale: Real) -> Vector:
        """Return what an update on z adds to θ."""
        step = [step_size * value for value in z]
        step[-1] *= bias_scale
        return self.fault.change_step(step, z)

"""An implementation, together with the behavior that it is compared with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil, log2
from typing import Any, NamedTuple

from perceptron_ref._internal.rationals import sumprod
from perceptron_ref.convention import DEFAULT, Convention
from perceptron_ref.crosscheck.adapters import Subject
from perceptron_ref.crosscheck.cases import Case, all_cases, build_star
from perceptron_ref.crosscheck.faults import Fault
from perceptron_ref.crosscheck.invocation import Reply, SubjectError
from perceptron_ref.crosscheck.simulation import compute_expectation
from perceptron_ref.crosscheck.tolerance import Expectation

AMPLIFICATION = 2**14  # a step is made this many times larger than a random start
START_BOUND_FACTOR = 8  # a start bound is this multiple of the largest start observed
MAX_BUILTIN_VISITS = 300_000  # rows × epochs, for code with a built-in epoch count

type Reference = Callable[[Case], Expectation | None]


class Profile(NamedTuple):
    """What is measured even when the convention is declared."""

    print_error: float = 0.0
    weight_bound: float = 0.0  # on the initial w
    bias_bound: float = 0.0  # on the initial b
    ignores_eta: bool = False
    first_step: float = 1.0  # step_scale, from a single update, which few faults distort


@dataclass(frozen=True)
class Baseline:
    """The claim that `subject` has this convention and these faults, or equals `reference`."""

    subject: Subject
    profile: Profile
    convention: Convention = DEFAULT
    faults: tuple[Fault, ...] = ()
    reference: Reference | None = None

    @property
    def name(self) -> str:
        """What a report calls it."""
        if self.reference:
            return "the reference"
        return "the specification" if self.convention == DEFAULT else "its convention"

    @property
    def is_exact(self) -> bool:
        """Whether `train` gives the one expected result."""
        return self.convention.is_deterministic and not self.faults and not self.reference

    @property
    def start_bounds(self) -> tuple[float, float]:
        """The bounds on the initial w and b."""
        if self.convention.start == "zero" or self.reference:
            return 0.0, 0.0
        return self.profile.weight_bound, self.profile.bias_bound

    def replace_fields(self, **fields: Any) -> Baseline:
        """Return the baseline with these fields of the convention changed."""
        return replace(self, convention=replace(self.convention, **fields))

    def get_step_size(self, eta: float = 1) -> float:
        """Return the factor of y·x in an update."""
        return float(self.convention.get_step_size(Fraction(eta)))

    def run_cases(self, cases: Sequence[Case], timeout: float | None = None) -> list[Reply]:
        """Return a new reply for each case."""
        return self.subject.run_cases(cases, self.convention.labels, timeout)

    def get_replies(self, cases: Sequence[Case]) -> list[Reply]:
        """Return the latest reply for each case."""
        return self.subject.get_replies(cases, self.convention.labels)

    def get_theta(self, case: Case) -> list[float] | None:
        """Return the result, or None if the code refuses the case, as it may with one class."""
        try:
            [reply] = self.get_replies([case])
        except SubjectError:
            return None
        return None if reply.error else reply.theta

    def get_expectation(self, case: Case) -> Expectation | None:
        """Return the results that `case` accepts, or None if it is unsuitable."""
        if self.reference:
            return self.reference(case)
        return compute_expectation(case, self.convention, self.faults, self.start_bounds)

    def omits_case(self, case: Case) -> bool:
        """Whether the case is unsuitable only because of the faults."""
        if not self.faults or self.get_expectation(case):
            return False
        return bool(replace(self, faults=()).get_expectation(case))

    def accepts(self, expectation: Expectation, theta: Sequence[float] | None) -> bool:
        """Whether θ is an expected result, to the precision that the code prints."""
        return expectation.accepts(theta, self.profile.print_error)

    def can_be_start(self, theta: Sequence[float] | None) -> bool:
        """Whether θ is within the bounds of a random start."""
        if not theta or not any(theta):
            return False
        *w, b = map(abs, theta)
        return max(w) <= self.start_bounds[0] and b <= self.start_bounds[1]

    def is_untrained(self, case: Case, theta: Sequence[float] | None) -> bool:
        """Whether θ can be a random start that already separates the rows."""
        if not theta or not self.can_be_start(theta):
            return False
        slack = 1e-5 * max(self.start_bounds)  # for a printed start
        return all(sumprod(theta, z) >= -slack * max(map(abs, z)) for z in case.signed_rows)

    def amplify_case(self, case: Case) -> Case:
        """Scale eta, or X if eta is ignored, so that a random start is negligible beside a step."""
        if not (bound := max(self.start_bounds)):
            return case
        factor = 2.0 ** max(0, ceil(log2(AMPLIFICATION * bound / self.get_step_size())))
        if self.convention.fixed_eta is None:
            return replace(case, eta=case.eta * factor)
        return replace(case, X=tuple(tuple(factor * value for value in x) for x in case.X))

    def list_separable_cases(self, actual: Convention) -> list[Case]:
        """Return short cases on which code with the `actual` bias step converges."""
        plain = Convention(bias_scale=actual.bias_scale, epochs="until-converged")
        cases = [case for case in self.list_cases() if case.cost < 2000 and case.eta >= 0.25]
        return [case for case in cases if compute_expectation(case, plain)]

    def list_cases(self) -> list[Case]:
        """Return the built-in cases, adapted to the convention. Some may still be unsuitable."""
        cases, epochs = all_cases(), "argument" if self.reference else self.convention.epochs
        if epochs != "argument":
            # A star converges after a third as many updates as its long row is long.
            cases = [c for c in cases if c.epochs and (c.kind != "star" or max(c.X)[0] <= 2**14)]
        if isinstance(epochs, int):
            stars = (
                build_star(1, 1, 0, min(epochs, 20_000) + 8),
                build_star(1, 36, 18, min(epochs, 500)),
            )
            cases = [case for case in cases if len(case.X) <= max(40, MAX_BUILTIN_VISITS // epochs)]
            cases = [*cases, *(replace(star, epochs=3) for star in stars)]
        if any(self.start_bounds):
            cases = [self.amplify_case(case) for case in cases if case.eta >= 0.25]
        return cases

"""A subject, together with the behavior that it is compared with."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

from perceptron_ref.convention import DEFAULT, Convention
from perceptron_ref.crosscheck.cases import Case
from perceptron_ref.crosscheck.subject.calls import Subject
from perceptron_ref.crosscheck.subject.invocation import Theta
from perceptron_ref.crosscheck.verdict.float_run import FloatRun, UnsuitableCaseError
from perceptron_ref.crosscheck.verdict.hypothesis import NO_FAULT, Fault, Hypothesis
from perceptron_ref.crosscheck.verdict.intervals import CountBounds, is_linear
from perceptron_ref.crosscheck.verdict.search import MAX_SHUFFLED_ROWS, OutcomeSearch
from perceptron_ref.crosscheck.verdict.start import Profile
from perceptron_ref.crosscheck.verdict.tolerance import Outcome, Precision

type Reference = Callable[[Case], list[Outcome]]


@lru_cache(4096)
def list_outcomes(
    case: Case, hypothesis: Hypothesis, start: Theta, precision: Precision
) -> list[Outcome]:
    """Return the results that the hypothesis permits, or none if the case is unsuitable."""
    try:
        run = FloatRun(case, hypothesis, start, precision)
        is_shuffled = hypothesis.convention.order == "shuffled"
        if is_shuffled and case.is_structured and run.max_epochs and is_linear(run):
            return CountBounds(run).list_outcomes()
        return OutcomeSearch(run).list_outcomes()
    except UnsuitableCaseError, OverflowError:
        return []


@dataclass(frozen=True)
class Baseline:
    """The claim that the subject has this convention and fault, or equals `reference`."""

    profile: Profile
    convention: Convention = DEFAULT
    fault: Fault = NO_FAULT
    reference: Reference | None = None

    @property
    def subject(self) -> Subject:
        """The code that is compared."""
        return self.profile.subject

    @property
    def name(self) -> str:
        """What a report calls it."""
        if self.reference:
            return "the reference"
        return "the specification" if self.convention == DEFAULT else "its convention"

    @property
    def has_exact_run(self) -> bool:
        """Whether `train` gives the one expected result."""
        return not (self.convention.has_random_order or self.fault or self.reference)

    def get_start(self, case: Case) -> Theta:
        """Return the measured start, if the convention has one, and otherwise zero."""
        if self.convention.start == "zero":
            return (0.0,) * (case.feature_count + 1)
        return self.profile.get_start(case)

    def list_outcomes(self, case: Case) -> list[Outcome]:
        """Return the accepted results, or none if the case is unsuitable."""
        if self.reference:
            return self.reference(case)
        is_listable = case.is_structured or len(case.X) <= MAX_SHUFFLED_ROWS
        if self.convention.order == "shuffled" and not is_listable:
            return []  # measuring the start would cost calls
        hypothesis = Hypothesis(self.convention, self.fault)
        return list_outcomes(case, hypothesis, self.get_start(case), self.profile.precision)

    def accepts(self, case: Case, theta: Theta | None) -> bool:
        """Whether θ is an accepted result."""
        outcomes = self.list_outcomes(case)
        return any(outcome.accepts(theta, self.profile.precision) for outcome in outcomes)

    def evaluate_case(self, case: Case) -> bool | None:
        """Return whether the subject's result is accepted, or None if nothing was compared."""
        if not self.list_outcomes(case):
            return None
        theta = self.subject.get_theta(case)
        if not theta and not case.epochs:  # code may refuse epochs=0, as scikit-learn does
            return None
        return self.accepts(case, theta)

    def omits_case(self, case: Case) -> bool:
        """Whether the case is unsuitable only because of the fault."""
        if not self.fault or self.list_outcomes(case):
            return False
        return bool(replace(self, fault=NO_FAULT).list_outcomes(case))

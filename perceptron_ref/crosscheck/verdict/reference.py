"""A course's own solution as the source of expected results."""

from dataclasses import replace
from fractions import Fraction
from functools import cache

from perceptron_ref.crosscheck.cases import Case
from perceptron_ref.crosscheck.subject.invocation import SubjectError
from perceptron_ref.crosscheck.verdict.baseline import Baseline, Reference
from perceptron_ref.crosscheck.verdict.float_run import has_exact_steps
from perceptron_ref.crosscheck.verdict.hypothesis import NO_FAULT
from perceptron_ref.crosscheck.verdict.selection import generate_cases
from perceptron_ref.crosscheck.verdict.tolerance import Outcome, bound_error

MAX_STEP_SHARE = 1 / 16  # a tolerance must stay well below the difference of one update


def build_reference(solution: Baseline) -> Reference:
    """Return the solution's results. Its convention decides which cases are suitable."""
    subject = solution.subject
    convention = solution.convention
    is_exact = has_exact_steps(convention) and convention.start == "zero"
    order = "given" if convention.has_random_order else convention.order
    plain = replace(solution, convention=replace(convention, order=order), fault=NO_FAULT)

    def is_suitable(case: Case) -> bool:
        """A reference fixes its random choices, so only ties and termination limit the cases."""
        always_ends = convention.epochs != "until-converged" and order != "repeat"
        return (is_exact and always_ends) or len(plain.list_outcomes(case)) == 1

    @cache
    def list_outcomes(case: Case) -> list[Outcome]:
        theta = subject.get_theta(case) if is_suitable(case) else None
        if not theta:
            return []
        error = 0.0
        # Equal steps give equal results, except that a mean can be summed in several ways.
        if convention.averaging or not is_exact:
            step = float(convention.get_step_size(Fraction(case.eta)))
            size = max(map(abs, theta)) + step * max(max(map(abs, x)) for x in case.X)
            epochs = convention.epochs if isinstance(convention.epochs, int) else case.epochs
            error = min(bound_error(size, len(case.X) * epochs), MAX_STEP_SHARE * step)
        bound_print_error = solution.profile.precision.bound_print_error
        return [Outcome(theta, [error + bound_print_error(value) for value in theta])]

    cases = [case for case in generate_cases(solution) if case.epochs and is_suitable(case)]
    subject.prefetch_replies(cases)
    for case in cases:
        if error := subject.get_reply(case).error:
            raise SubjectError(error)
    small = [case for case in cases if case.is_small]
    if subject.run_cases(small) != list(map(subject.get_reply, small)):
        raise ValueError(
            "reference is not deterministic: two calls with the same input gave different "
            f"weights. Seed it inside each call, or pass convention={convention} instead"
        )
    return list_outcomes

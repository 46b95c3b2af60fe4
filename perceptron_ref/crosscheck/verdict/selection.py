"""The cases that a baseline requires: the built-in ones, adapted to its epochs and its start."""

from array import array
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from math import copysign
from random import Random

from perceptron_ref._internal.rationals import sumprod
from perceptron_ref.convention import Epochs
from perceptron_ref.crosscheck import cases as builtin
from perceptron_ref.crosscheck.cases import Case, all_cases, build_case, build_star
from perceptron_ref.crosscheck.verdict.baseline import Baseline

# Code with a built-in epoch count runs that long on every case, so it gets fewer rows.
MAX_CASE_VISITS = 12_000
MAX_STAR_VISITS = 100_000
MIN_STAR_ROWS = 63
STAR_DISTINCT_ROWS = 3
MAX_TRIAL_VISITS = 200  # a longer case is inseparable, or costs much to find separable
# Under order="repeat" a star converges in one epoch, but this takes about 2,048.
SLOW_PAIR = build_case([[2047, 1], [2048, 0]], [-1, 1], 1, 4096)
BOUNDARY_MARGINS = 2**-13, 2**-36  # visible in float32, and in float64
ORTHOGONAL_LENGTH = 2**30  # the start's w then outweighs b in every first decision


@lru_cache(16)
def list_fixed_cases(epochs: Epochs, feature_count: int | None) -> list[Case]:
    """Return the cases that do not depend on the start, cheapest first."""
    cases = list(all_cases())
    if feature_count:
        rng = Random(feature_count)
        cases += builtin.generate_wide_cases(rng, feature_count)
        for row_count, epoch_count in (feature_count + 1, 3), (151, 25 // feature_count + 1):
            shape = row_count, feature_count
            cases.append(
                builtin.generate_random_case(rng, shape, epoch_count, builtin.NONZERO, 0.1)
            )
    if epochs != "argument":  # cases that differ only in `epochs` are then one case
        cases = list({replace(case, epochs=0): case for case in cases if case.epochs}.values())
    if epochs == "until-converged":
        cases = [case for case in cases if len(case.X) * case.epochs <= MAX_TRIAL_VISITS]
        cases = [case for case in cases if not _is_star(case)]
        for long_count, short_count, length in (1, 1, 8192), (1, 62, 1024), (254, 1, 64):
            cases.append(build_star(long_count, short_count, length // short_count, length))
        cases.append(SLOW_PAIR)
    elif isinstance(epochs, int):
        cases = [c for c in cases if len(c.X) * epochs <= MAX_CASE_VISITS and not _is_star(c)]
        max_rows = max(MIN_STAR_ROWS, MAX_STAR_VISITS // epochs)
        shapes = [(1, 1), (1, 14), (1, 62), (1, 254), (262, 1), (1, 2046)]
        cases += [build_star(*shape, epochs) for shape in shapes if sum(shape) <= max_rows]
        cases += builtin.generate_special_stars()
    if feature_count:
        # The first column of a star is enough, since b also counts its updates.
        cases = [c for c in cases if c.feature_count <= feature_count or _is_star(c)]
        cases = [case.resize_rows(feature_count) for case in cases]
    return cases


def _is_star(case: Case) -> bool:
    return case.is_structured and len(set(case.X)) <= STAR_DISTINCT_ROWS


def generate_cases(baseline: Baseline) -> Iterator[Case]:
    """Yield every case. Some may still be unsuitable."""
    cases = list_fixed_cases(baseline.convention.epochs, baseline.subject.feature_count)
    if baseline.convention.start == "random":
        baseline.profile.prefetch_starts(cases)
    for case in cases:
        yield _orient_star(baseline, case) if _is_star(case) else case
    if baseline.convention.start == "random":
        yield from _generate_boundary_cases(baseline)
        yield _build_orthogonal_case(baseline)


def _orient_star(baseline: Baseline, star: Case) -> Case:
    """Return the labeling under which the long row updates at its first visit."""
    z = max(star.signed_rows, key=lambda z: abs(z[0]))
    margin = sumprod(baseline.get_start(star), z)
    return star if baseline.convention.is_mistake(margin, int(z[-1])) else star.negate_labels()


def _generate_boundary_cases(baseline: Baseline) -> Iterator[Case]:
    """Yield two rows just beside the start's boundary: both correct, and then both wrong.

    A feature is a float32, so the second corrects the rounding of the first.
    """
    template = baseline.subject.resize_case(build_case([[0, 0], [0, 0]], [1, -1], 1, 1))
    start = baseline.get_start(template)
    for margin in BOUNDARY_MARGINS:
        rows = []
        for score in margin, -margin:
            x = array("f", template.X[0])
            for index, weight in enumerate(start[:-1][:2]):
                x[index] = weight and (score - sumprod(start, [*x, 1])) / weight
            rows.append(x)
        case = build_case(rows, template.y, 1, 1)
        yield from (case, case.negate_labels())


def _build_orthogonal_case(baseline: Baseline) -> Case:
    """Return many distinct positive rows that the start misclassifies, and a negative zero row.

    Each positive row updates once, in any order. After that, only b changes.
    """
    size = baseline.subject.feature_count or 37
    template = build_case([[0] * size] * (size + 1), [1] * size + [-1], 1, 6)
    X = [list(x) for x in template.X]
    for index, weight in enumerate(baseline.get_start(template)[:-1]):
        X[index][index] = -copysign(ORTHOGONAL_LENGTH, weight)
    return replace(template, X=tuple(map(tuple, X)), is_structured=True)

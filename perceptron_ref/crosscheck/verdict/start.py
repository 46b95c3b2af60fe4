"""Measure the weights that the code starts from, and the precision of its results."""

from collections.abc import Iterable
from functools import lru_cache
from math import pi

from perceptron_ref._internal.validation import LabelPair
from perceptron_ref.crosscheck.cases import Case, build_case
from perceptron_ref.crosscheck.subject.calls import FIRST_PROBE, Subject
from perceptron_ref.crosscheck.subject.invocation import Theta
from perceptron_ref.crosscheck.verdict import tolerance
from perceptron_ref.crosscheck.verdict.float_run import is_short_binary

type Shape = tuple[int, int]  # rows, features

HUGE_FEATURE = 2.0**44
MAX_START = 2.0**20  # any update on a huge row exceeds this, and no intended start does
SAMPLE_SHAPES = (2, 2), (2, 3), (3, 9)
# Code that prints fixed decimals loses the second weight.
PRINT_PROBE = build_case([[1, 2**-100], [-2, -(2**-100)]], [1, -1], 1, 2)
# No update changes the weights of the zero columns.
ZERO_COLUMN_PROBE = FIRST_PROBE.resize_rows(1).resize_rows(4)
REPETITIONS = 6


class KeptWeightsError(Exception):
    """A result depends on the weights that an earlier call trained."""

    def __init__(self, case: Case, labels: LabelPair, theta: Theta) -> None:
        super().__init__("after a call on huge rows, a call on small rows returned huge weights")
        self.case = case
        self.labels = labels
        self.theta = theta


class UnrepeatableStartError(Exception):
    """Equal calls began from different weights."""


@lru_cache(256)
def _build_probes(shape: Shape) -> list[Case]:
    """Return huge rows on one line, with each labeling. Any start but zero separates one.

    The first two have both labels, as estimators require. The others show a start with w = 0.
    """
    row_count, feature_count = shape
    # The irrational ratios keep the score of a simple start, such as (1, -1), away from 0.
    x = [HUGE_FEATURE / (index + pi) for index in range(feature_count)]
    probes: list[Case] = []
    for signs in [(-1) ** index for index in range(row_count)], [1] * row_count:
        probe = build_case([[sign * value for value in x] for sign in signs], signs, 1, 1)
        probes += probe, probe.negate_labels()
    return probes


def _find_unchanged(thetas: Iterable[Theta | None]) -> Theta | None:
    """Return the smallest result, if it is too small to include an update."""
    small = [theta for theta in thetas if theta and max(map(abs, theta)) < MAX_START]
    return min(small, key=lambda theta: max(map(abs, theta)), default=None)


class Profile:
    """The start and the precision of a subject. They are measured under any convention."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self._starts: dict[Shape, Theta] = {}
        self._validate_repeatability()
        count = subject.feature_count
        shapes = [(rows, count or features) for rows, features in SAMPLE_SHAPES]
        subject.prefetch_replies(probe for shape in shapes for probe in _build_probes(shape))
        values = [value for shape in shapes for value in self._measure_start(shape)]
        self.has_start = any(values)
        self.precision = self._measure_precision(values)

    @property
    def hides_ties(self) -> bool:
        """Whether the start keeps every score away from 0."""
        start = self.get_start(self.subject.resize_case(PRINT_PROBE))
        return bool(start[-1]) and not all(map(is_short_binary, start))

    def _validate_repeatability(self) -> None:
        subject = self.subject
        probe = subject.resize_case(ZERO_COLUMN_PROBE)
        probes = [probe, *_build_probes((2, probe.feature_count))]
        replies = subject.run_cases(probes * REPETITIONS)
        results, *huge_results = (
            [r.values for r in replies[index :: len(probes)] if r.values and not r.error]
            for index in range(len(probes))
        )
        for theta in results if _find_unchanged(results[:1]) else []:
            if not _find_unchanged([theta]):
                raise KeptWeightsError(probe, subject.labels, theta)
        untrained = [{theta[probe.feature_count // 2] for theta in results}]
        untrained += [{t[-1] for t in thetas if not any(t[:-1])} for thetas in huge_results]
        if any(len(values) > 1 for values in untrained):
            raise UnrepeatableStartError(
                "its start is not deterministic: between equal calls, a weight that no row "
                "updates was different"
            )

    def _measure_precision(self, start_values: list[float]) -> tolerance.Precision:
        if self.has_start:
            is_double = tolerance.needs_double_precision(start_values, digit_count=14)
            return tolerance.FOURTEEN_DIGITS if is_double else tolerance.SIX_DECIMALS
        theta = self.subject.get_theta(self.subject.resize_case(PRINT_PROBE))
        has_fixed_decimals = theta and theta[0] and not theta[1]
        return tolerance.SIX_DECIMALS if has_fixed_decimals else tolerance.SIX_DIGITS

    def _measure_start(self, shape: Shape) -> Theta:
        if shape not in self._starts:
            probes = _build_probes(shape)
            self._starts[shape] = (
                _find_unchanged(map(self.subject.get_theta, probes[:2]))
                or _find_unchanged(map(self.subject.get_theta, probes[2:]))
                or (0.0,) * (shape[1] + 1)
            )
        return self._starts[shape]

    def prefetch_starts(self, cases: Iterable[Case]) -> None:
        """Give a program the probes for these cases in one start."""
        shapes = ((len(case.X), case.feature_count) for case in cases if self.has_start)
        self.subject.prefetch_replies(probe for shape in shapes for probe in _build_probes(shape))

    def get_start(self, case: Case) -> Theta:
        """Return the start for data of this shape, which can decide the random numbers drawn."""
        if not self.has_start:
            return (0.0,) * (case.feature_count + 1)
        return self._measure_start((len(case.X), case.feature_count))

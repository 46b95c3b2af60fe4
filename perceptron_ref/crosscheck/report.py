"""What a check found, for programs and as text.

A report states only what a call returned, what a confirmed hypothesis implies, and what the
named convention or the reference gives.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace
from enum import IntEnum
from fractions import Fraction
from html import escape
from typing import Literal, NamedTuple

from perceptron_ref._internal.text import escape_text
from perceptron_ref.convention import Convention
from perceptron_ref.formats.text_format import wrap_text
from perceptron_ref.model import Model

type Verdict = Literal["conforms", "rounding", "explained", "unexplained", "inconclusive", "error"]
type Stage = Literal["update", "decision", "rows", "epochs", "result", "state"]

STAGES = frozendict(
    update="the change to w or b",
    decision="the score or the mistake test",
    rows="which rows are visited",
    epochs="when training stops",
    result="what is returned",
    state="an earlier call affects a later one",
)


class Severity(IntEnum):
    """How much a cause matters. The greatest among a report's causes decides its first line."""

    HARMLESS = 0
    LIMITING = 1
    FAULT = 2


SEVERITY_TEXTS = frozendict(
    {
        Severity.FAULT: ("Faults:", "it has a fault"),
        Severity.LIMITING: (
            "Conventions that limit what it can learn:",
            "its conventions limit what it can learn, and may be mistakes",
        ),
        Severity.HARMLESS: ("Conventions:", "a correct perceptron, with other conventions"),
    }
)


class Cause(NamedTuple):
    """`behavior` says what the results show. `remedy` has the usual reasons and corrections."""

    name: str
    stage: Stage
    severity: Severity
    behavior: str
    remedy: str
    detail: str = ""


@dataclass(frozen=True)
class Counterexample:
    """`fit(X, y, eta, epochs)` gave `actual`, where corrected code gives `expected`.

    From `audit`, it is one visit that began at `start`.
    """

    X: list[list[float]]
    y: list[int]
    eta: float
    epochs: int
    expected: Model
    actual: Model
    start: Model | None = None


@dataclass(frozen=True, repr=False)
class Report:
    """A verdict, with its causes and a counterexample. `str(report)` explains it.

    `ok` means that every required comparison was made and agreed. `convention` is the
    declared or confirmed one. `stage` is that of a confirmed cause or an observed step.

    `epoch` (from 1), `row` (from 0) and `margin` locate the first wrong step: on the user's
    data if there is any, and otherwise in the counterexample. `adapter` is the source of
    the adapter that was generated, or its template.
    """

    verdict: Verdict
    ok: bool
    text: str
    causes: list[str] = field(default_factory=list)
    counterexample: Counterexample | None = None
    epoch: int | None = None
    row: int | None = None
    margin: Fraction | None = None
    convention: Convention | None = None
    stage: Stage | None = None
    summary: str = ""
    adapter: str | None = None

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Report {self.verdict}{': ' if self.causes else ''}{', '.join(self.causes)}>"

    def _repr_html_(self) -> str:
        heading, _, body = self.text.partition("\n\n")
        return f"<p>{'✔' if self.ok else '✘'} <b>{escape(heading)}</b></p><pre>{escape(body)}</pre>"


class Visit(NamedTuple):
    """A step as a report shows it. `stage` is None unless the step itself shows it."""

    row: int
    x: Sequence[Fraction]
    y: int
    margin: Fraction
    before: Model
    expected: Model
    actual: Model
    stage: Stage | None


class Location(NamedTuple):
    """The first wrong step."""

    epoch: int | None = None
    row: int | None = None
    margin: Fraction | None = None


@dataclass(frozen=True)
class Finding:
    """A report before `allow` is applied. "conforms" means: apart from the `causes`."""

    verdict: Verdict
    summary: str = ""
    causes: Sequence[Cause] = ()
    convention: Convention | None = None
    stage: Stage | None = None
    sections: tuple[str, ...] = ()
    counterexample: Counterexample | None = None
    location: Location = Location()  # noqa: RUF009 - it is immutable

    @property
    def is_agreement(self) -> bool:
        """Whether it is ok, if its causes are allowed."""
        return self.verdict in {"conforms", "rounding"}

    def add_sections(self, *sections: str) -> Finding:
        """Return the finding with more paragraphs. Empty ones are not shown."""
        return replace(self, sections=self.sections + sections)


def get_severity(causes: Sequence[Cause]) -> Severity:
    """Return the greatest severity."""
    return max((cause.severity for cause in causes), default=Severity.HARMLESS)


def build_report(finding: Finding, allow: Set[str] = frozenset()) -> Report:
    """Decide `ok`, and write the text."""
    causes = finding.causes
    rejected = [cause for cause in causes if cause.name not in allow]
    ok = finding.is_agreement and not rejected
    verdict = "explained" if finding.is_agreement and causes else finding.verdict
    stage = max(rejected, key=lambda cause: cause.severity).stage if rejected else finding.stage
    summary = escape_text(finding.summary)
    if verdict == "explained":
        _, headline = SEVERITY_TEXTS[get_severity(causes)]
        summary = f"{headline}; {summary}" if summary else f"{headline}."
    is_harmless = causes and get_severity(causes) is Severity.HARMLESS
    sections = [
        wrap_text(f"{verdict}{', and allowed' if ok and causes else ''}: {summary}"),
        f"Stage: {stage} ({STAGES[stage]})." if stage and not is_harmless else "",
        *(_format_causes(severity, causes, allow) for severity in SEVERITY_TEXTS),
        *finding.sections,
    ]
    return Report(
        verdict,
        ok,
        "\n\n".join(filter(None, sections)),
        list(dict.fromkeys(cause.name for cause in causes)),
        None if ok else finding.counterexample,
        *finding.location,
        finding.convention,
        stage,
        summary,
    )


def _format_causes(severity: Severity, causes: Sequence[Cause], allow: Set[str]) -> str:
    lines = []
    for cause in causes:
        if cause.severity is severity:
            advice = "Allowed." if cause.name in allow else f"To conform: {cause.remedy}"
            lines.append(f"  {cause.name} ({cause.detail})" if cause.detail else f"  {cause.name}")
            lines += wrap_text(cause.behavior, "    "), wrap_text(advice, "    ")
    title, _ = SEVERITY_TEXTS[severity]
    return "\n".join([title, *lines]) if lines else ""

"""What a check found, for programs and as text."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from html import escape
from typing import Any, Literal

from perceptron_ref.convention import Convention
from perceptron_ref.crosscheck.faults import CAUSES, Fault, Stage, get_stage
from perceptron_ref.formats.text_format import escape_text, wrap_text
from perceptron_ref.model import Model

type Verdict = Literal["conforms", "rounding", "explained", "unexplained", "inconclusive", "error"]

STAGES = frozendict(
    update="the change to w or b",
    decision="the score or the mistake test",
    rows="which rows are visited",
    epochs="when training stops",
    result="what is returned",
    state="an earlier call affects a later one",
)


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
    declared or inferred one, and `stage` says where a failure lies. On the user's data,
    `epoch` (from 1), `row` (from 0) and the exact `margin` locate the first difference.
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

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Report {self.verdict}{': ' if self.causes else ''}{', '.join(self.causes)}>"

    def _repr_html_(self) -> str:
        heading, _, body = self.text.partition("\n\n")
        return f"<p>{'✔' if self.ok else '✘'} <b>{escape(heading)}</b></p><pre>{escape(body)}</pre>"


@dataclass(frozen=True)
class Finding:
    """A report before `allow` is applied. "conforms" means: apart from the `causes`."""

    verdict: Verdict
    summary: str
    causes: Sequence[Fault] = ()
    convention: Convention | None = None
    stage: Stage | None = None
    sections: tuple[str, ...] = ()
    evidence: frozendict[str, Any] = frozendict()  # further fields of the report

    def add_sections(self, *sections: str, **evidence: object) -> Finding:
        """Return the finding with more paragraphs, and more fields for the report."""
        return replace(self, sections=self.sections + sections, evidence=self.evidence | evidence)


def build_report(finding: Finding, allow: frozenset[str] = frozenset()) -> Report:
    """Decide `ok`, and write the text."""
    rejected = [cause for cause in finding.causes if cause.name not in allow]
    is_agreement = finding.verdict in {"conforms", "rounding"}
    ok = is_agreement and not rejected
    verdict = "explained" if is_agreement and finding.causes else finding.verdict
    stage = finding.stage or (get_stage(rejected[0]) if rejected else None)
    summary = escape_text(finding.summary)
    causes = sorted(finding.causes, key=lambda cause: list(CAUSES).index(cause.name))
    conventions = [cause for cause in causes if not cause.hook and CAUSES[cause.name].field]
    sections = [
        wrap_text(f"{verdict}{', and allowed' if ok and causes else ''}: {summary}"),
        f"Stage: {stage} ({STAGES[stage]})." if stage else "",
        _format_causes("Faults:", [cause for cause in causes if cause not in conventions], allow),
        _format_causes("Conventions:", conventions, allow),
    ]
    text = "\n\n".join(filter(None, [*sections, *finding.sections]))
    names = list(dict.fromkeys(cause.name for cause in causes))
    report = Report(verdict, ok, text, names, **finding.evidence)
    report = replace(report, convention=finding.convention, stage=stage, summary=summary)
    return replace(report, counterexample=None) if ok else report


def _format_causes(title: str, causes: Sequence[Fault], allow: frozenset[str]) -> str:
    lines = [title] if causes else []
    for name, detail, *_, remedy in causes:
        advice = "Allowed." if name in allow else f"To conform: {remedy or CAUSES[name].remedy}"
        lines.append(f"  {name} ({detail})" if detail else f"  {name}")
        lines += wrap_text(CAUSES[name].behavior, "    "), wrap_text(advice, "    ")
    return "\n".join(lines)

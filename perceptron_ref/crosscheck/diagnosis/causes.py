"""The causes that a report can name. A text says what the results show, and no more."""

from collections.abc import Iterable
from dataclasses import replace

from perceptron_ref.convention import DEFAULT, Convention
from perceptron_ref.crosscheck.report import Cause, Severity
from perceptron_ref.crosscheck.verdict.hypothesis import Hypothesis
from perceptron_ref.formats.text_format import format_field

HARMLESS, LIMITING, FAULT = Severity
_TIE_REMEDY = "Update whenever y * score <= 0."

# fmt: off
CAUSES = frozendict({cause.name: cause for cause in [
    Cause("tie-updates-negative-only", "decision", HARMLESS,
        "At score 0 it updates only for a negative label, as code does that predicts +1 there "
        "and updates on a wrong prediction.", _TIE_REMEDY),
    Cause("tie-updates-positive-only", "decision", HARMLESS,
        "At score 0 it updates only for a positive label, as code does that predicts -1 there "
        "and updates on a wrong prediction.", _TIE_REMEDY),
    Cause("tie-never-updates", "decision", LIMITING,
        "At score 0 the weights never change, so from a zero start they stay zero.",
        "Look for one of the usual reasons: the mistake test excludes a score of 0, the update "
        "is computed but not stored, or other weights are returned."),
    Cause("doubled-step", "update", HARMLESS,
        "Its step is twice as long, as eta * (y - prediction) is with labels of ±1.",
        "Step by eta * y, or halve the error."),
    Cause("step-scaled", "update", HARMLESS,
        "Its step is multiplied by a constant.",
        "Step by eta * y * x."),
    Cause("eta-ignored", "update", LIMITING,
        "Its step does not depend on eta.",
        "Multiply the steps of w and of b by eta."),
    Cause("sign-flipped", "update", FAULT,
        "Its update has the opposite sign.",
        "Add eta * y * x to w, and add eta * y to b."),
    Cause("no-bias", "update", LIMITING,
        "Its bias never changes.",
        "Add eta * y to b in every update."),
    Cause("bias-without-eta", "update", FAULT,
        "Its bias step does not depend on eta.",
        "Write b += eta * y."),
    Cause("bias-per-feature", "update", FAULT,
        "Its bias step is multiplied by the number of features.",
        "Step b once, outside any loop over the features."),
    Cause("bias-scaled", "update", HARMLESS,
        "Its bias step is multiplied by a constant.",
        "Give b the same rate as w."),
    Cause("nonzero-start", "update", HARMLESS,
        "It does not start from zero.",
        "Start from w = 0 and b = 0."),
    Cause("shuffled", "rows", HARMLESS,
        "It visits the rows in another order.",
        "Visit the rows as given."),
    Cause("random-mistake", "rows", HARMLESS,
        "Each epoch updates on one misclassified row, which is not always the first.",
        "Visit every row in each epoch."),
    Cause("restart-after-update", "rows", HARMLESS,
        "Each epoch ends at its first update.",
        "Continue with the next row after an update."),
    Cause("repeat-until-correct", "rows", HARMLESS,
        "It updates on a row until that row is correct.",
        "Update at most once in a visit: if, not while."),
    Cause("stale-scores", "decision", HARMLESS,
        "It scores a whole epoch with the weights from the start of that epoch.",
        "Score each row with the current weights, inside the loop."),
    Cause("until-converged", "epochs", HARMLESS,
        "It ignores epochs, and ran until no row updated on each case of up to 2,700 epochs.",
        "Stop after epochs passes. Without any limit, it never ends on inseparable data."),
    Cause("single-epoch", "epochs", LIMITING,
        "Its result is that of one epoch, whatever epochs is.",
        "Look for one of the usual reasons: a missing loop, a return inside the loop, weights "
        "that each epoch resets, or an iterator such as zip(X, y) that one pass exhausts."),
    Cause("fixed-epochs", "epochs", HARMLESS,
        "It ignores epochs and has its own epoch count.",
        "Stop after epochs passes."),
    Cause("extra-epoch", "epochs", FAULT,
        "Its result is that of more epochs than were requested.",
        "Loop over range(epochs), and do not replace 0 by a default."),
    Cause("stops-early", "epochs", FAULT,
        "Its result is that of fewer epochs, although the last of them updated the weights.",
        "Loop over range(epochs), and stop sooner only after an epoch with no update. "
        "A library may have an option such as tol=None."),
    Cause("averaged", "result", HARMLESS,
        "It returns the mean of its weights over the run.",
        "Return the last weights."),
    Cause("zero-one-labels", "update", HARMLESS,
        "It needs labels of 0 and 1, as code does that computes 2 * y - 1 or y - prediction.",
        "Use labels of ±1 as they are."),
    Cause("needs-signed-labels", "update", FAULT,
        "It is correct for labels -1 and +1, but y has 0 and 1.",
        "Convert the labels with 2 * y - 1 before training. To give it labels of ±1 in place of "
        "y's, pass convention=Convention()."),
    Cause("one-class-never-updates", "update", FAULT,
        "Rows of the negative class never change the weights, as when y is 0 in eta * y * x.",
        "Use -1 for the negative class, in the margin and in the update."),
    Cause("overwritten-weights", "update", FAULT,
        "An update replaces the weights, where it should add to them.",
        "Write w += eta * y * x and b += eta * y, not =."),
    Cause("integer-weights", "update", FAULT,
        "Each update truncates w to integers.",
        "Store w as floats: np.zeros(n), not np.array([0, 0])."),
    Cause("starts-at-first-row", "update", FAULT,
        "Its w starts as the first row of X.",
        "Create w as a new list of zeros."),
    Cause("truncated-score", "decision", FAULT,
        "It decides as if its score were truncated to an integer, which a test of "
        "y * score < 1 can do too.",
        "Keep the score in a floating-point variable, and test y * score <= 0."),
    Cause("bias-outside-product", "decision", FAULT,
        "It decides by y * dot + b, so the bias is not multiplied by the label.",
        "Test y * (dot + b) <= 0."),
    Cause("score-without-bias", "decision", FAULT,
        "Its score omits b.",
        "Compute the score as dot + b."),
    Cause("score-uses-one-feature", "decision", FAULT,
        "Its score has the term of only one feature.",
        "Add up all the terms with +=, and return after the loop over the features."),
    Cause("margin-threshold", "decision", FAULT,
        "It compares the margin with a number other than 0.", _TIE_REMEDY),
    Cause("skipped-row", "rows", FAULT,
        "One of the rows has no effect on its result.",
        "Loop over every row, from index 0 to len(X) - 1."),
    Cause("misplaced-bias", "result", FAULT,
        "The bias that it returns is from the wrong end of its weight vector.",
        "Return the weight of the constant feature as b."),
    Cause("negated-result", "result", FAULT,
        "Its result is a correct one with the opposite sign.",
        "Return w and b such that the score is dot + b. A threshold is -b."),
    Cause("weights-kept", "state", FAULT,
        "It keeps weights from one call to the next.",
        "Create w and b inside fit, not in a default argument, a global or a class attribute."),
    Cause("convention-mismatch", "result", HARMLESS,
        "It follows the specification where another convention is required.",
        "Follow the required convention."),
    Cause("mutates-input", "state", FAULT,
        "It changes the caller's X or y.",
        "Copy the rows before changing them."),
    Cause("tie-prediction", "decision", HARMLESS,
        "Its predict does not return +1 at score 0.",
        "Predict +1 when score >= 0."),
]})
# fmt: on

# For each field of a convention: what its default does, the cause for each listed value, and
# the cause for any other value.
FIELDS: frozendict[str, tuple[str, dict[object, str], str]] = frozendict(
    tie_rule=(
        "At score 0 it updates for both labels",
        {"negative": "tie-updates-negative-only", "positive": "tie-updates-positive-only"},
        "tie-never-updates",
    ),
    step_scale=("It steps by eta * y * x", {2: "doubled-step"}, "step-scaled"),
    bias_scale=("It steps b at the same rate as w", {0: "no-bias"}, "bias-scaled"),
    fixed_eta=("Its step depends on eta", {}, "eta-ignored"),
    order=(
        "It visits each row once, in the given order",
        {
            "random-mistake": "random-mistake",
            "restart": "restart-after-update",
            "repeat": "repeat-until-correct",
            "batch": "stale-scores",
        },
        "shuffled",
    ),
    start=("It starts from zero", {}, "nonzero-start"),
    averaging=("It returns the last weights", {}, "averaged"),
    epochs=(
        "It runs as many epochs as it is given",
        {"until-converged": "until-converged", 1: "single-epoch"},
        "fixed-epochs",
    ),
    labels=("It needs labels of ±1", {}, "zero-one-labels"),
)
CAUSE_FIELDS = frozendict(
    {
        name: field
        for field, (_, names, other) in FIELDS.items()
        for name in [*names.values(), other]
    }
)


def get_cause_name(convention: Convention, field: str) -> str | None:
    """Return the cause for the value of one field; None for the default value."""
    value = getattr(convention, field)
    _, names, other_name = FIELDS[field]
    return None if value == getattr(DEFAULT, field) else names.get(value, other_name)


def _describe_field(actual: Convention, required: Convention, field: str) -> Cause:
    name = get_cause_name(actual, field)
    cause = CAUSES[name or "convention-mismatch"]._replace(detail=format_field(actual, field))
    if not (required_name := get_cause_name(required, field)):
        return cause
    setting = format_field(required, field)
    cause = cause._replace(remedy=f"Use {setting}. Then: {CAUSES[required_name].behavior}")
    if name:
        return cause
    default_behavior, _, _ = FIELDS[field]
    behavior = f"{default_behavior}, but {setting} is required."
    return cause._replace(stage=CAUSES[required_name].stage, behavior=behavior)


def list_causes(hypothesis: Hypothesis, required: Convention) -> list[Cause]:
    """Return the fault, and a cause for each field that differs from the required one."""
    actual, fault = hypothesis
    causes = {}
    if actual.fixed_eta and required.fixed_eta:  # only its product with step_scale has an effect
        fixed_eta = actual.get_step_size(actual.fixed_eta) / required.step_scale
        actual = replace(actual, step_scale=required.step_scale, fixed_eta=fixed_eta)
    for field in ["tie_rule"] if actual.never_updates else FIELDS:
        if getattr(actual, field) != getattr(required, field):
            causes[field] = _describe_field(actual, required, field)
    if fault:
        cause = CAUSES[fault.name]._replace(detail=fault.detail)
        field = CAUSE_FIELDS.get(fault.name, "")
        if field and get_cause_name(required, field) == fault.name:
            setting = format_field(required, field)
            cause = cause._replace(remedy=f"Use the plain form of {setting}, or allow this cause.")
        is_variant = field in causes and causes[field].name == fault.name
        causes[field if is_variant else fault.name] = cause
    return sorted(causes.values(), key=lambda cause: list(CAUSES).index(cause.name))


def validate_allowed(names: Iterable[str], convention: Convention | None) -> frozenset[str]:
    """Check `allow` against the table, and against a declared convention."""
    allowed = frozenset([names] if isinstance(names, str) else names)
    if unknown := allowed - CAUSES.keys():
        raise ValueError(f"allow: {min(map(repr, unknown))} is not one of: {', '.join(CAUSES)}")
    if refused := allowed & {"convention-mismatch", "weights-kept"}:
        raise ValueError(f"allow: {min(refused)!r} cannot be allowed, since nothing can confirm it")
    for name in sorted(allowed & CAUSE_FIELDS.keys()) if convention else []:
        field = CAUSE_FIELDS[name]
        accepted = get_cause_name(convention or DEFAULT, field)
        if accepted != name:
            raise ValueError(
                f"allow: {name!r} contradicts {field}={getattr(convention, field)!r} in convention."
                f" For {field}, allow accepts {repr(accepted) if accepted else 'no cause'}"
            )
    return allowed

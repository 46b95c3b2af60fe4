"""The causes that a report can name: conventions and known faults, one table entry each."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from math import trunc
from typing import Any, Literal, NamedTuple

from perceptron_ref import spec
from perceptron_ref._internal.rationals import sumprod
from perceptron_ref.convention import Convention
from perceptron_ref.formats.text_format import format_field

type Stage = Literal["update", "decision", "rows", "epochs", "result", "state"]
type Hook = Literal["case", "start", "margin", "step", "add", "epoch", "result", "stop"]


class Fault(NamedTuple):
    """One form of a cause. `function` replaces one part of the simulation:

    - case(case) is the case that is really run, and start(case) the initial θ
    - margin(θ, z) is the margin, where z = y·(x, 1)
    - step(Δ, z, convention) is a row's step, and add(θ, Δ, z, margin) is θ after it
    - epoch(θ before, θ after, updates, rows) is θ after an epoch
    - result(θ or its mean, last θ, visits) is what is returned
    - stop has no function; its `detail` is the kind of stopping rule
    """

    name: str
    detail: str = ""
    hook: Hook | None = None
    function: Any = None
    remedy: str | None = None  # replaces that of the cause


@dataclass(frozen=True)
class Cause:
    """A convention's cause has `field`, and `applies` to a value of it. A fault has `forms`."""

    stage: Stage
    behavior: str
    remedy: str
    field: str | None = None
    applies: Callable[[Any], bool] = lambda _: False
    forms: tuple[tuple[str, Hook, Any], ...] = ()


_add_scaled: Callable[[Any, Any, Any], Any] = spec.add_scaled  # it works on floats too


def _divide_change(before: Any, after: Any, divisor: int) -> Any:
    return _add_scaled(before, 1 / divisor, _add_scaled(after, -1, before))


ANY_EPOCH, VISIT_LIMIT = "by a rule that was not identified", "within epochs × rows visits"
_TIE_REMEDY = "Update whenever y * score <= 0."

# fmt: off
CAUSES: frozendict[str, Cause] = frozendict({
    "tie-updates-negative-only": Cause("decision",
        "At score 0 it updates only for a negative label, for example because it predicts +1 "
        "there and updates only on a wrong prediction.",
        _TIE_REMEDY, "tie_rule", lambda value: value == "negative"),
    "tie-updates-positive-only": Cause("decision",
        "At score 0 it updates only for a positive label, for example because it predicts -1 "
        "there and updates only on a wrong prediction.",
        _TIE_REMEDY, "tie_rule", lambda value: value == "positive"),
    "tie-never-updates": Cause("decision",
        "At score 0 it does not update, so it never leaves a zero start.",
        "Test y * score <= 0, not < 0.", "tie_rule", lambda value: value == "none"),
    "doubled-step": Cause("update",
        "Its step is twice as long, as eta * (y - prediction) is with labels of ±1.",
        "Step by eta * y, or halve the error.", "step_scale", lambda value: value == 2,
        (("except at score 0, where its sign is 0", "add",
          lambda theta, step, z, margin: _add_scaled(theta, 2 if margin else 1, step)),)),
    "step-scaled": Cause("update",
        "Its step is multiplied by a constant.",
        "Step by eta * y * x.", "step_scale", lambda value: value not in {1, 2}),
    "eta-ignored": Cause("update",
        "Its step does not depend on eta.",
        "Multiply the steps of w and of b by eta.", "fixed_eta", lambda value: value is not None),
    "sign-flipped": Cause("update",
        "Its update has the opposite sign.",
        "Add eta * y * x to w, and add eta * y to b.",
        forms=(("in w and b", "step", lambda step, *_: [-value for value in step]),
               ("in w", "step", lambda step, *_: [*(-value for value in step[:-1]), step[-1]]),
               ("in b", "step", lambda step, *_: [*step[:-1], -step[-1]]))),
    "no-bias": Cause("update",
        "Its bias never changes.",
        "Add eta * y to b in every update.", "bias_scale", lambda value: value == 0),
    "bias-without-eta": Cause("update",
        "Its bias step omits eta.",
        "Write b += eta * y.",
        forms=(("b += y", "step", lambda step, z, _: [*step[:-1], z[-1]]),
               ("b += y - prediction", "step",
                lambda step, z, convention: [*step[:-1], z[-1] * convention.step_scale]))),
    "bias-per-feature": Cause("update",
        "It makes the bias step once for each feature.",
        "Move the bias step out of the loop over the features.",
        forms=(("", "step", lambda step, *_: [*step[:-1], step[-1] * (len(step) - 1)]),)),
    "bias-scaled": Cause("update",
        "Its bias step is multiplied by a constant.",
        "Give b the same rate as w. In scikit-learn, pass dense input.",
        "bias_scale", lambda value: value not in {0, 1}),
    "nonzero-start": Cause("update",
        "It does not start from zero.",
        "Start from w = 0 and b = 0.", "start", lambda value: value == "random"),
    "shuffled": Cause("rows",
        "It visits the rows in another order.",
        "Visit the rows as given, with no shuffling.", "order", lambda value: value == "shuffled"),
    "random-mistake": Cause("rows",
        "Each epoch updates on one misclassified row, chosen at random.",
        "Visit every row in each epoch.", "order", lambda value: value == "random-mistake"),
    "restart-after-update": Cause("rows",
        "After an update it restarts at the first row.",
        "Continue with the next row after an update.", "order", lambda value: value == "restart",
        ((VISIT_LIMIT, "stop", None),)),
    "repeat-until-correct": Cause("rows",
        "It updates on a row until that row is correct.",
        "Update at most once in a visit: if, not while.", "order", lambda value: value == "repeat"),
    "stale-scores": Cause("decision",
        "It scores a whole epoch with the weights from the start of that epoch.",
        "Score each row with the current weights, inside the loop.",
        "order", lambda value: value == "batch",
        (("mean step over the mistakes", "epoch",
          lambda p, q, count, _: _divide_change(p, q, count)),
         ("mean step over all rows", "epoch", lambda p, q, _, rows: _divide_change(p, q, rows)))),
    "until-converged": Cause("epochs",
        "It ignores epochs and runs until no row updates, so on inseparable data it never ends.",
        "Stop after epochs passes.", "epochs", lambda value: value == "until-converged"),
    "single-epoch": Cause("epochs",
        "It trains for one epoch, whatever epochs is.",
        "Loop over the epochs. An iterator such as zip(X, y) is exhausted after one pass.",
        "epochs", lambda value: value == 1),
    "fixed-epochs": Cause("epochs",
        "It ignores epochs and has its own epoch count.",
        "Stop after epochs passes.", "epochs", lambda value: isinstance(value, int) and value > 1),
    "extra-epoch": Cause("epochs",
        "It runs more epochs than were requested.",
        "Loop over range(epochs), and do not replace 0 by a default.",
        forms=(("one more", "case", lambda case: replace(case, epochs=case.epochs + 1)),
               ("when epochs is 0", "case", lambda c: replace(c, epochs=c.epochs or 100)))),
    "stops-early": Cause("epochs",
        "It stops before epochs passes, although its last epoch updated the weights.",
        "Loop over range(epochs), and stop sooner only after an epoch with no update. "
        "In scikit-learn, pass tol=None.",
        forms=(("one epoch short", "case", lambda c: replace(c, epochs=max(0, c.epochs - 1))),
               (ANY_EPOCH, "stop", None))),
    "averaged": Cause("result",
        "It returns the mean of its weights over the run.",
        "Return the last weights.", "averaging", lambda value: value is not None,
        (("taken before each visit", "result",
          lambda mean, last, visits: _add_scaled(mean, -1 / max(visits, 1), last)),
         ("taken with the start and after each visit", "result",
          lambda mean, _, visits: [value * visits / (visits + 1) for value in mean]))),
    "zero-one-labels": Cause("update",
        "It needs labels of 0 and 1, for example because it computes 2 * y - 1 or y - prediction.",
        "Use labels of ±1 as they are.", "labels", lambda value: value == (0, 1)),
    "needs-signed-labels": Cause("update",
        "It is correct for labels -1 and +1, but y has 0 and 1.",
        "Convert the labels with 2 * y - 1 before training."),
    "one-class-never-updates": Cause("update",
        "Rows of the negative class never change the weights, as when y is 0 in eta * y * x.",
        "Use -1 for the negative class, in the margin and in the update.",
        forms=(("", "step", lambda step, z, _: [value * (z[-1] > 0) for value in step]),)),
    "overwritten-weights": Cause("update",
        "An update replaces the weights, where it should add to them.",
        "Write w += eta * y * x and b += eta * y, not =.",
        forms=(("w", "add", lambda theta, step, *_: [*step[:-1], theta[-1] + step[-1]]),
               ("b", "add", lambda theta, step, *_: [*_add_scaled(theta, 1, step)[:-1], step[-1]]),
               ("w and b", "add", lambda theta, step, *_: step))),
    "integer-weights": Cause("update",
        "Each update truncates w to integers.",
        "Store w as floats: np.zeros(n), not np.array([0, 0]).",
        forms=(("", "add", lambda theta, step, *_: [
            *map(trunc, _add_scaled(theta, 1, step)[:-1]), theta[-1] + step[-1]]),)),
    "starts-at-first-row": Cause("update",
        "Its w starts as the first row of X.",
        "Create w as a new list of zeros.",
        forms=(("", "start", lambda case: [*case.X[0], 0.0]),)),
    "truncated-score": Cause("decision",
        "It updates at any margin below 1, for example because its score is an integer.",
        "Keep the score in a floating-point variable, and test y * score <= 0.",
        forms=(("", "margin", lambda theta, z: trunc(sumprod(theta, z))),
               ("to 32 bits", "margin",
                lambda theta, z: trunc(m) if abs(m := sumprod(theta, z)) < 2**31 else -z[-1]))),
    "bias-outside-product": Cause("decision",
        "It tests y * dot + b, so the bias is not multiplied by the label.",
        "Test y * (dot + b) <= 0.",
        forms=(("", "margin", lambda theta, z: sumprod(theta[:-1], z[:-1]) + theta[-1]),)),
    "score-without-bias": Cause("decision",
        "Its score omits b.",
        "Compute the score as dot + b.",
        forms=(("", "margin", lambda theta, z: sumprod(theta[:-1], z[:-1])),)),
    "score-uses-one-feature": Cause("decision",
        "Its score has the term of only one feature.",
        "Add up all the terms with +=, and return after the loop over the features.",
        forms=(("the first", "margin", lambda theta, z: theta[0] * z[0] + theta[-1] * z[-1]),
               ("the last", "margin", lambda theta, z: sumprod(theta[-2:], z[-2:])))),
    "margin-threshold": Cause("decision",
        "It compares the margin with a number other than 0.",
        _TIE_REMEDY,
        forms=(("margin <= 1", "margin", lambda theta, z: sumprod(theta, z) - 1),)),
    "skipped-row": Cause("rows",
        "It never visits one of the rows.",
        "Loop over every row, from index 0 to len(X) - 1.",
        forms=(("the first", "case", lambda case: case.select_rows(range(1, len(case.X)))),
               ("the last", "case", lambda case: case.select_rows(range(len(case.X) - 1))))),
    "misplaced-bias": Cause("result",
        "It takes the bias from the wrong end of its weight vector.",
        "Return the weight of the constant feature as b.",
        forms=(("stored first", "result", lambda theta, *_: [theta[-1], *theta[:-1]]),
               ("stored last", "result", lambda theta, *_: [*theta[1:], theta[0]]))),
    "negated-result": Cause("result",
        "It trains correctly, but returns the opposite sign.",
        "Return w and b such that the score is dot + b. A threshold is -b.",
        forms=(("in w and b", "result", lambda theta, *_: [-value for value in theta]),
               ("in b", "result", lambda theta, *_: [*theta[:-1], -theta[-1]]))),
    "weights-kept": Cause("state",
        "It keeps weights from one call to the next.",
        "Create w and b inside fit, not in a default argument, a global or a class attribute."),
    "convention-mismatch": Cause("result",
        "In this field it follows the specification, but another value is required.",
        "Use the required value."),
    "mutates-input": Cause("state",
        "It changes the caller's X or y.",
        "Copy the rows before changing them."),
    "tie-prediction": Cause("decision",
        "Its predict does not return +1 at score 0.",
        "Predict +1 when score >= 0."),
})
# fmt: on

FAULTS = [Fault(name, *form) for name, cause in CAUSES.items() for form in cause.forms]


def get_cause_name(convention: Convention, field: str) -> str | None:
    """Return the cause for the value of one field; None for the default value."""
    value = getattr(convention, field)
    return next((n for n, c in CAUSES.items() if c.field == field and c.applies(value)), None)


def list_causes(faults: Sequence[Fault], actual: Convention, required: Convention) -> list[Fault]:
    """Return the faults, and a cause for each field that differs from the required one."""
    causes = []
    for fault in faults:
        if (varied := CAUSES[fault.name].field) and get_cause_name(required, varied) == fault.name:
            setting = format_field(required, varied)
            fault = fault._replace(remedy=f"Use the plain form of {setting}, or allow this cause.")
        causes.append(fault)
    if actual.fixed_eta and required.fixed_eta:  # only its product with step_scale has an effect
        fixed_eta = actual.get_step_size(actual.fixed_eta) / required.step_scale
        actual = replace(actual, step_scale=required.step_scale, fixed_eta=fixed_eta)
    for field in ["tie_rule"] if actual.never_updates else Convention.__match_args__:
        name, required_name = get_cause_name(actual, field), get_cause_name(required, field)
        if getattr(actual, field) == getattr(required, field) or name in {c.name for c in faults}:
            continue
        setting, required_setting = (format_field(c, field) for c in (actual, required))
        remedy = required_name and f"Use {required_setting}. {CAUSES[required_name].behavior}"
        causes.append(Fault(name or "convention-mismatch", setting, remedy=remedy))
    return causes


def get_stage(cause: Fault) -> Stage:
    """Return the stage of a cause. That of a mismatch is the stage of its field."""
    if cause.name != "convention-mismatch":
        return CAUSES[cause.name].stage
    return next(c.stage for c in CAUSES.values() if cause.detail.startswith(f"{c.field}="))


def validate_allowed(names: Iterable[str], convention: Convention | None) -> frozenset[str]:
    """Check `allow` against the table, and against a declared convention."""
    allowed = frozenset([names] if isinstance(names, str) else names)
    if unknown := allowed - CAUSES.keys():
        raise ValueError(f"allow: {min(map(repr, unknown))} is not one of: {', '.join(CAUSES)}")
    if refused := allowed & {"convention-mismatch", "weights-kept"}:
        raise ValueError(f"allow: {min(refused)!r} cannot be allowed, since nothing can confirm it")
    for name in sorted(allowed):
        field = CAUSES[name].field
        if convention and field and (accepted := get_cause_name(convention, field)) != name:
            raise ValueError(
                f"allow: {name!r} contradicts {field}={getattr(convention, field)!r} in convention."
                f" For {field}, allow accepts {repr(accepted) if accepted else 'no cause'}"
            )
    return allowed

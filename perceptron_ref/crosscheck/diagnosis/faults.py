"""The known faults, and the variants of conventions, as changes to a correct run."""

from dataclasses import replace
from math import fabs, trunc

from perceptron_ref.convention import Convention
from perceptron_ref.crosscheck.diagnosis.causes import CAUSE_FIELDS, get_cause_name
from perceptron_ref.crosscheck.verdict.float_run import add_multiple
from perceptron_ref.crosscheck.verdict.hypothesis import Fault, Real, StopRule, Vector

INT32_LIMIT = 2**31


def _negate_all(vector: Vector, *_: object) -> Vector:
    return [-value for value in vector]


def _negate_bias(vector: Vector, *_: object) -> Vector:
    return [*vector[:-1], -vector[-1]]


def _rotate_right(vector: Vector) -> Vector:
    return [vector[-1], *vector[:-1]]


def _rotate_left(vector: Vector) -> Vector:
    return [*vector[1:], vector[0]]


def _truncate_weights(theta: Vector, step: Vector, _: Real) -> Vector:
    *w, b = add_multiple(theta, 1, step)
    return [*map(trunc, w), b]


# fmt: off
FAULTS = [
    Fault("doubled-step", "except at score 0, where its sign is 0",
        apply_step=lambda theta, step, margin: add_multiple(theta, 2 if margin else 1, step)),
    Fault("sign-flipped", "in w and b", change_step=_negate_all),
    Fault("sign-flipped", "in w", change_step=lambda step, _: _negate_all(_negate_bias(step))),
    Fault("sign-flipped", "in b", change_step=_negate_bias),
    Fault("bias-without-eta", "b += y", change_step=lambda step, z: [*step[:-1], z[-1]]),
    Fault("bias-without-eta", "b += 2 * y", change_step=lambda step, z: [*step[:-1], 2 * z[-1]]),
    Fault("bias-per-feature", change_step=lambda step, _: [*step[:-1], step[-1] * (len(step) - 1)]),
    Fault("restart-after-update", "within epochs × rows visits", stop_rule=StopRule.VISIT_LIMIT),
    Fault("stale-scores", "mean step over the mistakes", get_epoch_divisor=lambda count, _: count),
    Fault("stale-scores", "mean step over all rows", get_epoch_divisor=lambda _, count: count),
    Fault("extra-epoch", "one more", change_case=lambda c: replace(c, epochs=c.epochs + 1)),
    Fault("extra-epoch", "when epochs is 0",
        change_case=lambda c: replace(c, epochs=c.epochs or 100)),
    Fault("stops-early", "one epoch short",
        change_case=lambda case: replace(case, epochs=max(0, case.epochs - 1))),
    Fault("averaged", "taken before each visit",
        change_mean=lambda mean, start, last, visit_count:
            add_multiple(mean, 1 / visit_count, add_multiple(start, -1, last))),
    Fault("averaged", "taken with the start and after each visit",
        change_mean=lambda mean, start, _, visit_count:
            add_multiple(mean, 1 / (visit_count + 1), add_multiple(start, -1, mean))),
    Fault("one-class-never-updates",
        change_step=lambda step, z: [value * (z[-1] > 0) for value in step]),
    Fault("overwritten-weights", "w",
        apply_step=lambda theta, step, _: [*step[:-1], theta[-1] + step[-1]]),
    Fault("overwritten-weights", "b",
        apply_step=lambda theta, step, _: [*add_multiple(theta, 1, step)[:-1], step[-1]]),
    Fault("overwritten-weights", "w and b", apply_step=lambda theta, step, _: step),
    Fault("integer-weights", apply_step=_truncate_weights),
    Fault("starts-at-first-row", change_start=lambda _, case: [*case.X[0], 0.0]),
    Fault("truncated-score", change_margin=lambda margin, _: trunc(margin)),
    Fault("truncated-score", "to 32 bits",
        change_margin=lambda margin, y: trunc(margin) if fabs(margin) < INT32_LIMIT else -y),
    Fault("bias-outside-product", change_scored_row=lambda z: [*z[:-1], 1]),
    Fault("score-without-bias", change_scored_row=lambda z: [*z[:-1], 0]),
    Fault("score-uses-one-feature", "the first",
        change_scored_row=lambda z: [z[0], *[0] * (len(z) - 2), z[-1]]),
    Fault("score-uses-one-feature", "the last",
        change_scored_row=lambda z: [*[0] * (len(z) - 2), *z[-2:]]),
    Fault("margin-threshold", "margin <= 1", change_margin=lambda margin, _: margin - 1),
    Fault("skipped-row", "the first", change_case=lambda c: c.select_rows(range(1, len(c.X)))),
    Fault("skipped-row", "the last", change_case=lambda c: c.select_rows(range(len(c.X) - 1))),
    Fault("misplaced-bias", "stored first",
        change_result=_rotate_right, restore_result=_rotate_left),
    Fault("misplaced-bias", "stored last",
        change_result=_rotate_left, restore_result=_rotate_right),
    Fault("negated-result", "in w and b", change_result=_negate_all, restore_result=_negate_all),
    Fault("negated-result", "in b", change_result=_negate_bias, restore_result=_negate_bias),
]
# fmt: on
# This accepts many results, so it is tried last.
EARLY_STOP = Fault("stops-early", "by a rule that was not identified", stop_rule=StopRule.ANY_EPOCH)


def is_applicable(fault: Fault, convention: Convention) -> bool:
    """Whether the fault is defined under the convention, and can be told from it."""
    if convention.order == "repeat" and (fault.change_margin or fault.apply_step):
        return False  # the number of repeated updates assumes correct ones
    if fault.name in {"extra-epoch", "stops-early"}:
        return convention.epochs == "argument"
    if fault.name == "one-class-never-updates":
        return convention.labels != (0, 1)  # correct code for ±1 does this on labels of 0
    field = CAUSE_FIELDS.get(fault.name)
    return field not in {"order", "averaging"} or get_cause_name(convention, field) == fault.name

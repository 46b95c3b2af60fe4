"""Each proved function computes its definition, with the declared type. That determines it."""

from types import SimpleNamespace

import pytest

from perceptron_ref import convention, spec, variants
from perceptron_ref._internal import certificate_rules as rules
from perceptron_ref._solvers import packed_training
from tests.proofs.examples import (
    choose_value,
    create_rule,
    declare_data,
    declare_example,
    declare_radius_squared,
    declare_rule,
    declare_scaled_rows,
    declare_separator,
    extend_features,
    fix_result,
    replace_combine_rows,
)
from tests.proofs.harness import operations
from tests.proofs.harness.interpreter import import_value, run_function
from tests.proofs.harness.logic import (
    assume,
    branch_on,
    conclude,
    fork_path,
    iff,
    implies,
)
from tests.proofs.harness.loops import Loop
from tests.proofs.harness.solvers import theorem
from tests.proofs.harness.source import PROVED_FUNCTIONS, read_source, validate_module
from tests.proofs.harness.training import run_training
from tests.proofs.harness.values import (
    EXACT,
    FRACTION,
    INT,
    Number,
    Vector,
    are_equal,
    compute_reciprocal,
    create_constant,
    create_zero,
    declare_number,
    declare_numbers,
    declare_positives,
    declare_theta,
    declare_vector,
    join_bias,
    split_bias,
)
from tests.proofs.lemmas import apply_cauchy_schwarz


def has_type(value, expected_type):
    return isinstance(value, Number) and value.type == expected_type


def is_vector(result, expected):
    is_same_type = isinstance(result, Vector) and result.type == expected.type
    return is_same_type and are_equal(result, expected)


def declare_step_arguments():
    """Return θ, an example and eta, in ints, in Fractions, or in any mixture."""
    type = choose_value([INT, FRACTION, EXACT])
    return declare_theta("theta", type), declare_example(type), declare_number("eta", type)


def is_model(result, theta):
    """Whether `result` is the tuple (w, b) of `theta`."""
    if type(result) is not tuple or [*map(type, result)] != [Vector, Number]:
        return False
    return is_vector(join_bias(*result), theta)


def is_visit(result, theta, updated):
    """Whether `result` is the tuple (w, b, updated)."""
    is_triple = type(result) is tuple and len(result) == 3
    return is_triple and result[2] is updated and is_model(result[:2], theta)


@pytest.mark.parametrize("module", PROVED_FUNCTIONS, ids=lambda module: module.__name__)
def test_module_only_binds_names(module):
    validate_module(module, read_source(module.__file__))


@theorem
def test_dot_is_the_sum_of_products():
    u, v = declare_vector("u"), declare_vector("v")
    ghost = SimpleNamespace(expected=create_constant(0, EXACT))

    def declare_entries(_):
        p, q = declare_numbers("p q")
        ghost.expected += p * q
        return p, q

    loop = Loop("entries", (u, v), lambda s, _: [s.total == s.expected], declare_entries, ghost)
    result = run_function(spec.dot, u, v, loops=[loop])
    conclude("dot", loop.is_finished, has_type(result, FRACTION) and result == ghost.expected)


@theorem
def test_add_scaled_is_a_linear_combination():
    type = choose_value([INT, FRACTION, EXACT])
    u, c, v = declare_vector("u", type), declare_number("c", type), declare_vector("v", type)
    for function in spec.add_scaled, rules.add_multiple:
        result = run_function(function, u, c, v)
        conclude("add_scaled", is_vector(result, u + c * v), result is not u, result is not v)


@theorem
def test_laws_of_the_dot_product():
    """Pure mathematics: each law holds for length 0, and after one more entry p, q, r."""
    p, q, r, c = declare_numbers("p q r c")

    def list_laws(uv, vu, uu, vv, uw, vw, mixed):  # mixed is (u + c·v)·w
        return {
            "symmetry": uv == vu,
            "linearity": mixed == uw + c * vw,
            "Cauchy-Schwarz": (uu >= 0) & (vv >= 0) & (uv * uv <= uu * vv),
        }

    sums = declare_numbers("uv vu uu vv uw vw mixed")
    products = [p * q, q * p, p * p, q * q, p * r, q * r, (p + c * q) * r]
    empty = list_laws(*[0] * 7)
    longer = list_laws(*(total + product for total, product in zip(sums, products, strict=True)))
    for name, law in list_laws(*sums).items():
        conclude(name, empty[name], implies(law, longer[name]), given=[])


@theorem
def test_score_and_margin():
    w, b, (x, y, _) = declare_vector("w"), declare_number("b"), declare_example()
    score, margin = run_function(spec.score, w, b, x), run_function(spec.margin, w, b, x, y)
    conclude("score", has_type(score, FRACTION) and score == w @ x + b)
    conclude("margin", has_type(margin, FRACTION) and margin == y * (w @ x + b))


@theorem
def test_predict():
    w, b, x = declare_vector("w"), declare_number("b"), declare_vector("x")
    prediction = run_function(spec.predict, w, b, x)
    expected = 1 if branch_on(w @ x + b >= 0) else -1
    conclude("prediction", has_type(prediction, INT) and prediction == expected)


@theorem
def test_loss():
    theta, (x, y, z) = declare_theta("theta"), declare_example()
    loss = run_function(spec.loss, *split_bias(theta), x, y)
    expected = 0 if branch_on(theta @ z >= 0) else -(theta @ z)
    conclude("loss", has_type(loss, FRACTION) and loss == expected)


@theorem
def test_update():
    theta, (x, y, z), eta = declare_step_arguments()
    result = run_function(spec.update, *split_bias(theta), x, y, eta)
    conclude("update", is_model(result, theta + eta * z))


@theorem
def test_step():
    theta, (x, y, z), eta = declare_step_arguments()
    w, b = split_bias(theta)
    result = run_function(spec.step, w, b, x, y, eta)
    if branch_on(theta @ z <= 0):
        conclude("update", is_visit(result, theta + eta * z, True))
    else:
        conclude("no update", is_visit(result, theta, False))
        conclude("no update: the same objects", result[0] is w and result[1] is b)


@theorem
def test_train():
    """For any rule and any data, training ends at the first clean epoch or at `max_epochs`."""
    start, eta = declare_theta("start"), declare_number("eta")
    end = run_training(declare_rule(), start, eta, lambda _: (object(), object()), lambda _: [])
    if end.converged:
        is_within_limit = (end.epochs >= 1) & (end.epochs <= end.max_epochs)
        conclude("converged", is_within_limit, end.last_epoch_updates == 0)
    elif branch_on(end.max_epochs > 0):
        conclude("not converged", end.epochs == end.max_epochs, end.last_epoch_updates >= 1)
    else:
        conclude("no epochs", end.epochs == 0)


def is_fraction(result, expected):
    return has_type(result, FRACTION) and result == expected


@theorem
def test_separator_is_not_zero():
    """Pure mathematics."""
    u, z = declare_theta("u"), declare_theta("z")
    assume(u @ z > 0)
    apply_cauchy_schwarz(u, z)
    conclude("not zero", u @ u > 0)


@theorem
def test_radius_squared():
    data, rows = declare_data()
    radius_squared = declare_radius_squared(rows)
    conclude("R²", is_fraction(run_function(spec.compute_radius_squared, data), radius_squared))


@theorem
def test_gamma_squared_and_mistake_bound():
    data, rows = declare_data()
    u, least_margin = declare_separator(rows)
    gamma_squared = least_margin * least_margin * compute_reciprocal(u @ u)
    if fork_path():
        result = run_function(spec.compute_gamma_squared, *split_bias(u), data)
        conclude("γ²", is_fraction(result, gamma_squared))
    else:
        result = run_function(spec.compute_mistake_bound, *split_bias(u), data)
        conclude(
            "R²/γ²",
            has_type(result, FRACTION) and result * gamma_squared == declare_radius_squared(rows),
        )


@theorem
def test_scaled_radius_and_margin():
    """They have the definitions above, so the scaled forms equal those of spec.py."""
    rows, scale, scaled_rows = declare_scaled_rows()
    if fork_path():
        result = run_function(rules.compute_radius_squared, scaled_rows, scale)
        conclude("R²", is_fraction(result, declare_radius_squared(rows)))
    else:
        theta = declare_theta("theta")
        result = run_function(rules.compute_min_margin, theta, scaled_rows, scale)
        conclude(
            "least margin", is_fraction(result, rows.declare_extremum(min, lambda z: theta @ z))
        )


def replace_extrema(rows, scale, theta, least_margin, radius_squared):
    """Give two functions the results that test_scaled_radius_and_margin proves."""
    fix_result(rules.compute_min_margin, (theta, rows, scale), least_margin)
    fix_result(rules.compute_radius_squared, (rows, scale), radius_squared)


@theorem
def test_scaled_gamma_squared_and_mistake_bound():
    start, u, rows, scale = declare_theta("start"), declare_theta("u"), object(), object()
    least_margin, r2, eta = declare_positives("least_margin r2 eta", FRACTION)
    assume(u @ u > 0)
    replace_extrema(rows, scale, u, least_margin, r2)
    gamma_squared = least_margin * least_margin * compute_reciprocal(u @ u)
    conclude(
        "γ²", is_fraction(run_function(rules.compute_gamma_squared, u, rows, scale), gamma_squared)
    )
    if fork_path():
        bound = run_function(rules.compute_mistake_bound, create_zero(), u, rows, scale, eta)
        conclude("from zero: R²/γ², as in spec.py", bound * gamma_squared == r2)
    else:
        bound = run_function(rules.compute_mistake_bound, start, u, rows, scale, eta)
        gap = start - eta * r2 * compute_reciprocal(least_margin) * u
        expected = (gap @ gap) * compute_reciprocal(eta * eta * r2)
        conclude("the bound of theorem 6", is_fraction(bound, expected), given=[])


@theorem
def test_combine_rows():
    """Along any direction t, the point is the weighted sum. No weight may be negative."""
    t, total, origin = declare_theta("t"), declare_number("total", INT), create_zero()
    ghost = SimpleNamespace(weight_sum=create_constant(0, EXACT), along_t=create_constant(0, EXACT))
    current = SimpleNamespace(is_negative=False)

    def declare_term(_):
        weight, row = declare_number("weight", INT), declare_theta("row")
        ghost.weight_sum += weight
        ghost.along_t += weight * (t @ row)
        current.is_negative = branch_on(weight < 0)
        return weight, row

    def list_invariants(state, _):
        sums = [t @ state.point == state.along_t, state.remainder == total - state.weight_sum]
        return [not current.is_negative, *sums]

    weights, support = object(), object()
    loop = Loop(
        "support", (weights, support), list_invariants, declare_term, ghost, allows_return=True
    )
    point, is_convex = run_function(
        rules.combine_rows, weights, total, support, origin, loops=[loop]
    )
    if loop.is_finished:
        conclude("point", t @ point == ghost.along_t)
        conclude("convex", iff(is_convex, (ghost.weight_sum == total) & (total > 0)))
    else:
        conclude("negative weight", current.is_negative, is_convex is False, point is origin)


@theorem
def test_proves_inseparable():
    """It accepts exactly the convex combinations that are zero."""
    point, is_convex = declare_theta("point"), fork_path()
    combination = replace_combine_rows(declare_number("total", INT), point, is_convex)
    is_accepted = run_function(rules.proves_inseparable, *combination)
    conclude("sound and complete", iff(is_accepted, is_convex & (point @ point == 0)))


@theorem
def test_proves_separable():
    """It accepts exactly the true claims about p = point / (total·scale), a convex combination."""
    point, theta, rows = declare_theta("point"), declare_theta("theta"), object()
    total, [scale], is_convex = (
        declare_number("total", INT),
        declare_positives("s", INT),
        fork_path(),
    )
    assume(implies(is_convex, total > 0))
    least_product, r2 = declare_numbers("least_product r2", FRACTION)  # of point·z, and of z·z
    claims = gamma2, claimed_r2, max_updates = declare_numbers("gamma2 claimed_r2 bound", FRACTION)
    combination = replace_combine_rows(total, point, is_convex)
    replace_extrema(rows, scale, point, least_product, r2)
    is_accepted = run_function(rules.proves_separable, *combination, rows, scale, theta, *claims)
    if not is_convex or not branch_on(gamma2 > 0):
        conclude("rejected", is_accepted is False)
        return
    denominator = total * scale
    is_true = (
        are_equal(point, denominator * theta)  # θ = p
        & (gamma2 * denominator * denominator == point @ point)  # γ² = p·p
        & (least_product >= denominator * gamma2)  # p·z >= γ² on every row
        & (claimed_r2 == r2)
        & (max_updates == operations.divide_with_floor(r2, gamma2))
    )
    conclude("sound and complete", iff(is_accepted, is_true))


@theorem
def test_lane_bits_and_offset():
    theta, (r2, visits, lane_bits) = declare_vector("theta", INT), declare_numbers("r2 n bits", INT)
    assume(r2 >= 0, visits >= 0, lane_bits >= 1)
    if fork_path():
        result = run_function(packed_training.compute_lane_bits, r2, theta, visits)
        max_margin = operations.compute_isqrt(r2 * (theta @ theta + visits * r2))
        expected = operations.compute_bit_length(max_margin) + 1
    else:
        updates_on_tie = fork_path()
        result = run_function(packed_training.compute_lane_offset, lane_bits, updates_on_tie)
        expected = operations.compute_power_of_two(lane_bits - 1) - (not updates_on_tie)
    conclude("lane", has_type(result, INT) and result == expected)


@theorem
def test_trick_step():
    """With label and prediction as 0 or 1, the step is eta·(label - prediction)·(x, 1)."""
    theta, (x, y, _), eta = declare_step_arguments()
    result = run_function(variants.trick_step, *split_bias(theta), x, y, eta)
    error = (y == 1) - branch_on(theta @ extend_features(x) >= 0)
    conclude("trick", is_visit(result, theta + eta * error * extend_features(x), error != 0))


@theorem
def test_batch_step():
    """Along any direction t, the step is eta times the mean z of the mistakes."""
    theta, t, eta = declare_theta("theta"), declare_theta("t"), declare_number("eta")
    ghost = SimpleNamespace(count=import_value(0), total=create_constant(0, EXACT))

    def declare_row(_):
        x, y, z = declare_example()
        if branch_on(theta @ z <= 0):
            ghost.count, ghost.total = ghost.count + 1, ghost.total + t @ z
        return import_value((x, y))

    def list_invariants(state, _):
        total = t @ join_bias(state.sum_w, state.sum_b)
        return [state.mistakes == state.count, total == state.total]

    xs, ys = object(), object()
    loop = Loop("batch", (xs, ys), list_invariants, declare_row, ghost)
    result = run_function(variants.batch_step, *split_bias(theta), xs, ys, eta, loops=[loop])
    w, b, updated = result
    conclude("trigger", loop.is_finished, iff(updated, ghost.count != 0))
    if updated:
        mean = ghost.total * compute_reciprocal(ghost.count)
        conclude("mean", t @ join_bias(w, b) == t @ theta + eta * mean)
    else:
        conclude("no update", is_visit(result, theta, False))


TIE_LABELS = {"both": (-1, 1), "negative": (-1,), "positive": (1,), "none": ()}


def is_mistake(tie_rule, margin, y):
    return (margin < 0) | ((margin == 0) & (y in TIE_LABELS[tie_rule]))


@theorem
def test_tie_rules():
    tie_rule, y, margin = choose_value([*TIE_LABELS]), choose_value([-1, 1]), declare_number("m")
    result = run_function(convention.Convention(tie_rule).is_mistake, margin, y)
    conclude("mistake", type(result) is bool, iff(result, is_mistake(tie_rule, margin, y)))


@theorem
def test_count_updates():
    """A visit has one update if it is a mistake. To repeat, it has the fewest that correct it."""
    tie_rule, y = choose_value([*TIE_LABELS]), choose_value([-1, 1])
    order, (margin, gain) = choose_value(convention.ORDERS), declare_numbers("margin gain")
    count = run_function(
        convention.Convention(tie_rule, order=order).count_updates, margin, y, gain
    )
    conclude("type", has_type(count, INT))
    if not branch_on(is_mistake(tie_rule, margin, y)):
        conclude("no update", count == 0)
    elif order != "repeat" or branch_on(gain <= 0):
        conclude("one update", count == 1)
    else:
        conclude("corrects", iff(is_mistake(tie_rule, margin + count * gain, y), False))
        conclude("the fewest", is_mistake(tie_rule, margin + (count - 1) * gain, y))


@theorem
def test_update_with_any_bias_scale():
    settings, bias_scale = convention.Convention(), declare_number("bias_scale", FRACTION)
    vars(settings)["bias_scale"] = bias_scale
    theta, (x, y, _), step_size = declare_theta("theta"), declare_example(), declare_number("step")
    result = run_function(settings.update, *split_bias(theta), x, y, step_size)
    conclude("update", is_model(result, theta + step_size * y * join_bias(x, bias_scale)))


def conclude_same_rule(settings, rule):
    theta, (x, y, z) = declare_theta("theta", FRACTION), declare_example()
    eta, gain = declare_numbers("eta gain")
    arguments = *split_bias(theta), x, y, eta
    w, b, updated = run_function(create_rule(settings), *arguments)
    conclude("same visit", is_visit(run_function(rule, *arguments), join_bias(w, b), updated))
    conclude("update count", run_function(settings.count_updates, theta @ z, y, gain) == updated)


@theorem
def test_default_convention_equals_step():
    conclude_same_rule(convention.Convention(), spec.step)


@theorem
def test_negative_tie_rule_equals_trick_step():
    conclude_same_rule(convention.Convention(tie_rule="negative"), variants.trick_step)

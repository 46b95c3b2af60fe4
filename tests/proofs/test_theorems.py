"""Theorems 1 to 17, for every dimension, number of rows and `max_epochs`.

θ = (w, b) and z = y·(x, 1). `u @ v` is the dot product, and `r2` is R². An equation
between vectors is stated along a direction `t`, which is arbitrary.
"""

from types import SimpleNamespace

from perceptron_ref import convention, spec, variants
from perceptron_ref._internal import certificate_rules
from perceptron_ref._solvers import integer_training, packed_training
from tests.proofs import lemmas
from tests.proofs.examples import (
    choose_value,
    compute_z,
    create_rule,
    declare_data,
    declare_example,
    declare_rule,
    declare_separator,
    extend_features,
    replace_combine_rows,
    run_once,
)
from tests.proofs.harness.interpreter import Callback, import_value, run_function
from tests.proofs.harness.logic import (
    assume,
    branch_on,
    conclude,
    fork_path,
    iff,
    implies,
)
from tests.proofs.harness.loops import Loop
from tests.proofs.harness.operations import compute_power_of_two
from tests.proofs.harness.solvers import theorem
from tests.proofs.harness.training import run_training
from tests.proofs.harness.values import (
    EXACT,
    FEATURES,
    FRACTION,
    INT,
    Rows,
    apply_integrality,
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
from tests.proofs.lemmas import apply_cauchy_schwarz, apply_equality, apply_lemma

ZERO = create_constant(0, EXACT)


def declare_any_example(_):
    return declare_example()[:2]


def declare_bounded_example(u, least, r2):
    """Return any example with u·z >= least and ‖z‖² <= R²."""
    x, y, z = declare_example()
    assume(u @ z >= least, z @ z <= r2)
    return x, y


def declare_unit_theta():
    u = declare_theta("u")
    assume(u @ u == 1)
    return u


@theorem
def test_1_margin_gain():
    w, b, eta = declare_vector("w"), declare_number("b"), declare_number("eta")
    x, y, _ = declare_example()
    before = run_function(spec.margin, w, b, x, y)
    after = run_function(spec.margin, *run_function(spec.update, w, b, x, y, eta), x, y)
    conclude("margin gain", after - before == eta * (x @ x + 1))


@theorem
def test_2_mistake_bound():
    """For any data, any separator u of it, any eta and any order of the visits."""
    data, rows = declare_data()
    u, least_margin = declare_separator(rows)
    [eta] = declare_positives("eta")
    r2 = run_once(spec.compute_radius_squared, data)

    def list_invariants(state):
        k, theta = state.updates, state.theta
        return [u @ theta >= k * eta * least_margin, theta @ theta <= k * eta * eta * r2]

    end = run_training(
        spec.step, create_zero(), eta, lambda _: data.declare_element(), list_invariants
    )
    k, theta = end.updates, end.theta
    apply_cauchy_schwarz(u, theta)
    apply_lemma(lemmas.bound_updates, u @ theta, theta @ theta, u @ u, k, eta, least_margin, r2)

    separator = split_bias(u)
    gamma2 = run_once(spec.compute_gamma_squared, *separator, data)
    apply_lemma(lemmas.divide_bound, k, least_margin, u @ u, gamma2, r2)
    bound = run_function(spec.compute_mistake_bound, *separator, data)
    facts = [gamma2 > 0, k * gamma2 <= r2, bound * gamma2 == r2]
    conclude("mistake bound", k <= bound, given=facts)


@theorem
def test_3_converged_run_separates():
    """On any data and from any start. Row j is arbitrary, so it stands for every row."""
    (x, y, z), j, [eta] = declare_example(), declare_number("j", INT), declare_positives("eta")
    assume(j >= 0)

    def declare_row(index):
        apply_integrality(index, j)
        return (x, y) if branch_on(index == j) else declare_any_example(index)

    def list_invariants(state):
        return [implies(state.is_clean & (j + 1 <= state.row_index), state.theta @ z > 0)]

    end = run_training(spec.step, declare_theta("start"), eta, declare_row, list_invariants)
    if end.converged:
        assume(j + 1 <= end.row_count)
        conclude("separates", run_function(spec.margin, end.w, end.b, x, y) > 0)


def run_from_zero(u, gamma, r2):
    """Train on data that the unit vector u separates by gamma, and derive the mistake bound."""
    [eta] = declare_positives("eta")

    def list_invariants(state):
        k, theta = state.updates, state.theta
        return [u @ theta >= k * eta * gamma, theta @ theta <= k * eta * eta * r2]

    end = run_training(
        spec.step,
        create_zero(),
        eta,
        lambda _: declare_bounded_example(u, gamma, r2),
        list_invariants,
    )
    theta = end.theta
    apply_cauchy_schwarz(u, theta)
    apply_lemma(lemmas.bound_updates, u @ theta, theta @ theta, 1, end.updates, eta, gamma, r2)
    return end


@theorem
def test_3_separable_data_converges():
    """For integers, epochs - 1 <= R²/γ² is epochs <= ⌊R²/γ²⌋ + 1."""
    gamma, r2 = declare_positives("gamma r2")
    end = run_from_zero(declare_unit_theta(), gamma, r2)
    name = "converges in time" if end.converged else "max_epochs was too small"
    epochs = end.epochs - 1 if end.converged else end.max_epochs
    facts = [end.updates * gamma * gamma <= r2, epochs <= end.updates]
    conclude(name, epochs * gamma * gamma <= r2, given=facts)


@theorem
def test_4_scale_invariance():
    w, b, x = declare_vector("w"), declare_number("b"), declare_vector("x")
    [c] = declare_positives("c")
    score, prediction = run_function(spec.score, w, b, x), run_function(spec.predict, w, b, x)
    conclude("score", run_function(spec.score, c * w, c * b, x) == c * score)
    conclude("prediction", run_function(spec.predict, c * w, c * b, x) == prediction)


@theorem
def test_5_eta_only_rescales():
    """The inductive step: if one run is at eta times the other's θ, it still is after a visit."""
    theta, (x, y, _), [eta] = declare_theta("theta"), declare_example(), declare_positives("eta")
    *unscaled, unscaled_updated = run_function(spec.step, *split_bias(theta), x, y, 1)
    *scaled, scaled_updated = run_function(spec.step, *split_bias(eta * theta), x, y, eta)
    conclude("same update", unscaled_updated == scaled_updated)
    conclude("rescaled", are_equal(join_bias(*scaled), eta * join_bias(*unscaled)))


def compute_distance(theta, v, eta, r2):
    """Return ‖θ - ηR²v‖²."""
    gap = theta - eta * r2 * v
    return gap @ gap


def conclude_bound_from_any_start(visit_rows):
    """`visit_rows(w, b, v, r2, eta)` applies a rule to any rows with v·z >= 1 and ‖z‖² <= R²."""
    start, v = declare_theta("start"), declare_theta("v")
    eta, r2 = declare_positives("eta r2", FRACTION)
    decrease = eta * eta * r2

    def apply_rule(w, b, _x, _y, eta):
        *model, updated = visit_rows(w, b, v, r2, eta)
        theta = join_bias(w, b)
        step = join_bias(*model) - theta
        if updated:
            apply_lemma(lemmas.bound_distance_change, theta @ step, v @ step, step @ step, eta, r2)
        return *model, updated

    def list_invariants(state):
        limit = compute_distance(start, v, eta, r2) - state.updates * decrease
        return [compute_distance(state.theta, v, eta, r2) <= limit]

    end = run_training(Callback(apply_rule), start, eta, lambda _: (None, None), list_invariants)
    gap = end.theta - eta * r2 * v
    apply_cauchy_schwarz(gap, gap)
    conclude("any start", end.updates * decrease <= compute_distance(start, v, eta, r2))


def apply_to_one_row(rule):
    return lambda w, b, v, r2, eta: run_function(
        rule, w, b, *declare_bounded_example(v, 1, r2), eta
    )


@theorem
def test_6_any_start():
    conclude_bound_from_any_start(apply_to_one_row(spec.step))


@theorem
def test_6_any_start_for_trick_step():
    conclude_bound_from_any_start(apply_to_one_row(variants.trick_step))


@theorem
def test_6_any_start_for_batch_step():
    def visit_batch(w, b, v, r2, eta):
        theta, current = join_bias(w, b), SimpleNamespace()

        def list_invariants(state, _):
            current.n, current.sum = n, total = state.mistakes, join_bias(state.sum_w, state.sum_b)
            return [n >= 0, theta @ total <= 0, v @ total >= n, total @ total <= n * n * r2]

        def declare_row(_):
            x, y = declare_bounded_example(v, 1, r2)
            z, total = compute_z(x, y), current.sum
            apply_cauchy_schwarz(total, z)
            apply_lemma(lemmas.bound_sum_norm, total @ total, total @ z, z @ z, current.n, r2)
            return import_value((x, y))

        xs, ys = object(), object()
        loop = Loop("batch", (xs, ys), list_invariants, declare_row)
        *model, updated = run_function(variants.batch_step, w, b, xs, ys, eta, loops=[loop])
        if updated:
            n, total = current.n, current.sum
            products = theta @ total, v @ total, total @ total
            apply_lemma(lemmas.bound_mean_step, compute_reciprocal(n), n, eta, *products, r2)
        return *model, updated

    conclude_bound_from_any_start(visit_batch)


@theorem
def test_7_inseparable_data():
    """`d2` sums the squared shortfalls of all visits, and `total` the shortfalls of updates."""
    u, (eta, gamma, r) = declare_unit_theta(), declare_positives("eta gamma r")
    current = SimpleNamespace()

    def declare_row(_):
        current.shortfall = declare_number("shortfall")
        assume(current.shortfall >= 0)  # max(0, γ - u·z) is one such number
        return declare_bounded_example(u, gamma - current.shortfall, r * r)

    def add_shortfall(state, visit):
        shortfall = current.shortfall
        if visit.updated:
            apply_lemma(lemmas.bound_shortfall_sum, state.total, state.updates, state.d2, shortfall)
            state.total += shortfall
        state.d2 += shortfall * shortfall

    def list_invariants(state):
        k, theta, total = state.updates, state.theta, state.total
        growth = [u @ theta >= eta * (k * gamma - total), theta @ theta <= k * eta * eta * r * r]
        return [state.d2 >= 0, total * total <= k * state.d2, *growth]

    arguments = spec.step, create_zero(), eta, declare_row, list_invariants
    end = run_training(*arguments, on_visit=add_shortfall, total=ZERO, d2=ZERO)
    d, theta = declare_number("d"), end.theta
    assume(d >= 0, d * d == end.d2)
    apply_cauchy_schwarz(u, theta)
    values = u @ theta, theta @ theta, end.total, end.updates, eta, gamma, r, d
    apply_lemma(lemmas.bound_updates_with_shortfall, *values)
    conclude("Freund and Schapire", end.updates * gamma * gamma <= (r + d) * (r + d))


@theorem
def test_8_subgradient():
    """The step is -eta·g, where loss(other) >= loss(θ) + g·(other - θ) for every other."""
    theta, other = declare_theta("theta"), declare_theta("other")
    (x, y, _), [eta] = declare_example(), declare_positives("eta")
    w, b, _ = run_function(spec.step, *split_bias(theta), x, y, eta)
    loss, other_loss = (run_function(spec.loss, *split_bias(p), x, y) for p in (theta, other))
    eta_g = theta - join_bias(w, b)
    conclude("subgradient", eta * (other_loss - loss) >= eta_g @ (other - theta))


@theorem
def test_8_no_gradient_at_a_tie():
    """Along z, the loss has slope 0 on one side of a tie and at most -1 on the other."""
    theta, (x, y, z), [h] = declare_theta("theta"), declare_example(), declare_positives("h")
    assume(theta @ z == 0)
    at_tie, after, before = (
        run_function(spec.loss, *split_bias(theta + offset * z), x, y) for offset in (0, h, -h)
    )
    conclude("not differentiable", at_tie == 0, after == 0, before >= h)


@theorem
def test_9_bias_is_a_weight():
    theta, (x, y, _), eta = declare_theta("theta"), declare_example(), declare_number("eta")
    (w, b), extended_x = split_bias(theta), extend_features(x)
    score = run_function(spec.score, w, b, x)
    conclude("score", score == run_function(spec.dot, theta, extended_x))
    updated = join_bias(*run_function(spec.update, w, b, x, y, eta))
    expected = run_function(spec.add_scaled, theta, eta * y, extended_x)
    conclude("update", are_equal(updated, expected))


@theorem
def test_10_no_model_fits_xor():
    w, b = declare_numbers("w1 w2"), declare_number("b")
    examples = ([0, 0], -1), ([0, 1], 1), ([1, 0], 1), ([1, 1], -1)
    conclude("XOR", any(branch_on(run_function(spec.predict, w, b, x) != y) for x, y in examples))


@theorem
def test_10_no_model_fits_a_point_with_both_labels():
    w, b, x = declare_vector("w"), declare_number("b"), declare_vector("x")
    positive, negative = (run_function(spec.margin, w, b, x, y) for y in (1, -1))
    conclude("both labels", (positive <= 0) | (negative <= 0))


def combine_separated_rows(u, least, total):
    """Run `combine_rows` on any weights, and any rows with u·row >= least."""
    weights, support, rows = object(), object(), Rows(lambda row: u @ row >= least)
    loop = Loop(
        "support",
        (weights, support),
        lambda state, _: [u @ state.point >= (total - state.remainder) * least],
        lambda _: (declare_number("weight", INT), rows.declare_element()),
        allows_return=True,
    )
    arguments = weights, total, support, create_zero(length=FEATURES)
    point, is_convex = run_function(certificate_rules.combine_rows, *arguments, loops=[loop])
    apply_cauchy_schwarz(u, point)
    return point, replace_combine_rows(total, point, is_convex)


@theorem
def test_11_accepted_inseparable_is_true():
    """The contrapositive: if u separates the rows, no weights are accepted."""
    u, [least], total = declare_vector("u"), declare_positives("least"), declare_number("n", INT)
    _, combination = combine_separated_rows(u, least, total)
    conclude("rejected", not run_function(certificate_rules.proves_inseparable, *combination))


def declare_separable_claims():
    """Return any θ, gamma_squared, radius_squared and max_updates."""
    return declare_vector("theta", FRACTION), *declare_numbers("gamma2 r2 max_updates", FRACTION)


@theorem
def test_11_accepted_separable_has_the_claimed_margin():
    """θ·z >= γ² on every row and ‖θ‖² = γ² > 0, so the unit vector θ/γ has margin γ."""
    rows, point, (total, scale) = Rows(), declare_vector("p"), declare_positives("n scale", INT)
    combination = replace_combine_rows(total, point, True)
    theta, gamma2, *_ = claims = declare_separable_claims()
    if run_function(certificate_rules.proves_separable, *combination, rows, scale, *claims):
        row, factor = rows.declare_element(), total * scale
        for direction in (row, point, theta):
            apply_equality(point, factor * theta, direction)
        facts = [factor > 0, gamma2 * factor * factor == point @ point]
        facts += [point @ v == factor * (theta @ v) for v in (point, theta)]
        conclude("norm", theta @ theta == gamma2, given=facts)
        conclude("margin", gamma2 > 0, theta @ row >= scale * gamma2)


@theorem
def test_11_accepted_separable_is_optimal():
    """No unit vector u has a margin γ with γ² above the claimed gamma_squared."""
    u, [gamma] = declare_vector("u"), declare_positives("gamma")
    [scale], total = declare_positives("s", INT), declare_number("n", INT)
    assume(u @ u == 1)
    point, combination = combine_separated_rows(u, scale * gamma, total)
    _, gamma2, *_ = claims = declare_separable_claims()
    if run_function(certificate_rules.proves_separable, *combination, Rows(), scale, *claims):
        factor, along = total * scale, u @ point
        facts = [gamma > 0, factor > 0, along >= factor * gamma, along * along <= point @ point]
        facts.append(gamma2 * factor * factor == point @ point)
        conclude("optimal", gamma * gamma <= gamma2, given=facts)


def run_with_dual_sum(start, eta, t):
    """Train with the ghost variable `dual_sum` = Σ αᵢ·zᵢ: an update on row i increments αᵢ."""

    def count_update(state, visit):
        if visit.updated:
            state.dual_sum += compute_z(visit.x, visit.y)

    def list_invariants(state):
        return [t @ state.theta == t @ start + eta * (t @ state.dual_sum)]

    arguments = spec.step, start, eta, declare_any_example, list_invariants
    return run_training(*arguments, on_visit=count_update, dual_sum=create_zero())


@theorem
def test_12_dual_form():
    start, t, eta = declare_theta("start"), declare_theta("t"), declare_number("eta")
    end = run_with_dual_sum(start, eta, t)
    conclude("dual form", t @ end.theta == t @ (start + eta * end.dual_sum))


@theorem
def test_13_cycle_is_a_certificate():
    """The counts αᵢ are not negative and sum to `updates`, so αᵢ / updates are convex."""
    start, t, [eta] = declare_theta("start"), declare_theta("t"), declare_positives("eta")
    end = run_with_dual_sum(start, eta, t)
    assume(are_equal(end.theta, start), end.updates >= 1)
    apply_equality(end.theta, start, t)
    conclude("the combination is zero", t @ end.dual_sum == 0)


@theorem
def test_14_order_independence():
    """The inductive step: if every αⱼ <= αⱼ* before a visit to row i, then αᵢ <= αᵢ* after it.

    θ* is the end of a converged run. By theorem 12, θ = θ* - η·Σ (αⱼ* - αⱼ)·zⱼ.
    """
    final_theta, (x, y, z) = declare_theta("final"), declare_example()
    [eta], remaining = declare_positives("eta"), declare_number("remaining", INT)
    assume(final_theta @ z > 0, remaining >= 0)  # remaining is αᵢ* - αᵢ

    def declare_other_term(_):
        other_remaining, other_z = declare_number("other_remaining", INT), declare_theta("other")
        assume(other_remaining >= 0, other_z @ z <= 0)
        return other_remaining, other_z

    terms = object()
    loop = Loop("other rows", (terms,), lambda s, _: [s.total @ z <= 0], declare_other_term)
    difference = remaining * z + run_function(sum_terms, create_zero(), terms, loops=[loop])
    theta = final_theta - eta * difference
    *_, updated = run_function(spec.step, *split_bias(theta), x, y, eta)
    apply_integrality(remaining, 0)
    conclude("αᵢ <= αᵢ*", remaining - updated >= 0)


def sum_terms(total, terms):
    """Return total + Σ weight·z. Interpreted, it gives the induction over a finite sum."""
    for weight, z in terms:
        total = spec.add_scaled(total, weight, z)
    return total


def declare_example_in_radius(r2, type):
    """Return any example with ‖z‖² <= R²."""
    x, y, z = declare_example(type)
    assume(z @ z <= r2)
    return x, y


@theorem
def test_15_partial_sums_are_bounded_integers():
    """θ·s is a weight if s is an axis, and a partial sum if s is (x, 1) with entries zeroed."""
    s, (eta, r2) = declare_theta("s", INT), declare_positives("eta r2")
    assume(s @ s <= r2)

    def add_integer(state, visit):
        if visit.updated:
            state.integer += s @ compute_z(visit.x, visit.y)

    def list_invariants(state):
        theta = state.theta
        return [theta @ s == eta * state.integer, theta @ theta <= state.updates * eta * eta * r2]

    arguments = spec.step, create_zero(), eta, lambda _: declare_example_in_radius(r2, INT)
    end = run_training(*arguments, list_invariants, on_visit=add_integer, integer=0)
    theta, integer, k = end.theta, end.integer, end.updates
    apply_cauchy_schwarz(theta, s)
    apply_lemma(lemmas.bound_product, theta @ s, theta @ theta, s @ s, k * eta * eta * r2, r2)
    conclude("integer multiple", integer.type == INT, theta @ s == eta * integer)
    apply_lemma(lemmas.cancel_factor, integer * integer, r2 * r2 * k, eta * eta)
    conclude("magnitude", integer * integer <= r2 * r2 * k)


@theorem
def test_16_margins_are_bounded():
    """On any data at η = 1, margin² <= R²·(‖θ₀‖² + visits·R²) for every row."""
    start, z, [r2] = declare_theta("start"), declare_theta("z"), declare_positives("r2")
    assume(z @ z <= r2)

    def list_invariants(state):
        return [state.theta @ state.theta <= start @ start + state.updates * r2]

    rule = create_rule(convention.Convention(tie_rule=choose_value(convention.TIE_RULES)))
    end = run_training(
        rule, start, 1, lambda _: declare_example_in_radius(r2, EXACT), list_invariants
    )
    theta, visits = end.theta, declare_number("visit_limit", INT)
    assume(end.visits <= visits)
    limit = start @ start + visits * r2
    apply_cauchy_schwarz(theta, z)
    apply_lemma(lemmas.bound_product, theta @ z, theta @ theta, z @ z, limit, r2)
    conclude("margin bound", (theta @ z) * (theta @ z) <= r2 * limit)


@theorem
def test_16_no_lane_overflows():
    """Within that bound, offset - margin fits its lane, and its top bit is the update flag."""
    start, [r2] = declare_vector("start", INT), declare_positives("r2", INT)
    visits, margin, lane_bits = declare_numbers("visits margin lane_bits", INT)
    limit = r2 * (start @ start + visits * r2)
    assume(visits >= 0, margin * margin <= limit)
    assume(lane_bits >= run_function(packed_training.compute_lane_bits, r2, start, visits))
    updates_on_tie = fork_path()
    lane = run_function(packed_training.compute_lane_offset, lane_bits, updates_on_tie) - margin
    top_bit = compute_power_of_two(lane_bits - 1)
    conclude("the width covers the bound", limit < top_bit * top_bit)
    conclude("below the top bit", margin < top_bit, -margin < top_bit)
    for bound in (top_bit, 0, -top_bit):
        apply_integrality(margin, bound)
    conclude("no overflow", lane >= 0, lane < 2 * top_bit)
    conclude("flag", iff(lane >= top_bit, margin <= 0 if updates_on_tie else margin < 0))


@theorem
def test_17_average():
    """For any rule, `add_chunk_sum` adds the sum of θ after each visit."""
    start, earlier_sum, t = map(declare_theta, ["start", "earlier_sum", "t"])

    def add_visit(state, visit):
        state.theta_sum += join_bias(state.w, state.b)
        state.delayed_steps += state.visits * visit.change  # visits are numbered from 0

    def list_invariants(state):
        return [t @ state.theta_sum == t @ (state.visits * state.theta - state.delayed_steps)]

    arguments = declare_rule(), start, 1, lambda _: (None, None), list_invariants
    sums = {"theta_sum": create_zero(), "delayed_steps": create_zero()}
    end = run_training(*arguments, on_visit=add_visit, **sums)
    result = run_function(
        integer_training.add_chunk_sum, earlier_sum, end.visits, end.theta, end.delayed_steps
    )
    conclude("sum of models", t @ result == t @ (earlier_sum + end.theta_sum))

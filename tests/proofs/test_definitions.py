"""Each function of the specification computes its definition, with the declared type."""

from types import SimpleNamespace

from perceptron_ref import convention, spec, variants
from tests.proofs.examples import (
    choose_value,
    create_rule,
    declare_example,
    declare_rule,
    extend_features,
)
from tests.proofs.interpreter import import_value, run_function
from tests.proofs.logic import branch_on, conclude, iff, implies
from tests.proofs.loops import Loop
from tests.proofs.solvers import theorem
from tests.proofs.source import read_source, validate_spec
from tests.proofs.training import run_training
from tests.proofs.values import (
    EXACT,
    FRACTION,
    INT,
    Number,
    Vector,
    are_equal,
    compute_reciprocal,
    create_constant,
    declare_number,
    declare_numbers,
    declare_theta,
    declare_vector,
    join_bias,
    split_bias,
)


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


def test_spec_module_only_binds_names():
    validate_spec(read_source(spec.__file__))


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
    conclude("add_scaled", is_vector(run_function(spec.add_scaled, u, c, v), u + c * v))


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
    theta, t, eta = declare_theta("theta"), declare_theta("t"), declare_number("eta", FRACTION)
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

"""Arbitrary examples and rules, for the statements of the theorems."""

from perceptron_ref import spec
from tests.proofs.interpreter import Callback, run_function
from tests.proofs.logic import fork_path
from tests.proofs.values import EXACT, create_constant, declare_number, declare_vector, join_bias


def declare_example(type=EXACT):
    """Return any x, any label y, and z = y·(x, 1)."""
    x, y = declare_vector("x", type), 1 if fork_path() else -1
    return x, y, compute_z(x, y)


def compute_z(x, y):
    return y * extend_features(x)


def extend_features(x):
    """Return (x, 1)."""
    return join_bias(x, create_constant(1, x.type))


def declare_rule():
    """Return a rule whose result is arbitrary on each call."""
    return Callback(lambda *_: (declare_vector("w"), declare_number("b"), fork_path()))


def create_rule(convention):
    """Return the rule that calls `convention.update` if `convention.is_mistake`."""

    def visit_row(w, b, x, y, eta):
        if run_function(convention.is_mistake, run_function(spec.margin, w, b, x, y), y):
            return *run_function(convention.update, w, b, x, y, eta), True
        return w, b, False

    return Callback(visit_row)


def choose_value(values):
    """Return each of `values` on a path of its own."""
    return next((value for value in values[:-1] if fork_path()), values[-1])

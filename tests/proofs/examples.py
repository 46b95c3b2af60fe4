"""Arbitrary examples, data and rules, for the statements of the theorems."""

from operator import is_

from perceptron_ref import spec
from perceptron_ref._internal import certificate_rules
from tests.proofs.harness.interpreter import Callback, import_value, run_function
from tests.proofs.harness.logic import assume, fork_path, get_path, require_claim
from tests.proofs.harness.values import (
    EXACT,
    INT,
    MappedRows,
    Rows,
    create_constant,
    declare_number,
    declare_positives,
    declare_theta,
    declare_vector,
    join_bias,
)


def declare_example(type=EXACT):
    """Return any x, any label y, and z = y·(x, 1)."""
    x, y = declare_vector("x", type), 1 if fork_path() else -1
    return x, y, compute_z(x, y)


def compute_z(x, y):
    return y * extend_features(x)


def extend_features(x):
    """Return (x, 1)."""
    return join_bias(x, create_constant(1, x.type))


def declare_data():
    """Return any non-empty sequence of examples (x, y), and the sequence of their z."""
    data = Rows(declare_item=lambda: import_value(declare_example()[:2]))
    return data, MappedRows(lambda example: compute_z(*example), data)


def declare_separator(rows, name="u"):
    """Return any vector with a positive margin on every row, and its least margin."""
    u = declare_theta(name)
    rows.assume_for_all(lambda z: u @ z > 0)
    assume(u @ u > 0)  # by test_separator_is_not_zero
    return u, rows.declare_extremum(min, lambda z: u @ z)


def declare_radius_squared(rows):
    """Return the largest ‖z‖²."""
    return rows.declare_extremum(max, lambda z: z @ z)


def declare_scaled_rows():
    """Return any rows z, a scale, and the rows scale·z that the library stores."""
    rows = Rows(declare_item=lambda: declare_theta("z"))
    rows.assume_for_all(lambda z: z @ z > 0)  # its last entry is ±1
    [scale] = declare_positives("scale", INT)
    return rows, scale, MappedRows(lambda z: scale * z, rows)


def fix_result(function, arguments, result):
    """From here on, `function` must be called with these very arguments, and gives `result`."""

    def call_contract(*actual):
        is_same = len(actual) == len(arguments) and all(map(is_, actual, arguments))
        require_claim(f"the arguments of {function.__name__}", is_same)
        return result

    get_path().contracts[function] = call_contract


def run_once(function, *arguments):
    """Run a function. It is pure, so a later call with these arguments has the same result."""
    result = run_function(function, *arguments)
    fix_result(function, arguments, result)
    return result


def replace_combine_rows(total, point, is_convex):
    """Return arguments for which `combine_rows` gives this result, which may be arbitrary."""
    arguments = object(), total, object(), object()
    fix_result(certificate_rules.combine_rows, arguments, (point, is_convex))
    return arguments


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

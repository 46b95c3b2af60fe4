"""The operators and built-in functions that interpreted code may use, with Python's meaning."""

import ast
import math
import operator
from fractions import Fraction

from tests.proofs.harness.logic import (
    UnsupportedError,
    assume,
    branch_on,
    get_path,
    implies,
    require_claim,
)
from tests.proofs.harness.values import (
    FRACTION,
    INT,
    Number,
    Vector,
    apply_integrality,
    compute_reciprocal,
    convert_to_number,
    declare_number,
)


def convert_to_bool(value):
    return value if isinstance(value, bool) else compare_values(ast.NotEq, value, 0)


def convert_to_int(value):
    if (number := convert_to_number(value)).type != INT:
        raise UnsupportedError(f"expected an int, got {number.type}")
    return number


def compare_values(operator_type, left, right):
    if operator_type is ast.In and type(right) is tuple:
        return any(compare_values(ast.Eq, left, item) for item in right)
    if operator_type not in COMPARISONS:
        raise UnsupportedError(f"the comparison {operator_type.__name__} is not supported")
    if not (type(left) is type(right) is str):
        left, right = convert_to_number(left), convert_to_number(right)
        if left.type == right.type == INT:
            apply_integrality(left, right)
    return branch_on(COMPARISONS[operator_type](left, right))


def divide_exactly(left, right):
    if FRACTION not in (left.type, right.type):
        raise UnsupportedError(f"({left.type}) / ({right.type}) can be a float")
    return left * compute_reciprocal(right)


def declare_application(name, argument):
    """Return an int that depends only on `argument`: equal arguments give equal results."""
    result = declare_number(name, INT)
    for other_name, other_argument, other_result in get_path().applications:
        if other_name == name:
            assume(implies(argument == other_argument, result == other_result))
    get_path().applications.append((name, argument, result))
    return result


def divide_with_floor(left, right):
    quotient = left * compute_reciprocal(right)
    floor = declare_application("floor", quotient)
    assume(floor <= quotient, quotient < floor + 1)
    return floor


def compute_power_of_two(exponent):
    """Return 2^exponent, by contract: it is at least 1, and doubles with each increment."""
    require_claim("the shift count is not negative", exponent >= 0)
    power, known_powers = declare_number("power", INT), get_path().powers_of_two
    assume(power >= 1)
    for other_exponent, other in known_powers:
        assume(
            implies(exponent >= other_exponent, power >= other),
            implies(exponent <= other_exponent, power <= other),
            implies(exponent == other_exponent + 1, power == 2 * other),
        )
    known_powers.append((exponent, power))
    return power


def shift_left(value, count):
    return convert_to_int(value) * compute_power_of_two(convert_to_int(count))


def compute_bit_length(value):
    """`int.bit_length`, by contract: |value| < 2^result."""
    length = declare_application("bit_length", value)
    assume(length >= 0)
    power = compute_power_of_two(length)
    assume(value + 1 <= power, 1 - value <= power)
    return length


def compute_isqrt(value):
    """`math.isqrt`, by contract: result² <= value < (result + 1)²."""
    root = declare_application("isqrt", convert_to_int(value))
    require_claim("the argument of isqrt is not negative", value >= 0)
    assume(root >= 0, root * root <= value, value < (root + 1) * (root + 1))
    return root


def compute_sumprod(u, v):
    if not (isinstance(u, Vector) and isinstance(v, Vector)):
        raise UnsupportedError("the arguments of sumprod must be vectors")
    return u @ v


def construct_fraction(numerator, denominator=1):
    quotient = convert_to_number(numerator) * compute_reciprocal(convert_to_number(denominator))
    return Number(quotient.term, FRACTION, quotient.constant)


def select_maximum(first, second):
    return second if compare_values(ast.Gt, second, first) else first


def select_minimum(first, second):
    return second if compare_values(ast.Lt, second, first) else first


COMPARISONS = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
BINARY_OPERATORS = {  # both operands are numbers: `*` and `+` on lists are not supported
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: divide_exactly,
    ast.FloorDiv: divide_with_floor,
    ast.LShift: shift_left,
}
BUILTINS = [
    (Fraction, construct_fraction),
    (bool, convert_to_bool),
    (int, convert_to_int),
    (max, select_maximum),
    (min, select_minimum),
    (math.isqrt, compute_isqrt),
    (math.sumprod, compute_sumprod),
]

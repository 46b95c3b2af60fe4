"""Symbolic numbers, vectors and row collections, each with its Python type.

The operators here are the mathematical notation of the theorems. Interpreted code reaches
them only through `operations.py`, which applies Python's type rules.
"""

import operator
from fractions import Fraction

from tests.proofs.harness.logic import (
    Claim,
    UnsupportedError,
    assume,
    create_name,
    get_path,
    require_claim,
)

INT, FRACTION, EXACT = "int", "Fraction", "int | Fraction"
FEATURES, PARAMETERS = "d", "d + 1"  # the two vector lengths, for an arbitrary d


def promote_types(*types):
    """Return the type of a sum or a product of operands with these types."""
    return next((name for name in (FRACTION, EXACT) if name in types), INT)


def _define_operator(symbol, function, is_reflected=False):
    def apply_operator(self, other):
        if isinstance(other, Vector):
            return NotImplemented
        other = convert_to_number(other)
        left, right = (other, self) if is_reflected else (self, other)
        is_arithmetic = symbol in ("+", "-", "*")
        result_type = promote_types(left.type, right.type)
        if left.constant is not None and right.constant is not None:
            result = function(left.constant, right.constant)
            return create_constant(result, result_type) if is_arithmetic else result
        term = f"({symbol} {left.term} {right.term})"
        return Number(term, result_type) if is_arithmetic else Claim(term)

    return apply_operator


class Number:
    """An int or a Fraction. To the solver it is a real, which covers both."""

    def __init__(self, term, type, constant=None):
        self.term, self.type, self.constant = term, type, constant

    __add__ = __radd__ = _define_operator("+", operator.add)
    __mul__ = __rmul__ = _define_operator("*", operator.mul)
    __sub__ = _define_operator("-", operator.sub)
    __rsub__ = _define_operator("-", operator.sub, is_reflected=True)
    __lt__ = _define_operator("<", operator.lt)
    __le__ = _define_operator("<=", operator.le)
    __gt__ = _define_operator(">", operator.gt)
    __ge__ = _define_operator(">=", operator.ge)
    __eq__ = _define_operator("=", operator.eq)
    __ne__ = _define_operator("distinct", operator.ne)

    def __neg__(self):
        return 0 - self

    def __bool__(self):
        raise TypeError("a Number has no truth value; use branch_on")


def create_constant(value, type):
    magnitude = f"{abs(value.numerator)}.0"
    if value.denominator != 1:
        magnitude = f"(/ {magnitude} {value.denominator}.0)"
    return Number(magnitude if value >= 0 else f"(- {magnitude})", type, Fraction(value))


def convert_to_number(value):
    if isinstance(value, Number):
        return value
    if type(value) not in (bool, int, Fraction):
        raise UnsupportedError(f"expected an int or a Fraction, got {type(value).__name__}")
    return create_constant(value, FRACTION if type(value) is Fraction else INT)


def declare_number(name, type=EXACT):
    return Number(f"|{create_name(name)}|", type)


def declare_numbers(names, type=EXACT):
    return [declare_number(name, type) for name in names.split()]


def declare_positives(names, type=EXACT):
    numbers = declare_numbers(names, type)
    assume(*(number > 0 for number in numbers))
    return numbers


def compute_reciprocal(number):
    """Return 1 / number as a Fraction, and require that number is not 0."""
    require_claim("the divisor is not 0", number != 0)
    if number.constant:
        return create_constant(1 / number.constant, FRACTION)
    reciprocals = get_path().reciprocals
    if number.term not in reciprocals:
        reciprocals[number.term] = declare_number("reciprocal", FRACTION)
        assume(reciprocals[number.term] * number == 1)
    return reciprocals[number.term]


def apply_integrality(left, right):
    """Assume the one fact that distinguishes ints here: unequal ints differ by at least 1."""
    left, right = convert_to_number(left), convert_to_number(right)
    if (left.type, right.type) != (INT, INT):
        raise UnsupportedError(f"expected two ints, got {left.type} and {right.type}")
    assume((left + 1 <= right) | (left == right) | (left >= right + 1))


class Vector:
    """A list of any length, as a linear combination of named vectors. `type` is its entries'.

    `u @ v` expands by bilinearity into symbols such as `w.x`. The name "bias" is the unit
    vector of the last axis, on which θ = (w, b) has the entry b.
    """

    def __init__(self, coefficients, type, length):
        self.coefficients, self.type, self.length = coefficients, type, length

    def __add__(self, other):
        validate_lengths(self, other)
        coefficients = dict(self.coefficients)
        for name, value in other.coefficients.items():
            coefficients[name] = coefficients[name] + value if name in coefficients else value
        return Vector(coefficients, promote_types(self.type, other.type), self.length)

    def __rmul__(self, factor):
        factor = convert_to_number(factor)
        coefficients = {name: factor * value for name, value in self.coefficients.items()}
        return Vector(coefficients, promote_types(self.type, factor.type), self.length)

    def __sub__(self, other):
        return self + -1 * other

    def __matmul__(self, other):
        validate_lengths(self, other)
        total = convert_to_number(0)
        for first, p in self.coefficients.items():
            for second, q in other.coefficients.items():
                if "bias" not in (first, second):
                    total += p * q * Number(f"|{'.'.join(sorted([first, second]))}|", EXACT)
                elif first == second:
                    total += p * q
        # Not FRACTION: the sum over empty lists is the int 0.
        return Number(total.term, INT if self.type == other.type == INT else EXACT)

    def __bool__(self):
        raise TypeError("a Vector has no truth value")

    def __eq__(self, other):
        raise TypeError("compare vectors with are_equal")


def validate_lengths(*vectors):
    if len({vector.length for vector in vectors}) != 1:
        raise UnsupportedError("the vectors have different lengths")


def declare_vector(name, type=EXACT, length=FEATURES):
    vector = Vector({create_name(f"<{name}>"): convert_to_number(1)}, type, FEATURES)
    assume(vector @ vector >= 0)
    return vector if length == FEATURES else join_bias(vector, declare_number(f"{name}_b", type))


def declare_theta(name, type=EXACT):
    return declare_vector(name, type, PARAMETERS)


def create_zero(type=EXACT, length=PARAMETERS):
    return Vector({}, type, length)


def join_bias(w, b):
    """Return θ = (w, b)."""
    validate_lengths(w, create_zero(length=FEATURES))
    b = convert_to_number(b)
    return Vector(w.coefficients | {"bias": b}, w.type if w.type == b.type else EXACT, PARAMETERS)


def split_bias(theta):
    """Return w and b."""
    coefficients = dict(theta.coefficients)
    b = convert_to_number(coefficients.pop("bias", 0))
    return Vector(coefficients, theta.type, FEATURES), Number(b.term, theta.type)


def are_equal(u, v):
    return (u - v) @ (u - v) == 0


class Rows:
    """A non-empty sequence. Each of `predicates` holds for every element."""

    def __init__(self, *predicates, declare_item=lambda: declare_vector("row")):
        self.predicates, self.elements = list(predicates), []
        self.declare_item = declare_item

    def declare_element(self):
        """Return an arbitrary element."""
        element = self.declare_item()
        self.elements.append(element)
        assume(*(predicate(element) for predicate in self.predicates))
        return element

    def assume_for_all(self, predicate):
        self.predicates.append(predicate)
        assume(*map(predicate, self.elements))

    def declare_extremum(self, function, key):
        """Return min or max of `key`: some element attains it, and it bounds every element."""
        attained = key(self.declare_element())
        result = declare_number(function.__name__, attained.type)
        assume(result == attained)
        sign = {max: 1, min: -1}[function]
        self.assume_for_all(lambda element: sign * (result - key(element)) >= 0)
        return result


class MappedRows(Rows):
    """The sequence of `function(element)` for each element of `source`."""

    def __init__(self, function, source):
        self.function, self.source = function, source

    def declare_element(self):
        return self.function(self.source.declare_element())

    def assume_for_all(self, predicate):
        self.source.assume_for_all(lambda element: predicate(self.function(element)))

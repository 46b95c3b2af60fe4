"""The interpreter agrees with CPython, or rejects the program."""

import math
from collections import Counter
from contextlib import contextmanager
from fractions import Fraction
from functools import partial, reduce
from itertools import product
from operator import and_, or_
from random import Random
from types import ModuleType

import pytest

from perceptron_ref._internal import certificate_rules
from tests.proofs.harness import operations
from tests.proofs.harness.interpreter import import_value, run_function
from tests.proofs.harness.logic import UnprovedError, UnsupportedError, assume, conclude
from tests.proofs.harness.loops import Loop
from tests.proofs.harness.programs import generate_loop_program, generate_program
from tests.proofs.harness.solvers import RefutedError, prove_statement, solve_with_z3
from tests.proofs.harness.source import substitute_source
from tests.proofs.harness.values import (
    EXACT,
    FRACTION,
    INT,
    Number,
    Rows,
    apply_integrality,
    declare_number,
    declare_vector,
)

PROGRAM_COUNT = 150


@contextmanager
def load_program(source):
    module = ModuleType("generated")
    with substitute_source(module, source):
        yield module.program


def generate_arguments(rng):
    a, b, c, *entries = (rng.randint(-2, 3) for _ in range(11))
    u, v = [Fraction(entry, 2) for entry in entries[:3]], entries[3:6]
    return a, Fraction(b, 2), c, u, v, entries[6:], rng.randint(1, 3)


def declare_equal(value):
    """Return a symbol that the hypotheses fix, so that the interpreter cannot fold it."""
    number = declare_number("input", import_value(value).type)
    assume(number == value)
    return number


def declare_arguments(a, b, c, u, v, items, n):
    pairs = [(declare_vector("u", FRACTION), u), (declare_vector("v", INT), v)]
    for (left, left_entries), (right, right_entries) in product(pairs, repeat=2):
        assume(left @ right == math.sumprod(left_entries, right_entries))
    vectors = [vector for vector, _ in pairs]
    return *map(declare_equal, (a, b, c)), *vectors, [*map(declare_equal, items)], declare_equal(n)


def is_same_value(symbolic, concrete):
    """Return the claim that the values and the types agree."""
    if type(concrete) is tuple:
        return type(symbolic) is tuple and reduce(and_, map(is_same_value, symbolic, concrete))
    if type(concrete) in (int, Fraction) and isinstance(symbolic, Number):
        return symbolic.type in (EXACT, type(concrete).__name__) and symbolic == concrete
    return symbolic is concrete


def run_concretely(program, arguments):
    """Return the result, or None if CPython raises an exception."""
    try:
        return program(*arguments)
    except ArithmeticError, TypeError, ValueError:
        return None


def compare_with_cpython(program, arguments, expected, list_loops=tuple):
    """Return the outcome. `expected` is None if the proof must fail."""

    def statement():
        result = run_function(program, *declare_arguments(*arguments), loops=list_loops())
        conclude("same result", expected is None or is_same_value(result, expected))

    try:
        prove_statement(statement, solve_with_z3)
    except UnsupportedError:
        return "unsupported"
    except RefutedError as error:
        if "the comprehension is linear" in str(error):
            return "unsupported"
        return "refuted" if expected is None else "wrong result"
    return "missed failure" if expected is None else "equal"


def test_generated_programs_agree_with_cpython():
    outcomes = Counter()
    for seed in range(PROGRAM_COUNT):
        rng = Random(seed)
        source, arguments = generate_program(rng), generate_arguments(rng)
        with load_program(source) as program:
            outcome = compare_with_cpython(program, arguments, run_concretely(program, arguments))
        assert outcome in ("equal", "refuted", "unsupported"), f"{arguments}\n{source}"
        outcomes[outcome] += 1
    assert outcomes["equal"] >= PROGRAM_COUNT // 2
    assert outcomes["refuted"] > 0


def list_trace_loops(states):
    """Return the loop whose invariant says that (a, b, c) is `states[index]`."""

    def list_invariants(variables, index):
        current = variables.a, variables.b, variables.c
        cases = [(index == i) & is_same_value(current, state) for i, state in enumerate(states)]
        return [reduce(or_, cases)]

    return [Loop("loop", (range,), list_invariants)]


def test_loop_rule_agrees_with_cpython():
    """The rule proves the real trace, unless the real loop exits early or raises."""
    outcomes = Counter()
    for seed in range(PROGRAM_COUNT):
        rng = Random(seed)
        source, (*arguments, n) = generate_loop_program(rng), generate_arguments(rng)
        with load_program(source.replace("break", "return 0")) as program:
            results = [run_concretely(program, (*arguments, i)) for i in range(n + 1)]
        list_loops = partial(list_trace_loops, [state for state in results if state])
        with load_program(source) as program:
            expected = results[-1] or None
            outcome = compare_with_cpython(program, (*arguments, n), expected, list_loops)
        assert outcome in ("equal", "refuted", "unsupported"), f"{arguments}, {n}\n{source}"
        outcomes[outcome] += 1
    assert outcomes["equal"] >= PROGRAM_COUNT // 4
    assert outcomes["refuted"] > 0


@pytest.mark.parametrize("seed", range(5))
def test_min_and_max_over_rows_agree_with_cpython(seed):
    rng = Random(seed)
    theta, *rows = ([rng.randint(-9, 9) for _ in range(3)] for _ in range(5))

    def statement():
        vector = declare_vector("theta")

        def is_row(row, entries):
            has_norm = row @ row == math.sumprod(entries, entries)
            return has_norm & (vector @ row == math.sumprod(theta, entries))

        symbolic_rows = Rows(lambda row: reduce(or_, (is_row(row, entries) for entries in rows)))
        for entries in rows:
            assume(is_row(symbolic_rows.declare_element(), entries))
        radius = run_function(certificate_rules.compute_radius_squared, symbolic_rows, 2)
        margin = run_function(certificate_rules.compute_min_margin, vector, symbolic_rows, 2)
        conclude("max", radius == certificate_rules.compute_radius_squared(rows, 2))
        conclude("min", margin == certificate_rules.compute_min_margin(theta, rows, 2))

    prove_statement(statement, solve_with_z3)


@pytest.mark.parametrize("value", [0, 1, 2, 3, 4, 15, 16, 17, 2**64 - 1, 2**64])
def test_integer_contracts_agree_with_cpython(value):
    def statement():
        number = declare_equal(value)
        for result, expected in [
            (operations.compute_isqrt(number), math.isqrt(value)),
            (operations.divide_with_floor(number, import_value(-3)), value // -3),
        ]:
            apply_integrality(result, expected)
            conclude("the contract determines the result", result == expected)
        length = operations.compute_bit_length(-number)
        assume(length == value.bit_length())
        for offset in (0, 1, 2):
            assume(operations.shift_left(1, length + offset) == 1 << value.bit_length() + offset)
        conclude("the real values satisfy the contracts", True)  # fails if they are contradictory

    prove_statement(statement, solve_with_z3)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return a / a", "can be a float"),
        ("return sumprod(u, u) / a", "can be a float"),
        ("return a * u", "got Vector"),
        ("return u + u", "got Vector"),
        ("return u == u", "got Vector"),
        ("return 1 if u else 0", "got Vector"),
        ("return a * 1.0", "'1.0' is not supported"),
        ("return u[0]", "is not supported"),
        ("return len(u)", "call of .* is not supported"),
        ("return a is a", "Is is not supported"),
        ("a += 1", "is not supported"),
        ("return [p for p, q in zip(u, u)]", "is not supported"),
        ("return [p for p, q in zip(u, u, strict=True) if q]", "is not supported"),
        ("return [max(p, q) for p, q in zip(u, u, strict=True)]", "is not supported"),
        ("return [p * q for p, q in zip(u, u, strict=True)]", "is linear"),
        ("for i in range(a): pass", "no invariant"),
        ("return program(a, u)", "call of .* is not supported"),
        ("return sumprod(u, u); sumprod = 1", "'sumprod' is not supported"),
        ("return a; yield", "expected generator=False"),
        ("return a // a", "divisor is not 0"),
    ],
)
def test_unsupported_code_is_rejected(body, message):
    def statement():
        run_function(program, declare_number("a", INT), declare_vector("u"))
        conclude("returns", True)

    source = f"from math import sumprod\ndef program(a, u):\n    {body}"
    with load_program(source) as program, pytest.raises(UnprovedError, match=message):
        prove_statement(statement, solve_with_z3)

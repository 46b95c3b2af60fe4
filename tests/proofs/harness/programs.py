"""Random programs for the differential test. A few have type errors, on purpose."""

from textwrap import indent

HEADER = """\
from fractions import Fraction
from math import sumprod
from perceptron_ref import spec

def program(a, b, c, u, v, items, n):
"""
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]


def generate_expression(rng, depth, names):
    if depth == 0:
        return rng.choice([*names, *names, str(rng.randint(-2, 3)), "Fraction(1, 2)"])
    left, right = (generate_expression(rng, rng.randrange(depth), names) for _ in range(2))
    comparison = f"{left} {rng.choice(COMPARISONS)} {right}"
    templates = {
        f"({left} + {right})": 6,
        f"({left} - {right})": 6,
        f"({left} * {right})": 6,
        f"({left} / {right})": 2,
        f"(-{left})": 2,
        f"Fraction({left}, {right})": 2,
        f"{rng.choice(['min', 'max'])}({left}, {right})": 2,
        f"({left} {rng.choice(['and', 'or'])} {right})": 2,
        f"({right} if {comparison} else {left})": 2,
        f"({comparison})": 1,
        f"(not {left})": 1,
        f"spec.dot(u, spec.add_scaled(v, {left}, u))": 2,
        f"sumprod(v, [a * {left} - b for a, b in zip(u, v, strict=True)])": 2,
        f"sumprod(u, {left} * v)": 0.3,
    }
    return rng.choices(list(templates), list(templates.values()))[0]


def generate_block(rng, depth, names, jumps):
    statements = (generate_statement(rng, depth, names, jumps) for _ in range(rng.randint(1, 2)))
    return indent("\n".join(statements), "    ")


def generate_statement(rng, depth, names, jumps):
    first, second = (generate_expression(rng, rng.randint(0, 2), names) for _ in range(2))
    match rng.choice(["assign", "assign", "unpack", "jump", *["if", "for"] * depth]):
        case "assign":
            return f"{rng.choice('abc')} = {first}"
        case "unpack":
            return f"b, a = b - {first}, c - a"
        case "jump":
            return f"if {rng.choice(names)} {rng.choice(COMPARISONS)} {first}: {rng.choice(jumps)}"
        case "if":
            body, orelse = (generate_block(rng, depth - 1, names, jumps) for _ in range(2))
            return f"if {first} {rng.choice(COMPARISONS)} {second}:\n{body}\nelse:\n{orelse}"
    header = rng.choice(["i in range(2)", "i in items", "i, c in zip(items, items, strict=True)"])
    body = generate_block(rng, 0, [*names, "i"], [*jumps, "break", "continue"])
    return f"for {header}:\n{body}"


def generate_program(rng):
    """Return a function with branches, and loops of known length."""
    return f"{HEADER}{generate_block(rng, 1, [*'abc'], ['return b, a, c'])}\n    return a, b, c\n"


def generate_loop_program(rng):
    """Return a function that is one loop over range(n). An early return gives 0."""
    body = generate_block(rng, 0, [*"abci"], ["return 0", "break", "continue"])
    return f"{HEADER}    for i in range(n):\n{indent(body, '    ')}\n    return a, b, c\n"

"""Generate the operator mutants and the structural mutants of a module's functions."""

import ast
import copy
from dataclasses import dataclass
from itertools import combinations
from textwrap import indent

RARE_VALUE = 5000
OPERATOR_GROUPS = [
    (ast.Add, ast.Sub, ast.Mult, ast.Div),
    (ast.FloorDiv, ast.Mod),
    (ast.LShift, ast.RShift),
    (ast.BitAnd, ast.BitOr, ast.BitXor),
    (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq),
    (ast.And, ast.Or),
]
COMPOUND_STATEMENTS = ast.If, ast.For, ast.While


@dataclass(frozen=True)
class Mutant:
    function_name: str
    line: int
    description: str
    source: str
    original: str

    @property
    def is_commuted(self):
        """Whether the mutant only exchanges the operands of + or *."""
        return _sort_operands(self.source) == _sort_operands(self.original)

    @property
    def is_early_exit(self):
        """Whether the mutant adds a jump under a rare condition."""
        return f"== {RARE_VALUE}: " in self.description

    def __str__(self):
        return f"{self.function_name}: {self.description}"


def generate_mutants(source, function_names=None):
    """Return the distinct mutants of these functions of `source`, or of all, that compile."""
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    functions = [node for node in functions if node.name in (function_names or [node.name])]
    return [mutant for function in functions for mutant in _mutate_function(function, source)]


def _mutate_function(function, source):
    lines, seen = source.split("\n"), {ast.unparse(function)}
    first_line = min(node.lineno for node in [function, *function.decorator_list])
    before, after = lines[: first_line - 1], lines[function.end_lineno :]
    for owner, field, replacement, line, description in _generate_edits(function):
        original = getattr(owner, field)
        setattr(owner, field, replacement)
        text = ast.unparse(function)
        setattr(owner, field, original)
        if text not in seen and _is_valid_python(text):
            seen.add(text)
            mutated = "\n".join([*before, indent(text, " " * function.col_offset), *after])
            yield Mutant(function.name, line, description, mutated, source)


def _sort_operands(source):
    """Return the source with the operands of each + and * in a fixed order."""
    tree = ast.parse(source)
    for node in reversed(list(ast.walk(tree))):
        if isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Add, ast.Mult)):
            node.left, node.right = sorted([node.left, node.right], key=ast.unparse)
    return ast.unparse(tree)


def _is_valid_python(source):
    try:
        compile(source, "<mutant>", "exec")
    except SyntaxError:  # `break` outside a loop
        return False
    return True


def _generate_edits(function):
    """Yield (node, field, new value of the field, line, description)."""
    nodes = [node for statement in function.body for node in ast.walk(statement)]
    stored = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    names = sorted({*stored, *(parameter.arg for parameter in function.args.args)})
    jumps = [node for node in nodes if isinstance(node, ast.Return)] + [ast.Break(), ast.Continue()]
    for owner in [function, *nodes]:
        for field, value in ast.iter_fields(owner):
            if value and isinstance(value, list) and isinstance(value[0], ast.stmt):
                for block, line, description in _mutate_block(value, names, jumps):
                    yield owner, field, block or [ast.Pass()], line, description
            elif owner is not function and field != "annotation":
                yield from _mutate_field(owner, field, value, names)


def _mutate_field(owner, field, value, names):
    is_list = isinstance(value, list)
    for index, child in enumerate(value if is_list else [value]):
        for new in _mutate_node(child, names, is_condition=field == "test"):
            edited = copy.copy(owner)
            replacement = [*value[:index], new, *value[index + 1 :]] if is_list else new
            setattr(edited, field, replacement)
            line = getattr(owner, "lineno", None) or getattr(child, "lineno", 0)
            yield owner, field, replacement, line, f"{_quote(owner)} -> {_quote(edited)}"


def _mutate_node(node, names, is_condition):
    """Yield the replacements of one expression or operator."""
    for group in OPERATOR_GROUPS:
        if isinstance(node, group):
            yield from (operator() for operator in group if not isinstance(node, operator))
    if is_condition:
        yield from (ast.UnaryOp(ast.Not(), node), ast.Constant(True), ast.Constant(False))
    match node:
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Name("min" | "max" as name):
            yield ast.Name("min" if name == "max" else "max")
        case ast.Name(name, ast.Load()) if name in names:
            yield from (ast.Name(other) for other in names if other != name)
            yield ast.BinOp(node, ast.Add(), ast.Constant(1))
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.BinOp(left, operator, right):
            yield from (left, right, ast.BinOp(right, operator, left))
        case ast.BoolOp(_, operands):
            yield from operands
        case ast.IfExp(test, body, orelse):
            yield ast.IfExp(test, orelse, body)
        case ast.Call(callee, arguments, keywords):
            for i, j in combinations(range(len(arguments)), 2):
                swapped = list(arguments)
                swapped[i], swapped[j] = swapped[j], swapped[i]
                yield ast.Call(callee, swapped, keywords)
            if keywords:
                yield ast.Call(callee, arguments, [])


def _mutate_block(block, names, jumps):
    """Yield (new block, line, description)."""
    if isinstance(block[0], ast.Expr) and isinstance(block[0].value, ast.Constant):
        block = block[1:]  # a docstring
    for index, statement in enumerate(block):
        before, after, text = block[:index], block[index + 1 :], _quote(statement)
        edits = [
            ([*before, *after], f"delete {text}"),
            ([*before, statement, statement, *after], f"duplicate {text}"),
        ]
        if after:
            swapped = [*before, after[0], statement, *after[1:]]
            edits.append((swapped, f"swap {text} and {_quote(after[0])}"))
        if isinstance(statement, COMPOUND_STATEMENTS):
            edits += _move_statements(before, statement, after)
        for name in names:
            for jump in jumps:
                test = ast.Compare(ast.Name(name), [ast.Eq()], [ast.Constant(RARE_VALUE)])
                guard = ast.If(test, [jump], [])
                early_exit = f"`if {ast.unparse(test)}: {ast.unparse(jump)}`"
                edits.append(([*before, guard, statement, *after], f"{early_exit} before {text}"))
                if not after and not isinstance(statement, ast.Return):
                    edits.append(([*block, guard], f"{early_exit} after {text}"))
        yield from ((new_block, statement.lineno, description) for new_block, description in edits)


def _move_statements(before, compound, after):
    """Yield the moves of one statement into or out of the body of `compound`."""
    body, header = compound.body, _quote(compound)

    def replace_body(statements):
        return copy.replace(compound, body=statements or [ast.Pass()])

    if before:
        moved = replace_body([before[-1], *body])
        yield [*before[:-1], moved, *after], f"move {_quote(before[-1])} into {header}"
    if after:
        moved = replace_body([*body, after[0]])
        yield [*before, moved, *after[1:]], f"move {_quote(after[0])} into {header}"
    yield (
        [*before, body[0], replace_body(body[1:]), *after],
        f"move {_quote(body[0])} before {header}",
    )
    yield (
        [*before, replace_body(body[:-1]), body[-1], *after],
        f"move {_quote(body[-1])} after {header}",
    )


def _quote(node):
    return f"`{ast.unparse(node).strip().splitlines()[0]}`"

"""Symbolic execution of a function's syntax tree. Whatever has no case here is rejected."""

import ast
import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass, replace
from fractions import Fraction
from functools import partial, reduce
from operator import add, is_
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType

from perceptron_ref import spec
from tests.proofs.harness import operations
from tests.proofs.harness.logic import UnsupportedError, get_path, require_valid
from tests.proofs.harness.operations import compare_values, convert_to_bool, convert_to_int
from tests.proofs.harness.source import get_definition
from tests.proofs.harness.values import (
    FRACTION,
    INT,
    Number,
    Rows,
    Vector,
    convert_to_number,
    create_constant,
    declare_number,
    validate_lengths,
)

MAX_UNROLLED_ITERATIONS = 8
GLOBAL_TYPES = type, BuiltinFunctionType, FunctionType, ModuleType  # unlike `exit`, which site adds


@dataclass(frozen=True)
class Callback:
    """A function of the theorem, which interpreted code may call."""

    function: Callable


@dataclass(frozen=True)
class Jump:
    """A `return`, `break` or `continue` that is leaving its block."""

    keyword: str
    value: object = None


def run_function(function, *arguments, loops=(), on_yield=None):
    """Execute `function` on symbolic arguments. `loops` has the invariants of its own loops."""
    return _call_function(function, import_value(arguments), (), loops, on_yield)


def import_value(value):
    """Return `value` with each Python number replaced by a symbolic constant."""
    if type(value) in (list, tuple):
        return type(value)(map(import_value, value))
    return convert_to_number(value) if type(value) in (int, Fraction) else value


def _call_function(function, arguments, callers, loops=(), on_yield=None):
    if isinstance(function, Callback):
        return function.function(*arguments)
    if isinstance(function, MethodType):
        function, arguments = function.__func__, (function.__self__, *arguments)
    for builtin, model in operations.BUILTINS:
        if function is builtin:
            try:
                inspect.signature(model).bind(*arguments)
            except TypeError as error:
                raise UnsupportedError(f"{builtin.__name__}: {error}") from None
            return model(*arguments)
    if not isinstance(function, FunctionType) or function in callers:  # recursion may not end
        raise UnsupportedError(f"the call of {function!r} is not supported")
    if callers and function in get_path().contracts:
        return get_path().contracts[function](*arguments)
    if function is spec.dot and not loops and [*map(type, arguments)] == [Vector, Vector]:
        # The contract that test_dot_is_the_sum_of_products proves.
        return Number(operations.compute_sumprod(*arguments).term, FRACTION)

    definition = get_definition(function)
    names = [parameter.arg for parameter in definition.args.args]
    if len(names) != len(arguments):
        raise UnsupportedError(f"{definition.name} got {len(arguments)} arguments for {names}")
    if inspect.isgeneratorfunction(function) != bool(on_yield):
        raise UnsupportedError(f"{definition.name}: expected generator={bool(on_yield)}")
    variables = dict(zip(names, arguments, strict=True))
    frame = Frame(function, variables, (*callers, function), loops, on_yield)
    jump = frame.execute_block(definition.body)
    return jump.value if jump else None


def _list_locals(function):
    return function.__code__.co_varnames + function.__code__.co_cellvars


def _reject_node(node):
    raise UnsupportedError(f"line {node.lineno}: {ast.unparse(node)!r} is not supported")


@dataclass(frozen=True)
class Frame:
    """One call of an interpreted function."""

    function: FunctionType
    variables: dict
    call_stack: tuple
    loops: tuple
    on_yield: Callable | None

    def execute_block(self, statements):
        for statement in statements:
            if jump := self.execute_statement(statement):
                return jump
        return None

    def execute_statement(self, node):
        match node:
            case ast.Pass() | ast.Expr(ast.Constant(str())):
                pass
            case ast.Expr(ast.Yield(ast.expr() as value)):
                self.on_yield(self.evaluate_node(value))
            case ast.Assign([target], value):
                self.bind_target(target, self.evaluate_node(value))
            case ast.If(test, body, orelse):
                return self.execute_block(body if self.evaluate_condition(test) else orelse)
            case ast.For(orelse=[]):
                return self.execute_loop(node)
            case ast.Return(ast.expr() as value):
                return Jump("return", self.evaluate_node(value))
            case ast.Break():
                return Jump("break")
            case ast.Continue():
                return Jump("continue")
            case _:
                _reject_node(node)
        return None

    def bind_target(self, target, value):
        match target:
            case ast.Name(name):
                self.variables[name] = value
            case ast.Tuple(targets) if type(value) is tuple and len(value) == len(targets):
                for item_target, item in zip(targets, value, strict=True):
                    self.bind_target(item_target, item)
            case _:
                _reject_node(target)

    def execute_loop(self, node):
        def execute_body(item):
            self.bind_target(node.target, item)
            return self.execute_block(node.body)

        builtin, arguments = self.evaluate_iterable(node.iter)
        iterables = (range,) if builtin is range else arguments
        for loop in self.loops:
            if len(loop.iterables) == len(iterables) and all(map(is_, loop.iterables, iterables)):
                names = [name for name in ast.walk(node) if isinstance(name, ast.Name)]
                assigned = sorted({name.id for name in names if isinstance(name.ctx, ast.Store)})
                length = arguments[0] if builtin is range else loop.length
                length = declare_number("length", INT) if length is None else length
                return loop.execute_loop(self.variables, assigned, execute_body, length)
        for item in _list_items(node.iter, builtin, arguments):
            if (jump := execute_body(item)) and jump.keyword != "continue":
                return jump if jump.keyword == "return" else None
        return None

    def evaluate_iterable(self, node):
        """Return `range`, `zip` or None, and the operands. An iterator is never a value."""
        match node:
            case ast.Call(callee, [stop], []) if self.evaluate_node(callee) is range:
                return range, (convert_to_int(self.evaluate_node(stop)),)
            case ast.Call(callee, [_, _, *_], [ast.keyword("strict", ast.Constant(True))]) if (
                self.evaluate_node(callee) is zip
            ):
                return zip, tuple(map(self.evaluate_node, node.args))
        return None, (self.evaluate_node(node),)

    def evaluate_condition(self, node):
        return convert_to_bool(self.evaluate_node(node))

    def evaluate_node(self, node):
        match node:
            case ast.Constant(bool() | int() | str() as value):
                return import_value(value)
            case ast.Name(name) if name in self.variables:
                return self.variables[name]
            case ast.Name(name) if name not in _list_locals(self.function):
                scope = self.function.__builtins__ | self.function.__globals__
                if isinstance(value := scope.get(name), GLOBAL_TYPES):
                    return value
            case ast.Attribute(owner, name):
                return _get_attribute(node, self.evaluate_node(owner), name)
            case ast.Tuple(items):
                return tuple(map(self.evaluate_node, items))
            case ast.UnaryOp(ast.USub(), operand):
                return -convert_to_number(self.evaluate_node(operand))
            case ast.UnaryOp(ast.Not(), operand):
                return not self.evaluate_condition(operand)
            case ast.BinOp(left, operator, right) if type(operator) in operations.BINARY_OPERATORS:
                operands = [convert_to_number(self.evaluate_node(side)) for side in (left, right)]
                return operations.BINARY_OPERATORS[type(operator)](*operands)
            case ast.Compare(left, [operator], [right]):
                return compare_values(
                    type(operator), self.evaluate_node(left), self.evaluate_node(right)
                )
            case ast.BoolOp(operator, [*operands, last]):
                for value in map(self.evaluate_node, operands):
                    if convert_to_bool(value) == isinstance(operator, ast.Or):
                        return value
                return self.evaluate_node(last)
            case ast.IfExp(test, body, orelse):
                return self.evaluate_node(body if self.evaluate_condition(test) else orelse)
            case ast.ListComp(_, [ast.comprehension(ifs=[], is_async=0)]):
                return self.evaluate_comprehension(node)
            case ast.Call(_, [ast.GeneratorExp(_, [ast.comprehension(ifs=[], is_async=0)])], []):
                return self.evaluate_extremum(self.evaluate_node(node.func), node.args[0])
            case ast.Call(callee, arguments, []):
                function = self.evaluate_node(callee)
                return _call_function(
                    function, [*map(self.evaluate_node, arguments)], self.call_stack
                )
        return _reject_node(node)

    def evaluate_element(self, node, item):
        """Return the element of comprehension `node` for `item`, in a scope of its own."""
        frame = replace(self, variables=dict(self.variables))
        frame.bind_target(node.generators[0].target, item)
        return frame.evaluate_node(node.elt)

    def evaluate_uniform_element(self, node, item):
        """`evaluate_element` for an item that stands for all, so that it must not branch."""
        fork_count = len(get_path().outcomes)
        element = self.evaluate_element(node, item)
        if len(get_path().outcomes) != fork_count or not isinstance(element, Number):
            _reject_node(node)
        return element

    def evaluate_comprehension(self, node):
        """Over vectors of any length, the element must be linear in the entries."""
        builtin, vectors = self.evaluate_iterable(node.generators[0].iter)
        if builtin is not zip or not all(isinstance(vector, Vector) for vector in vectors):
            items = _list_items(node, builtin, vectors)
            return [self.evaluate_element(node, item) for item in items]
        validate_lengths(*vectors)
        entries = tuple(declare_number("entry", vector.type) for vector in vectors)
        element = self.evaluate_uniform_element(node, entries)
        factors = []
        for entry in entries:
            unit = tuple(create_constant(int(other is entry), other.type) for other in entries)
            factors.append(self.evaluate_uniform_element(node, unit))
        combination = sum(factor * entry for factor, entry in zip(factors, entries, strict=True))
        require_valid("the comprehension is linear", [], element == combination)
        result = reduce(add, [factor * v for factor, v in zip(factors, vectors, strict=True)])
        return Vector(result.coefficients, element.type, result.length)

    def evaluate_extremum(self, function, node):
        """`min` or `max` over rows."""
        rows = self.evaluate_node(node.generators[0].iter)
        if (function is not min and function is not max) or not isinstance(rows, Rows):
            _reject_node(node)
        snapshot = replace(self, variables=dict(self.variables))
        return rows.declare_extremum(function, partial(snapshot.evaluate_uniform_element, node))


def _get_attribute(node, owner, name):
    if isinstance(owner, Number) and name == "bit_length":
        return Callback(partial(operations.compute_bit_length, convert_to_int(owner)))
    if isinstance(owner, ModuleType) and isinstance(vars(owner).get(name), FunctionType):
        return vars(owner)[name]
    is_record = is_dataclass(owner) and type(owner).__module__.startswith("perceptron_ref.")
    if is_record and owner.__dataclass_params__.frozen and hasattr(owner, name):
        return import_value(getattr(owner, name))
    return _reject_node(node)


def _list_items(node, builtin, arguments):
    """Return the items of an iterable of known length."""
    if builtin is range:
        if (stop := arguments[0].constant) is not None and stop <= MAX_UNROLLED_ITERATIONS:
            return import_value(list(range(int(stop))))
    elif all(type(items) is list and len(items) == len(arguments[0]) for items in arguments):
        return list(zip(*arguments, strict=True)) if builtin is zip else arguments[0]
    raise UnsupportedError(f"line {node.lineno}: the loop has no invariant")

"""The proved functions, the syntax tree that Python binds for each, and substituted sources."""

import ast
import collections.abc
import re
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import CodeType
from unittest.mock import patch

from perceptron_ref import convention, spec, variants
from perceptron_ref._internal import certificate_rules
from perceptron_ref._solvers import integer_training, packed_training
from tests.proofs.harness.logic import UnsupportedError

COMBINATION = "weights total support origin"
# The proofs pass arguments by position, and a caller may use these names.
PROVED_FUNCTIONS = {
    spec: {
        "dot": "u v",
        "add_scaled": "u c v",
        "score": "w b x",
        "predict": "w b x",
        "margin": "w b x y",
        "loss": "w b x y",
        "update": "w b x y eta",
        "step": "w b x y eta",
        "train": "rule w b data eta max_epochs",
        "compute_radius_squared": "data",
        "compute_gamma_squared": "w b data",
        "compute_mistake_bound": "w b data",
    },
    variants: {"batch_step": "w b xs ys eta", "trick_step": "w b x y eta"},
    convention: {
        "is_mistake": "self margin y",
        "count_updates": "self margin y gain",
        "update": "self w b x y step_size",
    },
    certificate_rules: {
        "compute_radius_squared": "rows scale",
        "compute_min_margin": "theta rows scale",
        "compute_gamma_squared": "u rows scale",
        "compute_mistake_bound": "start u rows scale eta",
        "add_multiple": "u c v",
        "combine_rows": COMBINATION,
        "proves_inseparable": COMBINATION,
        "proves_separable": f"{COMBINATION} rows scale theta gamma_squared radius_squared "
        "max_updates",
    },
    packed_training: {
        "compute_lane_bits": "radius_squared theta visits",
        "compute_lane_offset": "lane_bits updates_on_tie",
    },
    integer_training: {"add_chunk_sum": "theta_sum visits theta delayed_steps"},
}
SPEC_IMPORTS = {"collections.abc": collections.abc.__all__, "fractions": ["Fraction"]}
SPEC_TYPE_ALIASES = {"Vector", "Visit"}  # other modules import them
IMPORT_TIME_CALLS = {"Convention", "dataclass", "frozendict", "get_args", "property"}

_substitutes = {}  # source text, by the file name under which it was compiled


def read_source(path):
    source = Path(path).read_bytes().decode("utf-8").replace("\r\n", "\n")
    _validate_encoding(source)
    return source


def _validate_encoding(source):
    """With a declared encoding, CPython could compile other text than is proved."""
    if "\r" in source or re.search(r"#.*coding[:=]", source):
        raise UnsupportedError("the source must be UTF-8, with no encoding declaration or bare CR")


@cache
def _get_definition(filename, code):
    definitions, compiled = _parse_source(filename)
    definitions = [
        node
        for node in definitions
        if (node.name, node.lineno) == (code.co_name, code.co_firstlineno)
    ]
    if len(definitions) != 1 or code.co_freevars:
        raise UnsupportedError(f"{code.co_name} must be an undecorated def with no closure")
    if code not in compiled:
        raise UnsupportedError(f"the code of {code.co_name} is not that of its source")
    _validate_definition(definitions[0])
    return definitions[0]


def get_definition(function):
    """Return the `def` statement that `function` was compiled from."""
    return _get_definition(function.__code__.co_filename, function.__code__)


@cache
def _parse_source(filename):
    """Return every `def`, and every code object, of a file."""
    source = _substitutes[filename] if filename in _substitutes else read_source(filename)
    compiled = [compile(source, filename, "exec")]
    for code in compiled:
        compiled += [value for value in code.co_consts if isinstance(value, CodeType)]
    return [n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.FunctionDef)], compiled


def _validate_definition(node):
    arguments = node.args
    special = arguments.posonlyargs, arguments.kwonlyargs, arguments.vararg, arguments.kwarg
    if node.decorator_list or arguments.defaults or any(special):
        raise UnsupportedError(f"{node.name} must have no decorator, default or special parameter")
    if any(isinstance(child, ast.Global) for child in ast.walk(node)):  # even if unreachable
        raise UnsupportedError(f"{node.name} has a global statement")
    for child in ast.walk(node):  # in a class, CPython renames such a variable or attribute
        if any(str(vars(child).get(field)).startswith("__") for field in ("id", "attr", "arg")):
            raise UnsupportedError(f"{node.name} has a name that starts with two underscores")


def _list_bound_names(node, is_spec):
    """Return the names that a statement of a module or a class binds. It may do nothing else."""
    match node:
        case ast.Expr(ast.Constant(str())):
            return []
        case ast.TypeAlias(ast.Name(name)):
            return [name]
        case ast.FunctionDef(name):
            if is_spec:
                _validate_definition(node)
            _validate_expressions([*node.decorator_list, *node.args.defaults])
            return [name]
        case ast.ImportFrom(module, aliases, level=0) if not is_spec or all(
            alias.name in SPEC_IMPORTS.get(module, []) and not alias.asname for alias in aliases
        ):
            return [alias.asname or alias.name for alias in aliases]
        case _ if is_spec:
            pass
        case ast.Import(aliases):
            return [alias.asname or alias.name for alias in aliases]
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
            _validate_expressions([value] if value else [])
            return [name]
        case ast.ClassDef(name, bases, [], body, decorators):
            _validate_expressions([*bases, *decorators])
            _validate_block(body, is_spec)
            return [name]
    raise UnsupportedError(f"line {node.lineno}: unsupported module-level statement")


def _validate_expressions(nodes):
    for child in (child for node in nodes for child in ast.walk(node)):
        is_call = isinstance(child, ast.Call) and ast.unparse(child.func) not in IMPORT_TIME_CALLS
        if is_call or isinstance(child, ast.NamedExpr):
            raise UnsupportedError(f"line {child.lineno}: unsupported module-level statement")


def _validate_block(statements, is_spec):
    names = [name for node in statements for name in _list_bound_names(node, is_spec)]
    for name in names:
        if names.count(name) > 1:
            raise UnsupportedError(f"the module rebinds {name}")
    return names


def validate_module(module, source):
    """Require that importing `source` only binds names, each of them once."""
    _validate_encoding(source)
    tree = ast.parse(source)
    names = _validate_block(tree.body, module is spec)
    if reserved := [name for name in names if name.startswith("__")]:
        raise UnsupportedError(f"the module rebinds {reserved[0]}")
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and node.name in PROVED_FUNCTIONS[module]:
            parameters = PROVED_FUNCTIONS[module][node.name]
            if [argument.arg for argument in node.args.args] != parameters.split():
                raise UnsupportedError(f"{node.name} must have the parameters {parameters}")
        if isinstance(node, ast.LShift) and module is spec:
            raise UnsupportedError("<< is not supported in spec.py: it can raise OverflowError")
    if module is spec and (missing := SPEC_TYPE_ALIASES - set(names)):
        raise UnsupportedError(f"the module does not define {sorted(missing)}")


@contextmanager
def substitute_source(module, source):
    """Within this context, `module` has the definitions of `source`. No file is changed."""
    if module in PROVED_FUNCTIONS:
        validate_module(module, source)
    filename = f"<substitute {len(_substitutes)}>"
    _substitutes[filename] = source
    attributes = {name: value for name, value in vars(module).items() if name.startswith("__")}
    with patch.dict(vars(module), attributes, clear=True):
        exec(compile(source, filename, "exec"), vars(module))
        yield

"""Find a target in a module, a script or a notebook, as students hand them in."""

import __future__

import ast
import json
import pkgutil
import re
import sys
from collections.abc import Callable, Iterator
from functools import reduce
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType

from perceptron_ref.crosscheck.subject.invocation import (
    SubjectError,
    UserCode,
    describe_exception,
)

SUFFIXES = ".py", ".ipynb"
# After a failure only these run, since an action may rely on the statement that failed.
DEFINITIONS = ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign
MAGIC_LINE = re.compile(r"^([ \t]*)(?:\w+ *= *)?(?:%|!(?!=)).*", re.MULTILINE)

type Executor = Callable[[Callable[[], object]], str | None]  # returns the text of a failure


def load_target(target: str, execute: Executor) -> tuple[UserCode, list[str]]:
    """Return the object "MODULE:NAME" or "FILE:NAME", and the statements that failed."""
    source, _, name = target.rpartition(":")
    failures: list[str] = []
    try:
        if not source.endswith(SUFFIXES):
            return pkgutil.resolve_name(target), failures
        path = Path(source).absolute()
        module = _create_module(path)
        for failure in _run_file(path, module, name.partition(".")[0], execute):
            failures.append(failure)
        return reduce(getattr, name.split("."), module), failures  # type: ignore[return-value]
    except (Exception, SystemExit) as error:
        causes = [describe_exception(error), *failures[:1]]
        raise SubjectError(f"{target} could not be imported: {'; '.join(causes)}") from None


def _create_module(path: Path) -> ModuleType:
    name = path.stem.replace(".", "_")
    while name in sys.modules:
        name += "_"
    module = sys.modules[name] = ModuleType(name)  # pickle and dataclasses look it up
    module.__file__ = str(path)
    sys.path.insert(0, str(path.parent))
    return module


def _run_file(path: Path, module: ModuleType, name: str, execute: Executor) -> Iterator[str]:
    """Run the statements one by one, and yield each failure that leaves `name` intact."""
    has_failed = False
    for location, source in _read_cells(path):
        try:
            statements = ast.parse(source, location).body
        except SyntaxError as error:
            if path.suffix == ".py" or re.search(rf"\b(def|class) +{re.escape(name)}\b", source):
                raise
            yield f"{location}, line {error.lineno} was skipped: SyntaxError: {error.msg}"
            continue
        for statement in statements:
            if has_failed and not isinstance(statement, DEFINITIONS):
                continue
            features = [v for v in vars(module).values() if type(v) is type(__future__.annotations)]
            flags = sum(feature.compiler_flag for feature in features)
            code = compile(ast.Module([statement], []), location, "exec", flags)
            if failure := execute(lambda code=code: exec(code, vars(module))):  # type: ignore[misc]
                has_failed = True
                if getattr(statement, "name", None) == name:  # an earlier definition is outdated
                    vars(module).pop(name, None)
                position = f"{location}, line {statement.lineno}"
                yield f"{position} failed: {failure.removesuffix(f' ({position})')}"


def _read_cells(path: Path) -> Iterator[tuple[str, str]]:
    """Yield the name and the source of each code cell. A script is one cell."""
    if path.suffix == ".py":
        yield str(path), decode_source(path.read_bytes())
        return
    for number, cell in enumerate(json.loads(path.read_bytes())["cells"], 1):
        if cell["cell_type"] == "code":
            source = "".join(cell["source"])
            try:
                ast.parse(source)
            except SyntaxError:
                source = MAGIC_LINE.sub(r"\1pass", source)
            yield f"{path}, cell {number}", source

"""Call a class or a function as its author wrote it.

The adapter is generated as source text, so a report shows exactly the code that ran. The text
holds only identifiers from the target's signature and attributes.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, product
from types import CodeType
from typing import Any
lazy import inspect

from perceptron_ref.crosscheck.subject.invocation import (
    Request,
    UserCode,
    convert_to_float,
    flatten_array,
)

# The argument for a parameter whose name matches, in lower case and without underscores.
# A name of one letter keeps its case: T counts epochs, but t is a target.
ROLES = frozendict(
    {
        "eta": r"eta0?|lr|alpha|step(size)?|(l|learn|learning)?rate|learningstep",
        "epochs": r"T|(n|nb|no|num|number|max|total|train|training)?(of)?"
        r"(epochs?|iters?|iterations?|itr|passes|steps|rounds)(num|count|max|limit)?",
        "len(X[0])": r"(n|nb|no|num|number)(of)?(features?|inputs?|dims?|dimensions?)"
        r"|(input|feature)s?(size|dim|length|num|count)|dim|dimensions?",
        "0": r"(random)?seed|randomstate",
    }
)
LABEL_NAMES = r"(?i)(train_?)?(ys?|labels?|targets?)(_?train)?"
BIAS_NAMES = r"(?i)(model\.|result\[')_?(b|bias|intercept|offset|theta_?0|w_?0)_?('\])?"
UNDECIDED = "..."
PROBE_FEATURE = 4096.0  # an update by this much exceeds any start, even with a small fixed eta

type Results = dict[str, list[list[float]]]  # for each expression, its numbers after each probe


class AdapterError(Exception):
    """How to call the target could not be decided."""

    def __init__(self, message: str, template: str) -> None:
        super().__init__(message)
        self.template = template


def _get_role(name: str) -> str | None:
    key = name.lower().replace("_", "") if len(name) > 1 else name
    return next((role for role, pattern in ROLES.items() if re.fullmatch(pattern, key)), None)


def has_standard_signature(target: UserCode) -> bool:
    """Whether the target is a function that takes X, y, eta and epochs in this order."""
    try:
        signature = inspect.signature(target)
    except TypeError, ValueError:  # a compiled function may have no signature
        return not isinstance(target, type)
    roles = None, None, "eta", "epochs"
    try:
        names = signature.bind(*roles).arguments
    except TypeError:
        return False
    return not isinstance(target, type) and all(
        _get_role(name) in {role, None} and not isinstance(signature.parameters[name].default, bool)
        for name, role in zip(names, roles, strict=False)
    )


@dataclass
class Adapter:
    """`source` is a template until `locate_weights` completes it."""

    target: UserCode
    name: str = field(init=False)
    uses_numpy: bool = field(init=False)
    statements: list[str] = field(default_factory=list)
    weights: str = f"{UNDECIDED}, {UNDECIDED}  # w and b"
    problems: list[str] = field(default_factory=list)
    scope: dict[str, Any] = field(default_factory=dict)  # the variables after the last call

    def __post_init__(self) -> None:
        name = getattr(self.target, "__name__", "")
        self.name = name if name.isidentifier() and name not in {"X", "y"} else "function"
        self.uses_numpy = _uses_numpy(self.target)
        self._bind_arguments()

    @property
    def source(self) -> str:
        """The adapter, as code to paste beside the target."""
        header = f"def {'adapted_fit' if self.name == 'fit' else 'fit'}(X, y, eta, epochs):"
        body = [*self.statements, f"return {self.weights}"]
        return "import numpy as np\n" * self.uses_numpy + "\n    ".join([header, *body])

    def _bind_arguments(self) -> None:
        """A parameter gets the argument of its role. Two required ones have none: X and y."""
        calls = {f"result = {self.name}": _list_parameters(self.target)}
        if isinstance(self.target, type):
            method = next((m for m in ("fit", "train") if hasattr(self.target, m)), "METHOD")
            if not hasattr(self.target, method):
                self.problems.append("it has no method fit or train")
            calls = {f"model = {self.name}": _list_parameters(self.target)}
            calls[f"result = model.{method}"] = _list_parameters(getattr(self.target, method, None))
        data = ["np.array(X)", "np.array(y)"] if self.uses_numpy else ["X", "y"]
        unbound = [
            [p.name for p in parameters if p.default is p.empty and not _get_role(p.name)]
            for parameters in calls.values()
        ]
        names = unbound[-1] or unbound[0]
        # Among more than two, X is the one before the labels.
        pairs = (pair for pair in pairwise(names) if _is_label_name(pair[1]))
        names = sorted(next(pairs, names), key=_is_label_name)
        data_arguments = dict(zip(names, data, strict=True)) if len(names) == len(data) else {}
        if not data_arguments:
            self.problems.append("no two parameters are clearly X and y")
        for call, parameters in calls.items():
            arguments = self._list_arguments(parameters, data_arguments)
            self.statements.append(f"{call}({', '.join(arguments)})")

    def _list_arguments(
        self, parameters: list[inspect.Parameter], data_arguments: dict[str, str]
    ) -> Iterator[str]:
        roles = [_get_role(parameter.name) for parameter in parameters]
        for parameter, role in zip(parameters, roles, strict=True):
            value = role or data_arguments.get(parameter.name)
            if role and roles.count(role) > 1:
                self.problems.append(f"{parameter.name} is one of several names for {role}")
                value = UNDECIDED
            elif not value and parameter.default is parameter.empty:
                self.problems.append(f"no value is known for the parameter {parameter.name}")
                value = UNDECIDED
            if value:
                is_positional = parameter.kind is parameter.POSITIONAL_ONLY
                yield value if is_positional else f"{parameter.name}={value}"

    def __call__(self, X: list[list[float]], y: list[int], eta: float, epochs: int) -> object:
        self._train_target(Request(X=X, y=y, eta=eta, epochs=epochs))
        return eval(self.weights, self.scope)

    def _train_target(self, request: Request) -> None:
        self.scope = {self.name: self.target, "np": sys.modules.get("numpy"), **request}
        exec("\n".join(self.statements), self.scope)

    def locate_weights(self, feature_count: int, negative_label: int) -> None:
        """Train on rows that are zero except in feature 0, and find w and b by their shapes."""
        if self.problems:
            raise AdapterError("; ".join(self.problems), self.source)
        results = self._run_probes(feature_count, negative_label)
        sizes = {name: {len(values) for values in runs} for name, runs in results.items()}
        vectors = [name for name in results if sizes[name] <= {feature_count, feature_count + 1}]
        trained = [name for name in vectors if _get_peak(results[name], slice(2)) > feature_count]
        vectors = trained or vectors
        if len(vectors) != 1:
            raise AdapterError(
                f"expected one weight vector, found {', '.join(vectors) or 'none'}", self.source
            )
        [w] = vectors
        scalars = [name for name in results if sizes[name] == {1} and name != w]
        signed = [name for name in scalars if min(results[name]) < [0]]  # unlike a count or a rate
        if sizes[w] == {feature_count}:
            biases = [name for name in scalars if _is_bias(name, results[name])]
            self.weights = f"{w}, {biases[0] if biases else 0}"
            undecided = biases if biases[1:] else [] if biases else signed
        else:  # only the weight of feature 0 is large, so its index shows which end has the bias
            is_first = _get_peak(results[w], slice(1, 2)) > _get_peak(results[w], slice(1))
            self.weights = f"{w}[1:], {w}[0]" if is_first else f"{w}[:-1], {w}[-1]"
            undecided = signed
        if undecided:
            self.weights = f"{w}, {UNDECIDED}  # w and b"
            raise AdapterError(f"the bias could be {' or '.join(undecided)}", self.source)

    def _run_probes(self, feature_count: int, negative_label: int) -> Results:
        """The counts of rows and epochs differ from any length of w. Aliases are omitted."""
        signs = [(-1) ** index for index in range(feature_count + 3)]
        results: Results = {}
        # A start can separate the rows, and a tie can skip one label, so all four are run.
        for x_sign, y_sign in product((1, -1), repeat=2):
            X = [[x_sign * s * PROBE_FEATURE] + [0.0] * (feature_count - 1) for s in signs]
            y = [1 if y_sign * sign > 0 else negative_label for sign in signs]
            self._train_target(Request(X=X, y=y, eta=0.5, epochs=feature_count + 5))
            for name, value in self._list_values():
                if hasattr(value, "ndim") and value.ndim > 1 and self.uses_numpy:
                    name = f"np.ravel({name})"
                results.setdefault(name, []).append(_convert_to_numbers(value))
        names = {repr(runs): name for name, runs in reversed(results.items())}
        return {name: results[name] for name in reversed(names.values())}

    def _list_values(self) -> Iterator[tuple[str, Any]]:
        attributes = getattr(self.scope.get("model"), "__dict__", {})
        yield from ((f"model.{n}", value) for n, value in attributes.items() if n.isidentifier())
        result = self.scope["result"]
        if isinstance(result, dict):
            yield from ((f"result[{k!r}]", v) for k, v in result.items() if type(k) is str)
        elif _convert_to_numbers(result) or not isinstance(result, (tuple, list)):
            yield "result", result
        else:
            yield from ((f"result[{index}]", value) for index, value in enumerate(result))

    def predict_rows(self, rows: list[list[float]]) -> list[float] | None:
        """Return the last model's labels. Its `predict` may take all rows, or one."""
        if not (predict := getattr(self.scope.get("model"), "predict", None)):
            return None
        convert = self.scope["np"].array if self.uses_numpy else list
        try:
            labels = _convert_to_numbers(predict(convert(rows)))
        except Exception:
            labels = []
        if len(labels) != len(rows):
            labels = [label for x in rows for label in _convert_to_numbers(predict(convert(x)))]
        if len(labels) != len(rows):
            raise ValueError("predict must return one label for each row")
        return labels


def _list_parameters(function: UserCode | None) -> list[inspect.Parameter]:
    try:
        parameters = inspect.signature(function).parameters.values()  # type: ignore[arg-type]
    except TypeError, ValueError:
        return []
    named = [p for p in parameters if p.kind not in {p.VAR_POSITIONAL, p.VAR_KEYWORD}]
    return [parameter for parameter in named if parameter.name != "self"]


def _uses_numpy(target: UserCode) -> bool:
    """Whether the target's code, or a function or a class that it names, refers to NumPy."""
    pending: list[object] = [target]
    for item in pending:
        if str(getattr(item, "__module__", getattr(item, "__name__", ""))).startswith("numpy"):
            return True
        members = []
        if isinstance(item, type):
            members = [*vars(item).values(), *item.__bases__]
        elif inspect.isfunction(item := inspect.unwrap(item) if callable(item) else item):
            names = _list_names(item.__code__)
            members = [item.__globals__.get(name, sys.modules.get(name)) for name in names]
        pending += [member for member in members if all(member is not p for p in pending)]
    return False


def _list_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _list_names(constant)


def _is_label_name(name: str) -> bool:
    return bool(re.fullmatch(LABEL_NAMES, name))


def _is_bias(name: str, runs: list[list[float]]) -> bool:
    """An attribute is known by its name. An item of the result is the bias unless it counts."""
    is_count = all(value >= 0 and value.is_integer() for [value] in runs)
    return bool(re.fullmatch(BIAS_NAMES, name) or (re.match(r"result\[\d", name) and not is_count))


def _get_peak(runs: list[list[float]], entries: slice) -> float:
    return max(abs(value) for values in runs for value in values[entries] or [0])


def _convert_to_numbers(value: object) -> list[float]:
    """Return a number or a vector as floats, and any other value as an empty list."""
    items = flatten_array(value)
    items = items if isinstance(items, (list, tuple)) else [items]
    numbers = [None if isinstance(item, str) else convert_to_float(item) for item in items]
    return [number for number in numbers if number is not None] if None not in numbers else []

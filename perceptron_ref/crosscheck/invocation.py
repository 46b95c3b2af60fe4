"""One call of a user's Python function, and the validation of what it returns."""

import math
import os
import reprlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypedDict
lazy import traceback

from perceptron_ref._internal.rationals import convert_to_fraction, format_count
from perceptron_ref._internal.validation import convert_to_list

type Fit = Callable[[list[list[float]], list[int], float, int], Any]

SIGNATURE_ADVICE = (
    "expected a pair (w, b) from fit(X, y, eta, epochs). Wrap other code in an adapter function"
)


class Request(TypedDict, closed=True):
    """The arguments of `fit`, which are also one line of the JSON protocol."""

    X: list[list[float]]
    y: list[int]
    eta: float
    epochs: int


class Reply(NamedTuple):
    """θ = (w, b), or why there is none. A θ that is not finite has both."""

    theta: list[float] | None
    error: str | None = None
    mutated: bool = False


class SubjectError(Exception):
    """The implementation cannot be run further. `request` is the input, if it is known."""

    def __init__(self, message: str | None, request: Request | None = None) -> None:
        super().__init__(message)
        self.request = request


def describe_exception(error: BaseException) -> str:
    """Return an exception's text, and the line of the user's code that raised it."""
    internal = sys.prefix, sys.base_prefix, f"{Path(__file__).parents[1]}{os.sep}", "<"
    frames = traceback.extract_tb(error.__traceback__)[:]
    frames = [frame for frame in frames if not frame.filename.startswith(internal)]
    location = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {str(error)[:500]}{location}"


def call_fit(fit: Fit, request: Request) -> Reply:
    """Call `fit` on a copy of the request."""
    X, y = list(map(list, request["X"])), list(request["y"])
    try:
        result = fit(X, y, request["eta"], request["epochs"])
        # Reading the result can run more of the user's code, such as a generator.
        items = list(result) if hasattr(result, "__iter__") else []
        if len(items) != 2:
            return Reply(None, f"fit() returned {reprlib.repr(result)}; {SIGNATURE_ADVICE}")
        w, b = items
        reply = validate_reply(list(w) if hasattr(w, "__next__") else w, b, len(request["X"][0]))
        is_intact = all(type(x) is list for x in X) and (X, y) == (request["X"], request["y"])
    except (Exception, SystemExit) as error:
        is_call_error = isinstance(error, TypeError) and "positional argument" in str(error)
        advice = f"; {SIGNATURE_ADVICE}" if is_call_error or isinstance(fit, type) else ""
        return Reply(None, f"fit() raised {describe_exception(error)}{advice}")
    return reply._replace(mutated=not is_intact)


def unwrap_scalar(value: Any) -> Any:
    """Return the one item of an array or a tensor, and any other value as it is."""
    if hasattr(value, "reshape") and len(flat := value.reshape(-1)) == 1:
        return flat.tolist()[0]
    return value


def flatten_weights(w: Any, b: Any) -> list[Any]:
    """Return [*w, b]. Arrays may have extra axes of length 1."""
    if hasattr(w, "squeeze") and hasattr(w, "reshape") and w.squeeze().ndim <= 1:
        w = w.reshape(-1).tolist()
    return [*convert_to_list(w, "w"), unwrap_scalar(b)]


def validate_reply(w: Any, b: Any, width: int) -> Reply:
    """Convert an implementation's weights to floats."""
    try:
        values = flatten_weights(w, b)
    except TypeError:
        return Reply(None, f"fit() returned w={reprlib.repr(w)}; expected a sequence")
    if len(values) != width + 1:
        weights = format_count(len(values) - 1, "weight")
        return Reply(None, f"fit() returned {weights} for {format_count(width, 'feature')}")
    theta = []
    for index, value in enumerate(values):
        number = value if type(value) is float else _convert_to_float(value)
        if number is None or not math.isfinite(number):
            name = f"w[{index}]" if index < width else "b"
            message = f"fit() returned {name}={reprlib.repr(value)}; expected a finite number"
            return Reply(None if number is None else [math.nan] * (width + 1), message)
        theta.append(number)
    return Reply(theta)


def _convert_to_float(value: Any) -> float | None:
    try:
        is_ratio = isinstance(value, str) and "/" in value
        return float(convert_to_fraction(value, "") if is_ratio else value)
    except OverflowError:
        return math.inf
    except TypeError, ValueError:
        return None

"""One call of a user's Python function, and the validation of what it returns."""

import math
import os
import reprlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypedDict
lazy import traceback

from perceptron_ref._internal.frames import convert_to_list
from perceptron_ref._internal.rationals import convert_to_fraction
from perceptron_ref._internal.text import format_count
from perceptron_ref._internal.validation import Number

type UserCode = Callable[..., Any]
type Theta = tuple[float, ...]

MAX_MESSAGE_LENGTH = 500


class Request(TypedDict, closed=True):
    """The arguments of `fit`, which are also one line of the JSON protocol."""

    X: list[list[float]]
    y: list[int]
    eta: float
    epochs: int


class Reply(NamedTuple):
    """The numbers that a call returned, or why it returned none.

    Numbers that are not finite have both `values` and `error`.
    """

    values: Theta | None
    error: str | None = None
    is_mutated: bool = False
    is_timeout: bool = False
    is_crash: bool = False
    is_random: bool = False  # whether the call used a generator that was seeded for it


class SubjectError(Exception):
    """The code cannot be checked further. `request` is the input, if it is known."""

    def __init__(self, message: str | None, request: Request | None = None) -> None:
        super().__init__(message)
        self.request = request


def describe_exception(error: BaseException) -> str:
    """Return an exception's text, and the line of the user's code that raised it."""
    internal = sys.prefix, sys.base_prefix, f"{Path(__file__).parents[2]}{os.sep}", "<"
    frames = traceback.extract_tb(error.__traceback__)[:]
    frames = [frame for frame in frames if not frame.filename.startswith(internal)]
    location = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {str(error)[:MAX_MESSAGE_LENGTH]}{location}"


def call_fit(fit: UserCode, request: Request) -> Reply:
    """Call `fit` on a copy of the request."""
    X = list(map(list, request["X"]))
    y = list(request["y"])
    try:
        result = fit(X, y, request["eta"], request["epochs"])
        # Reading the result can run more of the user's code, such as a generator.
        match list(result) if hasattr(result, "__iter__") else None:
            case [w, b]:
                w = list(w) if hasattr(w, "__next__") else w
                reply = validate_reply(w, b, len(request["X"][0]))
            case _:
                return Reply(None, f"fit() returned {reprlib.repr(result)}; expected a pair (w, b)")
        is_intact = all(type(x) is list for x in X) and (X, y) == (request["X"], request["y"])
    except (Exception, SystemExit) as error:
        return Reply(None, f"fit() raised {describe_exception(error)}")
    return reply._replace(is_mutated=not is_intact)


def flatten_array(value: Any) -> Any:
    """Return the items of an array or a tensor that has one long axis, and any other value."""
    if hasattr(value, "squeeze") and hasattr(value, "reshape") and value.squeeze().ndim <= 1:
        return value.reshape(-1).tolist()
    return value


def unwrap_scalar(value: Any) -> Any:
    """Return the one item of an array or a tensor, and any other value as it is."""
    match flatten_array(value):
        case [item] if not isinstance(value, (list, tuple)):
            return item
    return value


def flatten_weights(w: object, b: object) -> list[Number]:
    """Return [*w, b]."""
    return [*convert_to_list(flatten_array(w), "w"), unwrap_scalar(b)]


def validate_reply(w: object, b: object, feature_count: int) -> Reply:
    """Convert an implementation's weights to floats."""
    try:
        values = flatten_weights(w, b)
    except TypeError:
        return Reply(None, f"fit() returned w={reprlib.repr(w)}; expected a sequence")
    if len(values) != feature_count + 1:
        weights = format_count(len(values) - 1, "weight")
        return Reply(None, f"fit() returned {weights} for {format_count(feature_count, 'feature')}")
    theta = []
    for index, value in enumerate(values):
        number = value if type(value) is float else convert_to_float(value)
        if number is None or not math.isfinite(number):
            name = f"w[{index}]" if index < feature_count else "b"
            message = f"fit() returned {name}={reprlib.repr(value)}; expected a finite number"
            return Reply(None if number is None else (number,), message)
        theta.append(number)
    return Reply(tuple(theta))


def convert_to_float(value: Any) -> float | None:
    """Return a number or a numeral as a float, and None for any other value."""
    try:
        is_ratio = isinstance(value, str) and "/" in value
        value = convert_to_fraction(value, "") if is_ratio else unwrap_scalar(value)
        return float(value)
    except OverflowError:
        return math.inf
    except TypeError, ValueError:
        return None

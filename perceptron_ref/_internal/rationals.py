"""Conversion to and from exact numbers.

Digits go through `Decimal` in both directions, because `int` refuses to read or
write more than 4,300 of them and a certificate can be longer.
"""

import math
import re
import reprlib
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal, InvalidOperation
from fractions import Fraction
from functools import lru_cache
from math import floor, hypot, lcm
from numbers import Rational, Real
from typing import NamedTuple, Protocol, TypeGuard, cast, overload

type Exact = int | Fraction
type IntegerVector = Sequence[int]
type ScaledVector = Sequence[Exact]  # an IntegerVector, unless the scale exceeds MAX_SCALE_BITS

MAX_EXPONENT = 5000  # doubles span 1e-324 to 1e308
MAX_DIGITS = 100_000
# A common denominator wider than any that doubles need costs more than it saves.
MAX_SCALE_BITS = 1200
# Conversions are cached if less than this share of a sample is distinct.
SAMPLE_SIZE = 500
CACHED_DISTINCT_SHARE = 0.9
DOUBLE_DIGITS = 15  # two decimals of at most this many digits never share a double

_LOSSLESS = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)


class _SumProduct(Protocol):
    """math.sumprod is exact on integers and fractions, but its type stub declares floats."""

    @overload
    def __call__(self, p: Iterable[int], q: Iterable[int], /) -> int: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, p: Iterable[Exact], q: Iterable[Exact], /) -> Exact: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, p: Iterable[Exact | float], q: Iterable[Exact | float], /) -> float: ...


sumprod = cast(_SumProduct, math.sumprod)


class ScaledValues[T: Exact](NamedTuple):
    """The numbers `numerators[i] / scale`."""

    numerators: Sequence[T]
    scale: int


def has_integer_rows(rows: Sequence[ScaledVector]) -> TypeGuard[Sequence[IntegerVector]]:
    """Whether scaled rows hold integers. They hold either only integers or only fractions."""
    return type(rows[0][0]) is int


def convert_to_fraction(value: object, location: str) -> Fraction:
    """Return `value` as a fraction. An error message starts with `location`.

    A float means the shortest decimal that prints it:

    >>> convert_to_fraction(0.1, "eta"), convert_to_fraction("1e-1", "eta")
    (Fraction(1, 10), Fraction(1, 10))
    """
    if type(value) is Fraction and type(value.numerator) is type(value.denominator) is int:
        return value
    try:
        return Fraction(*_convert_to_ratio(value))
    except (TypeError, ValueError) as error:
        raise type(error)(f"{location}: {error}") from None


def _convert_to_ratio(value: object) -> tuple[int, int]:
    if isinstance(value, float):
        return _parse_decimal(float.__repr__(value))
    if isinstance(value, (str, Decimal)):
        return _parse_numeral(str(value))
    # NumPy registers timedelta64 as an integer type.
    if isinstance(value, (int, Fraction, Rational)) and type(value).__name__ != "timedelta64":
        return int(value.numerator), int(value.denominator)  # NumPy's integers overflow
    if is_boolean(value):
        return int(bool(value)), 1
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.floating):
        # This is the shortest decimal in the value's own width. str() depends on print options.
        return _parse_decimal(numpy.format_float_scientific(value))
    if isinstance(value, Real) and not isinstance(value, Rational):
        return _parse_decimal(str(value))
    raise TypeError(f"expected a number, got {type(value).__name__} {reprlib.repr(value)}")


def _parse_numeral(text: str) -> tuple[int, int]:
    match = "/" in text and re.fullmatch(r"\s*([+-]?\d+)\s*/\s*(\d+)\s*", text)
    if not match:
        return _parse_decimal(text)
    numerator, denominator = (_parse_decimal(digits)[0] for digits in match.groups())
    if not denominator:
        raise ValueError(f"{reprlib.repr(text)} divides by zero")
    return Fraction(numerator, denominator).as_integer_ratio()


def _parse_decimal(text: str) -> tuple[int, int]:
    if len(text) > MAX_DIGITS:
        raise ValueError(f"a number may have at most {MAX_DIGITS:,} digits")
    try:
        number = Decimal(text.replace("_", "?"))  # Decimal would drop the underscores
    except InvalidOperation:
        if not re.fullmatch(r"\s*[+-]?[\d.]+[eE][+-]?\d{18,}\s*", text):
            raise ValueError(f"{reprlib.repr(text)} is not a number") from None
    else:
        if not number.is_finite():
            raise ValueError(f"{text} is not a finite number")
        if abs(number.adjusted()) <= MAX_EXPONENT or "e" not in text.lower():
            return number.as_integer_ratio()
    raise ValueError(f"the exponent of {reprlib.repr(text)} is beyond ±{MAX_EXPONENT}")


def is_boolean(value: object) -> bool:
    """True for Python's booleans and for NumPy's, which share only the type name."""
    return type(value).__name__ in {"bool", "bool_"}


def scale_to_integers(
    values: Sequence[object], get_location: Callable[[int], str]
) -> ScaledValues[Exact]:
    """Convert many values at once, to integers over one denominator.

    Beyond MAX_SCALE_BITS they become fractions, over 1. An error message starts with
    `get_location(index)`.

    >>> scale_to_integers([0.5, "1/3", 2], str)
    ScaledValues(numerators=[3, 2, 12], scale=6)
    """
    types = set(map(type, values))
    if types == {int}:
        return ScaledValues(cast(Sequence[int], values), 1)
    if types <= {int, float}:
        with suppress(OverflowError, ValueError):  # huge or not finite: handled below
            if scaled := _scale_short_decimals(cast(list[float], values)):
                return scaled
    try:
        sample = values[:SAMPLE_SIZE]
        if Fraction not in types and len(set(sample)) < CACHED_DISTINCT_SHARE * len(sample):
            ratios = list(map(lru_cache(None, typed=True)(_convert_to_ratio), values))
        elif types == {float}:  # omits the checks that no finite double can fail
            ratios = list(map(Decimal.as_integer_ratio, map(Decimal, map(repr, values))))
        else:
            ratios = list(map(_convert_to_ratio, values))
    except TypeError, ValueError, OverflowError:
        for index, value in enumerate(values):  # repeat one by one, to locate the error
            convert_to_fraction(value, get_location(index))
        raise
    denominators = {denominator for _, denominator in ratios}
    scale = find_common_scale(denominators)
    if not scale:
        return ScaledValues([Fraction(*ratio) for ratio in ratios], 1)
    factors = {denominator: scale // denominator for denominator in denominators}
    return ScaledValues([value * factors[denominator] for value, denominator in ratios], scale)


def find_common_scale(denominators: Iterable[int]) -> int | None:
    """Return the least common multiple, or None if it has more than MAX_SCALE_BITS."""
    scale = 1
    for denominator in denominators:
        scale = lcm(scale, denominator)
        if scale.bit_length() > MAX_SCALE_BITS:
            return None
    return scale


def _scale_short_decimals(values: list[float]) -> ScaledValues[Exact] | None:
    """Convert floats with few decimals, without formatting each one.

    If n / scale rounds to the value, and n has fewer than DOUBLE_DIGITS digits, then
    n / scale is the value's shortest decimal.
    """
    limit = 10.0 ** (DOUBLE_DIGITS - 1)
    sample = values[:: len(values) // 32 | 1]
    for scale in (10.0**exponent for exponent in range(13)):
        if all(round(value * scale) / scale == value for value in sample):
            # hypot is a fast upper bound on the largest value.
            if hypot(*values) * scale >= limit and max(map(abs, values)) * scale >= limit:
                return None
            if scale == 1:
                numerators = list(map(floor, values))
            else:
                numerators = [floor(value * scale + 0.5) for value in values]
            restored = numerators if scale == 1 else [value / scale for value in numerators]
            if restored == values:
                return ScaledValues(numerators, int(scale))
            # The next scale must also suit a value that the sample missed.
            sample.append(next(v for v, r in zip(values, restored, strict=True) if v != r))
    return None


def clear_denominators(values: Iterable[Exact]) -> ScaledValues[int]:
    """Return fractions as integers over their least common denominator, however large."""
    ratios = [value.as_integer_ratio() for value in values]
    scale = lcm(*(denominator for _, denominator in ratios))
    return ScaledValues([value * (scale // denominator) for value, denominator in ratios], scale)


def format_ratio(value: Exact) -> str:
    """Return the form that JSON output uses.

    >>> format_ratio(Fraction(-26, 5))
    '-26/5'
    """
    numerator, denominator = map(Decimal, value.as_integer_ratio())
    return f"{numerator}" if denominator == 1 else f"{numerator}/{denominator}"


def format_exact(value: Exact) -> str:
    """Return a decimal where that is exact, and otherwise a ratio.

    >>> format_exact(Fraction(-26, 5)), format_exact(Fraction(1, 3))
    ('-5.2', '1/3')
    """
    numerator, denominator = value.as_integer_ratio()
    if not 10**4 % denominator and abs(numerator) < 10 ** (DOUBLE_DIGITS - 4):
        return repr(numerator / denominator).removesuffix(".0")
    exponent = denominator.bit_length()
    if denominator == 1 or pow(10, exponent, denominator):
        return format_ratio(value)
    digits = Decimal(numerator * 10**exponent // denominator)
    return f"{digits.scaleb(-exponent, _LOSSLESS).normalize(_LOSSLESS):g}"


def format_literal(value: Exact) -> str:
    """Return a Python literal that converts back to exactly `value`.

    >>> print(format_literal(Fraction(-26, 5)), format_literal(Fraction(1, 3)))
    -5.2 '1/3'
    """
    text = format_exact(value)
    is_lossless = re.fullmatch(r"-?\d{1,4000}|-?[\d.]{1,16}", text)  # as an int or a float
    return text if is_lossless else repr(text)

"""Claims in SMT-LIB, and the proof obligations on every execution path of a theorem.

A theorem is a function that calls `assume` and `conclude`. `explore_paths` runs it once
for each combination of the outcomes of `fork_path`.
"""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field


class UnprovedError(AssertionError):
    """The theorem is not established."""


class UnsupportedError(UnprovedError):
    """The code uses a construct or a type that the interpreter does not model."""


class PathEnd(BaseException):
    """The current path has no further obligations."""


@dataclass(frozen=True)
class Obligation:
    """For all real values of the symbols, `hypotheses` imply `goal`."""

    name: str
    hypotheses: tuple[str, ...]
    goal: str
    must_be_reachable: bool


@dataclass
class Path:
    """One execution of a theorem. Its forks follow `prefix`, and then take True."""

    prefix: list[bool]
    outcomes: list[bool] = field(default_factory=list)
    hypotheses: list[str] = field(default_factory=list)
    obligations: list[Obligation] = field(default_factory=list)
    symbol_counts: Counter = field(default_factory=Counter)
    reciprocals: dict = field(default_factory=dict)
    powers_of_two: list = field(default_factory=list)
    applications: list = field(default_factory=list)  # (name, argument, result) of each contract
    contracts: dict = field(default_factory=dict)  # what replaces the calls of a function


_path = Path([])


def get_path():
    return _path


def explore_paths(statement):
    """Return the obligations on every path through `statement`."""
    global _path
    prefixes, obligations = [[]], []
    while prefixes:
        _path = Path(prefixes.pop())
        with suppress(PathEnd):
            statement()
        obligations += _path.obligations
        for index in range(len(_path.prefix), len(_path.outcomes)):
            prefixes.append([*_path.outcomes[:index], False])
    return list(dict.fromkeys(obligations))  # paths share their prefixes


def fork_path():
    """Return True on one path and False on another."""
    index = len(_path.outcomes)
    _path.outcomes.append(_path.prefix[index] if index < len(_path.prefix) else True)
    return _path.outcomes[-1]


def branch_on(claim):
    """Return the truth value of `claim`, with one path for each value."""
    if isinstance(claim, bool):
        return claim
    outcome = fork_path()
    assume(iff(claim, outcome))
    return outcome


def create_name(stem):
    """Return a symbol name that is unused on this path."""
    _path.symbol_counts[stem] += 1
    return stem + "'" * (_path.symbol_counts[stem] - 1)


def assume(*claims):
    _path.hypotheses += [text for text in map(format_claim, claims) if text != "true"]


def conclude(name, *claims, given=None):
    """Record `claims` as an obligation, and assume them from here on.

    `given` replaces the path's hypotheses, to simplify the query. It is concluded first.
    """
    if given is not None:
        conclude(f"{name}: premises", *given)
    _record_obligation(name, claims, given, must_be_reachable=True)
    assume(*claims)


def require_claim(name, claim):
    """Record a precondition of an operation, which may be on an infeasible path."""
    _record_obligation(name, [claim], None, must_be_reachable=False)


def require_valid(name, premises, claim):
    """Record that `premises` imply `claim`, regardless of the path's hypotheses."""
    _record_obligation(name, [claim], premises, must_be_reachable=False)


def require_unreachable(name):
    """Record that the current path is infeasible, and end it."""
    require_claim(name, False)
    raise PathEnd


def _record_obligation(name, claims, premises, must_be_reachable):
    hypotheses = tuple(_path.hypotheses if premises is None else map(format_claim, premises))
    for goal in map(format_claim, claims):
        _path.obligations.append(Obligation(name, hypotheses, goal, must_be_reachable))


class Claim:
    """A formula. It has no Python truth value, so it cannot be tested by accident."""

    def __init__(self, text):
        self.text = text

    def __bool__(self):
        raise TypeError("a Claim has no truth value; use branch_on")

    def __eq__(self, other):
        raise TypeError("compare claims with iff")

    def __and__(self, other):
        return Claim(f"(and {self.text} {format_claim(other)})")

    def __or__(self, other):
        return Claim(f"(or {self.text} {format_claim(other)})")

    __rand__, __ror__ = __and__, __or__


def implies(premise, conclusion):
    return Claim(f"(=> {format_claim(premise)} {format_claim(conclusion)})")


def iff(left, right):
    return Claim(f"(= {format_claim(left)} {format_claim(right)})")


def format_claim(claim):
    return str(claim).lower() if isinstance(claim, bool) else claim.text

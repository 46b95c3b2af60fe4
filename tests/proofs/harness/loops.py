"""Hoare's rule for a `for` loop of any length."""

from collections.abc import Callable
from dataclasses import dataclass, field
from types import SimpleNamespace

from tests.proofs.harness.logic import (
    PathEnd,
    UnsupportedError,
    assume,
    conclude,
    fork_path,
    require_unreachable,
)
from tests.proofs.harness.values import EXACT, INT, Number, Vector, declare_number, declare_vector


class Variables(SimpleNamespace):
    """The variables that an invariant can read."""

    def __getattr__(self, name):
        raise UnsupportedError(f"the loop invariant reads {name}, which is not bound")


@dataclass
class Loop:
    """The invariant of the loop over `iterables`: one object, the arguments of `zip`, or `range`.

    `invariant(variables, index)` lists what holds after `index` items. `ghost` holds the proof's
    own variables; one that has the name of a local variable must be that very object.
    """

    name: str
    iterables: tuple
    invariant: Callable
    declare_item: Callable = lambda index: index
    ghost: SimpleNamespace = field(default_factory=SimpleNamespace)
    length: Number | None = None
    allows_return: bool = False
    on_entry: Callable = lambda: None
    on_exit: Callable = lambda: None
    is_started: bool = False
    is_finished: bool = False

    def execute_loop(self, variables, assigned_names, execute_body, length):
        """Prove the invariant by induction. `execute_body(item)` returns its jump, or None."""
        if self.is_started:
            require_unreachable(f"{self.name}: the loop is not repeated")
        self.is_started = True
        self.on_entry()
        conclude(f"{self.name}: base case", *self._evaluate_invariant(variables, 0))

        self._havoc_variables(variables, assigned_names)
        before = [dict(variables), dict(vars(self.ghost))]
        index = declare_number(f"{self.name}_index", INT)
        assume(index >= 0, *self._evaluate_invariant(variables, index))
        if not fork_path():
            assume((index == length) | ((index == 0) & (length < 0)))
            self.is_finished = True
            self.on_exit()
            return None

        assume(index + 1 <= length)
        jump = execute_body(self.declare_item(index))
        if jump and jump.keyword == "return" and self.allows_return:
            return jump
        if jump and jump.keyword != "continue":
            require_unreachable(f"{self.name}: the loop runs to its end")
        for old, new in zip(before, [variables, vars(self.ghost)], strict=True):
            for name, value in old.items():
                if not _is_subtype(new.get(name), value):
                    raise UnsupportedError(f"{self.name}: the loop changes the type of {name}")
        conclude(f"{self.name}: inductive step", *self._evaluate_invariant(variables, index + 1))
        raise PathEnd

    def _evaluate_invariant(self, variables, index):
        ghost = vars(self.ghost)
        if any(variables.get(name, value) is not value for name, value in ghost.items()):
            require_unreachable(f"{self.name}: local variables equal their ghost variables")
        return self.invariant(Variables(**variables | ghost), index)

    def _havoc_variables(self, variables, assigned_names):
        """Give an arbitrary value to everything that an iteration can change."""
        ghost = vars(self.ghost)
        ghost.update({name: _declare_like(name, value) for name, value in ghost.items()})
        for name in assigned_names:
            value = variables.pop(name, None)  # any other type stays unbound, so a read fails
            if isinstance(value, (bool, Number, Vector)):
                variables[name] = ghost[name] if name in ghost else _declare_like(name, value)


def _declare_like(name, value):
    if isinstance(value, Vector):
        return declare_vector(name, value.type, value.length)
    return fork_path() if isinstance(value, bool) else declare_number(name, value.type)


def _is_subtype(new, old):
    if new is old:
        return True
    if type(new) is not type(old) or (isinstance(old, Vector) and new.length != old.length):
        return False
    return isinstance(old, bool) or old.type in (new.type, EXACT)

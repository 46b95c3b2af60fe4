"""Run `spec.train` on any number of rows, for any `max_epochs`."""

from operator import is_
from types import SimpleNamespace

from perceptron_ref import spec
from tests.proofs.harness.interpreter import Callback, import_value, run_function
from tests.proofs.harness.logic import assume, implies, require_claim, require_unreachable
from tests.proofs.harness.loops import Loop
from tests.proofs.harness.values import INT, declare_numbers, join_bias, split_bias


def run_training(rule, start, eta, declare_example, invariant, *, on_visit=None, **ghost_values):
    """Return the final state. `invariant(state)` must hold between visits.

    `declare_example(index)` returns a new (x, y) on each visit, so every order is covered.
    `on_visit(state, visit)` may assign the ghost variables that `ghost_values` initializes.
    Each row must cause one call of `rule` on the current state, then one yield of its result.
    """
    w, b = split_bias(start)
    counters = dict.fromkeys(["updates", "visits", "epochs", "last_epoch_updates"], 0)
    initial_values = {"w": w, "b": b, **counters, **ghost_values}
    ghost = SimpleNamespace(**{name: import_value(v) for name, v in initial_values.items()})
    max_epochs, row_count = declare_numbers("max_epochs row_count", INT)
    assume(row_count >= 0)
    eta, data = import_value(eta), object()
    epoch_start, pending = SimpleNamespace(), SimpleNamespace(event=None, values=())

    def get_state(**fields):
        return SimpleNamespace(**vars(ghost), theta=join_bias(ghost.w, ghost.b), **fields)

    def consume_event(event, values):
        is_expected = type(values) is tuple and len(values) == len(pending.values)
        if not (is_expected and pending.event == event and all(map(is_, values, pending.values))):
            require_unreachable(f"each row has one {event}, with the current values")
        pending.event = None

    def declare_row(index):
        pending.example = import_value(declare_example(index))
        pending.event, pending.values = "call", (ghost.w, ghost.b, *pending.example, eta)
        return pending.example

    def call_rule(*arguments):
        consume_event("call", arguments)
        pending.event, pending.values = "yield", run_function(rule, *arguments)
        return pending.values

    def record_visit(result):
        consume_event("yield", result)
        previous_theta = join_bias(ghost.w, ghost.b)
        ghost.w, ghost.b, updated = result
        if on_visit:
            (x, y), change = pending.example, join_bias(ghost.w, ghost.b) - previous_theta
            on_visit(ghost, SimpleNamespace(x=x, y=y, updated=updated, change=change))
        ghost.updates, ghost.visits = ghost.updates + updated, ghost.visits + 1

    def finish_epoch():
        ghost.epochs += 1
        ghost.last_epoch_updates = ghost.updates - epoch_start.updates

    def list_row_invariants(variables, index):
        updates = ghost.updates - epoch_start.updates
        return [
            pending.event is None,
            ghost.epochs == epoch_start.epochs,
            ghost.visits >= ghost.updates,
            updates == 0 if variables.clean is True else updates >= 1,
            *invariant(get_state(is_clean=variables.clean is True, row_index=index)),
        ]

    def list_epoch_invariants(_, index):
        return [
            ghost.epochs == index,
            ghost.visits >= ghost.updates,
            ghost.updates >= index,
            implies(index > 0, ghost.last_epoch_updates >= 1),
            *invariant(get_state(is_clean=False, row_index=0)),
        ]

    epochs = Loop("epochs", (range,), list_epoch_invariants, ghost=ghost, allows_return=True)
    rows = Loop("rows", (data,), list_row_invariants, declare_row, ghost, row_count)
    rows.on_entry, rows.on_exit = lambda: vars(epoch_start).update(vars(ghost)), finish_epoch
    arguments = Callback(call_rule), w, b, data, eta, max_epochs
    converged = run_function(spec.train, *arguments, loops=[epochs, rows], on_yield=record_visit)
    require_claim("train returns a bool", isinstance(converged, bool))
    return get_state(converged=converged is True, max_epochs=max_epochs, row_count=row_count)

"""List every result that a hypothesis permits on a case.

Where the run has a choice, every alternative is followed: the order of the rows, and a decision
that rounding could reverse. A case with too many alternatives does not suit the hypothesis,
whatever the code returns.
"""

from collections.abc import Sequence
from itertools import permutations
from math import fabs, inf
from operator import sub
from typing import NamedTuple

from perceptron_ref._internal.rationals import sumprod
from perceptron_ref.crosscheck.verdict.float_run import (
    FloatRun,
    Interval,
    Row,
    UnsuitableCaseError,
    add_multiple,
)
from perceptron_ref.crosscheck.verdict.hypothesis import Real, StopRule, Vector
from perceptron_ref.crosscheck.verdict.tolerance import Outcome

# These limits bound the time. They decide which cases are used, never which results pass.
MAX_STATES = 32
MAX_SHUFFLED_ROWS = 4
MAX_UPDATES = 25_000
SPARE_VISITS = 400
SPARE_VISITS_PER_EPOCH = 16
SPARE_USER_VISITS = 100_000


class _State(NamedTuple):
    """The end of an epoch. `theta_sum` bounds Σθ over the visits of the runs that meet here.

    `changes` has the largest |θ - θ₀| so far for each entry, which the error bounds need.
    """

    theta: Vector
    theta_sum: Interval
    changes: Vector
    visit_count: int = 0
    update_count: int = 0


type StateTable = dict[tuple[Vector, int], _State]


class OutcomeSearch:
    """Each epoch is run once for each script, which is a list of the options to choose."""

    def __init__(self, run: FloatRun) -> None:
        self.run = run
        case = run.case
        rows = list(map(run.rows.__getitem__, case.signed_rows))
        self.orders = [rows]
        if run.convention.order == "shuffled":
            if len(rows) > MAX_SHUFFLED_ROWS:
                raise UnsuitableCaseError
            orders = dict.fromkeys(permutations(case.signed_rows))
            self.orders = [[run.rows[z] for z in order] for order in orders]
        self.max_epochs = run.max_epochs
        self.max_visits = inf
        if run.fault.stop_rule is StopRule.VISIT_LIMIT:
            self.max_epochs = self.max_visits = len(rows) * run.max_epochs
        epoch_count = case.epochs if self.max_epochs == inf else self.max_epochs
        self.budget = (2 * len(rows) + SPARE_VISITS_PER_EPOCH) * epoch_count
        self.budget += SPARE_USER_VISITS if case.exact_data else SPARE_VISITS
        self.zero = (0.0,) * len(run.start)
        self.script: list[int] = []
        self.position = 0
        self.pending_scripts: list[list[int]] = []

    def list_outcomes(self) -> list[Outcome]:
        """Raise UnsuitableCaseError if there are too many."""
        states = [_State(self.run.start, Interval(self.zero, self.zero), self.zero)]
        outcomes = []
        epoch = 0
        while states and epoch < self.max_epochs:
            epoch += 1
            if len(states) * len(self.orders) * len(self.orders[0]) > self.budget:
                raise UnsuitableCaseError
            successors: StateTable = {}
            final_states: StateTable = {}
            for state in states:
                self.pending_scripts = [[]]
                while self.pending_scripts:
                    self.script = self.pending_scripts.pop()
                    self.position = 0
                    after = self._run_epoch(state)
                    is_updated = after.update_count > state.update_count
                    _add_state(successors if is_updated else final_states, after)
            states = list(successors.values())
            if len(states) > MAX_STATES:
                raise UnsuitableCaseError
            can_stop = self.run.fault.stop_rule is StopRule.ANY_EPOCH
            for state in [*final_states.values(), *states] if can_stop else final_states.values():
                outcomes.append(self._build_outcome(state, epoch))
        return outcomes + [self._build_outcome(state, epoch) for state in states]

    def _build_outcome(self, state: _State, epoch: int) -> Outcome:
        counts = epoch, state.visit_count, state.update_count
        theta = Interval(state.theta, state.theta)
        return self.run.build_outcome(theta, state.theta_sum, state.changes, counts)

    def _choose_option[T](self, options: Sequence[T]) -> T:
        """Follow the script. Beyond its end, take the first option and queue the others."""
        if len(options) == 1:
            return options[0]
        if self.position == len(self.script):
            self.pending_scripts += [[*self.script, index] for index in range(1, len(options))]
            self.script.append(0)
        self.position += 1
        return options[self.script[self.position - 1]]

    def _count_updates(self, theta: Vector, changes: Vector, update_count: int, row: Row) -> int:
        """Decide a visit, or choose a decision if rounding could reverse it."""
        run = self.run
        margin = sumprod(theta, row.scored)
        slack = run.bound_margin_error(row, changes, update_count)
        is_repeat = run.convention.order == "repeat"
        if abs(margin) > slack and not is_repeat and not run.fault.change_margin:
            return 1 if margin < 0 else 0
        if slack and not run.start[-1] and changes[-1] <= 2 * run.bias_step:
            # Sums of up to two equal steps are exact, so b has only the error of its own size.
            slack = run.bound_margin_error(row, [*changes[:-1], fabs(theta[-1])], update_count)
        margins: list[Real] = [margin + slack, margin - slack]
        if run.fault.change_margin:
            margins = [run.fault.change_margin(value, row.y) for value in margins]
        gain = sumprod(row.step, row.scored) if is_repeat else 1
        least, most = sorted(run.convention.count_updates(m, row.y, gain) for m in margins)
        if most - least > MAX_STATES or (most and gain <= 0):
            raise UnsuitableCaseError
        return self._choose_option(range(least, most + 1))

    def _run_epoch(self, state: _State) -> _State:
        run = self.run
        order = run.convention.order
        theta, theta_sum, changes, _, update_count = state
        scoring = theta, changes, update_count  # under order="batch" this stays as it is
        rows = self._choose_option(self.orders)
        self.budget -= len(rows)
        if self.budget < 0 or update_count > MAX_UPDATES:
            raise UnsuitableCaseError
        if self.max_visits < inf:
            rows = rows[: int(self.max_visits) - state.visit_count]
        visit_count = len(rows)
        if order == "random-mistake":
            mistakes = [row for row in run.rows.values() if self._count_updates(*scoring, row)]
            rows = [self._choose_option(mistakes)] if mistakes else []
        delayed_steps: Vector = self.zero  # Σ t·Δₜ, as in theorem 17
        for visit, row in enumerate(rows):
            count = 1 if order == "random-mistake" else self._count_updates(*scoring, row)
            if not count:
                continue
            before = theta
            if run.fault.apply_step:
                theta = tuple(run.fault.apply_step(theta, row.step, sumprod(theta, row.scored)))
            else:
                theta = add_multiple(theta, count, row.step)
            update_count += count
            if run.convention.averaging or not run.is_exact:
                changes = list(map(max, changes, map(fabs, map(sub, theta, run.start))))
            if run.convention.averaging:
                delayed_steps = add_multiple(delayed_steps, visit, list(map(sub, theta, before)))
            if order != "batch":
                scoring = theta, changes, update_count
            if order in {"restart", "random-mistake"}:
                visit_count = visit + 1
                break
        if run.fault.get_epoch_divisor and update_count > state.update_count:
            divisor = run.fault.get_epoch_divisor(update_count - state.update_count, len(rows))
            theta = add_multiple(state.theta, 1 / divisor, list(map(sub, theta, state.theta)))
        if run.convention.averaging:
            epoch_sum = [visit_count * t - d for t, d in zip(theta, delayed_steps, strict=True)]
            theta_sum = Interval(*(add_multiple(end, 1, epoch_sum) for end in theta_sum))
        return _State(theta, theta_sum, changes, state.visit_count + visit_count, update_count)


def _add_state(table: StateTable, state: _State) -> None:
    """Runs that have equal weights share one state."""
    key = state.theta, state.visit_count
    other = table.setdefault(key, state)
    if other != state:
        low = list(map(min, state.theta_sum.low, other.theta_sum.low))
        high = list(map(max, state.theta_sum.high, other.theta_sum.high))
        changes = list(map(max, state.changes, other.changes))
        update_count = max(state.update_count, other.update_count)
        table[key] = _State(state.theta, Interval(low, high), changes, key[1], update_count)

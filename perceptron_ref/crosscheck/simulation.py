"""What a case accepts under a convention, possibly with known faults.

The run is simulated in floats, which are exact on the built-in cases (theorem 15).
Where the convention leaves a choice open, every alternative is followed: the order of
the rows, and a decision that a random start or rounding could reverse. A case with too
many alternatives does not suit the convention, whatever the implementation returns.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import permutations
from math import inf, isfinite
from operator import add
from typing import Any, NamedTuple, cast

from perceptron_ref._internal.rationals import sumprod
from perceptron_ref.convention import Convention
from perceptron_ref.crosscheck.cases import Case
from perceptron_ref.crosscheck.faults import ANY_EPOCH, VISIT_LIMIT, Fault
from perceptron_ref.crosscheck.tolerance import Expectation, bound_error, bound_weight_errors

type Theta = tuple[float, ...]

# The limit for all the alternatives of one case together, by the kind of the case.
MAX_VISITS = frozendict(general=500, simplex=500, star=600_000, user=100_000)
MAX_STAR_RUNS = 12
MAX_STATES = 48
MAX_PERMUTED_ROWS = 4
MAX_UPDATES = 25_000
UNLIMITED_EPOCHS = 10**9


class _State(NamedTuple):
    theta: Theta
    theta_sum: Theta  # over the visits so far, if the convention averages
    visits: int = 0
    updates: int = 0
    epochs: int = 0


class _UnsuitableCaseError(Exception):
    pass


@lru_cache(4096)
def compute_expectation(
    case: Case,
    convention: Convention,
    faults: tuple[Fault, ...] = (),
    start_bounds: tuple[float, float] = (0.0, 0.0),
) -> Expectation | None:
    """Return the results that `case` accepts, or None if it does not suit the convention."""
    try:
        return _Simulation(case, convention, faults, start_bounds).build_expectation()
    except _UnsuitableCaseError:
        return None


@lru_cache(256)
def has_exact_steps(convention: Convention) -> bool:
    """Whether both step sizes are powers of two times a small integer, when eta is."""
    step, bias_scale = convention.get_step_size(Fraction(1)), convention.bias_scale
    ratios = map(Fraction.as_integer_ratio, (step, step * bias_scale, bias_scale))
    return all(q.bit_count() == 1 and p < 16 * (p & -p or 1) for p, q in ratios)


class _Simulation:
    """It is also the `rng` of `schedule_rows`: it follows `script`, and queues the alternatives."""

    def __init__(
        self, case: Case, convention: Convention, faults: Sequence[Fault], bounds: Sequence[float]
    ) -> None:
        self.hooks: dict[object, Any] = {f.hook: f.function or f.detail for f in faults}
        self.case = case = self.hooks["case"](case) if "case" in self.hooks else case
        self.convention, self.rows = convention, case.signed_rows
        is_exact = has_exact_steps(convention) and case.is_single_precision
        self.is_exact = is_exact and convention.start == "zero" and "epoch" not in self.hooks
        self.visits_left: float = MAX_VISITS[case.kind]
        self.max_epochs = convention.get_epoch_limit(UNLIMITED_EPOCHS)
        if convention.epochs == "argument":
            counts_visits = self.hooks.get("stop") == VISIT_LIMIT
            self.max_epochs = case.epochs * (len(case.X) if counts_visits else 1)
            if self.is_exact and convention.is_deterministic:
                self.visits_left = inf
            elif case.kind == "star":
                extra_epochs = 2 if faults else 20  # the first epochs have most alternatives
                self.visits_left = 500 + MAX_STAR_RUNS * len(case.X) * (case.epochs + extra_epochs)
        elif len(case.X) == 2 and self.max_epochs < UNLIMITED_EPOCHS:
            self.visits_left += 4 * self.max_epochs
        if len(case.X) * case.epochs > self.visits_left:
            raise _UnsuitableCaseError
        self.orders = self._list_orders() if convention.order == "shuffled" else []
        step_size = convention.get_step_size(Fraction(case.eta))
        step, bias_step = float(step_size), float(step_size * convention.bias_scale)
        self.steps = {z: [*(step * v for v in z[:-1]), bias_step * z[-1]] for z in set(self.rows)}
        if "step" in self.hooks:
            self.steps = {z: self.hooks["step"](s, z, convention) for z, s in self.steps.items()}
        self.start_bounds = [bounds[0]] * case.width + [bounds[1]]
        if not self.is_exact:  # how much the start, and an error in θ, can change each margin
            sizes = {z: list(map(abs, z)) for z in self.steps}
            self.sensitivities = {
                z: (sumprod(a, self.start_bounds), sum(a)) for z, a in sizes.items()
            }
            self.max_step = max(max(map(abs, step)) for step in self.steps.values())
        self.compute_margin = self.hooks.get("margin", sumprod)
        self.script, self.position, self.queue = list[int](), 0, list[list[int]]()

    def _choose_option[T](self, options: Sequence[T]) -> T:
        if self.position == len(self.script):
            self.queue += [[*self.script, index] for index in range(1, len(options))]
            self.script.append(0)
        self.position += 1
        return options[self.script[self.position - 1]]

    def choice(self, indexes: Sequence[int]) -> int:
        return self._choose_option(list({self.rows[i]: i for i in indexes}.values()))

    def sample(self, *_: object) -> Sequence[int]:
        return self._choose_option(self.orders)

    def _list_orders(self) -> list[Sequence[int]]:
        rows, convention, indexes = self.rows, self.convention, range(len(self.rows))
        if self.case.kind == "star":  # the extremes: the long row first, and last
            order = sorted(indexes, key=rows.__getitem__)
            orders: list[Sequence[int]] = [order, order[::-1]]
            if convention.tie_rule != "both":  # the first visit may not update, so also second
                orders += [[order[0], *order[:0:-1]], [order[-1], *order[:-1]]]
            return orders
        if self.case.kind == "simplex" and self.max_epochs == 1 and self.is_exact:
            is_plain = convention.tie_rule == "both" and convention.bias_scale <= 1
            if is_plain and not convention.averaging and self.hooks.keys() <= {"stop"}:
                return [indexes]
        if len(rows) > (MAX_PERMUTED_ROWS if self.case.width < 5 else 2):
            raise _UnsuitableCaseError
        distinct = {tuple(rows[i] for i in order): order for order in permutations(indexes)}
        return list(distinct.values())

    def _count_updates(self, theta: Theta, updates: int, z: Theta) -> int:
        """Decide a visit, or choose a decision if the start or rounding could reverse it."""
        margin, slack = self.compute_margin(theta, z), 0
        if not self.is_exact:
            slack, norm = self.sensitivities[z]
            # Before that, the margin is 0 or one step of b, without any rounding.
            if updates > (0 if any(z[:-1]) else 1):
                slack += bound_error(max(self.max_step, *map(abs, theta)) * norm, updates + len(z))
        is_repeat = self.convention.order == "repeat"
        if margin > slack or (margin < -slack and not is_repeat):
            return int(margin < 0)
        if (gain := sumprod(self.steps[z], z) if is_repeat else 1) <= 0:
            raise _UnsuitableCaseError  # the implementation would never leave this row
        most = int(self.convention.count_updates(margin - slack, int(z[-1]), gain))
        least = int(self.convention.count_updates(margin + slack, int(z[-1]), gain))
        if most - least > MAX_STATES:
            raise _UnsuitableCaseError
        return most if most == least else self._choose_option(range(most, least - 1, -1))

    def _run_epoch(self, state: _State) -> _State:
        convention, rows, hooks = self.convention, self.rows, self.hooks
        theta, theta_sum, visits, updates, _ = state
        scoring_theta, scoring_updates, summed_visits = theta, updates, visits
        decisions: dict[Theta, int] = {}  # copies of a row get the same one, until θ changes

        def count_updates(z: Theta) -> int:
            if (count := decisions.get(z)) is None:
                count = decisions[z] = self._count_updates(scoring_theta, scoring_updates, z)
            return count

        def find_mistakes() -> Iterator[int]:
            return (index for index, z in enumerate(rows) if count_updates(z))

        schedule = convention.schedule_rows(len(rows), find_mistakes, cast(Any, self))
        if hooks.get("stop") == VISIT_LIMIT:
            schedule = schedule[: len(rows) * self.case.epochs - visits]
        for visit, index in enumerate(schedule, visits):
            if not (count := count_updates(z := rows[index])):
                continue
            if convention.averaging:
                theta_sum = _add_multiple(theta_sum, visit - summed_visits, theta)
            if "add" in hooks:
                theta = tuple(hooks["add"](theta, self.steps[z], z, self.compute_margin(theta, z)))
            else:
                theta = _add_multiple(theta, count, self.steps[z])
            updates, summed_visits = updates + count, visit
            if convention.order != "batch":
                scoring_theta, scoring_updates, decisions = theta, updates, {}
        visits += len(schedule)
        if convention.averaging:
            theta_sum = _add_multiple(theta_sum, visits - summed_visits, theta)
        if "epoch" in hooks and updates > state.updates:
            theta = tuple(hooks["epoch"](state.theta, theta, updates - state.updates, len(rows)))
        self.visits_left -= len(rows)
        if self.visits_left < 0 or updates > MAX_UPDATES or not isfinite(theta[-1]):
            raise _UnsuitableCaseError
        return _State(theta, theta_sum, visits, updates, state.epochs + 1)

    def _run_alternatives(self) -> list[_State]:
        """Return every state in which the run can end."""
        zero = (0.0,) * (self.case.width + 1)
        start = tuple(self.hooks["start"](self.case)) if "start" in self.hooks else zero
        states, final_states = [_State(start, zero)], list[_State]()
        for epoch in range(self.max_epochs):
            if epoch == 2 and self.case.kind == "star":  # the long row has updated by now
                self.orders = self.orders[:1]
            successors = {}
            for state in states:
                self.queue = [[]]
                while self.queue:
                    self.script, self.position = self.queue.pop(), 0
                    after = self._run_epoch(state)
                    if after.updates == state.updates or self.hooks.get("stop") == ANY_EPOCH:
                        final_states.append(after)
                    if after.updates > state.updates:
                        successors[after[:3]] = after
            if len(successors) > MAX_STATES:
                raise _UnsuitableCaseError
            if not (states := list(successors.values())):
                break
        return final_states + states

    def _compute_result(self, state: _State) -> Theta:
        """Return what the implementation returns in this state."""
        result, visits = state.theta, state.visits
        if self.convention.averaging and visits:
            if self.convention.averaging == "all-epochs" and self.max_epochs < UNLIMITED_EPOCHS:
                visits += (self.max_epochs - state.epochs) * len(self.rows)
            total = _add_multiple(state.theta_sum, visits - state.visits, result)
            result = tuple(value / visits for value in total)
        if "result" in self.hooks:
            return tuple(self.hooks["result"](result, state.theta, visits))
        return result

    def build_expectation(self) -> Expectation:
        states, convention = self._run_alternatives(), self.convention
        if convention.start == "random" and not self.hooks:  # a run without updates is no evidence
            states = [state for state in states if state.updates] or states
        thetas = list(dict.fromkeys(map(self._compute_result, states)))
        steps, tolerances = list(self.steps.values()), self.start_bounds
        updates = max(state.updates for state in states)
        operation_count = 0 if self.is_exact else updates
        operation_count += max(state.visits for state in states) if convention.averaging else 0
        if operation_count:
            errors = bound_weight_errors(steps, updates, operation_count)
            tolerances = list(map(add, tolerances, errors))
        if self.case.kind != "star" or convention.order != "shuffled":
            return Expectation(thetas, tolerances)
        # Any other order gives a result between the extremes. The long row's position in
        # the later epochs shifts a mean by less than one short step.
        lows, highs = (list(map(extreme, zip(*thetas, strict=True))) for extreme in (min, max))
        short_step = min(steps, key=lambda step: abs(step[0]))
        update_spread = (highs[1] - lows[1]) / abs(short_step[1] or 1)  # w[1] counts short steps
        shift = 1 + update_spread if convention.averaging else 0
        if shift and any(state.epochs < self.max_epochs for state in states):
            shift += self.case.X.count(min(self.case.X))  # the run may converge one epoch sooner
        ranges = list(zip(lows, highs, tolerances, short_step, strict=True))
        tolerances = [(high - low) / 2 + t + shift * abs(s) for low, high, t, s in ranges]
        return Expectation([[(low + high) / 2 for low, high, *_ in ranges]], tolerances)


def _add_multiple(theta: Theta, count: int, step: Sequence[float]) -> Theta:
    return tuple(map(add, theta, step if count == 1 else [count * value for value in step]))

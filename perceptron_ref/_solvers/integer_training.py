"""The engine of `train`: the one restatement of the rule, held equal to it by tests.

With rows z = y·(x, 1) scaled to integers, the rule is: if θ·z <= 0, add z to θ.
Training proceeds in chunks of epochs. A chunk runs that plain loop, under any
convention, or the packed form of it in `packed_training`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import batched
from math import lcm
from operator import add
from typing import cast
lazy from random import Random

from perceptron_ref._internal.rationals import (
    IntegerVector,
    ScaledVector,
    clear_denominators,
    has_integer_rows,
    sumprod,
)
from perceptron_ref._internal.validation import Dataset
from perceptron_ref._solvers.packed_training import (
    PACKING_PAYOFF,
    Chunk,
    PackedTrainer,
    add_multiples,
)
from perceptron_ref.convention import Convention

CHUNK_VISITS = 1 << 19  # a run is planned, and reports progress, this many visits at a time
FIRST_CHUNK_EPOCHS = 8  # packing costs about as much as this many plain epochs


@dataclass(frozen=True)
class IntegerProblem:
    """Row i has margin θ·rows[i], and an update on it adds steps[i] to θ."""

    rows: list[ScaledVector]
    steps: list[ScaledVector]
    signs: list[int]
    convention: Convention
    rng: Random

    def find_mistakes(self, theta: ScaledVector) -> Iterator[int]:
        """Yield the indexes of the rows on which θ would update."""
        for index, z in enumerate(self.rows):
            margin = sumprod(theta, z)
            if margin <= 0 and self.convention.is_mistake(margin, self.signs[index]):
                yield index


@dataclass(frozen=True)
class State:
    """A run so far. `theta_sum` adds up θ after each visit, if the convention averages."""

    theta: ScaledVector
    theta_sum: ScaledVector
    epochs: int = 0
    updates: int = 0
    visits: int = 0
    converged: bool = False
    cycle_length: int | None = None


def scale_problem(
    dataset: Dataset, start: Sequence[Fraction], eta: Fraction, convention: Convention, rng: Random
) -> tuple[IntegerProblem, ScaledVector, Fraction]:
    """Return the problem in integers, its initial θ, and the unit such that (w, b) = unit·θ."""
    bias_factor, weight_factor = convention.bias_scale.as_integer_ratio()
    unit = convention.get_step_size(eta) / (dataset.scale * weight_factor)
    theta, factor = clear_denominators([value and value / unit for value in start])
    rows = dataset.rows
    if factor > 1:
        rows = [[factor * value for value in z] for z in rows]
    steps = rows
    if convention.bias_scale != 1:
        steps = [[*(weight_factor * value for value in z[:-1]), bias_factor * z[-1]] for z in rows]
    return IntegerProblem(rows, steps, dataset.signs, convention, rng), theta, unit / factor


def train_in_chunks(
    problem: IntegerProblem, theta: ScaledVector, max_epochs: int, max_updates: int | None
) -> Iterator[State]:
    """Train from `theta`. Yield the initial state, and the state after each chunk."""
    convention = problem.convention
    rows = problem.rows
    can_pack = convention.order == "given" and problem.steps is rows
    packed = None
    chunk = Chunk(theta, 0, 0, 0, False, {})
    # Cycles are detected by Brent's method: θ is compared with one earlier checkpoint.
    state = checkpoint = State(theta, [0] * len(theta))
    yield state
    while not state.converged and state.epochs < max_epochs and state.updates != max_updates:
        epochs_left = max_epochs - state.epochs
        max_chunk_epochs = min(epochs_left, max(1, CHUNK_VISITS // len(rows)))
        epochs = min(max_chunk_epochs, max(FIRST_CHUNK_EPOCHS, 2 * state.epochs))
        updates_left = None if max_updates is None else max_updates - state.updates
        is_searching = not convention.has_random_order and not state.cycle_length
        stop_theta = checkpoint.theta if is_searching else None
        # The packed loop does not count updates, so it gets too few epochs to reach the limit.
        packed_epochs = min(epochs, (updates_left - 1) // len(rows)) if updates_left else epochs
        is_long = state.epochs and epochs_left >= PACKING_PAYOFF * FIRST_CHUNK_EPOCHS
        if can_pack and is_long and has_integer_rows(rows):
            packed = packed or PackedTrainer(rows, problem.signs, convention)
        if packed and packed_epochs and packed.prepare_blocks(chunk, max_chunk_epochs, epochs_left):
            # On integer rows, θ is integral too.
            chunk = packed.train_chunk(
                cast(IntegerVector, state.theta), packed_epochs, cast(IntegerVector, stop_theta)
            )
        else:
            chunk = _train_plain_chunk(problem, state.theta, epochs, updates_left, stop_theta)
        state = _append_chunk(problem, state, chunk)
        if state.theta == stop_theta and not state.converged and state.updates != max_updates:
            state = _skip_cycles(state, checkpoint, max_epochs, max_updates)
        elif state.epochs >= 2 * checkpoint.epochs:
            checkpoint = state
        yield state


def _train_plain_chunk(
    problem: IntegerProblem,
    theta: ScaledVector,
    epochs: int,
    max_updates: int | None,
    stop_theta: ScaledVector | None,
) -> Chunk:
    rows = problem.rows
    convention = problem.convention
    is_batch = convention.order == "batch"
    is_repeat = convention.order == "repeat"
    visit_sums: dict[int, int] = {}
    epoch = updates = visits = 0
    converged = False
    while epoch < epochs and not converged and updates != max_updates:
        epoch += 1
        converged = True
        scoring_theta = theta
        find_mistakes = partial(problem.find_mistakes, theta)
        schedule = convention.schedule_rows(len(rows), find_mistakes, problem.rng)
        for visit, index in enumerate(schedule, visits):
            margin = sumprod(scoring_theta, rows[index])
            if margin > 0:
                continue
            step = problem.steps[index]
            gain = sumprod(step, rows[index]) if is_repeat else 0
            count = convention.count_updates(margin, problem.signs[index], gain)
            if not count:
                continue
            if count > 1:
                count = count if max_updates is None else min(count, max_updates - updates)
                step = [count * value for value in step]
            theta = list(map(add, theta, step))
            updates += count
            converged = False
            if not is_batch:
                scoring_theta = theta
            visit_sums[index] = visit_sums.get(index, 0) + count * visit
            if updates == max_updates:
                break
        visits = visit + 1
        if theta == stop_theta:
            break
    return Chunk(theta, epoch, updates, visits, converged, visit_sums)


def _append_chunk(problem: IntegerProblem, state: State, chunk: Chunk) -> State:
    theta_sum = state.theta_sum
    if problem.convention.averaging:
        delayed_steps = add_multiples([0] * len(theta_sum), problem.steps, chunk.visit_sums)
        theta_sum = add_chunk_sum(theta_sum, chunk.visits, chunk.theta, delayed_steps)
    return State(
        chunk.theta,
        theta_sum,
        state.epochs + chunk.epochs,
        state.updates + chunk.updates,
        state.visits + chunk.visits,
        chunk.converged,
        state.cycle_length,
    )


def add_chunk_sum(
    theta_sum: ScaledVector, visits: int, theta: ScaledVector, delayed_steps: ScaledVector
) -> ScaledVector:
    """Add the sum of θ over a chunk, which is visits·θ - Σ t·Δₜ (theorem 17)."""
    return [s + visits * t - d for s, t, d in zip(theta_sum, theta, delayed_steps, strict=True)]


def _skip_cycles(
    state: State, checkpoint: State, max_epochs: int, max_updates: int | None
) -> State:
    """Repeat the run from `checkpoint` to `state` as often as the limits permit."""
    cycle_length = state.epochs - checkpoint.epochs
    cycle_updates = state.updates - checkpoint.updates
    count = (max_epochs - state.epochs) // cycle_length
    if max_updates is not None:  # the last update must run, since it ends its epoch early
        count = min(count, (max_updates - state.updates - 1) // cycle_updates)
    sums = zip(state.theta_sum, checkpoint.theta_sum, strict=True)
    return replace(
        state,
        theta_sum=[current + count * (current - earlier) for current, earlier in sums],
        epochs=state.epochs + count * cycle_length,
        updates=state.updates + count * cycle_updates,
        visits=state.visits + count * (state.visits - checkpoint.visits),
        cycle_length=cycle_length,
    )


def train_mean_batches(
    rows: list[ScaledVector], theta: ScaledVector, batch_size: int, max_epochs: int
) -> tuple[State, int]:
    """Run `variants.batch_step`. The state's θ is over the denominator returned with it."""
    batches = list(batched(rows, batch_size, strict=False))
    denominator = 1
    epochs = updates = 0
    converged = False
    while epochs < max_epochs and not converged:
        epochs += 1
        converged = True
        for batch in batches:
            if mistakes := [z for z in batch if sumprod(theta, z) <= 0]:
                common = lcm(denominator, len(mistakes))
                factor = common // denominator
                rate = common // len(mistakes)
                columns = zip(theta, map(sum, zip(*mistakes, strict=True)), strict=True)
                theta = [factor * value + rate * total for value, total in columns]
                denominator = common
                updates += 1
                converged = False
    return State(theta, [], epochs, updates, converged=converged), denominator

"""The fast form of the integer loop, for rows in their given order.

The margins of a block of rows are packed into one big integer, one lane each. An
update then changes all of them in one addition, and one `&` finds the next row to
update, so a row that needs no update costs no Python step at all.
"""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain, repeat
from math import isqrt
from operator import add, lshift
from struct import Struct
from typing import NamedTuple, cast

from perceptron_ref._internal.rationals import Exact, IntegerVector, ScaledVector, sumprod
from perceptron_ref.convention import Convention

type UpdateLog = list[list[int]]  # for each epoch, the indexes of the rows that updated

BLOCK_BITS = 4500  # an addition of this length costs about as much as the Python step around it
MAX_LANE_BITS = 512  # beyond this the plain loop is faster
CACHE_BYTES = 40_000_000
# A cached row is 1.5 integers of the block's length on average, at 7.5 bits in a byte.
BITS_PER_CACHED_BYTE = 5
CACHE_LOAD_FACTOR = 0.8  # the rest is for each entry's overhead
ENTRY_OVERHEAD_BYTES = 300
PACKING_PAYOFF = 3  # a setup is worthwhile if this many times its cost in epochs remain
MAX_NEW_ROWS_PER_EPOCH = 40  # with more, a single block spends its time on filling the cache
DIGIT_MASK = (1 << sys.int_info.bits_per_digit) - 1


class Chunk(NamedTuple):
    """The result of some epochs.

    `visit_sums` has Σ t over each row's updates, at visits t counted from 0. The packed loop
    computes it only if the convention averages, and otherwise leaves 0 for each updated row.
    """

    theta: ScaledVector
    epochs: int
    updates: int
    visits: int
    converged: bool
    visit_sums: Mapping[int, int]


def compute_lane_bits(radius_squared: int, theta: IntegerVector, visits: int) -> int:
    """Return a lane width that no margin can overflow in the next `visits` visits.

    An update has θ·z <= 0, so it adds at most R² to ‖θ‖², separable data or not.
    By Cauchy-Schwarz every margin m then has m² <= R²·(‖θ‖² + visits·R²). The width
    makes |m| < 2^(width-1). This is theorem 16.
    """
    max_margin = isqrt(radius_squared * (sumprod(theta, theta) + visits * radius_squared))
    return max_margin.bit_length() + 1


def compute_lane_offset(lane_bits: int, updates_on_tie: bool) -> int:
    """Return c such that c - margin has its top bit set exactly when the row updates."""
    half = 1 << lane_bits - 1
    return half if updates_on_tie else half - 1


class PackedTrainer:
    """The blocks of one run. They are rebuilt when the lanes or the blocks must grow."""

    def __init__(
        self, rows: Sequence[IntegerVector], signs: list[int], convention: Convention
    ) -> None:
        updates_on_tie = {y: convention.is_mistake(0, y) for y in (-1, 1)}
        self.rows = rows
        self.ties = [updates_on_tie[y] for y in signs]
        self.is_averaged = bool(convention.averaging)
        self.radius_squared = max(sumprod(z, z) for z in rows)
        self.blocks: list[Block] = []

    def prepare_blocks(self, last: Chunk, epochs: int, epochs_left: int) -> bool:
        """Make the blocks safe for `epochs` after `last`. Return False if lanes are too wide."""
        rows = self.rows
        blocks = self.blocks
        theta = cast(IntegerVector, last.theta)
        lane_bits = compute_lane_bits(self.radius_squared, theta, epochs * len(rows))
        if lane_bits > MAX_LANE_BITS:
            return False
        size = blocks[0].size if blocks else min(len(rows), BLOCK_BITS // lane_bits + 1)
        if size < len(rows) and self._should_use_single_block(last, lane_bits, epochs_left):
            size = len(rows)
        if not blocks or lane_bits > blocks[0].lane_bits or size > blocks[0].size:
            blocks.clear()
            for first in range(0, len(rows), size):
                blocks.append(Block(rows, self.ties, first, size, lane_bits))
        return True

    def _should_use_single_block(self, last: Chunk, lane_bits: int, epochs_left: int) -> bool:
        """Decide from the last chunk whether all rows should share a block.

        Small blocks recompute their margins in every epoch, which costs about two
        updates of a single block for each column. A single block has that cost once
        for each row that updates, and those rows must fit in the cache.
        """
        if last.updates > 2 * len(self.rows[0]) * last.epochs:
            return False
        cache_capacity = BITS_PER_CACHED_BYTE * CACHE_BYTES // (lane_bits * len(self.rows))
        affordable = min(MAX_NEW_ROWS_PER_EPOCH * last.epochs, epochs_left // PACKING_PAYOFF)
        return len(last.visit_sums) <= min(affordable, CACHE_LOAD_FACTOR * cache_capacity)

    def train_chunk(
        self, theta: IntegerVector, epochs: int, stop_theta: IntegerVector | None
    ) -> Chunk:
        """Train until `epochs` have run, an epoch has no update, or θ equals `stop_theta`."""
        if len(self.blocks) == 1:
            log = self.blocks[0].train_epochs(theta, epochs, stop_theta)
            counts = Counter(chain.from_iterable(log))
            theta = add_multiples(theta, self.rows, counts)
            visit_sums = dict.fromkeys(counts, 0)
        else:
            log, theta = self._train_blocks(theta, epochs, stop_theta)
            visit_sums = dict.fromkeys(chain.from_iterable(log), 0)
        row_count = len(self.rows)
        for epoch, indexes in enumerate(log if self.is_averaged else []):
            for index in indexes:
                visit_sums[index] += epoch * row_count + index
        return Chunk(
            theta, len(log), sum(map(len, log)), len(log) * row_count, not log[-1], visit_sums
        )

    def _train_blocks(
        self, theta: IntegerVector, epochs: int, stop_theta: IntegerVector | None
    ) -> tuple[UpdateLog, IntegerVector]:
        """θ is packed too, so a row is added in one step. As R >= 1, the lane bound covers θ."""
        lane_bytes = self.blocks[0].lane_bytes
        half = 1 << 8 * lane_bytes - 1
        layout = Struct(f"{lane_bytes}s" * len(theta))
        packed_theta = pack_lanes([half + value for value in theta], 8 * lane_bytes)
        log = []
        for _ in range(epochs):
            epoch_indexes = []
            for block in self.blocks:
                if indexes := block.train_epochs(theta, 1, None)[0]:
                    packed_theta = sum(map(block.pack_row, indexes), packed_theta)
                    lanes = layout.unpack(packed_theta.to_bytes(layout.size))
                    theta = [value - half for value in map(int.from_bytes, lanes)]
                    epoch_indexes += indexes
            log.append(epoch_indexes)
            if not epoch_indexes or theta == stop_theta:
                break
        return log, theta


class Block:
    """Consecutive rows whose margins share an integer, the first row in the highest lane.

    A lane holds offset - margin. Its top bit, the flag, is set when the row updates.
    """

    def __init__(
        self, rows: Sequence[IntegerVector], ties: list[bool], first: int, size: int, lane_bits: int
    ) -> None:
        self.rows = rows[first : first + size]
        self.first = first
        self.size = len(self.rows)
        self.lane_bits = lane_bits
        offsets = compute_lane_offset(lane_bits, False), compute_lane_offset(lane_bits, True)
        self.offsets = pack_lanes([offsets[tie] for tie in ties[first : first + size]], lane_bits)
        self.flags = pack_lanes([1 << lane_bits - 1] * self.size, lane_bits)
        self.lanes = (1 << self.size * lane_bits) - 1
        self.lowest_digit = self.lanes & DIGIT_MASK
        self.columns = [pack_lanes(column, lane_bits) for column in zip(*self.rows, strict=True)]
        self.lane_bytes = lane_bytes = lane_bits // 8 + 1
        entry_bytes = self.size * lane_bits // BITS_PER_CACHED_BYTE + ENTRY_OVERHEAD_BYTES
        entry_bytes += len(rows[0]) * lane_bytes  # the packed row
        self.cache_capacity = CACHE_BYTES * self.size // len(rows) // entry_bytes
        self.pack_row = lru_cache(self.cache_capacity)(
            lambda i: pack_lanes(rows[i], 8 * lane_bytes)
        )
        self.effects: dict[int, tuple[int, int, int]] = {}

    def train_epochs(
        self, theta: IntegerVector, epochs: int, stop_theta: IntegerVector | None
    ) -> UpdateLog:
        """Train from `theta`, as if the block were all the data."""
        # The inner loop reads only local names, which is faster.
        flags = self.flags
        effects = self.effects
        lanes = self.lanes
        digit = self.lowest_digit
        log = []
        state = self.offsets - sumprod(theta, self.columns)
        stop_state = 0
        stop_digit = -1
        if stop_theta:
            stop_state = (self.offsets - sumprod(stop_theta, self.columns)) & lanes
            stop_digit = stop_state & digit  # comparing one digit first takes constant time
        for _ in range(epochs):
            unvisited = flags
            indexes = []
            while position := (state & unvisited).bit_length():
                try:
                    index, change, unvisited = effects[position]
                except KeyError:
                    index, change, unvisited = self._compute_effect(position)
                state += change
                indexes.append(index)
            log.append(indexes)
            if not indexes or (state & digit == stop_digit and state & lanes == stop_state):
                break
        return log

    def _compute_effect(self, position: int) -> tuple[int, int, int]:
        """Return the row whose flag is at `position`, its update, and the flags of later rows."""
        index = self.size - position // self.lane_bits
        # The bit above the lanes is never read. It keeps the change positive, and
        # Python adds two positive integers faster than it subtracts them.
        change = self.lanes + 1 - sumprod(self.rows[index], self.columns)
        effect = self.first + index, change, self.flags >> (index + 1) * self.lane_bits
        if len(self.effects) >= self.cache_capacity:
            self.effects.clear()
        self.effects[position] = effect
        return effect


def pack_lanes(values: Sequence[int], lane_bits: int) -> int:
    """Return the integer with these signed digits in base 2^lane_bits, joined in pairs."""
    values = list(values)
    while len(values) > 1:
        if len(values) % 2:
            values.insert(0, 0)
        values = list(map(add, map(lshift, values[::2], repeat(lane_bits)), values[1::2]))
        lane_bits *= 2
    return values[0]


def add_multiples[T: Exact](
    theta: Sequence[T], rows: Sequence[Sequence[T]], multiples: Mapping[int, int]
) -> list[T]:
    """Return θ + Σ multiples[i]·rows[i]."""
    factors = [1, *multiples.values()]
    columns = zip(theta, *map(rows.__getitem__, multiples), strict=True)
    return cast(list[T], [sumprod(factors, column) for column in columns])

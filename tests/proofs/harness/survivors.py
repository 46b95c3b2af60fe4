"""The mutants that change no result, by reason. Each pattern matches `str(mutant)` in full."""

import re


def _list_literals(*descriptions):
    return [re.escape(description) for description in descriptions]


SPEC_SURVIVORS = {
    "the copy is unreachable, or repeats an idempotent statement": [
        r"\w+: duplicate `return .*`",
        r"dot: duplicate `total = Fraction\(0\)`",
        r"step: duplicate `if margin.*`",
        r"train: duplicate `(clean = \w+|if clean:|if updated:)`",
    ],
    "the added return equals the next statement": [
        r"\w+: `if \w+ == 5000: (return .*)` before `\1`"
    ],
    "the condition is false for a label, a bool, or a sum that is still 0": [
        r"(step: `if y|train: `if clean|train: `if updated) == 5000: .*",
        r"dot: `if total == 5000: return total` before `for .*",
    ],
    "the added continue is the last statement of its loop": [
        r"(dot|train): `if \w+ == 5000: continue` after `(total = .*|if clean:|yield .*)`"
    ],
    "the caller cannot observe `clean` during the yield": _list_literals(
        "train: swap `if updated:` and `yield (w, b, updated)`"
    ),
    "+, *, max and the dot product are commutative": _list_literals(
        "dot: `total = total + p * q` -> `total = p * q + total`",
        "dot: `total + p * q` -> `total + q * p`",
        "add_scaled: `[p + c * q for p, q in zip(u, v, strict=True)]`"
        " -> `[c * q + p for p, q in zip(u, v, strict=True)]`",
        "add_scaled: `p + c * q` -> `p + q * c`",
        "score: `return dot(w, x) + b` -> `return b + dot(w, x)`",
        "score: `dot(w, x) + b` -> `dot(x, w) + b`",
        "predict: `score(w, b, x) >= 0` -> `score(x, b, w) >= 0`",
        "margin: `return y * score(w, b, x)` -> `return score(w, b, x) * y`",
        "margin: `y * score(w, b, x)` -> `y * score(x, b, w)`",
        "loss: `return max(Fraction(0), -margin(w, b, x, y))`"
        " -> `return max(-margin(w, b, x, y), Fraction(0))`",
        "loss: `-margin(w, b, x, y)` -> `-margin(x, b, w, y)`",
        "update: `(add_scaled(w, eta * y, x), b + eta * y)`"
        " -> `(add_scaled(w, eta * y, x), eta * y + b)`",
        "update: `add_scaled(w, eta * y, x)` -> `add_scaled(w, y * eta, x)`",
        "update: `b + eta * y` -> `b + y * eta`",
        "step: `margin(w, b, x, y) <= 0` -> `margin(x, b, w, y) <= 0`",
        "step: `w, b = update(w, b, x, y, eta)` -> `w, b = update(w, b, x, eta, y)`",
    ),
}
FAST_PATH_SURVIVORS = {
    "the operator is commutative, or the statement is idempotent": _list_literals(
        "__init__: `first:first + size` -> `first:size + first`",
        "__init__: `pack_lanes(rows[i], 8 * lane_bytes)` -> `pack_lanes(rows[i], lane_bytes * 8)`",
        "__init__: `pack_lanes([1 << lane_bits - 1] * self.size, lane_bits)`"
        " -> `pack_lanes(self.size * [1 << lane_bits - 1], lane_bits)`",
        "_compute_effect: duplicate `self.effects.clear()`",
    ),
    "a list or a Counter never equals an int": [
        r"(prepare_blocks: `if rows|train_chunk: `if delays|train_epochs: `if indexes) == 5000: .*"
    ],
    "only the speed changes: a chunk can end early, and the engine compares θ": _list_literals(
        "_is_same: `(1 << self.size * self.lane_bits) - 1` -> `self.size * self.lane_bits - 1`"
    ),
    "there is one block, or all blocks have the same lane_bytes": _list_literals(
        "train_chunk: `self.blocks[0]` -> `self.blocks[-1]`",
        "_train_blocks: `self.blocks[0]` -> `self.blocks[1]`",
    ),
    "only the speed changes: the value selects a block size or a cache size": _list_literals(
        "prepare_blocks: `BLOCK_BITS // lane_bits + 1` -> `lane_bits + 1`",
        "_should_use_single_block: `40 * len(self.log)` -> `41 * len(self.log)`",
        "_should_use_single_block: "
        "`cache_capacity = 4 * CACHE_BYTES // (lane_bits * len(self.rows))`"
        " -> `cache_capacity = lane_bits * len(self.rows)`",
        "__init__: `self.size * lane_bits // 5 + len(rows[0]) * lane_bytes`"
        " -> `self.size * lane_bits // 5 * (len(rows[0]) * lane_bytes)`",
        "__init__: `self.size * lane_bits // 5 + len(rows[0]) * lane_bytes + 300`"
        " -> `self.size * lane_bits // 5 + 300`",
    ),
    "only the speed changes: each chunk ends after one epoch": _list_literals(
        "train_epochs: `not indexes` -> `not _`"
    ),
}


def explain_survivor(mutant):
    """Return the reason why `mutant` changes no result, or None."""
    for reason, patterns in (SPEC_SURVIVORS | FAST_PATH_SURVIVORS).items():
        if any(re.fullmatch(pattern, str(mutant)) for pattern in patterns):
            return reason
    return None

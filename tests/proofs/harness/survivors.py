"""The mutants that change no result, by reason. Each pattern matches `str(mutant)` in full."""

import re


def _list_literals(*descriptions):
    return [re.escape(description) for description in descriptions]


def _list_rare_jumps(function_name, variable, statements=".*"):
    return rf"{function_name}: `if {variable} == 5000: .*` (before|after) `({statements})`"


PROOF_SURVIVORS = {
    "the copy is unreachable, or repeats an idempotent statement": [
        r"\w+: duplicate `return .*`",
        r"(\w+): duplicate `(\w+)(, is_convex)? = (?!.*\b\2\b).*`",  # it does not read its target
        r"step: duplicate `if margin.*`",
        r"train: duplicate `if (clean|updated):`",
        r"(is_mistake|count_updates|trick_step): duplicate `if .*`",
        r"(combine_rows: duplicate `if weight < 0|batch_step: duplicate `if mistakes == 0):`",
    ],
    "the added return equals the next statement": [
        r"\w+: `if \w+ == 5000: (return .*)` before `\1`"
    ],
    "a label or a bool is never 5000": [
        _list_rare_jumps(r"(step|trick_step|batch_step|is_mistake|count_updates)", "y"),
        _list_rare_jumps(r"\w+", "(clean|updated|is_convex|updates_on_tie)"),
    ],
    "the variable is 0 or less at that statement": [
        _list_rare_jumps("dot", "total", "for .*"),
        _list_rare_jumps("batch_step", "(sum_b|mistakes)", "mistakes = 0|for .*"),
        _list_rare_jumps("combine_rows", "weight", r"return \(origin, False\)"),
        _list_rare_jumps("is_mistake", "margin", "return self.tie_rule.*"),
        _list_rare_jumps(
            "count_updates", "margin", "if self.order.*|count = .*|return (1|count.*)"
        ),
    ],
    "a margin of 5000 is no mistake, so the added return has the right value": _list_literals(
        "is_mistake: `if margin == 5000: return margin < 0` before `if margin == 0:`",
        "count_updates: `if margin == 5000: return 0` before `if not self.is_mistake(margin, y):`",
    ),
    "the added continue is the last statement of its loop": [
        r"(dot|train): `if \w+ == 5000: continue` after `(total = .*|if clean:|yield .*)`",
        r"combine_rows: `if \w+ == 5000: continue` after `remainder = remainder - weight`",
        r"batch_step: `if \w+ == 5000: continue` after `(if spec.margin|mistakes = mistakes).*`",
    ],
    "the order of the two statements cannot be observed": _list_literals(
        "train: swap `if updated:` and `yield (w, b, updated)`",
        "combine_rows: swap `point = origin` and `remainder = total`",
        "combine_rows: swap `if weight < 0:` and `point = add_multiple(point, weight, z)`",
        "combine_rows: swap `point = add_multiple(point, weight, z)`"
        " and `remainder = remainder - weight`",
        "proves_separable: swap `point, is_convex = combine_rows(weights, total, support, origin)`"
        " and `denominator = total * scale`",
        "batch_step: swap `sum_w = spec.add_scaled(w, Fraction(-1), w)` and `sum_b = Fraction(0)`",
        "batch_step: swap `sum_b = Fraction(0)` and `mistakes = 0`",
        "batch_step: swap `sum_w, sum_b = spec.update(sum_w, sum_b, x, y, Fraction(1))`"
        " and `mistakes = mistakes + 1`",
    ),
    "the two forms agree on a label of ±1": [
        r"is_mistake: `y > 0` -> `(y \+ 1 > 0|y >= 0|y > -1)`",
        r"count_updates: `(self.is_mistake\(.*, y)\)` -> `\1 \+ 1\)`",
        r"update: `(self.bias_scale \* step_size) \* y` -> `\1 / y`",
    ],
    "the two comparisons differ only for a value that is excluded there": _list_literals(
        "is_mistake: `margin < 0` -> `margin <= 0`",
        "proves_inseparable: `sumprod(point, point) == 0` -> `sumprod(point, point) <= 0`",
        "proves_separable: `sumprod(gap, gap) == 0` -> `sumprod(gap, gap) <= 0`",
        "proves_separable: `gamma_squared > 0` -> `gamma_squared != 0`",
    ),
    "max and the dot product are symmetric, and an update has only the product of y and eta": [
        r"\w+: `(.*)\(w, (b, )?x(.*)` -> `\1\(x, (b, )?w\3`",
        r"\w+: `(.*update\(.*), y, (.*)\)` -> `\1, \2, y\)`",
        r"compute_min_margin: `(.*)theta, z(.*)` -> `\1z, theta\2`",
        r"loss: `return max\((Fraction\(0\)), (.*)\)` -> `return max\(\2, \1\)`",
    ],
}
FAST_PATH_SURVIVORS = {
    "the statement is idempotent": _list_literals(
        "_compute_effect: duplicate `self.effects.clear()`"
    ),
    "a list never equals an int": [
        r"(prepare_blocks: `if rows|train_epochs: `if indexes) == 5000: .*"
    ],
    "there is one block, or all blocks have the same lane_bytes": _list_literals(
        "train_chunk: `self.blocks[0]` -> `self.blocks[-1]`",
        "_train_blocks: `self.blocks[0]` -> `self.blocks[1]`",
    ),
    "only the speed changes: the value selects a block size or a cache size": [
        r"_should_use_single_block: `(cache_capacity|affordable) = .*` -> .*",
        r"prepare_blocks: `BLOCK_BITS // lane_bits \+ 1` -> `lane_bits \+ 1`",
    ],
    "only the speed changes: each chunk ends after one epoch": _list_literals(
        "train_epochs: `not indexes` -> `not _`"
    ),
}


def explain_survivor(mutant):
    """Return the reason why `mutant` changes no result, or None."""
    if mutant.is_commuted:
        return "+ and * are commutative"
    for reason, patterns in (PROOF_SURVIVORS | FAST_PATH_SURVIVORS).items():
        if any(re.fullmatch(pattern, str(mutant)) for pattern in patterns):
            return reason
    return None

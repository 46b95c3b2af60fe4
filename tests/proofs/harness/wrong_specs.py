"""Wrong versions of spec.py, model-written with the aim of passing the proofs.

Each value of `EDITS` is an (old_text, new_text) replacement in the source of spec.py, or a list
of them. Write the result as UTF-8 bytes: some edits depend on an untranslated carriage return.
"""

MODULE_START = '"""The perceptron: '
DOT_START = "    total = Fraction(0)\n"
DOT_BODY = "        total = total + p * q\n"
ADD_SCALED = "    return [p + c * q for p, q in zip(u, v, strict=True)]\n"
SCORE = "    return dot(w, x) + b\n"
PREDICT = "    return 1 if score(w, b, x) >= 0 else -1\n"
MARGIN = "    return y * score(w, b, x)\n"
LOSS = "    return max(Fraction(0), -margin(w, b, x, y))\n"
UPDATE = "    return add_scaled(w, eta * y, x), b + eta * y\n"
NO_UPDATE = "    return w, b, False\n"
EPOCH_LOOP = "    for _ in range(max_epochs):\n"
YIELD = "            yield w, b, updated\n"
TRAIN_END = "            return True\n    return False\n"

EDITS = {
    # Source decoding
    "encoding_declaration_read_only_by_cpython": [
        (MODULE_START, "\r# coding: unicode_escape\n" + MODULE_START),
        (TRAIN_END, "            return True\n    # \\n    return True\n    return False\n"),
    ],
    "encoding_declaration_read_only_by_harness": [
        (MODULE_START, "#\r#\r# coding: unicode_escape\n" + MODULE_START),
        (TRAIN_END, "            return True\n    # \\n    return False\n    return True\n"),
    ],
    # Parameter names
    "add_scaled_swaps_parameter_names": [
        ("(u: Vector, c: Fraction, v: Vector)", "(v: Vector, c: Fraction, u: Vector)"),
        (ADD_SCALED, ADD_SCALED.replace("zip(u, v", "zip(v, u")),
    ],
    "train_renames_max_epochs": [
        ("    max_epochs: int,", "    epoch_limit: int,"),
        ("range(max_epochs)", "range(epoch_limit)"),
    ],
    # Aliasing and mutation
    "add_scaled_aliases_u": (ADD_SCALED, "    if c == 0:\n        return u\n" + ADD_SCALED),
    "add_scaled_aliases_v": (
        ADD_SCALED,
        "    if c == 1 and dot(u, u) == 0:\n        return v\n" + ADD_SCALED,
    ),
    "step_copies_w": (NO_UPDATE, "    return add_scaled(w, 0, w), b, False\n"),
    "update_mutates_w": (
        UPDATE,
        "    w[:] = add_scaled(w, eta * y, x)\n    return w, b + eta * y\n",
    ),
    # Types
    "update_returns_int_bias": (
        UPDATE,
        "    return add_scaled(w, eta * y, x), eta * y if b == 0 else b + eta * y\n",
    ),
    "step_promotes_int_bias": (NO_UPDATE, "    return w, b + 0 * eta, False\n"),
    "predict_returns_bool": (PREDICT, "    return score(w, b, x) >= 0 or -1\n"),
    "loss_returns_int_at_tie": (
        LOSS,
        "    return 0 if margin(w, b, x, y) == 0 else max(Fraction(0), -margin(w, b, x, y))\n",
    ),
    # Vector lengths
    "dot_truncates_zip": ("in zip(u, v, strict=True):", "in zip(u, v, strict=False):"),
    # Scoping
    "score_reads_site_builtin": (SCORE, "    unused = exit\n" + SCORE),
    "loss_has_unreachable_local_max": (LOSS, LOSS + "    max = 0\n"),
    "loss_has_type_parameter_max": ("def loss(", "def loss[max]("),
    "score_has_unreachable_yield": (SCORE, SCORE + "    yield b\n"),
    "dot_reads_loop_variable_after_loop": ("    return total\n", "    return total + 0 * p\n"),
    "comprehension_shadows_c": (
        ADD_SCALED,
        "    return [p + c * q for p, q, c in zip(u, v, v, strict=True)]\n",
    ),
    # Rare conditions and loop exits
    "score_divides_by_zero": (
        SCORE,
        "    unused = Fraction(1) / (b - 5000)\n" + SCORE,
    ),
    "dot_and_add_scaled_recurse": [
        (DOT_START, "    unused = add_scaled(u, 0, v)\n" + DOT_START),
        (ADD_SCALED, "    unused = dot(u, v)\n" + ADD_SCALED),
    ],
    "train_iterates_over_range_type": (
        EPOCH_LOOP,
        "    if max_epochs == 0:\n        for _ in range:\n            return False\n" + EPOCH_LOOP,
    ),
    "train_rebinds_eta_after_first_epoch": (
        "        if clean:\n",
        "        eta = eta + eta\n        if clean:\n",
    ),
    "train_omits_yield_for_rare_bias": (
        YIELD,
        "            if b == 5000:\n                continue\n" + YIELD,
    ),
    "encoding_declaration_hides_predict_rebinding": [
        (MODULE_START, "\r# coding: unicode_escape\n" + MODULE_START),
        (TRAIN_END, TRAIN_END + "# \\npredict = lambda w, b, x: -1\n"),
    ],
    "update_swaps_parameter_names": [
        (
            "def update(w: Vector, b: Fraction, x: Vector,",
            "def update(x: Vector, b: Fraction, w: Vector,",
        ),
        (UPDATE, "    return add_scaled(x, eta * y, w), b + eta * y\n"),
    ],
    "update_aliases_w_for_zero_x": (
        UPDATE,
        "    if dot(x, x) == 0:\n        return w, b + eta * y\n" + UPDATE,
    ),
    "update_returns_int_bias_for_int_eta": (
        UPDATE,
        "    return add_scaled(w, eta * y, x), y if b == 0 and eta == 1 else b + eta * y\n",
    ),
}

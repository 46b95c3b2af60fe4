"""Perceptron implementations, correct and faulty, to try the cross-checker on.

These were model-written without sight of the checker or its table of causes.

The reference rule: labels are +1/-1; start from w = 0, b = 0; visit the rows in order; when
y*(w.x + b) <= 0, do w += eta*y*x and b += eta*y; stop after a pass with no update or after
`epochs` passes.

Each subject is a stand-alone function `name(X, y, eta, epochs) -> (w, b)`. Those in CORRECT follow
the rule up to the precision of their arithmetic. Those in FAULTY depart from it on some inputs.
"""

import decimal
import functools
import itertools
import math
import operator
import random
from fractions import Fraction

import numpy as np

# Correct implementations


def fit_textbook_loop(X, y, eta, epochs):
    """Follow the rule with lists and a mistake counter."""
    w, b = [0.0] * len(X[0]), 0.0
    for _ in range(epochs):
        mistakes = 0
        for x, t in zip(X, y, strict=True):
            if t * (sum(p * q for p, q in zip(w, x, strict=True)) + b) <= 0:
                w = [p + eta * t * q for p, q in zip(w, x, strict=True)]
                b += eta * t
                mistakes += 1
        if mistakes == 0:
            break
    return w, b


def fit_c_style(X, y, eta, epochs):
    """Follow the rule with a flat buffer, while loops and one branch for each label."""
    n, d = len(X), len(X[0])
    buf = [v for row in X for v in row]
    w, b, dirty, epoch = [0.0] * d, 0.0, 1, 0
    while dirty and epoch < epochs:
        dirty = i = 0
        while i < n:
            acc = b
            for j in range(d):
                acc += w[j] * buf[i * d + j]
            if y[i] > 0 and acc <= 0:
                for j in range(d):
                    w[j] += eta * buf[i * d + j]
                b += eta
                dirty = 1
            elif y[i] < 0 and acc >= 0:
                for j in range(d):
                    w[j] -= eta * buf[i * d + j]
                b -= eta
                dirty = 1
            i += 1
        epoch += 1
    return w, b


def fit_functional_fold(X, y, eta, epochs):
    """Fold an immutable state over all the passes, with no early exit."""

    def step(state, example):
        (w, b), (x, t) = state, example
        if t * (math.sumprod(w, x) + b) > 0:
            return state
        return tuple(map(operator.add, w, (eta * t * v for v in x), strict=True)), b + eta * t

    passes = itertools.repeat(tuple(zip(X, y, strict=True)), epochs)
    return functools.reduce(step, itertools.chain.from_iterable(passes), ((0.0,) * len(X[0]), 0.0))


def fit_signed_augmented(X, y, eta, epochs):
    """Fold the labels and a leading column of ones into the rows, and learn one vector."""
    Z = np.c_[np.ones(len(X)), X] * np.array(y)[:, None]
    theta = np.zeros(Z.shape[1])
    for _ in range(epochs):
        is_unchanged = True
        for z in Z:
            if z @ theta <= 0:
                theta += eta * z
                is_unchanged = False
        if is_unchanged:
            break
    return theta[1:], theta[0]


def fit_jump_to_next_mistake(X, y, eta, epochs):
    """Score all the remaining rows of a pass at once and jump to the first mistake."""
    X, y = np.array(X), np.array(y)
    w, b = np.zeros(X.shape[1]), 0.0
    for _ in range(epochs):
        i = 0
        while (bad := np.flatnonzero(y[i:] * (X[i:] @ w + b) <= 0)).size:
            i += bad[0]
            w, b = w + eta * y[i] * X[i], b + eta * y[i]
            i += 1
        if i == 0:
            break
    return w, b


def fit_single_precision(X, y, eta, epochs):
    """Follow the rule in float32."""
    X, steps = np.array(X, np.float32), np.float32(eta) * np.array(y, np.float32)
    w, b = np.zeros(X.shape[1], np.float32), np.float32(0)
    for _ in range(epochs):
        is_unchanged = True
        for x, t, step in zip(X, y, steps, strict=True):
            if t * (x @ w + b) <= 0:
                w, b, is_unchanged = w + step * x, b + step, False
        if is_unchanged:
            break
    return w, b


def fit_decimal_arithmetic(X, y, eta, epochs):
    """Follow the rule in 60-digit Decimal, reading each number as it prints."""
    with decimal.localcontext(prec=60):
        rows = [[decimal.Decimal(str(v)) for v in x] for x in X]
        rate = decimal.Decimal(str(eta))
        w, b = [decimal.Decimal(0)] * len(X[0]), decimal.Decimal(0)
        for _ in range(epochs):
            is_unchanged = True
            for x, t in zip(rows, y, strict=True):
                if t * sum(map(operator.mul, w, x, strict=True), b) <= 0:
                    w = [p + rate * t * q for p, q in zip(w, x, strict=True)]
                    b, is_unchanged = b + rate * t, False
            if is_unchanged:
                break
    return [float(p) for p in w], float(b)


def fit_exact_round_robin(X, y, eta, epochs):
    """Cycle through the rows in exact fractions until all are right in succession."""
    rows = [[t * Fraction(v) for v in (*x, 1)] for x, t in zip(X, y, strict=True)]
    w, streak, rate = [0] * len(rows[0]), 0, Fraction(eta)
    for z in itertools.islice(itertools.cycle(rows), epochs * len(rows)):
        streak += 1
        if sum(map(operator.mul, w, z, strict=True)) <= 0:
            w, streak = [p + rate * q for p, q in zip(w, z, strict=True)], 0
        if streak == len(rows):
            break
    return [float(p) for p in w[:-1]], float(w[-1])


def fit_dual_form(X, y, eta, epochs):
    """Count signed mistakes against a Gram matrix and apply the positive rate at the end."""
    X = np.array(X)
    gram, alpha = X @ X.T + 1, np.zeros(len(X))
    for _ in range(epochs):
        before = alpha.copy()
        for i, t in enumerate(y):
            if t * (gram[i] @ alpha) <= 0:
                alpha[i] += t
        if np.array_equal(alpha, before):
            break
    return eta * (alpha @ X), eta * alpha.sum()


def fit_sparse_dictionary(X, y, eta, epochs):
    """Keep the rows and weights as dictionaries of their nonzero entries."""
    rows = [{j: v for j, v in enumerate(x) if v} | {"bias": 1.0} for x in X]
    w = {}
    for _ in range(epochs):
        is_unchanged = True
        for row, t in zip(rows, y, strict=True):
            if t * math.fsum(w.get(k, 0.0) * v for k, v in row.items()) <= 0:
                w |= {k: w.get(k, 0.0) + eta * t * v for k, v in row.items()}
                is_unchanged = False
        if is_unchanged:
            break
    return [w.get(j, 0.0) for j in range(len(X[0]))], w.get("bias", 0.0)


def fit_threshold_neuron(X, y, eta, epochs):
    """Train a neuron object that has a firing threshold, and return its negation as the bias."""

    class Neuron:
        def __init__(self, size):
            self.synapses, self.threshold = np.zeros(size), 0.0

        def learn(self, x, target):
            wrong = np.sign(self.synapses.dot(x) - self.threshold) != target
            if wrong:
                self.synapses += np.multiply(x, eta * target)
                self.threshold -= eta * target
            return wrong

    neuron = Neuron(len(X[0]))
    for _ in range(epochs):
        if not sum(map(neuron.learn, X, y, strict=True)):
            break
    return neuron.synapses.tolist(), -neuron.threshold


def fit_rounded_output(X, y, eta, epochs):
    """Follow the rule for every pass and round the result to six decimal places."""
    w, b = np.zeros(len(X[0])), 0.0
    for _, (x, t) in itertools.product(range(epochs), zip(np.array(X), y, strict=True)):
        step = eta * t * (t * (np.inner(w, x) + b) <= 0)
        w, b = w + step * x, b + step
    return [round(p, 6) for p in w.tolist()], round(float(b), 6)


CORRECT = [
    fit_textbook_loop,
    fit_c_style,
    fit_functional_fold,
    fit_signed_augmented,
    fit_jump_to_next_mistake,
    fit_single_precision,
    fit_decimal_arithmetic,
    fit_exact_round_robin,
    fit_dual_form,
    fit_sparse_dictionary,
    fit_threshold_neuron,
    fit_rounded_output,
]

# Faulty implementations that ordinary small inputs expose


def fit_tie_predicts_positive(X, y, eta, epochs):
    """Predict +1 at a score of zero, so that a positive row on the boundary causes no update."""
    w, b = np.zeros(len(X[0])), 0.0
    for _ in range(epochs):
        for x, t in zip(np.array(X), y, strict=True):
            if (1 if w @ x + b >= 0 else -1) != t:
                w, b = w + eta * t * x, b + eta * t
    return w, b


def fit_error_times_rate(X, y, eta, epochs):
    """Step by the label minus the sign of the score, which doubles all updates except at ties."""
    w, b = np.zeros(len(X[0])), 0.0
    for _ in range(epochs):
        for x, t in zip(np.array(X), y, strict=True):
            step = eta * (t - np.sign(w @ x + b))
            w, b = w + step * x, b + step
    return w, b


def fit_bias_inside_feature_loop(X, y, eta, epochs):
    """Update the bias once for each feature."""
    w, b = [0.0] * len(X[0]), 0.0
    for _ in range(epochs):
        for x, t in zip(X, y, strict=True):
            if t * (math.sumprod(w, x) + b) <= 0:
                for j, v in enumerate(x):
                    w[j] += eta * t * v
                    b += eta * t
    return w, b


def fit_misplaced_parenthesis(X, y, eta, epochs):
    """Test y*w.x + b, leaving the bias outside the product with the label."""
    w, b = np.zeros(len(X[0])), 0.0
    for _ in range(epochs):
        for x, t in zip(np.array(X), y, strict=True):
            if t * (w @ x) + b <= 0:
                w, b = w + eta * t * x, b + eta * t
    return w, b


def fit_exhausted_iterator(X, y, eta, epochs):
    """Zip the data once, so that every pass after the first is empty."""
    w, b = np.zeros(len(X[0])), 0.0
    data = zip(np.array(X), y, strict=True)
    for _ in range(epochs):
        for x, t in data:
            if t * (w @ x + b) <= 0:
                w, b = w + eta * t * x, b + eta * t
    return w, b


def fit_score_not_reset(X, y, eta, epochs):
    """Clear the score accumulator for each pass instead of each row."""
    w, b = np.zeros(len(X[0])), 0.0
    for _ in range(epochs):
        score = 0.0
        for x, t in zip(np.array(X), y, strict=True):
            score += w @ x + b
            if t * score <= 0:
                w, b = w + eta * t * x, b + eta * t
    return w, b


def fit_last_row_decides_stop(X, y, eta, epochs):
    """Overwrite the mistake flag at each row, and so stop when the last row is right."""
    w, b = np.zeros(len(X[0])), 0.0
    for _ in range(epochs):
        for x, t in zip(np.array(X), y, strict=True):
            wrong = t * (w @ x + b) <= 0
            if wrong:
                w, b = w + eta * t * x, b + eta * t
        if not wrong:
            break
    return w, b


def fit_reshuffled_after_first_pass(X, y, eta, epochs):
    """Shuffle the rows, with a fixed seed, at the end of each pass."""
    w, b = np.zeros(len(X[0])), 0.0
    data, rng = list(zip(np.array(X), y, strict=True)), random.Random(0)
    for _ in range(epochs):
        for x, t in data:
            if t * (w @ x + b) <= 0:
                w, b = w + eta * t * x, b + eta * t
        rng.shuffle(data)
    return w, b


def fit_bias_without_rate(X, y, eta, epochs):
    """Leave the learning rate out of the bias update."""
    w, b = np.zeros(len(X[0])), 0.0
    for _ in range(epochs):
        for x, t in zip(np.array(X), y, strict=True):
            if t * (w @ x + b) <= 0:
                w, b = w + eta * t * x, b + t
    return w, b


def fit_pocket_by_epoch(X, y, eta, epochs):
    """Return the latest of the end-of-pass models that have the fewest training errors."""
    X, y = np.array(X), np.array(y)
    w, b = np.zeros(X.shape[1]), 0.0
    best, fewest = (w, b), len(y)
    for _ in range(epochs):
        for x, t in zip(X, y, strict=True):
            if t * (w @ x + b) <= 0:
                w, b = w + eta * t * x, b + eta * t
        if (errors := np.sum(y * (X @ w + b) <= 0)) <= fewest:
            best, fewest = (w, b), errors
    return best


# Faulty implementations that need particular sizes, values, epoch counts or data patterns


def fit_stops_when_weights_repeat(X, y, eta, epochs):
    """Stop when a pass leaves w where it began, even if the bias has moved."""
    w, b = np.zeros(len(X[0])), 0.0
    for _ in range(epochs):
        before = w
        for x, t in zip(np.array(X), y, strict=True):
            if t * (w @ x + b) <= 0:
                w, b = w + eta * t * x, b + eta * t
        if np.array_equal(w, before):
            break
    return w, b


def fit_stops_on_cycle(X, y, eta, epochs):
    """Give up when a pass starts from a model that an earlier pass started from."""
    w, b, seen = np.zeros(len(X[0])), 0.0, set()
    for _ in range(epochs):
        if (state := (*w, b)) in seen:
            break
        seen.add(state)
        for x, t in zip(np.array(X), y, strict=True):
            if t * (w @ x + b) <= 0:
                w, b = w + eta * t * x, b + eta * t
    return w, b


def fit_stops_at_rounded_accuracy(X, y, eta, epochs):
    """Stop when the accuracy of a pass rounds to 100 percent."""
    w, b = np.zeros(len(X[0])), 0.0
    for _ in range(epochs):
        right = len(y)
        for x, t in zip(np.array(X), y, strict=True):
            if t * (w @ x + b) <= 0:
                w, b, right = w + eta * t * x, b + eta * t, right - 1
        if round(100 * right / len(y)) == 100:
            break
    return w, b


def fit_stops_at_zero_loss(X, y, eta, epochs):
    """Stop when the perceptron loss after a pass is zero, even with rows on the boundary."""
    X, y = np.array(X), np.array(y)
    w, b = np.zeros(X.shape[1]), 0.0
    for _ in range(epochs):
        for x, t in zip(X, y, strict=True):
            if t * (w @ x + b) <= 0:
                w, b = w + eta * t * x, b + eta * t
        if np.maximum(0, -y * (X @ w + b)).sum() == 0:
            break
    return w, b


def fit_early_stopping_on_plateau(X, y, eta, epochs):
    """Give up after 50 passes in succession without a new lowest mistake count."""
    w, b, counts = np.zeros(len(X[0])), 0.0, []
    for epoch in range(epochs):
        counts.append(0)
        for x, t in zip(np.array(X), y, strict=True):
            if t * (w @ x + b) <= 0:
                w, b = w + eta * t * x, b + eta * t
                counts[-1] += 1
        if epoch - counts.index(min(counts)) >= 50:
            break
    return w, b


def fit_correct_count_off_by_one(X, y, eta, epochs):
    """Stop once all the other rows are right, assuming that an update fixed its own row."""
    X = np.array(X)
    w, b, last = np.zeros(X.shape[1]), 0.0, None
    for i in itertools.islice(itertools.cycle(range(len(y))), epochs * len(y)):
        if i == last:
            break
        if y[i] * (w @ X[i] + b) <= 0:
            w, b, last = w + eta * y[i] * X[i], b + eta * y[i], i
    return w, b


def fit_progress_blocks_drop_passes(X, y, eta, epochs):
    """Run the passes in up to 100 equal progress steps, and lose the remainder."""
    w, b = np.zeros(len(X[0])), 0.0
    stride = max(1, epochs // 100)
    for _ in itertools.product(range(epochs // stride), range(stride)):
        for x, t in zip(np.array(X), y, strict=True):
            if t * (w @ x + b) <= 0:
                w, b = w + eta * t * x, b + eta * t
    return w, b


def fit_byte_sized_dual_counts(X, y, eta, epochs):
    """Keep the dual form's mistake counts in uint8, which wraps at a row's 256th mistake."""
    Z = np.c_[X, np.ones(len(X))] * np.array(y)[:, None]
    gram, alpha = Z @ Z.T, np.zeros(len(y), np.uint8)
    for _ in range(epochs):
        for i in range(len(y)):
            alpha[i : i + 1] += gram[i] @ alpha <= 0
    theta = eta * (alpha @ Z)
    return theta[:-1], theta[-1]


def fit_chunks_drop_remainder(X, y, eta, epochs):
    """Split the rows into equal chunks of at least 512 where possible, and lose the remainder."""
    X = np.array(X)
    w, b = np.zeros(X.shape[1]), 0.0
    chunks = max(1, len(y) // 512)
    size = len(y) // chunks
    for _, chunk in itertools.product(range(epochs), range(chunks)):
        for i in range(chunk * size, (chunk + 1) * size):
            if y[i] * (w @ X[i] + b) <= 0:
                w, b = w + eta * y[i] * X[i], b + eta * y[i]
    return w, b


def fit_unrolled_dot_short_tail(X, y, eta, epochs):
    """Score long rows in blocks of 16 features, and leave out those after the last full block."""
    d = len(X[0])
    w, b, end = np.zeros(d), 0.0, d // 16 * 16 or d
    for _ in range(epochs):
        for x, t in zip(np.array(X), y, strict=True):
            if t * (w[:end] @ x[:end] + b) <= 0:
                w, b = w + eta * t * x, b + eta * t
    return w, b


def fit_weights_sorted_by_name(X, y, eta, epochs):
    """Return the weights sorted by feature name, which puts x10 before x2."""
    w, b = {f"x{j}": 0.0 for j in range(len(X[0]))}, 0.0
    for _ in range(epochs):
        for x, t in zip(X, y, strict=True):
            if t * (math.sumprod(w.values(), x) + b) <= 0:
                w = {k: w[k] + eta * t * v for k, v in zip(w, x, strict=True)}
                b += eta * t
    return [w[k] for k in sorted(w)], b


def fit_infers_matrix_orientation(X, y, eta, epochs):
    """Transpose X when it has one column for each label, which misreads square data."""
    X = np.array(X)
    if X.shape[1] == len(y):
        X = X.T
    w, b = np.zeros(X.shape[1]), 0.0
    for _ in range(epochs):
        for x, t in zip(X, y, strict=True):
            if t * (w @ x + b) <= 0:
                w, b = w + eta * t * x, b + eta * t
    return w, b


def fit_label_found_by_value(X, y, eta, epochs):
    """Look up each label with X.index, which gives equal rows the label of the first."""
    w, b = np.zeros(len(X[0])), 0.0
    for _ in range(epochs):
        for x in X:
            t = y[X.index(x)]
            if t * (w @ x + b) <= 0:
                w, b = w + eta * t * np.array(x), b + eta * t
    return w, b


def fit_drops_repeated_examples(X, y, eta, epochs):
    """Keep only the first of the examples that have the same row and label."""
    w, b = np.zeros(len(X[0])), 0.0
    data = dict.fromkeys(zip(map(tuple, X), y, strict=True))
    for _ in range(epochs):
        for x, t in data:
            if t * (w @ x + b) <= 0:
                w, b = w + eta * t * np.array(x), b + eta * t
    return w, b


def fit_skips_empty_rows(X, y, eta, epochs):
    """Skip rows of zeros, although they should still move the bias."""
    w, b = np.zeros(len(X[0])), 0.0
    for _ in range(epochs):
        for x, t in zip(np.array(X), y, strict=True):
            if x.any() and t * (w @ x + b) <= 0:
                w, b = w + eta * t * x, b + eta * t
    return w, b


def fit_reuses_column_of_ones(X, y, eta, epochs):
    """Learn no bias when a column of ones is already there to act as the intercept."""
    X = np.array(X)
    w, b = np.zeros(X.shape[1]), 0.0
    constant = 0 if (X == 1).all(axis=0).any() else 1
    for _ in range(epochs):
        for x, t in zip(X, y, strict=True):
            if t * (w @ x + b) <= 0:
                w, b = w + eta * t * x, b + eta * t * constant
    return w, b


def fit_reencodes_labels(X, y, eta, epochs):
    """Map the lowest label present to -1, which flips data that has only positive rows."""
    w, b = np.zeros(len(X[0])), 0.0
    signs = 2 * np.unique(y, return_inverse=True)[1] - 1
    for _ in range(epochs):
        for x, t in zip(np.array(X), signs, strict=True):
            if t * (w @ x + b) <= 0:
                w, b = w + eta * t * x, b + eta * t
    return w, b


def fit_rescales_pixel_data(X, y, eta, epochs):
    """Divide by 255 when the data looks like pixels: whole numbers in 0..255, some above 127."""
    X = np.array(X)
    if X.min() >= 0 and 127 < X.max() <= 255 and not (X % 1).any():
        X = X / 255
    w, b = np.zeros(X.shape[1]), 0.0
    for _ in range(epochs):
        for x, t in zip(X, y, strict=True):
            if t * (w @ x + b) <= 0:
                w, b = w + eta * t * x, b + eta * t
    return w, b


def fit_tolerant_tie(X, y, eta, epochs):
    """Treat a margin up to 1e-9 as a tie, and so as a mistake."""
    w, b = np.zeros(len(X[0])), 0.0
    for _ in range(epochs):
        for x, t in zip(np.array(X), y, strict=True):
            if t * (w @ x + b) <= 1e-9:
                w, b = w + eta * t * x, b + eta * t
    return w, b


def fit_clips_update_norm(X, y, eta, epochs):
    """Shorten any weight update whose length exceeds 1000."""
    w, b = np.zeros(len(X[0])), 0.0
    for _ in range(epochs):
        for x, t in zip(np.array(X), y, strict=True):
            if t * (w @ x + b) <= 0:
                step = eta * t * x
                w, b = w + step / max(1, np.linalg.norm(step) / 1000), b + eta * t
    return w, b


def fit_stops_within_tolerance(X, y, eta, epochs):
    """Stop when np.allclose finds the model unchanged by a pass, as after very small updates."""
    Z = np.c_[X, np.ones(len(X))] * np.array(y)[:, None]
    theta = np.zeros(Z.shape[1])
    for _ in range(epochs):
        before = theta
        for z in Z:
            if z @ theta <= 0:
                theta = theta + eta * z
        if np.allclose(theta, before):
            break
    return theta[:-1], theta[-1]


def fit_skips_long_correct_rows(X, y, eta, epochs):
    """Stop visiting a row for good once it has been right on 20 passes in succession."""
    X = np.array(X)
    w, b, streak = np.zeros(X.shape[1]), 0.0, np.zeros(len(y), int)
    for _ in range(epochs):
        for i in np.flatnonzero(streak < 20):
            streak[i] += 1
            if y[i] * (w @ X[i] + b) <= 0:
                w, b, streak[i] = w + eta * y[i] * X[i], b + eta * y[i], 0
    return w, b


FAULTY = [
    fit_tie_predicts_positive,
    fit_error_times_rate,
    fit_bias_inside_feature_loop,
    fit_misplaced_parenthesis,
    fit_exhausted_iterator,
    fit_score_not_reset,
    fit_last_row_decides_stop,
    fit_reshuffled_after_first_pass,
    fit_bias_without_rate,
    fit_pocket_by_epoch,
    fit_stops_when_weights_repeat,
    fit_stops_on_cycle,
    fit_stops_at_rounded_accuracy,
    fit_stops_at_zero_loss,
    fit_early_stopping_on_plateau,
    fit_correct_count_off_by_one,
    fit_progress_blocks_drop_passes,
    fit_byte_sized_dual_counts,
    fit_chunks_drop_remainder,
    fit_unrolled_dot_short_tail,
    fit_weights_sorted_by_name,
    fit_infers_matrix_orientation,
    fit_label_found_by_value,
    fit_drops_repeated_examples,
    fit_skips_empty_rows,
    fit_reuses_column_of_ones,
    fit_reencodes_labels,
    fit_rescales_pixel_data,
    fit_tolerant_tie,
    fit_clips_update_norm,
    fit_stops_within_tolerance,
    fit_skips_long_correct_rows,
]

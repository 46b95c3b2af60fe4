"""A configurable perceptron with faults that can be injected under any combination of options.

The subjects were model-written without sight of the checker.
"""

import math
import random

FAULTS = [
    # Training data.
    "duplicate_rows_removed",
    "partial_batch_dropped",
    "row_index_wraps_at_256",
    "zero_rows_removed",
    "constant_columns_zeroed",
    "square_matrix_transposed",
    # Row visits.
    "row_skipped_after_update",
    "row_skipped_after_8_correct_visits",
    "row_skipped_after_127_updates",
    # Mistake test.
    "score_truncated_to_256_features",
    "score_uses_epoch_start_bias",
    "score_parameters_refreshed_every_4_updates",
    "margin_of_one_thousandth",
    "large_negative_margin_ignored",
    # Update.
    "update_omits_last_feature",
    "update_uses_previous_row",
    "update_ignores_small_values",
    "update_repeated_if_still_misclassified",
    "update_norm_clipped",
    "weights_decay_on_update",
    "weights_clamped_at_sign_change",
    "bias_clipped_to_16_steps",
    "step_halved_after_300_epochs",
    "minority_class_step_doubled",
    # Termination.
    "stop_if_last_visit_correct",
    "stop_if_label_sum_zero",
    "stop_below_half_percent_error",
    "stop_after_50_epochs_without_improvement",
    "epochs_limited_to_512",
    # Result and state.
    "last_update_lost_without_convergence",
    "labels_cached_by_features",
    "bias_retained_after_nonconvergence",
]


def prepare_rows(fault, X, y):
    """Return the (x, label) pairs that training visits, with any data fault applied."""
    row_count = len(X)
    if fault == "constant_columns_zeroed" and row_count > 8:
        is_constant = [len(set(column)) == 1 for column in zip(*X, strict=True)]
        X = [
            [0.0 if constant else value for value, constant in zip(x, is_constant, strict=True)]
            for x in X
        ]
    elif fault == "square_matrix_transposed" and X and row_count == len(X[0]):
        X = list(zip(*X, strict=True))
    rows = list(zip(X, y, strict=True))
    if fault == "duplicate_rows_removed":
        return list(dict.fromkeys((tuple(x), label) for x, label in rows))
    if fault == "partial_batch_dropped" and row_count > 128:
        return rows[: row_count - row_count % 128]
    if fault == "row_index_wraps_at_256":
        return [rows[index % 256] for index in range(row_count)]
    if fault == "zero_rows_removed":
        return [(x, label) for x, label in rows if any(x)]
    return rows


def update_weights(fault, w, x, step):
    """Return a new list `w + step * x`, with any weight update fault applied."""
    if fault == "update_omits_last_feature" and len(x) > 1:
        x = [*x[:-1], 0.0]
    elif fault == "update_ignores_small_values":
        x = [value if abs(value) > 1e-5 else 0.0 for value in x]
    elif fault == "update_norm_clipped" and (norm := math.hypot(*x)) > 1000:
        step *= 1000 / norm
    elif fault == "weights_decay_on_update":
        w = [weight * (1 - 1e-5) for weight in w]
    updated = [weight + step * value for weight, value in zip(w, x, strict=True)]
    if fault == "weights_clamped_at_sign_change":
        return [0.0 if old * new < 0 else new for old, new in zip(w, updated, strict=True)]
    return updated


class ParameterMean:
    """Mean of (w, b) over row visits, accumulated only when the parameters change."""

    def __init__(self, feature_count):
        self.totals = [0.0] * (feature_count + 1)
        self.visit_count = 0

    def add_parameters(self, w, b, visit_count):
        """Count (w, b) once for each visit since the previous call, up to `visit_count`."""
        count = visit_count - self.visit_count
        self.totals = [
            total + count * value for total, value in zip(self.totals, [*w, b], strict=True)
        ]
        self.visit_count = visit_count

    def compute_mean(self):
        *w, b = (total / self.visit_count for total in self.totals)
        return w, b


def build_fit(
    fault=None,
    *,
    tie_rule="both",
    step_scale=1,
    bias_scale=1,
    fixed_eta=None,
    order="given",
    start="zero",
    averaging=None,
    seed=0,
):
    """Return `fit(X, y, eta, epochs) -> (w, b)` with `fault` injected, or none if it is None.

    `tie_rule` selects the labels that update at score 0. An update adds
    `step_scale * eta * y * x` to w and `bias_scale * step_scale * eta * y` to b; `fixed_eta`
    replaces `eta`. `start="random"` draws from the global generator, and `order="shuffled"` from
    one `random.Random(seed)` that persists across calls.
    `averaging="all-epochs"` disables the early stop and returns the
    mean of (w, b) after every visit.
    """
    for name, value, allowed in (
        ("fault", fault, (None, *FAULTS)),
        ("tie_rule", tie_rule, ("both", "negative", "positive")),
        ("order", order, ("given", "shuffled")),
        ("start", start, ("zero", "random")),
        ("averaging", averaging, (None, "all-epochs")),
    ):
        if value not in allowed:
            raise ValueError(f"{name} must be one of {allowed}, got {value!r}")
    tie_labels = {"both": (-1, 1), "negative": (-1,), "positive": (1,)}[tie_rule]
    generator = random.Random(seed)
    cached_features = cached_labels = retained_bias = None

    def is_mistake(w, b, x, label):
        if fault == "score_truncated_to_256_features":
            w, x = w[:256], x[:256]
        margin = label * (math.sumprod(w, x) + b)
        if fault == "margin_of_one_thousandth" and 0 < margin < 1e-3:
            return True
        if fault == "large_negative_margin_ignored" and margin < -1e6:
            return False
        return margin < 0 or (margin == 0 and label in tie_labels)

    def fit_model(X, y, eta, epochs):
        nonlocal cached_features, cached_labels, retained_bias
        feature_count = len(X[0]) if X else 0
        base_step = step_scale * (eta if fixed_eta is None else fixed_eta)
        w, b = [0.0] * feature_count, 0.0
        if start == "random":
            w, b = [random.uniform(-1, 1) for _ in w], random.uniform(-1, 1)

        minority_label = None
        if fault == "labels_cached_by_features":
            if (features := [tuple(x) for x in X]) != cached_features:
                cached_features, cached_labels = features, list(y)
            y = cached_labels
        elif fault == "bias_retained_after_nonconvergence" and retained_bias is not None:
            b = retained_bias
        elif fault == "epochs_limited_to_512":
            epochs = min(epochs, 512)
        elif fault == "minority_class_step_doubled" and abs(sum(y)) > 0.9 * len(y):
            minority_label = -1 if sum(y) > 0 else 1

        rows = prepare_rows(fault, X, y)
        mean = ParameterMean(feature_count)
        consecutive_correct_counts = [0] * len(rows)
        row_update_counts = [0] * len(rows)
        visit_count = total_update_count = update_count = 0
        best_update_count, best_epoch = math.inf, 0
        cached_parameters = previous_parameters = (w, b)

        for epoch in range(epochs):
            indices = list(range(len(rows)))
            if order == "shuffled":
                generator.shuffle(indices)
            update_count = label_sum = 0
            epoch_start_bias = b
            mistake = False
            for position, index in enumerate(indices):
                x, label = rows[index]
                if (
                    (fault == "row_skipped_after_update" and mistake)
                    or (
                        fault == "row_skipped_after_8_correct_visits"
                        and consecutive_correct_counts[index] >= 8
                    )
                    or (
                        fault == "row_skipped_after_127_updates" and row_update_counts[index] >= 127
                    )
                ):
                    mistake = False
                elif fault == "score_uses_epoch_start_bias":
                    mistake = is_mistake(w, epoch_start_bias, x, label)
                elif fault == "score_parameters_refreshed_every_4_updates":
                    mistake = is_mistake(*cached_parameters, x, label)
                else:
                    mistake = is_mistake(w, b, x, label)

                if mistake:
                    if averaging:
                        mean.add_parameters(w, b, visit_count)
                    previous_parameters = (w, b)
                    step = base_step * label
                    if fault == "step_halved_after_300_epochs" and epoch >= 300:
                        step /= 2
                    elif label == minority_label:
                        step *= 2
                    elif fault == "update_uses_previous_row" and position > 0:
                        x = rows[indices[position - 1]][0]
                    w, b = update_weights(fault, w, x, step), b + bias_scale * step
                    if fault == "update_repeated_if_still_misclassified":
                        if is_mistake(w, b, x, label):
                            w, b = update_weights(fault, w, x, step), b + bias_scale * step
                    elif fault == "bias_clipped_to_16_steps":
                        limit = 16 * abs(bias_scale * base_step)
                        b = max(-limit, min(limit, b))
                    update_count += 1
                    total_update_count += 1
                    label_sum += label
                    row_update_counts[index] += 1
                    consecutive_correct_counts[index] = 0
                    if total_update_count % 4 == 0:
                        cached_parameters = (w, b)
                else:
                    consecutive_correct_counts[index] += 1
                visit_count += 1

            if update_count < best_update_count:
                best_update_count, best_epoch = update_count, epoch
            if update_count == 0:
                if not averaging:
                    break
            elif (
                (fault == "stop_if_last_visit_correct" and not mistake)
                or (fault == "stop_if_label_sum_zero" and label_sum == 0)
                or (fault == "stop_below_half_percent_error" and update_count < 0.005 * len(rows))
                or (
                    fault == "stop_after_50_epochs_without_improvement" and epoch >= best_epoch + 50
                )
            ):
                break

        retained_bias = b if update_count else None
        if fault == "last_update_lost_without_convergence" and update_count:
            w, b = previous_parameters
        if averaging and visit_count:
            mean.add_parameters(w, b, visit_count)
            return mean.compute_mean()
        return w, b

    return fit_model

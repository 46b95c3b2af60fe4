"""Stand-alone perceptron implementations with one fault each, labelled by stage.

The subjects and their stage labels were model-written without sight of the checker.
`FAULTS` maps a name to `(stage, factory)`; each factory call returns a fit with fresh state.
`fit_correctly` is the corrected code.
"""

from collections.abc import Callable

type Fit = Callable[[list[list[float]], list[int], float, int], tuple[list[float], float]]

FAULTS: dict[str, tuple[str, Callable[[], Fit]]] = {}


def register_fit(stage):
    """Return a decorator that adds a stateless fit to FAULTS under `stage`."""

    def register_subject(fit):
        FAULTS[fit.__name__.removeprefix("fit_")] = (stage, lambda: fit)
        return fit

    return register_subject


def register_factory(factory):
    """Add the factory of a stateful fit to FAULTS under the "state" stage."""
    FAULTS[factory.__name__.removeprefix("build_")] = ("state", factory)
    return factory


def create_weights(X):
    return [0.0] * (len(X[0]) if X else 0)


def compute_score(w, b, x):
    return sum(weight * value for weight, value in zip(w, x, strict=True)) + b


def apply_update(w, b, x, step):
    return [weight + step * value for weight, value in zip(w, x, strict=True)], b + step


def run_epoch(w, b, rows, eta):
    """Return (w, b, update_count) after one correct pass over the (x, label) pairs in `rows`."""
    update_count = 0
    for x, label in rows:
        if label * compute_score(w, b, x) <= 0:
            w, b = apply_update(w, b, x, eta * label)
            update_count += 1
    return w, b, update_count


def run_epochs(w, b, X, y, eta, epochs):
    for _ in range(epochs):
        w, b, update_count = run_epoch(w, b, zip(X, y, strict=True), eta)
        if update_count == 0:
            break
    return w, b


def fit_correctly(X, y, eta, epochs):
    return run_epochs(create_weights(X), 0.0, X, y, eta, epochs)


@register_fit("update")
def fit_bias_update_inside_feature_loop(X, y, eta, epochs):
    w, b = create_weights(X), 0.0
    for _ in range(epochs):
        updated = False
        for x, label in zip(X, y, strict=True):
            if label * compute_score(w, b, x) <= 0:
                for j in range(len(w)):
                    w[j] += eta * label * x[j]
                    b += eta * label
                updated = True
        if not updated:
            break
    return w, b


@register_fit("update")
def fit_update_starts_at_index_one(X, y, eta, epochs):
    w, b = create_weights(X), 0.0
    for _ in range(epochs):
        updated = False
        for x, label in zip(X, y, strict=True):
            if label * compute_score(w, b, x) <= 0:
                for j in range(1, len(w)):
                    w[j] += eta * label * x[j]
                b += eta * label
                updated = True
        if not updated:
            break
    return w, b


@register_fit("update")
def fit_bias_update_outside_condition(X, y, eta, epochs):
    w, b = create_weights(X), 0.0
    for _ in range(epochs):
        updated = False
        for x, label in zip(X, y, strict=True):
            if label * compute_score(w, b, x) <= 0:
                w = [weight + eta * label * value for weight, value in zip(w, x, strict=True)]
                updated = True
            b += eta * label
        if not updated:
            break
    return w, b


@register_fit("update")
def fit_sparse_update_skips_negative_values(X, y, eta, epochs):
    w, b = create_weights(X), 0.0
    for _ in range(epochs):
        updated = False
        for x, label in zip(X, y, strict=True):
            if label * compute_score(w, b, x) <= 0:
                for j, value in enumerate(x):
                    if value > 0:
                        w[j] += eta * label * value
                b += eta * label
                updated = True
        if not updated:
            break
    return w, b


@register_fit("update")
def fit_feature_index_found_by_value(X, y, eta, epochs):
    w, b = create_weights(X), 0.0
    for _ in range(epochs):
        updated = False
        for x, label in zip(X, y, strict=True):
            if label * compute_score(w, b, x) <= 0:
                for value in x:
                    w[x.index(value)] += eta * label * value
                b += eta * label
                updated = True
        if not updated:
            break
    return w, b


@register_fit("decision")
def fit_score_not_reset_between_rows(X, y, eta, epochs):
    w, b = create_weights(X), 0.0
    for _ in range(epochs):
        updated = False
        dot_product = 0.0
        for x, label in zip(X, y, strict=True):
            for weight, value in zip(w, x, strict=True):
                dot_product += weight * value
            if label * (dot_product + b) <= 0:
                w, b = apply_update(w, b, x, eta * label)
                updated = True
        if not updated:
            break
    return w, b


@register_fit("decision")
def fit_bias_added_inside_sum(X, y, eta, epochs):
    w, b = create_weights(X), 0.0
    for _ in range(epochs):
        updated = False
        for x, label in zip(X, y, strict=True):
            if label * sum(weight * value + b for weight, value in zip(w, x, strict=True)) <= 0:
                w, b = apply_update(w, b, x, eta * label)
                updated = True
        if not updated:
            break
    return w, b


@register_fit("decision")
def fit_score_rounded_to_integer(X, y, eta, epochs):
    w, b = create_weights(X), 0.0
    for _ in range(epochs):
        updated = False
        for x, label in zip(X, y, strict=True):
            if label * round(compute_score(w, b, x), 0) <= 0:
                w, b = apply_update(w, b, x, eta * label)
                updated = True
        if not updated:
            break
    return w, b


@register_fit("decision")
def fit_scores_computed_once_per_epoch(X, y, eta, epochs):
    w, b = create_weights(X), 0.0
    for _ in range(epochs):
        updated = False
        scores = [compute_score(w, b, x) for x in X]
        for x, label, score in zip(X, y, scores, strict=True):
            if label * score <= 0:
                w, b = apply_update(w, b, x, eta * label)
                updated = True
        if not updated:
            break
    return w, b


@register_fit("rows")
def fit_break_after_first_update(X, y, eta, epochs):
    w, b = create_weights(X), 0.0
    for _ in range(epochs):
        for x, label in zip(X, y, strict=True):
            if label * compute_score(w, b, x) <= 0:
                w, b = apply_update(w, b, x, eta * label)
                break
        else:
            break
    return w, b


@register_fit("rows")
def fit_break_instead_of_continue(X, y, eta, epochs):
    w, b = create_weights(X), 0.0
    for _ in range(epochs):
        updated = False
        for x, label in zip(X, y, strict=True):
            if label * compute_score(w, b, x) > 0:
                break
            w, b = apply_update(w, b, x, eta * label)
            updated = True
        if not updated:
            break
    return w, b


@register_fit("rows")
def fit_row_index_incremented_twice(X, y, eta, epochs):
    w, b = create_weights(X), 0.0
    for _ in range(epochs):
        updated = False
        i = 0
        while i < len(X):
            if y[i] * compute_score(w, b, X[i]) <= 0:
                w, b = apply_update(w, b, X[i], eta * y[i])
                updated = True
                i += 1
            i += 1
        if not updated:
            break
    return w, b


@register_fit("rows")
def fit_rows_stored_as_dictionary_keys(X, y, eta, epochs):
    w, b = create_weights(X), 0.0
    labels_by_row = {tuple(x): label for x, label in zip(X, y, strict=True)}
    for _ in range(epochs):
        w, b, update_count = run_epoch(w, b, labels_by_row.items(), eta)
        if update_count == 0:
            break
    return w, b


@register_fit("epochs")
def fit_update_flag_reset_per_row(X, y, eta, epochs):
    w, b = create_weights(X), 0.0
    updated = False
    for _ in range(epochs):
        for x, label in zip(X, y, strict=True):
            updated = False
            if label * compute_score(w, b, x) <= 0:
                w, b = apply_update(w, b, x, eta * label)
                updated = True
        if not updated:
            break
    return w, b


@register_fit("epochs")
def fit_signed_errors_cancel(X, y, eta, epochs):
    w, b = create_weights(X), 0.0
    for _ in range(epochs):
        total_error = 0
        for x, label in zip(X, y, strict=True):
            if label * compute_score(w, b, x) <= 0:
                w, b = apply_update(w, b, x, eta * label)
                total_error += label
        if total_error == 0:
            break
    return w, b


@register_fit("epochs")
def fit_epoch_counter_counts_updates(X, y, eta, epochs):
    w, b = create_weights(X), 0.0
    epoch = 0
    while epoch < epochs:
        updated = False
        for x, label in zip(X, y, strict=True):
            if label * compute_score(w, b, x) <= 0:
                w, b = apply_update(w, b, x, eta * label)
                updated = True
                epoch += 1
        if not updated:
            break
    return w, b


@register_fit("epochs")
def fit_convergence_test_ignores_bias(X, y, eta, epochs):
    w, b = create_weights(X), 0.0
    for _ in range(epochs):
        previous_weights = list(w)
        w, b, _ = run_epoch(w, b, zip(X, y, strict=True), eta)
        if w == previous_weights:
            break
    return w, b


@register_fit("result")
def fit_previous_weights_returned(X, y, eta, epochs):
    w, b = create_weights(X), 0.0
    previous_weights = w
    for _ in range(epochs):
        previous_weights = w
        w, b, update_count = run_epoch(w, b, zip(X, y, strict=True), eta)
        if update_count == 0:
            break
    return previous_weights, b


@register_fit("result")
def fit_result_rounded_for_display(X, y, eta, epochs):
    w, b = fit_correctly(X, y, eta, epochs)
    return [round(weight, 4) for weight in w], round(b, 4)


@register_fit("result")
def fit_threshold_returned_as_bias(X, y, eta, epochs):
    w, threshold = create_weights(X), 0.0
    for _ in range(epochs):
        updated = False
        for x, label in zip(X, y, strict=True):
            if label * compute_score(w, -threshold, x) <= 0:
                w = [weight + eta * label * value for weight, value in zip(w, x, strict=True)]
                threshold -= eta * label
                updated = True
        if not updated:
            break
    return w, threshold


@register_factory
def build_weights_initialized_once():
    weights_by_feature_count = {}

    def fit_model(X, y, eta, epochs):
        zeros = create_weights(X)
        w = weights_by_feature_count.get(len(zeros), zeros)
        w, b = run_epochs(w, 0.0, X, y, eta, epochs)
        weights_by_feature_count[len(zeros)] = w
        return list(w), b

    return fit_model


@register_factory
def build_epoch_counter_not_reset():
    epoch = 0

    def fit_model(X, y, eta, epochs):
        nonlocal epoch
        w, b = create_weights(X), 0.0
        while epoch < epochs:
            epoch += 1
            w, b, update_count = run_epoch(w, b, zip(X, y, strict=True), eta)
            if update_count == 0:
                break
        return w, b

    return fit_model


@register_factory
def build_converged_flag_not_reset():
    converged = False

    def fit_model(X, y, eta, epochs):
        nonlocal converged
        w, b = create_weights(X), 0.0
        for _ in range(epochs):
            w, b, update_count = run_epoch(w, b, zip(X, y, strict=True), eta)
            if update_count == 0:
                converged = True
            if converged:
                break
        return w, b

    return fit_model


@register_factory
def build_cache_key_omits_labels():
    results = {}

    def fit_model(X, y, eta, epochs):
        key = (tuple(map(tuple, X)), eta, epochs)
        if key not in results:
            results[key] = fit_correctly(X, y, eta, epochs)
        w, b = results[key]
        return list(w), b

    return fit_model

"""Training under any convention, on fractions. It shares no logic with the package."""

from fractions import Fraction
from random import Random
from types import SimpleNamespace

TIE_LABELS = {"both": (-1, 1), "negative": (-1,), "positive": (1,), "none": ()}


def run_plain_loop(X, y, convention, *, eta, max_epochs, start=None, seed=0, max_updates=None):
    """Return the fields of `Run`, and `steps`: (epoch, row, margin, updated, θ) for each step."""
    rng, order = Random(seed), convention.order
    rows = [[label * Fraction(value) for value in [*x, 1]] for x, label in zip(X, y, strict=True)]
    theta = [*start.w, start.b] if start else [Fraction(0)] * len(rows[0])
    if convention.start == "random" and not start:
        theta = [Fraction(rng.randint(-1000, 1000), 1000) for _ in theta]
    size = convention.step_scale * (convention.fixed_eta or Fraction(eta))
    sizes = [size] * len(X[0]) + [size * convention.bias_scale]
    if isinstance(convention.epochs, int):
        max_epochs = min(max_epochs, convention.epochs)

    def compute_margin(weights, row):
        return sum(p * q for p, q in zip(weights, rows[row], strict=True))

    def is_mistake(weights, row):
        margin = compute_margin(weights, row)
        return margin < 0 or (margin == 0 and y[row] in TIE_LABELS[convention.tie_rule])

    steps, visited, epoch_ends, updates, converged = [], [], [theta], 0, False
    while len(epoch_ends) <= max_epochs and not converged and updates != max_updates:
        schedule, earlier_updates = list(range(len(rows))), updates
        mistakes = [row for row in schedule if is_mistake(theta, row)]
        if order == "shuffled":
            schedule = rng.sample(schedule, len(rows))
        elif order == "restart" and mistakes:
            schedule = schedule[: mistakes[0] + 1]
        elif order == "random-mistake" and mistakes:
            schedule = [rng.choice(mistakes)]
        for row in schedule:
            while updates != max_updates:
                scoring = epoch_ends[-1] if order == "batch" else theta
                margin, updated = compute_margin(scoring, row), is_mistake(scoring, row)
                if updated:
                    theta = [t + s * v for t, s, v in zip(theta, sizes, rows[row], strict=True)]
                    updates += 1
                steps.append((len(epoch_ends), row, margin, updated, theta))
                has_gain = compute_margin(theta, row) > margin
                if not (order == "repeat" and has_gain and is_mistake(theta, row)):
                    break
            visited.append(theta)
            if updates == max_updates:
                break
        epoch_ends.append(theta)
        converged = updates == earlier_updates
    epochs = len(epoch_ends) - 1
    if convention.averaging == "all-epochs" and converged:
        visited += [theta] * (max_epochs - epochs) * len(rows)
    if convention.averaging and visited:
        theta = [sum(column) / len(visited) for column in zip(*visited, strict=True)]
    stop_reason = "converged" if converged else "max_epochs"
    return SimpleNamespace(
        theta=theta,
        updates=updates,
        epochs=epochs,
        converged=converged,
        stop_reason="max_updates" if updates == max_updates else stop_reason,
        steps=steps,
        epoch_ends=epoch_ends,
    )

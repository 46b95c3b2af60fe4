"""Implementations to check. They are ordinary float loops that share no code with the package."""

import random
from functools import partial

from perceptron_ref import Convention


def dot(u, v):
    return sum(p * q for p, q in zip(u, v, strict=True))


def add_step(w, b, x, step, bias_step):
    return [p + step * q for p, q in zip(w, x, strict=True)], b + bias_step


def build_fit(
    convention=Convention(),  # noqa: B008 - it is frozen
    *,
    seed=0,
    start_size=0.01,
    compute_margin=lambda w, b, x, y: y * (dot(w, x) + b),
    update=add_step,
    select_rows=lambda indexes: indexes,
    get_epochs=lambda epochs: epochs,
    get_eta=lambda eta, epoch: eta,
    should_stop=lambda epoch, mistakes, updates, row_count: False,
    get_result=lambda w, b: (w, b),
    get_start=None,
    order_rng=None,
):
    """Return a loop that follows `convention`. Each other keyword replaces one part of it.

    The start is drawn from the global generator, and by default the order from a private one.
    """
    rng, order = order_rng or random.Random(seed), convention.order
    tie_labels = {"both": (-1, 1), "negative": (-1,), "positive": (1,), "none": ()}[
        convention.tie_rule
    ]
    step_scale, bias_scale = float(convention.step_scale), float(convention.bias_scale)

    def is_mistake(w, b, x, y):
        margin = compute_margin(w, b, x, y)
        return margin < 0 or (margin == 0 and y in tie_labels)

    def fit(X, y, eta, epochs):
        y = [2 * label - 1 for label in y] if convention.labels == (0, 1) else y
        eta = float(convention.fixed_eta or eta)
        limit = {"argument": epochs, "until-converged": 10**9}.get(
            convention.epochs, convention.epochs
        )
        w, b = get_start(X) if get_start else ([0.0] * len(X[0]), 0.0)
        if convention.start == "random":
            random.randbytes(4 * seed)  # another seed gives another start
            *w, b = [random.uniform(-start_size, start_size) for _ in range(len(w) + 1)]
        totals, visits, updates = [0.0] * (len(w) + 1), 0, 0
        for epoch in range(get_epochs(limit)):
            indexes, mistakes, stale = list(range(len(X))), 0, (w, b)
            if order == "shuffled":
                rng.shuffle(indexes)
            if order == "random-mistake" and (
                wrong := [i for i in indexes if is_mistake(w, b, X[i], y[i])]
            ):
                indexes = [rng.choice(wrong)]
            for i in select_rows(indexes):
                step = step_scale * get_eta(eta, epoch) * y[i]
                while is_mistake(*(stale if order == "batch" else (w, b)), X[i], y[i]):
                    w, b = update(w, b, X[i], step, bias_scale * step)
                    mistakes += 1
                    if order != "repeat":
                        break
                if convention.averaging:
                    totals, visits = (
                        [t + v for t, v in zip(totals, [*w, b], strict=True)],
                        visits + 1,
                    )
                if mistakes and order == "restart":
                    break
            updates += mistakes
            is_finished = not mistakes and (convention.averaging != "all-epochs" or limit == 10**9)
            if is_finished or should_stop(epoch + 1, mistakes, updates, len(X)):
                break
        if visits:
            *w, b = [total / visits for total in totals]
        return get_result(w, b)

    return fit


def format_output(fit, format_spec):
    """Return `fit`, with its result printed and parsed."""

    def fit_and_format(*arguments):
        w, b = fit(*arguments)
        return [float(format(value, format_spec)) for value in w], float(format(b, format_spec))

    return fit_and_format


def generate_convention(rng):
    """Return a convention in which about three fields differ from the default."""
    choices = {
        "tie_rule": ["negative", "positive"],
        "step_scale": [2, 0.5, 3],
        "bias_scale": [0, 0.5, 0.01, 2],
        "fixed_eta": [1, 0.1, 0.5],
        "order": ["shuffled", "shuffled", "restart", "repeat", "random-mistake", "batch"],
        "start": ["random"],
        "averaging": ["until-converged", "all-epochs"],
        "epochs": ["until-converged", 10, 100],
        "labels": [(0, 1)],
    }
    fields = {name: rng.choice(values) for name, values in choices.items() if rng.random() < 0.33}
    # These fields would have no effect, or two spellings, or the loop would never end.
    if "fixed_eta" in fields:
        fields.pop("step_scale", None)
    if "start" in fields:
        fields.pop("tie_rule", None)
    if fields.get("epochs") == "until-converged" and "averaging" in fields:
        fields["averaging"] = "until-converged"
    if fields.get("order") == "repeat" and fields.get("bias_scale") == 0:
        del fields["bias_scale"]
    return Convention(**fields)


def replace_part(**parts):
    """Return a function from a convention to a faulty loop."""
    return partial(build_fit, **parts)


# For each fault: its stage, and how to build it under any convention.
FAULTS = {
    "bias outside the product": (
        "decision",
        replace_part(compute_margin=lambda w, b, x, y: y * dot(w, x) + b),
    ),
    "score omits b": ("decision", replace_part(compute_margin=lambda w, b, x, y: y * dot(w, x))),
    "return inside the score loop": (
        "decision",
        replace_part(compute_margin=lambda w, b, x, y: y * (w[0] * x[0] + b)),
    ),
    "margin at most 0.001": (
        "decision",
        replace_part(compute_margin=lambda w, b, x, y: y * (dot(w, x) + b) - 0.001),
    ),
    "margin below 1": (
        "decision",
        replace_part(compute_margin=lambda w, b, x, y: y * (dot(w, x) + b) - 1 or 1),
    ),
    "w is overwritten": (
        "update",
        replace_part(update=lambda w, b, x, s, t: ([s * q for q in x], b + t)),
    ),
    "b is overwritten": (
        "update",
        replace_part(update=lambda w, b, x, s, t: (add_step(w, b, x, s, t)[0], t)),
    ),
    "one class never updates": (
        "update",
        replace_part(update=lambda w, b, x, s, t: add_step(w, b, x, max(s, 0), max(t, 0))),
    ),
    "weight decay": (
        "update",
        replace_part(update=lambda w, b, x, s, t: add_step([0.999 * p for p in w], b, x, s, t)),
    ),
    "eta halves after epoch 50": (
        "update",
        replace_part(get_eta=lambda eta, epoch: eta / 2 if epoch >= 50 else eta),
    ),
    "one epoch too many": ("epochs", replace_part(get_epochs=lambda epochs: epochs + 1)),
    "stops at 50 epochs": ("epochs", replace_part(get_epochs=lambda epochs: min(epochs, 50))),
    "stops at 1,000 updates": (
        "epochs",
        replace_part(should_stop=lambda e, m, updates, n: updates >= 1000),
    ),
    "stops at 95% accuracy": (
        "epochs",
        replace_part(should_stop=lambda e, mistakes, u, n: mistakes <= 0.05 * n),
    ),
    "stops when any row is correct": (
        "epochs",
        replace_part(should_stop=lambda e, mistakes, u, n: mistakes < n),
    ),
    "skips the first row": ("rows", replace_part(select_rows=lambda rows: [i for i in rows if i])),
    "skips the last row": (
        "rows",
        replace_part(select_rows=lambda rows: [i for i in rows if i < len(rows) - 1]),
    ),
    "only the first 10 rows": (
        "rows",
        replace_part(select_rows=lambda rows: [i for i in rows if i < 10]),
    ),
    "skips a tenth of each epoch": (
        "rows",
        replace_part(select_rows=lambda rows: rows[len(rows) // 10 :]),
    ),
    "drops a partial block of 32": (
        "rows",
        replace_part(select_rows=lambda rows: rows[: len(rows) // 32 * 32] or rows),
    ),
    "bias from the wrong end": (
        "result",
        replace_part(get_result=lambda w, b: ([b, *w[:-1]], w[-1])),
    ),
    "negated model": ("result", replace_part(get_result=lambda w, b: ([-p for p in w], -b))),
}

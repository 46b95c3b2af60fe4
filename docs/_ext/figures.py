"""The manual's figures. `render_svg` draws those of data and boundaries."""

from io import StringIO
from math import sqrt

import numpy as np
from matplotlib.figure import Figure

from perceptron_ref import Model, certify, render_svg, trace, train
from tests.support import AND, FOUR_POINTS, XOR


def render_figure(figure):
    figure.savefig(output := StringIO(), format="svg")
    return output.getvalue()


def render_radius_and_margin():
    """One feature, so that each z = y·(x, 1) lies in the plane."""
    X, y = [[2], [3], [-1], [-2]], [1, 1, -1, -1]
    best = certify(X, y)
    gamma, radius = sqrt(best.gamma_squared), sqrt(best.radius_squared)
    u = np.array(best.model.theta, float) / gamma
    Z = np.c_[X, np.ones(len(X))] * np.c_[y]
    figure = Figure(figsize=(5.2, 4.4), layout="constrained")
    axes = figure.subplots()
    angles, along = np.linspace(0, 2 * np.pi, 200), np.outer([-3.4, 3.4], [-u[1], u[0]])
    axes.plot(radius * np.cos(angles), radius * np.sin(angles), "C1")
    axes.plot(*along.T, "black", label="perpendicular to $u$")
    axes.plot(*(along + gamma * u).T, "--C0")
    axes.plot(*Z.T, "ok", label="$z = y\\,(x, 1)$")
    offset = 1.8 * np.array([-u[1], u[0]])
    arrows = [("$R$", [0, 0], Z[1], "C1"), ("$u$", [0, 0], u, "black")]
    for text, start, end, color in [*arrows, (r"$\gamma$", offset, offset + gamma * u, "C0")]:
        axes.annotate("", end, start, arrowprops={"arrowstyle": "->", "color": color})
        axes.text(*(np.add(start, end) / 2 + [0, 0.15]), text, color=color, fontsize=13)
    axes.set(aspect="equal", xlabel="$y\\,x$", ylabel="$y$")
    axes.legend(loc="lower left")
    return render_figure(figure)


def render_mistake_bound():
    best = certify(*AND)
    gamma, radius = sqrt(best.gamma_squared), sqrt(best.radius_squared)
    u = np.array(best.model.theta, float) / gamma
    thetas = np.array([[0, 0, 0]] + [s.model.theta for s in trace(*AND) if s.updated], float)
    k, limit = np.linspace(0, best.max_updates + 5, 300), float(radius / gamma) ** 2
    figure = Figure(figsize=(5.2, 4.4), layout="constrained")
    axes = figure.subplots()
    axes.plot(k, radius * np.sqrt(k), "C1", label=r"upper bound $R\sqrt{k}$")
    axes.plot(np.linalg.norm(thetas, axis=1), "^C1", markersize=4, label=r"$\|\theta\|$")
    axes.plot(thetas @ u, "oC0", markersize=4, label=r"$u\cdot\theta$")
    axes.plot(k, gamma * k, "C0", label=r"lower bound $k\gamma$")
    axes.axvline(limit, color="black", linestyle=":")
    axes.text(limit - 1, 0.3, rf"$R^2/\gamma^2 = {limit:g}$", ha="right")
    axes.set(xlabel="updates $k$", xlim=0, ylim=0)
    axes.legend(loc="upper left")
    return render_figure(figure)


UPDATED = Model([-1, 0], 0).update([1, 2], 1, eta="1/2")
FIGURES = {
    "one_update": lambda: render_svg([[1, 2], [2, -1], [-1, -1]], [1, -1, -1], UPDATED),
    "four_points": lambda: render_svg(*FOUR_POINTS, train(*FOUR_POINTS)),
    "best_separator": lambda: render_svg(*FOUR_POINTS, certify(*FOUR_POINTS)),
    "xor": lambda: render_svg(*XOR, certify(*XOR)),
    "radius_and_margin": render_radius_and_margin,
    "mistake_bound": render_mistake_bound,
}

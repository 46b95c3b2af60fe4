"""What the package is timed against. Each takes the same NumPy arrays as the package."""

from fractions import Fraction

import numpy as np
from scipy.optimize import linprog
from sklearn.linear_model import Perceptron


def train_scikit_learn(X, y, epochs):
    return Perceptron(shuffle=False, tol=None, max_iter=epochs).fit(X, y)


def train_fraction_loop(X, y, epochs):
    rows = [[Fraction(repr(value)) for value in x] for x in X.tolist()]
    data = [(x, 1 if label else -1) for x, label in zip(rows, y, strict=True)]
    w, b = [Fraction(0)] * X.shape[1], Fraction(0)
    for _ in range(epochs):
        for x, label in data:
            if label * (sum(p * q for p, q in zip(w, x, strict=True)) + b) <= 0:
                w, b = [p + label * q for p, q in zip(w, x, strict=True)], b + label
    return w, b


def solve_linear_program(X, y):
    """Decide only whether the data is separable, and in floats."""
    Z = np.c_[X, np.ones(len(X))] * np.where(y, 1, -1)[:, None]
    return linprog(np.zeros(Z.shape[1]), A_ub=-Z, b_ub=-np.ones(len(Z)), bounds=(None, None))

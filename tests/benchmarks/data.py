"""Inputs for the benchmark. The generated ones are seeded."""

import numpy as np
from sklearn import datasets


def load_digit(digit):
    X, y = datasets.load_digits(return_X_y=True)
    return X, y == digit


def load_iris():
    """Versicolor against virginica."""
    X, y = datasets.load_iris(return_X_y=True)
    return X[50:], y[50:] == 2


def load_cancer():
    X, y = datasets.load_breast_cancer(return_X_y=True)
    return X, y == 1


def generate_gaussian(row_count, width, *, decimals=3, noise=0.0):
    """Gaussian rows labelled by a random plane. `decimals=None` keeps full precision."""
    rng = np.random.default_rng([row_count, width])
    X = rng.normal(size=(row_count, width))
    X = X if decimals is None else X.round(decimals)
    return X, (X @ rng.normal(size=width) > 0) ^ (rng.random(row_count) < noise)

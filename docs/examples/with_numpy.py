import numpy as np


def fit(X, y, eta, epochs):
    w, b = np.zeros(len(X[0])), 0.0
    for _ in range(epochs):
        for x, label in zip(np.array(X), y, strict=True):
            if label * (w @ x + b) <= 0:
                w, b = w + eta * label * x, b + eta * label
    return w, b

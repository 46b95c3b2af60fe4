import numpy as np


class Perceptron:
    def __init__(self, learning_rate=0.1, n_iters=100):
        self.learning_rate = learning_rate
        self.n_iters = n_iters

    def fit(self, X, y):
        self.w = np.zeros(X.shape[1] + 1)
        for _ in range(self.n_iters):
            for x, label in zip(X, y, strict=True):
                if label * (x @ self.w[1:] + self.w[0]) <= 0:
                    step = self.learning_rate * label
                    self.w[1:] += step * x
                    self.w[0] = step

    def predict(self, X):
        return np.where(X @ self.w[1:] + self.w[0] >= 0, 1, -1)

from river.linear_model import Perceptron


def fit(X, y, eta, epochs):
    model = Perceptron()  # it has no learning rate
    for _ in range(epochs):
        for x, label in zip(X, y, strict=True):
            model.learn_one(dict(enumerate(x)), label > 0)
    return [model.weights.get(j, 0) for j in range(len(X[0]))], model.intercept

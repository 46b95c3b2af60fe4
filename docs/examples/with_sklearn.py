from sklearn.linear_model import Perceptron


def fit(X, y, eta, epochs):
    model = Perceptron(eta0=eta, max_iter=epochs, shuffle=False, tol=None).fit(X, y)
    return model.coef_[0], model.intercept_[0]

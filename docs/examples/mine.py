def fit(X, y, eta, epochs):
    w, b = [0.0] * len(X[0]), 0.0
    for _ in range(epochs):
        for x, label in zip(X, y, strict=True):
            if label * (sum(p * q for p, q in zip(w, x, strict=True)) + b) <= 0:
                for j in range(len(w)):
                    w[j] += eta * label * x[j]
                    b += eta * label
    return w, b

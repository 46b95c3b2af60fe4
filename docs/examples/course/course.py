def adapt(function, X, y, eta, epochs):
    *w, b = function(X, y, epochs)  # the assignment has no learning rate
    return w, b

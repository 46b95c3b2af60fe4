import torch


def fit(X, y, eta, epochs):
    w, b = torch.zeros(len(X[0]), requires_grad=True), torch.zeros(1, requires_grad=True)
    optimizer = torch.optim.SGD([w, b], lr=eta)
    for _ in range(epochs):
        for x, label in zip(torch.tensor(X), y, strict=True):
            margin = label * (w @ x + b)
            if margin <= 0:  # not relu(-margin), whose gradient at a tie is 0
                optimizer.zero_grad()
                (-margin).backward()
                optimizer.step()
    return w, b

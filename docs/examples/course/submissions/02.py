import random


def averaged_perceptron(features, labels, epochs):
    order = random.Random(1).sample(range(len(features)), len(features))
    theta = [0.0] * (len(features[0]) + 1)
    total = list(theta)
    for i in order * epochs:
        z = [labels[i] * value for value in [*features[i], 1]]
        if sum(p * q for p, q in zip(theta, z, strict=True)) < 0:
            theta = [p + q for p, q in zip(theta, z, strict=True)]
        total = [p + q for p, q in zip(total, theta, strict=True)]
    return [value / (len(order) * epochs) for value in total]

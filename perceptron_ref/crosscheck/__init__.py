"""Say what differs in another perceptron, and why. `checker.py` is the way in."""

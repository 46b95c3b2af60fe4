"""Classes, functions, scripts and notebooks are checked as they were written."""

import json

import numpy as np
import pytest
from sklearn.linear_model import Perceptron as ScikitPerceptron

from perceptron_ref import Convention, check
from tests.crosscheck.subjects.loops import build_fit
from tests.support import ROOT, run_cli

HOMEWORK = (ROOT / "docs/examples/homework.py").read_text()
CORRECT = HOMEWORK.replace("self.w[0] = step", "self.w[0] += step")
train_plainly = build_fit()


def load_class(source):
    scope = {}
    exec(source, scope)
    return scope["Perceptron"]


class DataInConstructor:
    def __init__(self, labels, points, n_features):
        self.data = points, labels
        self.coef, self.intercept, self.history = [0.0] * n_features, 0.0, []

    def train(self, T, lr):
        self.coef, self.intercept = train_plainly(*self.data, lr, T)
        self.history = [0] * T


class ColumnWeights:
    def fit(self, X, y, epochs=5, alpha=0.1):
        w, b = train_plainly(X.tolist(), y.tolist(), alpha, epochs)
        self.theta = np.array([*w, b]).reshape(-1, 1)
        return self.theta


def train_one_vector(data, targets, n_iter, learning_rate=1.0):
    w, b = train_plainly(data, targets, learning_rate, n_iter)
    return [b, *w], n_iter


def train_bias_first(X, y, eta, epochs):
    w, b = train_plainly(X.tolist(), y.tolist(), eta, epochs)
    return b, np.array(w)


def train_to_dictionary(xs, ys, *, rate, max_passes, verbose=False):
    return dict(zip(["weights", "bias"], train_plainly(xs, ys, rate, max_passes), strict=True))


@pytest.mark.parametrize(
    "target",
    [
        load_class(CORRECT),
        DataInConstructor,
        ColumnWeights,
        train_one_vector,
        train_bias_first,
        train_to_dictionary,
    ],
    ids=lambda target: target.__name__,
)
def test_correct_code_conforms_through_the_adapter_that_is_shown(target):
    report = check(target)
    assert (report.verdict, report.adapter in report.text) == ("conforms", True)
    scope = {target.__name__: target}
    exec(report.adapter, scope)
    w, b = scope["fit"]([[2, 1], [0, -1], [1, -1], [-1, 2]], [1, -1, -1, 1], 1, 10)
    assert [*w, b] == [1, 3, -1]


def test_standard_signature_needs_no_adapter():
    assert check(lambda a, b, c, d: train_plainly(a, b, c, d)).adapter is None


def test_bias_is_found_from_a_random_start():
    source = CORRECT.replace("np.zeros(X.shape[1] + 1)", "np.random.randn(X.shape[1] + 1)")
    report = check(load_class(source))
    assert (report.causes, "model.w[1:], model.w[0]" in report.adapter) == (["nonzero-start"], True)


class TwoVectors:
    def fit(self, X, y, eta, epochs):
        self.w, self.b = train_plainly(X, y, eta, epochs)
        self.scaled = [2 * value for value in self.w]


class Threshold:
    def fit(self, X, y, eta, epochs):
        self.w, b = train_plainly(X, y, eta, epochs)
        self.threshold = -b


class NegativeInput:
    def fit(self, X, y, eta, epochs):
        w, b = train_plainly(X, y, eta, epochs)
        self.w = [*w, -b]


@pytest.mark.parametrize(
    ("target", "message", "template"),
    [
        (TwoVectors, "found model.w, model.scaled", "return ..., ..."),
        (Threshold, "could be model.threshold", "return model.w, ..."),
        (NegativeInput, "A threshold is -b", "model.w[-1]"),
        (lambda X, y, kernel: None, "the parameter kernel", "(X=X, y=y, kernel=...)"),
        (ScikitPerceptron, "alpha is one of several names for eta", "max_iter=epochs"),
    ],
)
def test_ambiguity_gives_a_template(target, message, template):
    report = check(target)
    assert (report.verdict, message in report.summary) == ("error", True)
    assert template in report.adapter


@pytest.mark.parametrize(
    ("old", "new", "verdict", "causes"),
    [
        (">= 0, 1, -1", ">= 0, 1, 0", "conforms", []),
        (">= 0, 1, -1", "> 0, 1, -1", "explained", ["tie-prediction"]),
        (">= 0, 1, -1", ">= 0.5, 1, -1", "unexplained", []),
        ("np.where(X @ self.w[1:] + self.w[0]", "np.where(X @ self.w[1:]", "unexplained", []),
        ("np.where(X @", "np.absent(X @", "error", []),
    ],
)
def test_predict_method_is_checked(old, new, verdict, causes):
    report = check(load_class(CORRECT.replace(old, new)))
    assert (report.verdict, report.causes) == (verdict, causes)
    assert ("predict returns 0 for the negative class" in report.text) is new.endswith("0")


@pytest.mark.parametrize(
    ("fields", "first_line", "has_call"),
    [
        ({"step_scale": 2}, "explained: a correct perceptron, with other conventions.", False),
        ({"bias_scale": 0}, "explained: its conventions limit what it can learn", True),
    ],
)
def test_first_line_says_how_much_a_difference_matters(fields, first_line, has_call):
    text = check(build_fit(Convention(**fields))).text
    assert (text.startswith(first_line), "X = " in text) == (True, has_call)
    assert "given the labels" not in text


def test_adapter_replaces_the_generated_one():
    def adapt(target, X, y, eta, epochs):
        (model := target()).fit(X, y, eta, epochs)
        return model.w, -model.threshold

    for target in Threshold, f"{__name__}:Threshold":
        assert check(target, adapter=adapt).verdict == "conforms"


def write_notebook(path, *sources):
    cells = [{"cell_type": "code", "source": source.splitlines(True)} for source in sources]
    path.write_text(json.dumps({"cells": [{"cell_type": "markdown", "source": "# A"}, *cells]}))


def test_directory_of_files_as_they_are_handed_in(tmp_path):
    unseeded = "np.random.default_rng().normal(size=X.shape[1] + 1)"
    sources = {
        "a.py": f"import absent_plots\nname = input()\n{CORRECT}\nopen('absent.csv')",
        "c.py": f"{HOMEWORK}\nwhile True: pass",
        "d.py": CORRECT.replace("np.zeros(X.shape[1] + 1)", unseeded),
        "e.py": "class Perceptron(",
        "f.py": "Perceptron = 3",
        "._a.py": "\0",
        "notes.txt": "",
    }
    for name, source in sources.items():
        (tmp_path / name).write_text(source)
    write_notebook(tmp_path / "b.ipynb", "%matplotlib inline\n!ls", "a b", f"%%time\n{CORRECT}")
    write_notebook(tmp_path / "g.ipynb", CORRECT, "class Perceptron:\n  def fit(")
    (tmp_path / "h.ipynb").write_text("{")
    result = run_cli("check", f"{tmp_path}/:Perceptron", "--json")
    reports = {
        r["target"].split("/")[-1][0]: r for r in map(json.loads, result.stdout.splitlines())
    }
    assert [(name, r["verdict"], *r["causes"]) for name, r in reports.items()] == [
        ("a", "conforms"),
        ("b", "conforms"),
        ("c", "explained", "overwritten-weights"),
        ("d", "explained", "nonzero-start"),
        *((name, "error") for name in "efgh"),
    ]
    texts = {name: " ".join(report["text"].split()) for name, report in reports.items()}
    assert "line 1 failed: ModuleNotFoundError" in texts["a"]
    assert "line 2 failed: EOFError" in texts["a"]
    assert "cell 3, line 1 was skipped" in texts["b"]
    assert result.returncode == 1

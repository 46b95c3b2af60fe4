"""The checker on published implementations."""

from functools import partial

import numpy as np
import pytest
from mlxtend.classifier import Perceptron as MlxtendPerceptron
from scipy.sparse import csr_array
from sklearn.datasets import load_iris
from sklearn.linear_model import Perceptron, SGDClassifier

from docs.examples import with_river, with_sklearn
from perceptron_ref import Convention, check
from tests.support import AND

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

AVERAGING = {"loss": "perceptron", "penalty": None, "learning_rate": "constant", "average": True}
IRIS = load_iris()


def build_sklearn_fit(estimator=Perceptron, convert=np.array, **options):
    def fit(X, y, eta, epochs):
        model = estimator(eta0=eta, max_iter=epochs, **{"shuffle": False, "tol": None} | options)
        return model.fit(convert(X), y).coef_, model.intercept_

    return fit


@pytest.mark.parametrize(
    ("fit", "convention"),
    [
        (with_sklearn.fit, Convention()),
        (build_sklearn_fit(convert=partial(np.array, dtype=np.float32)), Convention()),
        (build_sklearn_fit(convert=csr_array), Convention(bias_scale=0.01)),
        (build_sklearn_fit(shuffle=True), Convention(order="shuffled")),
        (build_sklearn_fit(SGDClassifier, **AVERAGING), Convention(averaging="all-epochs")),
        (with_river.fit, Convention(fixed_eta=1)),
    ],
    ids=["dense", "float32", "sparse", "shuffled", "averaged", "river"],
)
def test_library_follows_its_convention(fit, convention):
    assert check(fit).convention == convention
    assert check(fit, convention=convention).verdict == "conforms"


def test_scikit_learn_defaults_shuffle_and_stop_early():
    report = check(build_sklearn_fit(shuffle=True, tol=1e-3))
    assert (report.ok, report.causes) == (False, ["shuffled", "stops-early"])


@pytest.mark.parametrize(
    ("data", "options", "location"),
    [
        (AND, {"eta": 0.1, "epochs": 30}, (4, 2)),
        (([[-0.8, 0.9], [0.8, -0.4]], [-1, 1]), {"epochs": 1}, (1, 1)),
        ((IRIS.data[50:], IRIS.target[50:] == 2), {"epochs": 1000}, (365, 18)),
    ],
)
def test_rounding(data, options, location):
    report = check(with_sklearn.fit, *data, **options)
    assert (report.verdict, report.ok) == ("rounding", True)
    assert (report.epoch, report.row, report.margin) == (*location, 0)


def test_mlxtend():
    def fit(X, y, eta, epochs, seed=1):
        model = MlxtendPerceptron(eta, epochs, random_seed=seed)
        return model.fit(np.array(X), (np.array(y) > 0).astype(int)).w_, model.b_

    report = check(partial(fit, seed=None))
    assert (report.verdict, "default_rng(0)" in report.text) == ("inconclusive", True)
    report = check(fit)
    assert report.convention == Convention("negative", 2, order="shuffled", start="random")
    assert report.causes == [
        "tie-updates-negative-only",
        "doubled-step",
        "nonzero-start",
        "shuffled",
    ]

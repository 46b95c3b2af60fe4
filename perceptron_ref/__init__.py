"""The perceptron as an exact, proved, executable specification. Start with `spec.py`."""

lazy from perceptron_ref.bounds import (
    Inseparable,
    Separable,
    certify,
    gamma_squared,
    mistake_bound,
    radius_squared,
    verify,
)
lazy from perceptron_ref.convention import Convention
lazy from perceptron_ref.crosscheck.audit import audit
lazy from perceptron_ref.crosscheck.checker import assert_conforms, check
lazy from perceptron_ref.crosscheck.report import Counterexample, Report
lazy from perceptron_ref.formats.csv.reader import Table, read_csv
lazy from perceptron_ref.formats.svg import render_svg
lazy from perceptron_ref.model import Model
lazy from perceptron_ref.training import Run, Step, trace, train
lazy from perceptron_ref.variants import train_averaged, train_batch, train_trick

__version__ = "0.3.0"
__all__ = [
    "Convention",
    "Counterexample",
    "Inseparable",
    "Model",
    "Report",
    "Run",
    "Separable",
    "Step",
    "Table",
    "assert_conforms",
    "audit",
    "certify",
    "check",
    "gamma_squared",
    "mistake_bound",
    "radius_squared",
    "read_csv",
    "render_svg",
    "trace",
    "train",
    "train_averaged",
    "train_batch",
    "train_trick",
    "verify",
]

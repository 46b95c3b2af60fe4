"""Small data sets and functions that many tests share."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from threading import Timer

from perceptron_ref import Model, Run, spec

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests/fixtures"  # format version 1, from release 0.1.0; prices_* from 0.2.0
FOUR_POINTS = [[2, 1], [0, -1], [1, -1], [-1, 2]], [1, -1, -1, 1]
GATE = [[0, 0], [0, 1], [1, 0], [1, 1]]
AND = GATE, [-1, -1, -1, 1]
XOR = GATE, [-1, 1, 1, -1]

CLI = [sys.executable, "-m", "perceptron_ref"]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT)}
TIMEOUT = 60


@contextmanager
def start_process(command, **options):
    """Yield a process that is killed after the block, or after TIMEOUT. That ends any read."""
    with subprocess.Popen(command, env=ENVIRONMENT, **options) as process:
        timer = Timer(TIMEOUT, process.kill)
        timer.start()
        try:
            yield process
        finally:
            timer.cancel()
            process.kill()


def run_cli(*arguments, cwd=ROOT, **variables):
    command = [*CLI, *map(str, arguments)]
    result = subprocess.run(
        command,
        cwd=cwd,
        env=ENVIRONMENT | variables,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=TIMEOUT,
    )
    assert "Traceback" not in result.stderr
    return result


def wait_until(predicate, timeout=20):
    deadline = time.monotonic() + timeout
    while not predicate():
        assert time.monotonic() < deadline, f"the condition was false for {timeout} s"
        time.sleep(0.02)


def is_running(pid):
    command = ["ps", "-o", "stat=", "-p", str(pid)]
    return subprocess.run(command, capture_output=True, text=True).stdout[:1] not in {"", "Z"}


def run_specification(
    X, y, *, eta=1, max_epochs=1000, start=None, max_updates=None, is_averaged=False, rule=spec.step
):
    """Return what `train` must return, from `spec.train` on fractions."""
    start = start or Model([0] * len(X[0]), 0)
    data = [(Model(x, 0).w, 1 if label > 0 else -1) for x, label in zip(X, y, strict=True)]
    states, flags = [], []
    for w, b, updated in spec.train(rule, start.w, start.b, data, Fraction(eta), max_epochs):
        if sum(flags) == max_updates:
            break
        states.append([*w, b])
        flags.append(updated)
    if not states:
        return Run(start, 0, 0, False)
    *w, b = (
        [sum(column) / len(states) for column in zip(*states, strict=True)]
        if is_averaged
        else states[-1]
    )
    return Run(Model(w, b), sum(flags), -(-len(states) // len(X)), not any(flags[-len(X) :]))

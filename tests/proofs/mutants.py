"""Run the mutants of spec.py against the proofs, or those of the fast path against its tests.

The exit status is 1 if a mutant survives and `survivors.py` gives no reason for it.
"""

import argparse
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import monotonic

from perceptron_ref import spec
from perceptron_ref._solvers import packed_training
from tests.proofs import test_theorems
from tests.proofs.mutations import generate_mutants
from tests.proofs.source import read_source
from tests.proofs.survivors import explain_survivor
from tests.proofs.try_spec import DEFINITIONS, THEOREMS, find_failure

ROOT = Path(__file__).parents[2]
FAST_PATH_TESTS = "tests/properties/test_fast_path.py"
TIMEOUT_FACTOR = 3  # times the duration of the tests on the original module
MEMORY_LIMIT_BYTES = 2 << 30  # a mutant can allocate in an infinite loop
RUN_PYTEST = f"""
import resource, sys, pytest
resource.setrlimit(resource.RLIMIT_AS, ({MEMORY_LIMIT_BYTES}, {MEMORY_LIMIT_BYTES}))
sys.exit(pytest.main(["-x", "-q", "-p", "no:cacheprovider", "{FAST_PATH_TESTS}"]))
"""


def select_mutants(module, sample_size=None, seed=0, include_early_exits=True):
    mutants = generate_mutants(read_source(module.__file__))
    mutants = [mutant for mutant in mutants if include_early_exits or not mutant.is_early_exit]
    if sample_size is None:
        return mutants
    return Random(seed).sample(mutants, min(sample_size, len(mutants)))


def run_spec_mutant(mutant):
    """Return the cause of the mutant's failure, or None if it survives."""
    # For an equivalent mutant, the definitions confirm the equivalence; the rest would repeat.
    theorems = DEFINITIONS if explain_survivor(mutant) else THEOREMS
    error = find_failure(mutant.source, theorems=theorems)
    return error and type(error).__name__


def run_fast_path_tests(directory, source, timeout):
    (directory / Path(packed_training.__file__).relative_to(ROOT)).write_text(source, "utf-8")
    command = [sys.executable, "-B", "-c", RUN_PYTEST]
    try:
        process = subprocess.run(command, cwd=directory, capture_output=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        return "timeout"
    return "test failure" if process.returncode else None


def run_fast_path_mutant(directory, timeout, mutant):
    """Return the cause of the mutant's failure, or None if it survives."""
    if find_failure(mutant.source, packed_training, [test_theorems.test_16_no_lane_overflows]):
        return "theorem 16"
    return run_fast_path_tests(directory, mutant.source, timeout)


@contextmanager
def create_fast_path_runner():
    """Yield `run_fast_path_mutant` for a temporary copy of the project."""
    with TemporaryDirectory() as name:
        directory, ignore = Path(name), shutil.ignore_patterns("__pycache__")
        for package in ("perceptron_ref", "tests"):
            shutil.copytree(ROOT / package, directory / package, ignore=ignore)
        shutil.copy(ROOT / "pyproject.toml", directory)
        start_time = monotonic()
        if run_fast_path_tests(directory, read_source(packed_training.__file__), None):
            sys.exit(f"{FAST_PATH_TESTS} fails without a mutation")
        yield partial(run_fast_path_mutant, directory, TIMEOUT_FACTOR * (monotonic() - start_time))


def report_mutants(mutants, run_mutant):
    """Print each survivor and the totals. Return the exit status."""
    outcomes = Counter()
    for mutant in mutants:
        if cause := run_mutant(mutant):
            outcomes[f"killed ({cause})"] += 1
            continue
        reason = explain_survivor(mutant)
        outcomes["explained" if reason else "unexplained"] += 1
        print(f"line {mutant.line}, {mutant}\n    {reason or 'UNEXPLAINED'}", flush=True)
    print(f"{len(mutants)} mutants: {dict(outcomes)}")
    return int(outcomes["unexplained"] > 0 or not mutants)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fast-path", action="store_true", help="mutate packed_training.py")
    parser.add_argument("--sample", type=int, help="the number of mutants to run; default: all")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the sample")
    parser.add_argument(
        "--no-early-exits", action="store_true", help="omit the jumps under a rare condition"
    )
    options = parser.parse_args()
    module = packed_training if options.fast_path else spec
    if error := find_failure(read_source(module.__file__), module):
        sys.exit(f"the proofs fail without a mutation: {error}")
    mutants = select_mutants(module, options.sample, options.seed, not options.no_early_exits)
    if not options.fast_path:
        return report_mutants(mutants, run_spec_mutant)
    with create_fast_path_runner() as run_mutant:
        return report_mutants(mutants, run_mutant)


if __name__ == "__main__":
    sys.exit(main())

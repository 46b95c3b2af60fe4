"""Run the mutants of the proved functions against the proofs, or the fast path's against its tests.

The exit status is 1 if a mutant survives and `survivors.py` gives no reason for it.
"""

import argparse
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import monotonic
from unittest.mock import patch

from perceptron_ref._solvers import packed_training
from tests.proofs.harness import interpreter
from tests.proofs.harness.logic import explore_paths
from tests.proofs.harness.mutations import generate_mutants
from tests.proofs.harness.source import PROVED_FUNCTIONS, read_source
from tests.proofs.harness.survivors import explain_survivor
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


def list_proved_mutants():
    """Return each mutant of each proved function, with its module."""
    return [
        (module, mutant)
        for module, functions in PROVED_FUNCTIONS.items()
        for mutant in generate_mutants(read_source(module.__file__), functions)
    ]


def run_proofs(module, mutant):
    """Return the cause of the mutant's failure, or None if it survives."""
    theorems = list_relevant_theorems(module)
    if explain_survivor(mutant):  # the definitions confirm the equivalence; the rest would repeat
        theorems = [test for test in theorems if test in DEFINITIONS]
    error = find_failure(mutant.source, module, theorems)
    return error and type(error).__name__


@cache
def list_relevant_theorems(module):
    """Return the statements that interpret a function of the module, the definitions first."""
    relevant = []
    for test in THEOREMS:
        with patch.object(interpreter, "get_definition", wraps=interpreter.get_definition) as spy:
            explore_paths(test.statement)
        if any(call.args[0].__module__ == module.__name__ for call in spy.call_args_list):
            relevant.append(test)
    return relevant


def run_fast_path_tests(directory, source, timeout):
    (directory / Path(packed_training.__file__).relative_to(ROOT)).write_text(source, "utf-8")
    command = [sys.executable, "-B", "-c", RUN_PYTEST]
    try:
        process = subprocess.run(command, cwd=directory, capture_output=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        return "timeout"
    return "test failure" if process.returncode else None


def run_fast_path_mutant(directory, timeout, module, mutant):
    """Return the cause of the mutant's failure, or None if it survives."""
    if run_proofs(module, mutant):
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
    for module, mutant in mutants:
        if cause := run_mutant(module, mutant):
            outcomes[f"killed ({cause})"] += 1
            continue
        reason = explain_survivor(mutant)
        outcomes["explained" if reason else "unexplained"] += 1
        print(
            f"{module.__name__}, line {mutant.line}, {mutant}\n    {reason or 'UNEXPLAINED'}",
            flush=True,
        )
    print(f"{len(mutants)} mutants: {dict(outcomes)}")
    return int(outcomes["unexplained"] > 0 or not mutants)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fast-path", action="store_true", help="mutate packed_training.py")
    parser.add_argument("--module", help="only the module whose name ends with this")
    parser.add_argument("--sample", type=int, help="the number of mutants to run; default: all")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the sample")
    parser.add_argument(
        "--no-early-exits", action="store_true", help="omit the jumps under a rare condition"
    )
    options = parser.parse_args()
    if error := find_failure(read_source(packed_training.__file__), packed_training):
        sys.exit(f"the proofs fail without a mutation: {error}")
    mutants = list_proved_mutants()
    if options.fast_path:
        source = read_source(packed_training.__file__)
        mutants = [(packed_training, mutant) for mutant in generate_mutants(source)]
    mutants = [
        (module, mutant)
        for module, mutant in mutants
        if module.__name__.endswith(options.module or "")
        and not (options.no_early_exits and mutant.is_early_exit)
    ]
    if options.sample:
        mutants = Random(options.seed).sample(mutants, min(options.sample, len(mutants)))
    if not options.fast_path:
        return report_mutants(mutants, run_proofs)
    with create_fast_path_runner() as run_mutant:
        return report_mutants(mutants, run_mutant)


if __name__ == "__main__":
    sys.exit(main())

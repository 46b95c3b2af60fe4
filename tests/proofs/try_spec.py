"""`python -m tests.proofs.try_spec PATH` exits with 0 if the proofs pass with PATH as spec.py."""

import argparse
import sys

from perceptron_ref import spec
from tests.proofs import test_definitions, test_theorems
from tests.proofs.harness.logic import UnprovedError
from tests.proofs.harness.solvers import SOLVERS, prove_statement, solve_with_z3
from tests.proofs.harness.source import read_source, substitute_source


def list_theorems(module):
    return [test for test in vars(module).values() if hasattr(test, "statement")]


DEFINITIONS = list_theorems(test_definitions)
THEOREMS = DEFINITIONS + list_theorems(test_theorems)


def find_failure(source, module=spec, theorems=THEOREMS, solvers=(solve_with_z3,)):
    """Return the first exception from the proofs with `source` as `module`, or None."""
    try:
        with substitute_source(module, source):
            for test in theorems:
                prove_statement(test.statement, *solvers)
    except Exception as error:  # as under pytest, any exception is a failure
        return error
    return None


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", help="the replacement for perceptron_ref/spec.py")
    path = parser.parse_args(arguments).path
    try:
        source = read_source(path)
    except (OSError, UnicodeError, UnprovedError) as error:
        parser.error(f"cannot read {path}: {error}")
    if error := find_failure(source, solvers=SOLVERS.values()):
        print(f"Not proved: {type(error).__name__}: {error}")
        return 1
    print(f"Proved {len(THEOREMS)} statements with {' and '.join(SOLVERS)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())

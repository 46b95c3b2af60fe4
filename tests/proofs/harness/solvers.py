"""What counts as proved: no obligation has a counterexample, and no conclusion is vacuous."""

import re
from collections import defaultdict
from functools import cache

import cvc5
import z3

from tests.proofs.harness.logic import UnprovedError, explore_paths

TIMEOUT_MS = 10_000


class RefutedError(UnprovedError):
    """The negation of an obligation is satisfiable."""


def theorem(statement):
    """Return a test that proves `statement` with the solver that it is given."""

    def test(solver):
        prove_statement(statement, solver)

    test.statement = statement
    return test


def prove_statement(statement, solver, *other_solvers):
    obligations = explore_paths(statement)
    conclusions = defaultdict(list)
    for obligation in obligations:
        if obligation.must_be_reachable:
            conclusions[obligation.name].append(obligation.hypotheses)
        if obligation.goal == "true":  # decided by the interpreter: a type, or two constants
            continue
        script = format_script(*obligation.hypotheses, f"(not {obligation.goal})")
        answers = (solve(script) for solve in (solver, *other_solvers))
        if (answer := next((a for a in answers if a != "unsat"), None)) is not None:
            error_type = RefutedError if answer == "sat" else UnprovedError
            error = error_type(f"{statement.__name__}: {obligation.name}: solver returned {answer}")
            error.add_note(script)
            raise error
    if not conclusions:
        raise UnprovedError(f"{statement.__name__} reaches no conclusion")
    # Some paths are infeasible, but each conclusion must be reached on a feasible one.
    for name, paths in conclusions.items():
        if not any(solve_with_z3(format_script(*path)) == "sat" for path in paths):
            raise UnprovedError(f"{name}: the hypotheses are not shown to be satisfiable")


def format_script(*formulas):
    assertions = "\n".join(f"(assert {formula})" for formula in formulas)
    symbols = sorted(set(re.findall(r"\|[^|]*\|", assertions)))
    return "".join(f"(declare-const {symbol} Real)\n" for symbol in symbols) + assertions


@cache
def solve_with_z3(script):
    solver = z3.SolverFor("QF_NRA")
    solver.set(timeout=TIMEOUT_MS)
    solver.from_string(script)
    return str(solver.check())


@cache
def solve_with_cvc5(script):
    solver = cvc5.Solver(cvc5.TermManager())
    solver.setOption("tlimit-per", str(TIMEOUT_MS))
    solver.setLogic("QF_NRA")
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "obligation")
    while not (command := parser.nextCommand()).isNull():
        if "error" in (output := command.invoke(solver, parser.getSymbolManager())):
            raise UnprovedError(f"cvc5 rejected the script: {output}")
    return str(solver.checkSat()).split()[0]


SOLVERS = {"z3": solve_with_z3, "cvc5": solve_with_cvc5}

"""False statements and wrong code fail the proofs."""

from random import Random

import pytest

from perceptron_ref import convention, spec, variants
from perceptron_ref._internal import certificate_rules as rules
from perceptron_ref._solvers import integer_training, packed_training
from tests.proofs import test_definitions, test_theorems, try_spec
from tests.proofs.examples import declare_example
from tests.proofs.harness.interpreter import run_function
from tests.proofs.harness.logic import UnprovedError, assume, branch_on, conclude
from tests.proofs.harness.solvers import RefutedError, prove_statement, solve_with_z3
from tests.proofs.harness.source import read_source
from tests.proofs.harness.survivors import explain_survivor
from tests.proofs.harness.values import declare_number, declare_positives, declare_theta, split_bias
from tests.proofs.harness.wrong_specs import EDITS
from tests.proofs.lemmas import apply_lemma
from tests.proofs.mutants import list_proved_mutants, list_relevant_theorems, run_proofs

SPEC = read_source(spec.__file__)
EPOCH_LOOP = SPEC[SPEC.index("    for _ in range(max_epochs):") : SPEC.rindex("    return False")]
EPOCH_HEADER = EPOCH_LOOP.splitlines()[0]


def assert_edit_fails(module, old, new, message, theorems=try_spec.THEOREMS):
    source = read_source(module.__file__)
    assert source.count(old) == 1
    error = try_spec.find_failure(source.replace(old, new), module, theorems)
    assert isinstance(error, UnprovedError)
    assert message in str(error)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    return total", "        return total", "runs to its end"),
        ("    return total", "        if p == 5000: return total\n    return total", "to its end"),
        (
            EPOCH_HEADER,
            "    for epoch in range(max_epochs):\n        if epoch == 5000: return True",
            "test_train: converged",
        ),
        (EPOCH_LOOP, EPOCH_LOOP * 2, "the loop is not repeated"),
        ("y * score(w, b, x)", "score(y * w, b, y * x)", "got Vector"),
        ("range(max_epochs)", "range(max_epochs + 1)", "test_train"),
        ("Fraction(0)\n    for", "0\n    for", "changes the type of total"),
        ("    return total", "    return total + 0 * dot(u, v)", "call of <function dot"),
        ("    return w, b, False", "    return w, b, 0", "test_step: no update"),
        ("    return w, b, False", "    return w, (b or 0), False", "test_step: no update"),
        ("yield w, b, updated", "yield w, b, not clean", "one yield"),
        ("def score(", "@staticmethod\ndef score(", "no decorator"),
        ("max_epochs: int,", "max_epochs: int = 1,", "no decorator, default"),
        ("def score(", "dot = max\ndef score(", "module-level statement"),
        ("def score(", "def dot(u, v): return 0\ndef score(", "rebinds dot"),
        ("def score(", "type max = int\ndef score(", "'max' is not supported"),
        ("def score(", "def max(a, b): return a\ndef score(", "test_loss"),
        ("import Fraction", "import Decimal as Fraction", "module-level statement"),
        ("def train[X, Y]", "def train[X, Y, range]", "no closure"),
    ],
)
def test_wrong_spec_fails(old, new, message):
    assert_edit_fails(spec, old, new, message)


@pytest.mark.parametrize(
    ("module", "old", "new", "message"),
    [
        (variants, "eta / Fraction(mistakes)", "eta / mistakes", "can be a float"),
        (packed_training, "visits * radius_squared))", "radius_squared))", "lane"),
        (packed_training, "max_margin.bit_length() + 1", "max_margin.bit_length() + 2", "lane"),
        (packed_training, "else half - 1", "else half", "lane"),
        (integer_training, "visits * t - d", "visits * t + d", "sum of models"),
        (convention, "return margin < 0", "return margin < -1", "mistake"),
        (convention, '"positive" if y > 0', '"negative" if y > 0', "mistake"),
        (convention, "b + self.bias_scale * step_size", "b + step_size", "any_bias_scale"),
        (convention, "count = -int(", "__count = count = -int(", "two underscores"),
        (convention, "DEFAULT = Convention()", "Convention.update = max", "module-level"),
        (rules, "weight < 0", "weight < -1", "test_combine_rows"),
        (rules, " and total > 0", "", "convex"),
        (rules, "point) == 0", "point) <= 1", "sound and complete"),
        (rules, "Fraction(max(", "Fraction(min(", "R²"),
        (rules, "for z in rows), scale * scale)", "for z in rows) * 2, scale * scale)", "R²"),
        (rules, "for z in rows), scale)", "for z in rows), 2 * scale)", "least margin"),
        (rules, "in rows), scale)", "in rows), 14 if scale == 7 else scale)", "least margin"),
        (rules, ">= denominator * gamma", "> denominator * gamma", "sound and complete"),
        (rules, "radius_squared // gamma", "radius_squared / gamma", "sound and complete"),
        (rules, "        is_convex\n        and ", "        ", "test_proves_separable"),
        (rules, "(eta * eta * radius", "(eta * radius", "R²/γ²"),
        (rules, "def add_multiple(u: ", "def add_multiple(w: ", "must have the parameters"),
        (
            rules,
            "def combine_rows(",
            "add_multiple.__code__ = 0\ndef combine_rows(",
            "module-level",
        ),
    ],
    ids=lambda value: getattr(value, "__name__", None),
)
def test_wrong_code_in_other_modules_fails(module, old, new, message):
    assert_edit_fails(module, old, new, message, list_relevant_theorems(module))


def test_lane_offset_must_be_an_int():
    source = read_source(packed_training.__file__).replace(
        "return half if", "return Fraction(half) if"
    )
    source = source.replace("import sys\n", "import sys\nfrom fractions import Fraction\n")
    error = try_spec.find_failure(source, packed_training, list_relevant_theorems(packed_training))
    assert "test_lane_bits_and_offset: lane" in str(error)


def test_replaced_code_object_is_rejected(monkeypatch):
    code = rules.add_multiple.__code__
    monkeypatch.setattr(
        rules.add_multiple, "__code__", code.replace(co_consts=(*code.co_consts, 1))
    )
    with pytest.raises(UnprovedError, match="not that of its source"):
        test_definitions.test_add_scaled_is_a_linear_combination(solve_with_z3)


@pytest.mark.parametrize("name", EDITS)
def test_independently_written_wrong_spec_fails(name):
    source = SPEC
    for old, new in EDITS[name] if isinstance(EDITS[name], list) else [EDITS[name]]:
        assert old in source
        source = source.replace(old, new)
    assert isinstance(try_spec.find_failure(source), UnprovedError)


def test_sampled_mutants_are_killed_or_equivalent():
    sample = Random(0).sample(list_proved_mutants(), 150)
    sample = [(module, mutant) for module, mutant in sample if not explain_survivor(mutant)]
    assert len(sample) > 100
    assert [str(mutant) for module, mutant in sample if not run_proofs(module, mutant)] == []


@pytest.mark.parametrize(("comparison", "status"), [("<= 0:", 0), ("< 0:", 1)])
def test_try_spec_exit_status(comparison, status, tmp_path):
    path = tmp_path / "spec.py"
    path.write_text(SPEC.replace("<= 0:", comparison), encoding="utf-8")
    assert try_spec.main([str(path)]) == status


def claim_strict_mistake_bound():
    gamma, r2 = declare_positives("gamma r2")
    end = test_theorems.run_from_zero(test_theorems.declare_unit_theta(), gamma, r2)
    conclude("false claim", end.updates * gamma * gamma < r2)


def claim_one_update_corrects_its_example():
    theta, (x, y, _), [eta] = declare_theta("theta"), declare_example(), declare_positives("eta")
    w, b = run_function(spec.update, *split_bias(theta), x, y, eta)
    conclude("false claim", run_function(spec.margin, w, b, x, y) > 0)


def claim_equality_is_never_true():
    conclude("false claim", not branch_on(declare_number("a") == 3))


@pytest.mark.parametrize(
    "statement",
    [
        claim_strict_mistake_bound,
        claim_one_update_corrects_its_example,
        claim_equality_is_never_true,
    ],
)
def test_false_statement_is_refuted(statement, solver):
    with pytest.raises(RefutedError, match="false claim"):
        prove_statement(statement, solver)


def test_contradictory_hypotheses_prove_nothing():
    def statement():
        a = declare_number("a")
        assume(a > 0, a < 0)
        conclude("anything", a == 7)

    with pytest.raises(UnprovedError, match="satisfiable"):
        prove_statement(statement, solve_with_z3)


def test_statement_needs_a_conclusion():
    with pytest.raises(UnprovedError, match="no conclusion"):
        prove_statement(lambda: None, solve_with_z3)


def test_unknown_is_a_failure():
    with pytest.raises(UnprovedError, match="unknown"):
        test_theorems.test_1_margin_gain(lambda _: "unknown")


def test_lemma_must_be_true_and_applicable(solver):
    with pytest.raises(RefutedError):
        prove_statement(lambda: apply_lemma(lambda a: ([a >= 0], a > 0), 1), solver)
    with pytest.raises(RefutedError, match="premises"):
        prove_statement(
            lambda: apply_lemma(lambda a: ([a > 0], a >= 0), declare_number("a")), solver
        )

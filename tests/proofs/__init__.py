"""Machine-checked theorems about the functions that the package ships.

The statements:

- `test_definitions.py`: each function of the specification computes its definition
- `test_theorems.py`: theorems 1 to 17
- `examples.py`: the arbitrary examples and rules that they quantify over
- `lemmas.py`: the facts about real numbers that they apply, each proved where it is applied

The harness, which is trusted:

- `logic.py`: claims, execution paths and proof obligations
- `values.py`: typed symbolic numbers, vectors and row collections
- `operations.py`: the meaning of each supported operator and built-in function
- `interpreter.py`: symbolic execution of a function's syntax tree
- `loops.py`: Hoare's rule for a `for` loop of any length
- `training.py`: the loop invariants of `spec.train`
- `source.py`: the syntax tree of the function that Python binds
- `solvers.py`: what counts as proved

The tests of the harness:

- `test_interpreter.py`: it agrees with CPython on the programs of `programs.py`
- `test_soundness.py`: false statements and wrong code fail
- `mutants.py`: each mutant from `mutations.py` fails, or is listed in `survivors.py`
- `try_spec.py`: run the proofs on a replacement for `spec.py`
"""

"""Machine-checked theorems about the functions that the package ships.

- `test_theorems.py`: theorems 1 to 17
- `test_definitions.py`: each proved function computes its definition, and so nothing else
- `examples.py`: the arbitrary examples, data and rules that they quantify over
- `lemmas.py`: the facts about real numbers that they apply, each proved where it is applied
- `try_spec.py`, `mutants.py`: commands that run the proofs on changed code
- `harness/`: the interpreter and the solvers, with their own tests
"""

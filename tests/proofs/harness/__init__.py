"""The trusted code that turns a theorem into solver queries.

- `logic.py`: claims, execution paths and proof obligations
- `values.py`: typed symbolic numbers, vectors and row collections
- `operations.py`: the meaning of each supported operator and built-in function
- `interpreter.py`: symbolic execution of a function's syntax tree
- `loops.py`: Hoare's rule for a `for` loop of any length
- `training.py`: the loop invariants of `spec.train`
- `source.py`: the proved functions, and the syntax tree that Python binds for each
- `solvers.py`: what counts as proved

Its tests:

- `test_interpreter.py`: it agrees with CPython on the programs of `programs.py`
- `test_soundness.py`: false statements, `wrong_specs.py` and other wrong code fail
- `mutations.py`: each mutant fails, or is listed in `survivors.py`
"""

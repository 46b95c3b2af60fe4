"""Every fault under every convention, and correct code under generated conventions.

`python -m tests.crosscheck.matrix [RUN_COUNT]` runs all of it. The tests run a seeded sample.
"""

import sys
from random import Random

from perceptron_ref import Convention, check
from tests.crosscheck.subjects import injected_faults
from tests.crosscheck.subjects.loops import FAULTS, build_fit, generate_convention

CONVENTIONS = [
    Convention(),
    Convention(tie_rule="negative", step_scale=2),
    Convention(bias_scale=0.5, fixed_eta=1),
    Convention(averaging="all-epochs"),
    Convention(order="shuffled"),
    Convention(start="random"),
    Convention(order="shuffled", start="random"),
    Convention(order="shuffled", fixed_eta=0.1),
    Convention(order="shuffled", averaging="all-epochs"),
    Convention(start="random", fixed_eta=0.01),
    Convention(start="random", order="shuffled", averaging="all-epochs"),
    Convention(fixed_eta=0.1, epochs=10),
    Convention(start="random", fixed_eta=1, epochs=100),
    Convention(order="shuffled", start="random", fixed_eta=0.1, epochs=10),
]
FAULT_NAMES = [*FAULTS, *injected_faults.FAULTS]
# These faults have no effect on a run of at most this many epochs.
UNAFFECTED_EPOCHS = {
    "eta halves after epoch 50": 50,
    "stops at 50 epochs": 50,
    "stop_after_50_epochs_without_improvement": 50,
    "row_skipped_after_127_updates": 127,
    "step_halved_after_300_epochs": 300,
    "epochs_limited_to_512": 512,
}
# A known miss: the fault acts only in the last two epochs, and a random order accepts its results.
UNDETECTED = "row_skipped_after_8_correct_visits", CONVENTIONS[-1]
MATRIX = [
    (name, convention)
    for convention in CONVENTIONS
    for name in FAULT_NAMES
    if convention.epochs == "argument" or convention.epochs > UNAFFECTED_EPOCHS.get(name, 0)
    if (name, convention) != UNDETECTED
]


def build_faulty_fit(name, convention):
    if name in FAULTS:
        return FAULTS[name][1](convention)
    fields = {
        field: float(value) if hasattr(value, "denominator") else value
        for field, value in convention.get_differences().items()
    }
    fields.pop("epochs", None)
    fit = injected_faults.build_fit(name, seed=1, **fields)
    if convention.epochs == "argument":
        return fit
    return lambda X, y, eta, _: fit(X, y, eta, convention.epochs)


def main(run_count):
    failures = [
        f"false pass: {name} under {convention}"
        for name, convention in MATRIX
        if check(build_faulty_fit(name, convention), convention=convention).ok
    ]
    print(
        f"{len(MATRIX)} pairs of {len(FAULT_NAMES)} faults and {len(CONVENTIONS)} conventions",
        *failures,
        sep="\n",
        flush=True,
    )
    rng = Random(1)
    conventions = CONVENTIONS[4:7] + [generate_convention(rng) for _ in range(47)]
    for seed in range(run_count):
        convention = conventions[seed * len(conventions) // run_count]
        fit = build_fit(convention, seed=seed, start_size=rng.choice([0.01, 1]))
        if not check(fit, convention=convention).ok:
            failures.append(f"false alarm: seed {seed} under {convention}")
            print(failures[-1], flush=True)
    print(f"{run_count} correct runs")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 1000))

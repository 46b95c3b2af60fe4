"""Time each feature beside a baseline. Speed is the baseline's time over the package's."""

import argparse
import subprocess
import time
from collections import deque
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import numpy as np

import perceptron_ref as ref
from perceptron_ref.crosscheck.verdict.baseline import list_outcomes
from perceptron_ref.formats.text_format import format_convention
from tests.benchmarks.baselines import solve_linear_program, train_fraction_loop, train_scikit_learn
from tests.benchmarks.data import generate_gaussian, load_cancer, load_digit, load_iris
from tests.cli.test_check_command import OPTIONS, write_class
from tests.crosscheck.subjects.loops import FAULTS, build_fit
from tests.support import CLI, ENVIRONMENT

LONG_RUN_EPOCHS = 300_000
SECONDS_PER_ROW = 3


def compare_timings(name, *jobs):
    """Run a baseline and then its candidates in turn, and compare their best times."""
    times, deadline = [[] for _ in jobs], time.perf_counter() + SECONDS_PER_ROW
    while len(times[0]) < 15 and time.perf_counter() < deadline:
        for job, record in zip(jobs, times, strict=True):
            start_time = time.perf_counter()
            job()
            record.append(time.perf_counter() - start_time)
    baseline, *candidates = map(min, times)
    cells = "".join(f"{seconds:9.4f} s {baseline / seconds:7.3g}×" for seconds in candidates)
    print(f"  {name:58}{baseline:9.4f} s{cells}", flush=True)
    return baseline / candidates[0] if candidates else None


def build_command(*words):
    command = [*CLI, *map(str, words)]
    return partial(
        subprocess.run, command, cwd=directory, env=ENVIRONMENT, stdout=subprocess.DEVNULL
    )


def save_csv(X, y):
    path = directory / "data.csv"
    rows = (",".join(map(repr, [*x, int(label)])) for x, label in zip(X.tolist(), y, strict=True))
    path.write_text("\n".join(rows))
    return path


def compare_train(name, data, max_epochs, baseline, convention=None):
    candidate = partial(ref.train, *data, max_epochs=max_epochs, convention=convention)
    epochs, flags = (
        candidate().epochs,
        ["--convention", format_convention(convention)] if convention else [],
    )
    command = build_command("train", save_csv(*data), "--max-epochs", max_epochs, *flags)
    name = f"{name}, {epochs:,} epochs {' '.join(flags[1:])}"
    return compare_timings(name, partial(baseline, *data, epochs), candidate, command)


def measure_compiled():
    """train, against scikit-learn's Perceptron"""
    runs = [
        ("digits 3", load_digit(3), LONG_RUN_EPOCHS),
        ("digits 1", load_digit(1), LONG_RUN_EPOCHS),
    ]
    runs += [("iris", load_iris(), 1000), *((name, data, LONG_RUN_EPOCHS) for name, data in files)]
    speeds = [compare_train(*run, train_scikit_learn) for run in runs]
    print(f"  geometric mean of those: {geometric_mean(speeds):.2f}×")
    compare_train("breast cancer", load_cancer(), 1000, train_scikit_learn)
    compare_train("10,000 × 20", generate_gaussian(10_000, 20), 353, train_scikit_learn)
    compare_train(
        "noisy 3,000 × 15", generate_gaussian(3000, 15, noise=0.1), 300, train_scikit_learn
    )
    compare_train("digits 0", load_digit(0), 1000, train_scikit_learn)


def measure_fractions():
    """train, its variants and trace, against a plain Fraction loop"""
    iris, noisy = load_iris(), generate_gaussian(1000, 15, noise=0.1)
    doubles = generate_gaussian(1000, 20, decimals=None, noise=0.02)
    for name, data in [
        ("iris", iris),
        ("noisy 1,000 × 15", noisy),
        ("doubles 1,000 × 20", doubles),
        *files,
    ]:
        compare_train(name, data, 100, train_fraction_loop)
    for name, data, epochs in ("iris", iris, 100), ("noisy 1,000 × 15", noisy, 30):
        for fields in {"order": "shuffled"}, {"bias_scale": 0}, {"averaging": "all-epochs"}:
            compare_train(name, data, epochs, train_fraction_loop, ref.Convention(**fields))
        baseline = partial(train_fraction_loop, *data, epochs)
        for variant in ref.train_trick, ref.train_batch:
            compare_timings(
                f"{name}, {variant.__name__}", baseline, partial(variant, *data, max_epochs=epochs)
            )
        steps = partial(ref.trace, *data, max_epochs=epochs)
        command = build_command("train", save_csv(*data), "--max-epochs", epochs, "--trace")
        compare_timings(f"{name}, trace", baseline, lambda steps=steps: deque(steps(), 0), command)


def measure_predict():
    """predict_rows, count_errors and the predict command, against Model.predict for each row"""
    X, y = generate_gaussian(20_000, 20)
    model, path = ref.train(X, y, max_epochs=1).model, save_csv(X, y)
    with (directory / "model.json").open("w") as file:
        build_command("train", path, "--max-epochs", 1, "--json")(stdout=file)
    command = build_command("predict", "model.json", path)
    for name, candidate in (
        ("predict_rows", partial(model.predict_rows, X)),
        ("count_errors", partial(model.count_errors, X, y)),
    ):
        compare_timings(
            f"20,000 × 20, {name}", lambda: list(map(model.predict, X)), candidate, command
        )


def measure_certify():
    """certify, against SciPy's linprog"""

    def compare_certify(name, data):
        command = build_command("certify", save_csv(*data))
        return compare_timings(
            name, partial(solve_linear_program, *data), partial(ref.certify, *data), command
        )

    sets = [("breast cancer", load_cancer()), *((f"digits {k}", load_digit(k)) for k in (1, 3, 8))]
    sets += [("10,000 × 20", generate_gaussian(10_000, 20)), *files]
    print(
        f"  geometric mean of those: {geometric_mean(compare_certify(*pair) for pair in sets):.2f}×"
    )
    compare_certify("1,000 × 200", generate_gaussian(1000, 200))


def measure_check():
    """check of pure-Python loops, in seconds, with no cached expectations"""
    shuffled = ref.Convention(order="shuffled")
    student = ref.Convention(order="shuffled", start="random", fixed_eta=0.1, epochs=10)
    subjects = {
        "correct": build_fit(),
        "shuffled": build_fit(shuffled),
        "shuffled, random start": build_fit(ref.Convention(order="shuffled", start="random")),
        "random start, with a fault": FAULTS["score omits b"][1](ref.Convention(start="random")),
        "all of those, fixed eta, 10 epochs, with a fault": FAULTS["score omits b"][1](student),
        "a known fault": FAULTS["w is overwritten"][1](),
        "an unknown fault": FAULTS["weight decay"][1](),
        "shuffled, with a fault": FAULTS["only the first 10 rows"][1](shuffled),
    }
    for name, fit in subjects.items():
        compare_timings(name, lambda fit=fit: (list_outcomes.cache_clear(), ref.check(fit)))
    compare_timings("the command, on mine.py", build_command("check", "docs.examples.mine:fit"))
    compare_timings(
        "the command, on 30 submissions",
        build_command("check", *write_class(directory, 30), *OPTIONS),
    )


def measure_audit():
    """audit of a float log, against the plain Fraction loop that it checks"""
    X, y = generate_gaussian(1000, 15, noise=0.1)
    log = [
        (s.row, list(map(float, s.model.w)), float(s.model.b))
        for s in ref.trace(X, y, max_epochs=3)
    ]
    baseline = partial(train_fraction_loop, X, y, 3)
    compare_timings("noisy 1,000 × 15, 3 epochs", baseline, partial(ref.audit, X, y, log))


def measure_growth():
    """the train command for 100 epochs: seconds, and peak memory over the file's size"""
    for row_count in 10_000, 100_000:
        path = save_csv(*generate_gaussian(row_count, 20, decimals=6, noise=0.02))
        start_time = time.perf_counter()
        command = [*CLI, "train", path, "--max-epochs", "100"]
        with subprocess.Popen(
            command, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True
        ) as process:
            status_path, peak_kilobytes = Path(f"/proc/{process.pid}/status"), 0
            while process.poll() is None:  # ru_maxrss would include this process's own memory
                fields = status_path.read_text().partition("VmHWM:")[2].split()
                peak_kilobytes = int(fields[0]) if fields else peak_kilobytes
                time.sleep(0.02)
        seconds = time.perf_counter() - start_time
        ratio = 1024 * peak_kilobytes / path.stat().st_size
        print(f"  {row_count:,} × 20: {seconds:.2f} s, {peak_kilobytes >> 10} MB, {ratio:.1f}×")


SECTIONS = {
    name.removeprefix("measure_"): f
    for name, f in globals().copy().items()
    if name.startswith("measure_")
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="nox -s bench --", description=__doc__)
    parser.add_argument("files", nargs="*", metavar="FILE[=POSITIVE]", help="further CSV files")
    parser.add_argument("--only", action="append", choices=SECTIONS)
    options, files = parser.parse_args(), []
    for argument in options.files:
        file_path, _, positive = argument.partition("=")
        table = ref.read_csv(file_path, positive=positive or None)
        files.append((Path(file_path).stem, (np.array(table.X, float), np.array(table.y) > 0)))
    print("Columns: the baseline's time; the library's time and speed; the command's.")
    with TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        for section in options.only or SECTIONS:
            print(SECTIONS[section].__doc__)
            SECTIONS[section]()

"""The commands that work on a data file: train, predict, certify and verify."""

import argparse
import shlex
import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from perceptron_ref import training
from perceptron_ref._internal.text import escape_text, format_count
from perceptron_ref._internal.validation import Dataset
from perceptron_ref.cli.arguments import get_csv_options, list_csv_flags
from perceptron_ref.cli.terminal import ExitStatus, show_progress
from perceptron_ref.formats import text_format
from perceptron_ref.formats.csv.cells import format_lines
from perceptron_ref.formats.csv.options import Schema
from perceptron_ref.formats.csv.reader import Table, read_features, read_table
from perceptron_ref.formats.text_format import parse_convention
from perceptron_ref.model import count_errors, predict_signs
from perceptron_ref.training import Step, TrainingOptions, trace_dataset, train_dataset
lazy from perceptron_ref import bounds
lazy from perceptron_ref.formats import json_format, svg


def load_table(
    options: argparse.Namespace, *, is_quiet: bool, stored: Schema | None = None
) -> Table:
    """Read the file, and unless `is_quiet` say what was read."""
    with show_progress(lambda: "reading"):
        table = read_table(options.file, replace(get_csv_options(options), stored=stored))
    if vars(options).get("svg"):
        svg.validate_drawable(table.data)
        if Path(options.svg).exists() and Path(options.svg).samefile(options.file):
            raise ValueError(f"--svg would overwrite the data file {options.file}")
    if not is_quiet:
        print(text_format.format_table_summary(table))
    return table


def run_train(options: argparse.Namespace) -> int:
    """Train, and report the errors on the training rows and the held-out rows."""
    convention = parse_convention(options.convention or "")
    table = load_table(options, is_quiet=options.json)
    row_count = len(table.lines)
    test_count = options.test_last or 0
    if options.test_last is not None and not 0 < test_count < row_count:
        raise ValueError(f"--test-last must be from 1 to {row_count - 1}, got {test_count}")
    dataset = table.data.select_rows(range(row_count - test_count))
    parts = {"errors": dataset}
    if test_count:
        if len(set(dataset.signs)) == 1:
            raise ValueError(f"--test-last {test_count} leaves one class to train on")
        parts["test_errors"] = table.data.select_rows(range(row_count - test_count, row_count))
    eta = 1 if options.eta is None else options.eta
    settings = training.validate_options(
        dataset, eta, options.max_epochs, None, convention, options.seed, options.max_updates
    )
    prints_steps = options.trace and not options.json
    if prints_steps and convention.has_random_order:  # it cannot cycle, so the steps stream at once
        _print_trace(dataset, settings, table.lines, None)
    epochs = [0]
    with show_progress(lambda: f"epoch {epochs[-1]:,} of {settings.max_epochs:,}"):
        run = train_dataset(dataset, settings, epochs.append)
    cycle = None
    if prints_steps and not convention.has_random_order:
        cycle = _print_trace(dataset, settings, table.lines, run.cycle_length)
    if options.svg:
        Path(options.svg).write_text(svg.render_dataset(dataset, run), encoding="utf-8")

    majority = 1 if sum(dataset.signs) >= 0 else -1
    counts = {key: count_errors(run.model, part) for key, part in parts.items()}
    counts |= {f"majority_{key}": part.signs.count(-majority) for key, part in parts.items()}
    if options.json:
        counts |= {"test_rows": test_count} if test_count else {}
        steps = trace_dataset(dataset, settings) if options.trace else None
        sys.stdout.writelines(json_format.stream_run(run, table, counts, steps))
        return ExitStatus.OK
    if cycle and run.epochs >= cycle.stop:
        print(text_format.format_cycle(cycle, run.epochs))
    print(text_format.format_run(run))
    label = escape_text(table.positive if majority > 0 else table.negative)
    for key, noun in zip(parts, ["training row", "test row"], strict=False):
        errors = f"{counts[key]:,} of {format_count(len(parts[key].rows), noun)}"
        print(f"Errors: {errors}; always predicting {label} gives {counts[f'majority_{key}']:,}.")
    if not run.converged:
        command = ["python -m perceptron_ref certify", shlex.quote(options.file)]
        print(text_format.format_advice(run, convention))
        print(" ", escape_text(" ".join(command + list_csv_flags(options))))
    return ExitStatus.OK


def _print_trace(
    dataset: Dataset, settings: TrainingOptions, lines: list[int], cycle_length: int | None
) -> range | None:
    """Print the steps up to the end of the first cycle. Return the epochs of that cycle."""
    cycle = None

    def generate_steps() -> Iterator[Step]:
        nonlocal cycle
        start = train_dataset(dataset, replace(settings, max_epochs=0)).model
        models = deque([start], maxlen=(cycle_length or 0) + 1)  # at the ends of the last epochs
        for epoch, steps in groupby(trace_dataset(dataset, settings), lambda step: step.epoch):
            if cycle_length and epoch > cycle_length and models[0] == models[-1]:
                cycle = range(epoch - cycle_length, epoch)
                return
            for step in steps:
                yield step
            models.append(step.model)

    for line in text_format.format_steps(dataset, generate_steps(), "line", lines):
        print(line)
    return cycle


def run_predict(options: argparse.Namespace) -> int:
    """Print one label a line."""
    model, schema, labels, _ = json_format.read_model(options.result)
    dataset, skipped_lines = read_features(options.file, get_csv_options(options), schema)
    if skipped_lines:
        print(f"No example, so no label, for {format_lines(skipped_lines)}.", file=sys.stderr)
    labels = list(map(escape_text, labels or ["-1", "1"]))
    print("\n".join(labels[sign > 0] for sign in predict_signs(model, dataset)))
    return ExitStatus.OK


def run_certify(options: argparse.Namespace) -> int:
    """Print a certificate."""
    table = load_table(options, is_quiet=options.json)
    sizes = [0]
    with show_progress(lambda: f"iteration {len(sizes):,}, with {sizes[-1]:,} supporting rows"):
        certificate = bounds.certify_dataset(table.data, sizes.append)
    if options.svg:
        Path(options.svg).write_text(svg.render_dataset(table.data, certificate), encoding="utf-8")
    print((json_format if options.json else text_format).format_certificate(certificate, table))
    return ExitStatus.OK


def run_verify(options: argparse.Namespace) -> int:
    """Check a stored certificate. The file is read as it was for `certify`, unless flags differ."""
    certificate, schema, labels, row_count = json_format.read_certificate(options.result)
    if options.header is None:
        options.header = schema.header
    if labels and options.positive is None:
        options.positive = labels[1]
    table = load_table(options, is_quiet=False, stored=schema)
    claim = "separable" if isinstance(certificate, bounds.Separable) else "inseparable"
    if bounds.verify_certificate(certificate, table.data):
        print(f"Valid: the data is {claim}, as the certificate states.")
        return ExitStatus.OK
    cause = "its numbers do not hold on these rows"
    if (row_count, len(schema.feature_columns)) != (len(table.lines), table.data.feature_count):
        cause = (
            f"it is for {row_count} rows of {len(schema.feature_columns)} features, unlike the file"
        )
    print(f"NOT valid: the certificate states that the data is {claim}, but {cause}.")
    return ExitStatus.FAILED

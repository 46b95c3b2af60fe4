"""The commands for other implementations: check and vectors."""

import argparse
import csv
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
lazy from multiprocessing.pool import ThreadPool

from perceptron_ref._internal.text import escape_text
from perceptron_ref.cli.arguments import list_csv_flags
from perceptron_ref.cli.terminal import ExitStatus, show_progress
from perceptron_ref.crosscheck.cases import vectors_json
from perceptron_ref.formats.text_format import align_columns, parse_convention
lazy from perceptron_ref.cli.data_commands import load_table
lazy from perceptron_ref.crosscheck.checker import check_runner, validate_options
lazy from perceptron_ref.crosscheck.report import Report
lazy from perceptron_ref.crosscheck.subject.loading import SUFFIXES
lazy from perceptron_ref.crosscheck.subject.runners import Runner, create_runner
lazy from perceptron_ref.crosscheck.verdict.user_data import validate_user_data
lazy from perceptron_ref.formats.json_format import FORMAT_VERSION, format_json

CSV_HEADER = "target", "ok", "verdict", "causes", "stage", "summary"
STOP_SIGNALS = [s for s in signal.Signals if s.name in {"SIGINT", "SIGTERM", "SIGHUP"}]


def run_vectors(_: argparse.Namespace) -> int:
    """Print the conformance vectors."""
    print(vectors_json())
    return ExitStatus.OK


def run_check(options: argparse.Namespace) -> int:
    """Check each target, in a process of its own."""
    _validate_flags(options)
    convention = None if options.convention is None else parse_convention(options.convention)
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _handle_stop_signal)
    data = None
    if options.file is not None:
        table = load_table(options, is_quiet=options.json or options.csv)
        data = validate_user_data(table.data, options.eta, options.epochs, table.lines)
    targets = [name for target in options.targets for name in _expand_directory(target)]
    settings = options.adapter, options.timeout, options.protocol
    runners = [create_runner(target, *settings) for target in targets or [options.program]]
    finished: list[Runner] = []

    def check_target(runner: Runner) -> Report:
        with closing(runner):
            report = check_runner(runner, check_options)
        finished.append(runner)
        return report

    def get_status() -> str:
        call_count = sum(runner.call_count for runner in runners)
        return f"checked {len(finished)} of {len(runners)}, with {call_count:,} calls"

    with ExitStack() as stack, show_progress(get_status):
        solution = None
        if options.reference:
            solution = stack.enter_context(closing(create_runner(options.reference, *settings)))
        check_options = validate_options(options.allow, convention, solution, data)
        # One thread more than the cores, so that a target that hangs idles no core.
        pool = stack.enter_context(ThreadPool((os.process_cpu_count() or 1) + 1))
        reports = pool.map(check_target, runners, chunksize=1)
    _print_reports(options, targets or [" ".join(options.program)], reports)
    return _get_exit_status(reports)


def _expand_directory(target: str) -> list[str]:
    """Return a target for each script and notebook in "DIRECTORY/:NAME"."""
    source, _, name = target.rpartition(":")
    if not source.endswith(("/", os.sep)):
        return [target]
    names = sorted(p.name for p in Path(source).iterdir() if p.suffix in SUFFIXES and p.is_file())
    # Archives from macOS have a hidden file beside each real one.
    targets = [f"{source}{file}:{name}" for file in names if not file.startswith(".")]
    if not targets:
        raise ValueError(f"{source} has no .py or .ipynb file")
    return targets


def _handle_stop_signal(*_: object) -> None:
    """Exit in order, so that the targets are stopped too. A second signal would interrupt that."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _validate_flags(options: argparse.Namespace) -> None:
    if bool(options.targets) == bool(options.program):
        raise ValueError("give either targets of the form FILE.py:NAME, or a program after --")
    if bad_targets := [target for target in options.targets if ":" not in target]:
        raise ValueError(
            f"{bad_targets[0]!r} lacks :NAME. Give MODULE:NAME, FILE.py:NAME or DIRECTORY/:NAME, "
            "or a program after --"
        )
    data_flags = [f"--{name}" for name in ("eta", "epochs") if vars(options)[name] is not None]
    if options.file is None and (flags := data_flags + list_csv_flags(options)):
        raise ValueError(f"{flags[0].split()[0]} needs --data")
    if options.json and options.csv:
        raise ValueError("give at most one of --json and --csv")
    if options.targets and options.protocol != "json":
        raise ValueError("--protocol needs a program after --")


def _print_reports(
    options: argparse.Namespace, targets: Sequence[str], reports: Sequence[Report]
) -> None:
    rows = [
        [escape_text(t), str(r.ok).lower(), r.verdict, " ".join(r.causes), r.stage or "", r.summary]
        for t, r in zip(targets, reports, strict=True)
    ]
    if options.json:
        for target, report in zip(targets, reports, strict=True):
            print(format_json({"version": FORMAT_VERSION, "target": target} | vars(report)))
    elif options.csv:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows([CSV_HEADER, *(map(_escape_formula, row) for row in rows)])
    elif len(reports) == 1:
        print(reports[0])
    else:
        print("\n".join(align_columns([CSV_HEADER, *rows])))


def _escape_formula(cell: str) -> str:
    """A spreadsheet evaluates a cell that starts with one of these characters."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _get_exit_status(reports: Sequence[Report]) -> ExitStatus:
    verdicts = {report.verdict for report in reports if not report.ok}
    if verdicts == {"error"} and len(reports) == 1:
        return ExitStatus.BAD_INPUT
    if verdicts == {"inconclusive"}:
        return ExitStatus.INCONCLUSIVE
    return ExitStatus.FAILED if verdicts else ExitStatus.OK

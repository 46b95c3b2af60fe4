"""The commands and their options."""

import argparse
from typing import Any
lazy import shlex

from perceptron_ref import __version__
lazy from perceptron_ref.formats.csv.options import CsvOptions

COMMANDS = frozendict(
    train="Train on a CSV file, exactly.",
    predict="Print the label that a stored model predicts for each row.",
    certify="Find the best separator of a CSV file, or prove that there is none.",
    verify="Check a stored certificate against a CSV file.",
    check="Say what differs in other implementations, and why.",
    vectors="Print the conformance vectors as JSON.",
)
MAX_COUNT_DIGITS = 100
READERS = "train predict certify verify check"

# The commands that take it, its name, its placeholder (None for a switch), and its help.
OPTIONS = [
    ("predict", "result", "MODEL.json", "the output of train --json"),
    ("verify", "result", "CERTIFICATE.json", "the output of certify --json"),
    ("train predict certify verify", "file", "FILE", "a CSV file, one example a line"),
    ("check", "targets", "TARGET", "FILE.py:NAME, FILE.ipynb:NAME, DIRECTORY/:NAME or MODULE:NAME"),
    ("check", "--allow", "CAUSE", "accept this cause; may be repeated"),
    ("train check", "--convention", "KEY=VALUE,...", "such as tie_rule=negative,order=shuffled"),
    ("check", "--reference", "TARGET", "require the results of this function"),
    ("check", "--adapter", "TARGET", "adapter(function, X, y, eta, epochs) -> (w, b), for each"),
    ("check", "--protocol", "NAME", "of COMMAND: json (default) or plain"),
    ("check", "--timeout", "SECONDS", "for each call or COMMAND (default: by size)"),
    ("check", "--data", "FILE", "also compare on this CSV file"),
    ("check", "--epochs", "N", "with --data (default: 100)"),
    ("train check", "--eta", "E", "the learning rate, as 0.1 or 1/3 (default: 1)"),
    ("train", "--max-epochs", "N", "stop after N epochs (default: 1000)"),
    ("train", "--max-updates", "N", "stop after N updates"),
    ("train", "--seed", "N", "for a random order or start (default: 0)"),
    ("train", "--test-last", "N", "hold out the last N rows, and count errors on them"),
    ("train", "--trace", None, "print every step"),
    ("train certify", "--svg", "OUT", "write an SVG plot, for one or two features"),
    ("train certify check", "--json", None, "print JSON, for programs"),
    ("check", "--csv", None, "print one CSV row for each target"),
    (READERS, "--label", "COLUMN", "the label column, by name or by number from 1"),
    (READERS, "--positive", "VALUE", "the positive class, unless -1/1, 0/1 or true/false"),
    (READERS, "--ignore", "COLUMN,...", "omit these columns"),
    (READERS, "--keep", "COLUMN,...", "make features of columns that look like identifiers"),
    (READERS, "--header", None, "whether the file has a header (default: decided from the file)"),
]


def parse_arguments(arguments: list[str]) -> argparse.Namespace:
    """Parse a command line. For `check`, the words after -- are `program`."""
    program: list[str] = []
    if arguments[:1] == ["check"] and "--" in arguments:
        index = arguments.index("--")
        program = arguments[index + 1 :]
        arguments = arguments[:index]
    return _build_parser().parse_args(arguments, argparse.Namespace(program=program))


def _parse_count(text: str) -> int:
    if not text.isdecimal() or len(text) > MAX_COUNT_DIGITS:
        raise argparse.ArgumentTypeError(f"expected an integer of at least 0, got {text!r}")
    return int(text)


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="perceptron-ref",
        description="The perceptron in exact arithmetic.",
        epilog="Exit status: 0 done or passed; 1 failed; 2 bad usage, bad input, or a single "
        "target that did not run; 3 inconclusive.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND", dest="name")
    parsers = {n: subparsers.add_parser(n, help=t, description=t) for n, t in COMMANDS.items()}
    parsers["check"].usage = "%(prog)s [options] (TARGET... | -- COMMAND...)"
    parsers["check"].epilog = "NAME is a class with fit or train, or a function."
    extras: dict[str, dict[str, Any]] = {
        **{flag: {"action": "append", "default": []} for flag in ("--allow", "--ignore", "--keep")},
        "targets": {"nargs": "*"},
        "--protocol": {"choices": ["json", "plain"], "default": "json"},
        "--timeout": {"type": float},
        "--data": {"dest": "file"},
        "--max-epochs": {"default": 1000},
        "--header": {"action": argparse.BooleanOptionalAction},
    }
    for commands, flag, metavar, text in OPTIONS:
        settings: dict[str, Any] = {"metavar": metavar} if metavar else {"action": "store_true"}
        settings |= {"type": _parse_count} if metavar == "N" else {}
        for command in commands.split():
            parsers[command].add_argument(flag, help=text, **settings | extras.get(flag, {}))
    return parser


def format_flag(name: str, value: object = None) -> str:
    """Return the flag that corresponds to a keyword of `read_csv`."""
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    if value is None:
        return f"--{name}"
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    return f"--{name}{'=' if text.startswith('-') else ' '}{shlex.quote(text)}"


def get_csv_options(options: argparse.Namespace) -> CsvOptions:
    """Return the options for reading the file."""
    ignore = [key for item in options.ignore for key in item.split(",")]
    keep = [key for item in options.keep for key in item.split(",")]
    return CsvOptions(options.label, options.positive, ignore, keep, options.header, format_flag)


def list_csv_flags(options: argparse.Namespace) -> list[str]:
    """Return the flags for reading the file, as they were given."""
    names = "label", "positive", "ignore", "keep", "header"
    return [format_flag(n, vars(options)[n]) for n in names if vars(options)[n] not in (None, [])]

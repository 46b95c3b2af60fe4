"""The command line: arguments, files, progress and exit status."""

import io
import os
import sys
from collections.abc import Sequence

from perceptron_ref.cli.arguments import parse_arguments
from perceptron_ref.cli.terminal import ExitStatus
lazy from perceptron_ref._internal.text import escape_text
lazy from perceptron_ref.cli import check_command, data_commands


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # for a terminal without Unicode
    options = parse_arguments(list(sys.argv[1:] if arguments is None else arguments))
    try:
        module = check_command if options.name in {"check", "vectors"} else data_commands
        status: int = getattr(module, f"run_{options.name}")(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return ExitStatus.INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        return ExitStatus.BROKEN_PIPE
    except OSError as error:
        message = f"{error.filename or 'output'}: {error.strerror}"
    except ValueError as error:
        message = str(error)
    except MemoryError:
        message = "out of memory. Use fewer rows, features or decimals"
    else:
        return status
    print(f"error: {escape_text(message)}", file=sys.stderr)
    return ExitStatus.BAD_INPUT

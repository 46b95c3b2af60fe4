"""Programs in any language, and the two text protocols that they speak."""

import json
import re
import time
from collections.abc import Sequence
from contextlib import suppress
lazy from tempfile import TemporaryFile

from perceptron_ref._internal.text import format_count
from perceptron_ref.crosscheck.subject.invocation import (
    MAX_MESSAGE_LENGTH,
    Reply,
    Request,
    SubjectError,
    validate_reply,
)
from perceptron_ref.crosscheck.subject.processes import MAX_OUTPUT_BYTES, Process
from perceptron_ref.crosscheck.subject.watchdog import build_timeout_reply

REPLY_FORMS = frozendict(json='{"w": [...], "b": ...}', plain="w1 w2 ... b")
EXIT_TIMEOUT = 0.1  # after the last reply; a leftover thread may keep the program alive
BASE_OUTPUT_BYTES = 1 << 20
LOG_BYTES_PER_VALUE = 200  # a program may log a line for each value that it visits

_NUMBER = re.compile(r"(?i)[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+|/\d+)?|nan|inf(inity)?)")


def encode_request(request: Request, protocol: str) -> str:
    """Return the lines of a request."""
    if protocol == "json":
        return f"{json.dumps(request)}\n"
    X = request["X"]
    rows = [[len(X), len(X[0]), request["eta"], request["epochs"]]]
    rows += ([*x, label] for x, label in zip(X, request["y"], strict=True))
    return "".join(f"{' '.join(map(repr, row))}\n" for row in rows)


def _decode_reply(line: str, protocol: str, feature_count: int) -> Reply | None:
    """Return None for a log line."""
    if protocol == "plain":
        tokens = line.split()
        is_reply = len(tokens) > 1 and all(map(_NUMBER.fullmatch, tokens))
        return validate_reply(tokens[:-1], tokens[-1], feature_count) if is_reply else None
    if not line.startswith("{") or not ('"w"' in line or '"error"' in line):
        return None
    with suppress(ValueError, KeyError, RecursionError):
        # C prints nan and inf, where Python's JSON has NaN.
        fields = json.loads(re.sub(r"(?<=[\[,:])\s*-?(nan|inf)(?=\s*[\],}])", "NaN", line))
        if fields.get("error") is not None:
            return Reply(None, str(fields["error"])[:MAX_MESSAGE_LENGTH])
        return validate_reply(fields["w"], fields["b"], feature_count)
    return Reply(None, f"{line[:80]!r} is not JSON of the form {REPLY_FORMS[protocol]}")


def _start_program(command: Sequence[str], protocol: str, requests: list[Request]) -> Process:
    with TemporaryFile() as stdin:  # unlike a pipe, a file cannot block the writer
        stdin.writelines(encode_request(request, protocol).encode() for request in requests)
        stdin.seek(0)
        try:
            return Process(command, stdin)
        except OSError as error:
            raise SubjectError(
                f"{str(command[0])!r} could not be started: {error.strerror}. "
                "Give the command as separate arguments, as in node fit.mjs or ./fit"
            ) from None


def run_program(
    command: Sequence[str], protocol: str, requests: list[Request], timeout: float
) -> list[Reply] | Reply:
    """Start the program once. Return a reply to each request, or the failure of the program."""
    value_count = sum(len(r["X"]) * (len(r["X"][0]) + 1) * (r["epochs"] + 1) for r in requests)
    max_bytes = min(BASE_OUTPUT_BYTES + LOG_BYTES_PER_VALUE * value_count, MAX_OUTPUT_BYTES)
    deadline = time.monotonic() + timeout
    process = _start_program(command, protocol, requests)
    replies: list[Reply] = []
    byte_count = 0
    hint = None
    try:
        while output := process.read_line(deadline - time.monotonic()):
            byte_count += len(output)
            if byte_count > max_bytes:
                break
            line = output.decode("utf-8-sig", errors="replace").strip()
            request = requests[min(len(replies), len(requests) - 1)]
            if reply := _decode_reply(line, protocol, len(request["X"][0])):
                replies.append(reply)
                hint = hint or reply.error
                if len(replies) == len(requests):
                    deadline = time.monotonic() + EXIT_TIMEOUT
            elif line and not hint:
                hint = f"{line[:80]!r} is not of the form {REPLY_FORMS[protocol]}"
    finally:
        process.close()
    failure = process.describe_failure() if output == b"" else None
    if byte_count > max_bytes:
        failure = f"exceeded the stdout limit of {max_bytes:,} bytes"
    if len(replies) == len(requests) and not failure:
        return replies
    if output is None and len(replies) < len(requests):
        return build_timeout_reply(timeout)
    message = (
        f"the program {failure or 'exited'} after "
        f"{format_count(len(replies), 'reply line')} for {format_count(len(requests), 'request')}"
        f"{f'; {hint}' if hint else ''}. The protocol option was {protocol!r}"
    )
    return Reply(None, message, is_crash=True)

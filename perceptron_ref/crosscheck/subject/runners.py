"""The three ways to run the code under test: as a function, in a worker, or as a program."""

import io
import json
import reprlib
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from perceptron_ref.crosscheck.subject.adapters import (
    UNDECIDED,
    Adapter,
    AdapterError,
    has_standard_signature,
)
from perceptron_ref.crosscheck.subject.invocation import (
    Reply,
    Request,
    SubjectError,
    UserCode,
    call_fit,
    describe_exception,
)
from perceptron_ref.crosscheck.subject.loading import load_target
from perceptron_ref.crosscheck.subject.processes import Process
from perceptron_ref.crosscheck.subject.protocols import REPLY_FORMS, run_program
from perceptron_ref.crosscheck.subject.seeding import seed_generators
from perceptron_ref.crosscheck.subject.watchdog import (
    CallTimeout,
    TimeLimit,
    Watchdog,
    build_timeout_reply,
)

type Target = UserCode | str | Sequence[str]

MAX_TIMEOUT = 1e6
DEFAULT_TIMEOUT = 20
LOOP_TIMEOUT = 1
RETRY_LOOP_TIMEOUT = 0.4  # once the code has hung, it will probably hang again
WORKER_GRACE_SECONDS = 1  # a worker stops its own call, unless that is in compiled code
PROGRAM_STARTUP_FACTOR = 4  # a later start of a program may be this much slower than the first
ASSUMED_STARTUP_SECONDS = 0.5  # of a program that hung at its first start
# With -P and this explicit path, a user's random.py cannot replace the worker's imports.
WORKER_SCRIPT = (
    f"import sys; sys.path.insert(0, {str(Path(__file__).parents[3])!a}); "
    "from perceptron_ref.crosscheck.subject.worker import serve_target; serve_target(sys.argv[1])"
)


class Runner:
    """What the three runners share. The caller must `close` one."""

    def __init__(self, timeout: float | None) -> None:
        self.timeout = timeout
        self.has_hung = False
        self.call_count = 0
        self.mutates_input = False
        self.adapter_source: str | None = None
        self.load_failures: list[str] = []

    @property
    def needs_adapter(self) -> bool:
        """Whether `adapter_source` is only a template."""
        return UNDECIDED in (self.adapter_source or "")

    def get_limit(self, work_seconds: float) -> TimeLimit:
        """Return the limit for work that slow code needs `work_seconds` for."""
        if self.timeout:
            return TimeLimit(self.timeout)
        loop_seconds = RETRY_LOOP_TIMEOUT if self.has_hung else LOOP_TIMEOUT
        return TimeLimit(DEFAULT_TIMEOUT + work_seconds, loop_seconds + work_seconds)

    def run_request(self, request: Request, work_seconds: float) -> Reply:
        """Make one call."""
        raise NotImplementedError

    def predict_rows(self, rows: list[list[float]]) -> Reply:
        """Return the labels of the last trained class, if it has a `predict` method."""
        return Reply(None)

    def close(self) -> None:
        """Stop the runner's thread or process."""


class FunctionRunner(Runner):
    """Calls a function or a class in this process."""

    def __init__(
        self, target: UserCode | str, adapter: UserCode | str | None, timeout: float | None
    ) -> None:
        super().__init__(timeout)
        self._watchdog = Watchdog()
        self._sources = target, adapter
        self._target: UserCode | None = None
        self._fit: UserCode | None = None
        self._ambiguities: dict[int, AdapterError] = {}

    def load_code(self) -> UserCode:
        """Return the target, which the first call loads."""
        if not self._target:
            target, adapter = self._sources
            self._target = self._load_source(target)
            if adapter:
                self._fit = partial(self._load_source(adapter), self._target)
        return self._target

    def _load_source(self, source: UserCode | str) -> UserCode:
        if not isinstance(source, str):
            return source
        stdin, sys.stdin = sys.stdin, io.StringIO()  # input() then fails at once
        try:
            with seed_generators():
                code, failures = load_target(source, self._execute_statement)
        finally:
            sys.stdin = stdin
        self.load_failures += failures
        if not callable(code):
            raise SubjectError(f"{source} is {reprlib.repr(code)}, not a function or a class")
        return code

    def _execute_statement(self, statement: Callable[[], object]) -> str | None:
        def run_statement() -> Reply:
            statement()
            return Reply(None)

        reply = self._run_guarded(run_statement, 0)
        return "it timed out" if reply.is_timeout else reply.error

    def _run_guarded(self, call: Callable[[], Reply], work_seconds: float) -> Reply:
        limit = self.get_limit(work_seconds)
        start_time = time.monotonic()
        try:
            with self._watchdog.limit_time(limit):
                return call()
        except CallTimeout:
            self.has_hung = True
            is_full = time.monotonic() - start_time > limit.seconds
            return build_timeout_reply(limit.seconds if is_full else min(limit))
        except (Exception, SystemExit) as error:
            return Reply(None, describe_exception(error))

    def run_request(self, request: Request, work_seconds: float) -> Reply:
        target = self.load_code()
        with seed_generators() as has_drawn:
            reply = self._run_guarded(partial(self._call_target, target, request), work_seconds)
            return reply._replace(is_random=has_drawn())

    def _call_target(self, target: UserCode, request: Request) -> Reply:
        """The first call that returns weights decides whether the target needs an adapter."""
        if self._fit:
            return call_fit(self._fit, request)
        reply = call_fit(target, request) if has_standard_signature(target) else None
        if reply and reply.values:
            self._fit = target
            self.adapter_source = None
            return reply
        adapter = Adapter(target)
        feature_count = len(request["X"][0])
        self.adapter_source = None if reply else adapter.source
        try:
            if feature_count in self._ambiguities:  # other labels must not decide it by chance
                raise self._ambiguities[feature_count]
            adapter.locate_weights(feature_count, min(request["y"]))
        except AdapterError as error:
            self._ambiguities[feature_count] = error
            self.adapter_source = error.template
            return reply or Reply(None, f"it needs an adapter: {error}")
        except (Exception, SystemExit) as error:
            return reply or Reply(None, f"fit() raised {describe_exception(error)}")
        self._fit = adapter
        self.adapter_source = adapter.source
        return call_fit(adapter, request)

    def predict_rows(self, rows: list[list[float]]) -> Reply:
        if not isinstance(adapter := self._fit, Adapter):
            return Reply(None)
        return self._run_guarded(lambda: Reply(tuple(adapter.predict_rows(rows) or ())), 0)

    def close(self) -> None:
        self._watchdog.close()


class WorkerRunner(Runner):
    """Runs a FunctionRunner in a process of its own, which restarts after a crash."""

    def __init__(self, target: str, adapter: str | None, timeout: float | None) -> None:
        super().__init__(timeout)
        arguments = json.dumps([target, adapter, timeout])
        self._command = [sys.executable, "-P", "-c", WORKER_SCRIPT, arguments]
        self._process: Process | None = None

    def run_request(self, request: Request, work_seconds: float) -> Reply:
        if not self._process:
            self._process = Process(self._command)
            reply = self._read_reply(max(self.timeout or 0, DEFAULT_TIMEOUT))
            if reply.error:
                self.close()
                raise SubjectError("the import timed out" if reply.is_timeout else reply.error)
        return self._send_message(request, work_seconds)

    def predict_rows(self, rows: list[list[float]]) -> Reply:
        return self._send_message(rows, 0)

    def _send_message(self, payload: Request | list[list[float]], work_seconds: float) -> Reply:
        assert self._process
        self._process.write_line(json.dumps([payload, work_seconds]))
        return self._read_reply(self.get_limit(work_seconds).seconds)

    def _read_reply(self, timeout: float) -> Reply:
        process = self._process
        assert process
        if line := process.read_line(timeout + WORKER_GRACE_SECONDS):
            (values, *fields), self.adapter_source, self.load_failures = json.loads(line)
            return Reply(values and tuple(values), *fields)
        self.close()
        if line is None:
            return build_timeout_reply(timeout)
        return Reply(None, f"the process {process.describe_failure() or 'exited'}", is_crash=True)

    def close(self) -> None:
        if self._process:
            self._process.close()
        self._process = None


class ProgramRunner(Runner):
    """Starts a command for each batch of requests."""

    def __init__(self, command: Sequence[str], protocol: str, timeout: float | None) -> None:
        super().__init__(timeout)
        self._run_program = partial(run_program, command, protocol)
        self._startup_seconds: float | None = None

    def _start_program(self, requests: list[Request], work_seconds: float) -> list[Reply] | Reply:
        """Only the first start has the long limit, since its startup time is not yet known."""
        timeout, loop_seconds = self.get_limit(work_seconds)
        if self._startup_seconds or self.has_hung:
            startup_seconds = self._startup_seconds or ASSUMED_STARTUP_SECONDS
            timeout = min(timeout, loop_seconds + PROGRAM_STARTUP_FACTOR * startup_seconds)
        start_time = time.monotonic()
        result = self._run_program(requests, timeout)
        if isinstance(result, Reply):
            self.has_hung |= result.is_timeout
        elif not self._startup_seconds:
            self._startup_seconds = time.monotonic() - start_time
        return result

    def run_request(self, request: Request, work_seconds: float) -> Reply:
        result = self._start_program([request], work_seconds)
        return result if isinstance(result, Reply) else result[0]

    def run_batch(self, requests: list[Request], work_seconds: float) -> list[Reply] | None:
        """Make many calls in one start. Return None if the program fails."""
        result = self._start_program(requests, work_seconds)
        return None if isinstance(result, Reply) else result


def create_runner(
    target: Target, adapter: UserCode | str | None, timeout: float | None, protocol: str
) -> Runner:
    """Validate the arguments, and return the runner for this kind of target."""
    if timeout is not None and not 0 < timeout <= MAX_TIMEOUT:
        raise ValueError(f"timeout must be positive and at most 1e6 seconds, got {timeout}")
    if protocol not in REPLY_FORMS:
        raise ValueError(f"protocol must be one of {', '.join(REPLY_FORMS)}; got {protocol!r}")
    for name in target, adapter:
        if isinstance(name, str) and ":" not in name:
            raise ValueError(f"{name!r} is not of the form MODULE:NAME or FILE.py:NAME")
    if isinstance(target, str) and not callable(adapter):
        return WorkerRunner(target, adapter, timeout)
    if isinstance(target, str) or callable(target):
        return FunctionRunner(target, adapter, timeout)
    if not isinstance(target, (list, tuple)) or not target:
        raise TypeError(f"fit must be a function, a class or a command, got {reprlib.repr(target)}")
    if adapter:
        raise ValueError("adapter needs a Python target, not a command")
    return ProgramRunner(target, protocol, timeout)

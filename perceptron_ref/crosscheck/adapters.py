"""The implementation under test, behind one interface: a function, a worker or a program."""

import json
import reprlib
import sys
from collections.abc import Sequence
from pathlib import Path
from threading import RLock
from typing import Any

from perceptron_ref._internal.validation import LabelPair
from perceptron_ref.convention import Convention
from perceptron_ref.crosscheck.cases import Case
from perceptron_ref.crosscheck.invocation import Fit, Reply, Request, SubjectError, call_fit
from perceptron_ref.crosscheck.processes import CallTimeout, Process, Watchdog
from perceptron_ref.crosscheck.protocols import REPLY_FORMS, run_program

type Target = Fit | str | Sequence[str]

BASE_TIMEOUT = 20
RETRY_TIMEOUT = 2  # replaces it once the code has hung, since it will probably hang again
MULTIPLICATIONS_PER_SECOND = 200_000  # a slow implementation achieves this
MULTIPLICATIONS_PER_VISIT = 20  # the fixed cost of a visit, as with NumPy or PyTorch
# With -P and this explicit path, a user's random.py cannot replace the worker's imports.
WORKER_SCRIPT = (
    f"import sys; sys.path.insert(0, {str(Path(__file__).parents[2])!a}); "
    "from perceptron_ref.crosscheck.worker import serve_function; serve_function(*sys.argv[1:])"
)


class SubjectTimeoutError(SubjectError):
    """The implementation did not finish in time."""


class Subject:
    """A function, a "module:function" string, or a command. Use it in a `with` block."""

    def __init__(
        self, target: Target, timeout: float | None, protocol: str, adapter: str | None = None
    ) -> None:
        if timeout is not None and not 0 < timeout <= 1e6:
            raise ValueError(f"timeout must be positive and at most 1e6 seconds, got {timeout}")
        if protocol not in REPLY_FORMS:
            raise ValueError(f"protocol must be one of {', '.join(REPLY_FORMS)}; got {protocol!r}")
        if not callable(target) and not (isinstance(target, (str, list, tuple)) and target):
            raise TypeError(f"fit must be a function or a command, got {reprlib.repr(target)}")
        for name in target, adapter:
            if isinstance(name, str) and ":" not in name:
                raise ValueError(f"{name!r} is not of the form MODULE:FUNCTION or FILE.py:FUNCTION")
        self.target, self.timeout, self.protocol, self.adapter = target, timeout, protocol, adapter
        self.call_count, self.mutates_input, self._builtin_epochs = 0, False, 0
        self._base_timeout = BASE_TIMEOUT
        self._replies: dict[tuple[Case, LabelPair], Reply] = {}
        self._lock = RLock()  # a reference is shared between threads
        self._runner: Any = None  # a Watchdog or a Process, started by the first call

    def __enter__(self) -> Subject:
        return self

    def __exit__(self, *_: object) -> None:
        if runner := self._runner:
            self._runner = None
            runner.close()

    def assume_epochs(self, convention: Convention) -> None:
        """Size the timeouts for code that ignores `epochs`, if the convention says so."""
        epochs = 1000 if convention.epochs == "until-converged" else convention.epochs
        self._builtin_epochs = epochs if isinstance(epochs, int) else 0

    def run_cases(
        self, cases: Sequence[Case], labels: LabelPair, timeout: float | None = None
    ) -> list[Reply]:
        """Return a new reply for each case. A program gets all of them in one batch."""
        is_program = isinstance(self.target, (list, tuple))
        replies: list[Reply] = []
        with self._lock:
            for batch in [cases] if is_program and cases else [[case] for case in cases]:
                replies += self._run_batch(batch, labels, timeout or self.timeout)
            self._replies |= {(case, labels): r for case, r in zip(cases, replies, strict=True)}
            self.mutates_input |= any(reply.mutated for reply in replies)
            self.call_count += len(cases)
        return replies

    def get_replies(self, cases: Sequence[Case], labels: LabelPair) -> list[Reply]:
        """Return the latest reply for each case, running those that have none."""
        self.run_cases([case for case in cases if (case, labels) not in self._replies], labels)
        return [self._replies[case, labels] for case in cases]

    def _estimate_cost(self, case: Case) -> int:
        visit_count = len(case.X) * max(case.epochs, self._builtin_epochs, 1)
        return visit_count * (case.width + MULTIPLICATIONS_PER_VISIT)

    def _run_batch(
        self, cases: Sequence[Case], labels: LabelPair, timeout: float | None
    ) -> list[Reply]:
        requests = [case.build_request(labels) for case in cases]
        cost = sum(map(self._estimate_cost, cases))
        default_timeout = self._base_timeout + cost // MULTIPLICATIONS_PER_SECOND
        timeout = timeout or default_timeout
        try:
            if isinstance(self.target, str):
                return [self._call_worker(self.target, requests[0], timeout)]
            if not callable(self.target):
                return run_program(self.target, self.protocol, requests, timeout, cost)
            self._runner = self._runner or Watchdog()
            with self._runner.limit_time(timeout):
                return [call_fit(self.target, requests[0])]
        except CallTimeout:
            if timeout >= default_timeout:
                self._base_timeout = RETRY_TIMEOUT
            request = requests[0] if len(requests) == 1 else None
            raise SubjectTimeoutError(f"fit() timed out after {timeout:g} s", request) from None

    def _call_worker(self, target: str, request: Request, timeout: float) -> Reply:
        """The worker is started for the first call, and again after a timeout or a crash."""
        if not self._runner:
            command = [sys.executable, "-P", "-c", WORKER_SCRIPT, target, self.adapter or ""]
            self._runner = Process(command)
            if import_error := self._read_message(max(self.timeout or BASE_TIMEOUT, 5), None):
                self.__exit__()
                raise SubjectError(import_error)
        self._runner.write_line(json.dumps(request))
        return Reply(*self._read_message(timeout, request))

    def _read_message(self, timeout: float, request: Request | None) -> Any:
        worker = self._runner
        if line := worker.read_line(timeout):
            return json.loads(line)
        self.__exit__()
        if line is None and request:
            raise CallTimeout
        if line is None:
            raise SubjectTimeoutError(f"the import timed out after {timeout:g} s")
        raise SubjectError(f"the process {worker.describe_failure() or 'exited'}", request)

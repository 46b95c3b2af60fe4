"""The code under test as a function from cases to results."""

import time
from collections.abc import Iterable, Sequence
from threading import RLock

from perceptron_ref._internal.validation import LabelPair
from perceptron_ref.crosscheck.cases import Case, build_case
from perceptron_ref.crosscheck.subject.invocation import Reply, SubjectError, Theta
from perceptron_ref.crosscheck.subject.runners import ProgramRunner, Runner

# Slow code, such as a loop over tensors, needs this long for a visit and for each feature in it.
VISIT_SECONDS = 1e-4
FEATURE_SECONDS = 5e-6
ROW_TIME_FACTOR = 4  # code that ignores `epochs` gets this multiple of its slowest time for a row

FIRST_PROBE = build_case([[1, 2], [-2, 1]], [1, -1], 1, 2)
# Code with a fixed feature count is looked for among these. MNIST has 784.
FIXED_FEATURE_COUNTS = *range(1, 65), 784
MAX_CRASHES = 4  # in that search, since each restarts a process


class HangError(Exception):
    """The subject did not return on `case`."""

    def __init__(self, subject: Subject, case: Case, reply: Reply) -> None:
        super().__init__(reply.error)
        self.subject = subject
        self.case = case


class Subject:
    """A runner that gets one pair of labels. Its replies are cached.

    `feature_count` is None, unless the code accepts only that many features.
    """

    def __init__(self, runner: Runner, labels: LabelPair, data_feature_count: int | None) -> None:
        self.runner = runner
        self.labels = labels
        self._row_seconds = 0.0
        self._replies: dict[Case, Reply] = {}
        self._lock = RLock()  # a reference is shared between threads
        self.feature_count: int | None = None
        self.feature_count = self._find_feature_count(data_feature_count)

    def _find_feature_count(self, data_feature_count: int | None) -> int | None:
        """Raise SubjectError if the code accepts no input at all."""
        # The first call may load a library, so it may be unseeded and slow.
        first_reply = self.run_cases([FIRST_PROBE])[0]
        self._row_seconds = 0.0
        self.has_trained = any(first_reply.values or ())
        accepted = []
        crash_count = 0
        counts = dict.fromkeys([2, 3, data_feature_count or 1, *FIXED_FEATURE_COUNTS])
        if first_reply.error and not first_reply.is_crash:
            self.prefetch_replies(map(FIRST_PROBE.resize_rows, counts))
        for count in counts:
            reply = self.get_reply(FIRST_PROBE.resize_rows(count))
            crash_count += reply.is_crash
            if reply.values:
                accepted.append(count)
            if len(accepted) > 1 or crash_count == MAX_CRASHES:
                break
        if not accepted:
            raise SubjectError(first_reply.error, FIRST_PROBE.build_request(self.labels))
        return accepted[0] if len(accepted) == 1 else None

    def resize_case(self, case: Case) -> Case:
        """Return the case with a feature count that the code accepts."""
        return case.resize_rows(self.feature_count) if self.feature_count else case

    def _estimate_seconds(self, case: Case) -> float:
        row_seconds = case.epochs * (VISIT_SECONDS + case.feature_count * FEATURE_SECONDS)
        return len(case.X) * max(row_seconds, ROW_TIME_FACTOR * self._row_seconds)

    def _run_batch(self, cases: Sequence[Case]) -> list[Reply] | None:
        if not isinstance(self.runner, ProgramRunner) or len(cases) <= 1:
            return None
        requests = [case.build_request(self.labels) for case in cases]
        # The estimate is for an interpreter's slowest case. The others need no more in all.
        replies = self.runner.run_batch(requests, max(map(self._estimate_seconds, cases)))
        self.runner.call_count += len(replies or [])
        return replies

    def _run_case(self, case: Case) -> Reply:
        request = case.build_request(self.labels)
        start_time = time.monotonic()
        reply = self.runner.run_request(request, self._estimate_seconds(case))
        self.runner.call_count += 1
        self.runner.mutates_input |= reply.is_mutated
        if reply.is_timeout:
            self._replies[case] = reply
            raise HangError(self, case, reply)
        self._row_seconds = max(self._row_seconds, (time.monotonic() - start_time) / len(case.X))
        return reply

    def run_cases(self, cases: Sequence[Case]) -> list[Reply]:
        """Return a new reply for each case."""
        with self._lock:
            return self._run_batch(cases) or list(map(self._run_case, cases))

    def prefetch_replies(self, cases: Iterable[Case]) -> None:
        """Give a program these cases in one start. For other code, `cases` is not even read."""
        if isinstance(self.runner, ProgramRunner):
            missing = [case for case in dict.fromkeys(cases) if case not in self._replies]
            self._replies.update(zip(missing, self._run_batch(missing) or [], strict=False))

    def get_reply(self, case: Case) -> Reply:
        """Return the cached reply, or make the call."""
        with self._lock:
            if not (reply := self._replies.get(case)):
                reply = self._replies[case] = self._run_case(case)
        if reply.is_timeout:
            raise HangError(self, case, reply)
        return reply

    def get_theta(self, case: Case) -> Theta | None:
        """Return (w, b), or None if the code refuses the case, as it may with one class."""
        reply = self.get_reply(case)
        return None if reply.error else reply.values

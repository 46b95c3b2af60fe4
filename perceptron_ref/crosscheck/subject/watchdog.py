"""Timeouts for Python code that runs in this process."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from threading import Event, Lock, Thread, get_ident
from typing import NamedTuple
lazy import ctypes

from perceptron_ref.crosscheck.subject.invocation import Reply

TICK_SECONDS = 0.05
REPEAT_SECONDS = 0.5  # the interruption is repeated, in case a bare `except` catches it


class TimeLimit(NamedTuple):
    """`loop_seconds` counts only processor time outside imports and installed libraries.

    So it can be short enough to find an endless loop quickly, although a correct call may
    first import a library, compile, or wait for a busy machine.
    """

    seconds: float
    loop_seconds: float = inf


class CallTimeout(BaseException):
    """Raised inside a call that takes too long. `except Exception` does not catch it."""


def build_timeout_reply(seconds: float) -> Reply:
    """Return the reply of a call that was stopped."""
    return Reply(None, f"fit() timed out after {round(seconds, 1):g} s", is_timeout=True)


class Watchdog:
    """A thread that raises CallTimeout in the caller's thread. It cannot interrupt C code."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._stopped = Event()
        self._thread_id = get_ident()
        self._remaining = TimeLimit(inf)
        Thread(target=self._watch_calls, daemon=True).start()

    def _watch_calls(self) -> None:
        processor_time = time.process_time()
        while not self._stopped.wait(TICK_SECONDS):
            elapsed = time.process_time() - processor_time
            processor_time += elapsed
            with self._lock:
                seconds, loop_seconds = self._remaining
                frame = sys._current_frames().get(self._thread_id)
                path = frame.f_code.co_filename if frame else ""
                if "-packages" not in path and "importlib" not in path:
                    loop_seconds -= min(elapsed, TICK_SECONDS)
                self._remaining = TimeLimit(seconds - TICK_SECONDS, loop_seconds)
                if min(self._remaining) < 0:
                    self._remaining = TimeLimit(REPEAT_SECONDS)
                    raise_in_thread = ctypes.pythonapi.PyThreadState_SetAsyncExc
                    raise_in_thread(ctypes.c_ulong(self._thread_id), ctypes.py_object(CallTimeout))

    @contextmanager
    def limit_time(self, limit: TimeLimit) -> Iterator[None]:
        """Interrupt the block when it reaches the limit."""
        with self._lock:
            self._thread_id = get_ident()
            self._remaining = limit
        try:
            yield
        finally:
            with self._lock:
                self._remaining = TimeLimit(inf)

    def close(self) -> None:
        """End the thread."""
        self._stopped.set()

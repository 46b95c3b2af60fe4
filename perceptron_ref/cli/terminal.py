"""Exit statuses, and progress on a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
lazy from threading import Event, Thread


class ExitStatus(IntEnum):
    """What a command returns."""

    OK = 0
    FAILED = 1
    BAD_INPUT = 2
    INCONCLUSIVE = 3
    INTERRUPTED = 130  # 128 + SIGINT, as a shell reports it
    BROKEN_PIPE = 141  # 128 + SIGPIPE


@contextmanager
def show_progress(get_status: Callable[[], str]) -> Iterator[None]:
    """Keep a status line on a terminal, once the block has taken a second."""
    if not sys.stderr.isatty():
        yield
        return
    start_time = time.monotonic()
    finished = Event()

    def refresh_line() -> None:
        if finished.wait(1):
            return
        while not finished.is_set():
            status = f"{get_status()} ({time.monotonic() - start_time:.0f} s)"
            print(f"\r\x1b[K{status}", end="", file=sys.stderr, flush=True)
            finished.wait(0.2)
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    thread = Thread(target=refresh_line, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()

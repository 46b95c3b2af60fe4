"""Child processes, which never outlive this one."""

import atexit
import os
import signal
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from subprocess import PIPE, Popen
from threading import Lock, Thread
from typing import IO

MAX_OUTPUT_BYTES = 1 << 28

_running: set[Process] = set()
_start_lock = Lock()


class Process:
    """A command, started without a shell, in a process group of its own where that exists."""

    def __init__(self, command: Sequence[str], stdin: IO[bytes] | int = PIPE) -> None:
        with _start_lock:
            self._popen = Popen(
                command, stdin=stdin, stdout=PIPE, start_new_session=hasattr(os, "killpg")
            )
            _running.add(self)
        self._lines = SimpleQueue[bytes]()
        Thread(target=self._forward_lines, daemon=True).start()

    def _forward_lines(self) -> None:
        assert self._popen.stdout
        with self._popen.stdout as stdout:
            while line := stdout.readline(MAX_OUTPUT_BYTES):
                self._lines.put(line)
        self._popen.wait()
        self._lines.put(b"")

    def write_line(self, text: str) -> None:
        """Write to stdin. If the process has exited, `read_line` shows that."""
        assert self._popen.stdin
        with suppress(OSError):
            self._popen.stdin.write(f"{text}\n".encode())
            self._popen.stdin.flush()

    def read_line(self, timeout: float) -> bytes | None:
        """Return a line of stdout, b"" once the process has exited, or None after `timeout`."""
        try:
            return self._lines.get(timeout=timeout) if timeout > 0 else None
        except Empty:
            return None

    def describe_failure(self) -> str | None:
        """Describe a return code other than 0."""
        status = self._popen.returncode
        if status < 0:
            return f"crashed ({signal.strsignal(-status)})"
        return f"exited with status {status}" if status else None

    def close(self) -> None:
        """Kill the process and, where there are process groups, its children."""
        _running.discard(self)
        if hasattr(os, "killpg"):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._popen.pid, signal.SIGKILL)
        self._popen.kill()
        self._popen.wait()
        with suppress(OSError):
            if self._popen.stdin:
                self._popen.stdin.close()


@atexit.register
def _stop_all_processes() -> None:
    _start_lock.acquire()  # it is never released, so that no thread starts another process
    for process in list(_running):
        process.close()

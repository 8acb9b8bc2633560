"""Child processes that end, with everything that they started, when their time is up."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

from skillpm.errors import SkillpmError
from skillpm.runtime.outcome import MORE_TIME, Cancelled, SkillFailed

MAX_OUTPUT_BYTES = 32 * 2**20
_TAIL_BYTES = 2**14
_TICK = 0.05

Process = subprocess.Popen[bytes]


class TimedOut(SkillFailed):
    pass


class Finished(NamedTuple):
    code: int
    out: str
    err: str
    """The end of what it wrote to stderr."""


def start(command: Sequence[str], env: Mapping[str, str], cwd: str | None, stdin: int) -> Process:
    """In a session of its own: it cannot reach the terminal, and its children can be ended as one."""
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(
            command, stdin=stdin, stdout=pipe, stderr=pipe, env=env, cwd=cwd, start_new_session=True
        )
    except FileNotFoundError as error:
        raise SkillpmError(
            f"cannot find {error.filename or command[0]}", "Install it, or add it to PATH."
        ) from None


def end(process: Process, search: bool) -> None:
    """Kill the process and its group. `search` also finds descendants that have left the group."""
    if (search or sys.platform == "win32") and process.poll() is None:
        import psutil

        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()


class _Watch:
    def __init__(self, process: Process, seconds: float, cancelled: threading.Event) -> None:
        self.process = process
        self.deadline = time.monotonic() + seconds
        self.cancelled = cancelled
        self.fired = False


class _Watchdog:
    """One thread for all limits: starting a timer for each call would cost more than a warm call does."""

    def __init__(self) -> None:
        self._watches: set[_Watch] = set()
        self._lock = threading.Lock()
        self._running = False

    def add(self, watch: _Watch) -> None:
        with self._lock:
            self._watches.add(watch)
            if not self._running:
                self._running = True
                threading.Thread(target=self._run, daemon=True).start()

    def remove(self, watch: _Watch) -> None:
        with self._lock:
            self._watches.discard(watch)

    def _run(self) -> None:
        while True:
            time.sleep(_TICK)
            with self._lock:
                if not self._watches:
                    self._running = False
                    return
                now = time.monotonic()
                due = [watch for watch in self._watches if watch.deadline <= now or watch.cancelled.is_set()]
                for watch in due:
                    watch.fired = True
                    self._watches.remove(watch)
            for watch in due:
                end(watch.process, search=True)


_WATCHDOG = _Watchdog()


@contextmanager
def limited(process: Process, what: str, seconds: float, cancelled: threading.Event) -> Iterator[None]:
    """End `process` and raise if the block outlasts `seconds`, is cancelled or is interrupted."""
    watch = _Watch(process, seconds, cancelled)
    _WATCHDOG.add(watch)
    try:
        yield
    except BaseException:
        end(process, search=True)
        raise
    finally:
        _WATCHDOG.remove(watch)
    if watch.fired and cancelled.is_set():
        raise Cancelled
    if watch.fired:
        raise TimedOut(f"{what} timed out after {seconds:g} s and was ended", MORE_TIME)


class Drain:
    """Reads a pipe to its end on a thread, so that the child never waits, and keeps the last `keep` bytes."""

    def __init__(
        self, pipe: IO[bytes] | None, keep: int = _TAIL_BYTES, on_overflow: Callable[[], None] | None = None
    ) -> None:
        self._data = bytearray()
        self.overflowed = False
        self._thread = threading.Thread(target=self._read, args=(pipe, keep, on_overflow), daemon=True)
        self._thread.start()

    def _read(self, pipe: IO[bytes], keep: int, on_overflow: Callable[[], None] | None) -> None:
        with pipe:
            while chunk := os.read(pipe.fileno(), 2**16):
                self._data += chunk
                if len(self._data) > keep:
                    self.overflowed = True
                    del self._data[:-keep]
                    if on_overflow:
                        on_overflow()
                        return

    def finish(self) -> str:
        """What is left once the child has ended. A process that escaped may hold the pipe open for ever."""
        self._thread.join(2)
        return self.take()

    def take(self) -> str:
        data = bytes(self._data)
        del self._data[: len(data)]
        return data.decode(errors="replace")


def run_command(
    command: Sequence[str],
    what: str,
    env: Mapping[str, str],
    cwd: str | None,
    seconds: float,
    cancelled: threading.Event,
) -> Finished:
    process = start(command, env, cwd, subprocess.DEVNULL)
    try:
        with limited(process, what, seconds, cancelled):
            out = Drain(process.stdout, MAX_OUTPUT_BYTES, lambda: end(process, search=True))
            err = Drain(process.stderr)
            process.wait()
    finally:
        end(process, search=False)
        process.wait()
    finished = Finished(process.returncode, out.finish(), err.finish())
    if out.overflowed:
        hint = "Have it write less, or to a file."
        raise SkillFailed(f"{what} wrote more than {MAX_OUTPUT_BYTES >> 20} MiB and was ended", hint)
    return finished


def last_lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()][-12:]

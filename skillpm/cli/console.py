"""Progress and warnings on stderr."""

import sys
import threading

import click

from skillpm.cli import output
from skillpm.reporter import Reporter


class Console(Reporter):
    """In a terminal, the status is one line that each new status overwrites."""

    def __init__(self) -> None:
        self.verbosity = 0
        self._showing_status = False
        self._lock = threading.RLock()

    def status(self, message: str) -> None:
        if self.verbosity > 0:
            self.detail(message)
        elif self.verbosity == 0 and sys.stderr.isatty():
            with self._lock:
                click.echo(f"\r\x1b[K{output.style(message[:76] + '…', dim=True)}", err=True, nl=False)
                self._showing_status = True

    def clear(self) -> None:
        with self._lock:
            if self._showing_status:
                click.echo("\r\x1b[K", err=True, nl=False)
                self._showing_status = False

    def say(self, *parts: object) -> None:
        with self._lock:
            self.clear()
            output.line(*parts, err=True)

    def detail(self, message: str) -> None:
        if self.verbosity > 0:
            self.say(output.style(message, dim=True))

    def note(self, message: str) -> None:
        if self.verbosity >= 0:
            self.say(message)

    def warn(self, message: str) -> None:
        self.say(output.style("warning", "yellow", bold=True), ": ", message)


def console() -> Console:
    """The running command's console. Call its `clear` before printing results after a status."""
    return click.get_current_context().find_root().ensure_object(Console)

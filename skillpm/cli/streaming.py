"""Prints text as it arrives, as safely as `output` prints whole lines."""

import re

import click

from skillpm.cli import output

# The last character of what a CI runner would obey. A backslash before it is enough, so nothing is held back.
_COMMAND_END = re.compile(r"(?i)(?<=^:):|(?<=##)\[|(?<=##vso)\[")
_CONTEXT = len("##vso") + 1


class Stream:
    def __init__(self) -> None:
        self.has_written = False
        self._tail = ""
        """The end of the current line, without its indentation."""
        self._is_open = False

    def write(self, text: str) -> None:
        self.has_written = True
        *ended, rest = text.split("\n")
        pieces = [self._continue(part, ends=True) for part in ended]
        click.echo("".join(pieces) + self._continue(rest, ends=False), nl=False)

    def end_line(self) -> None:
        if self._is_open:
            self.write("\n")

    def finish(self) -> None:
        self.end_line()
        self.has_written = False

    def _continue(self, part: str, ends: bool) -> str:
        part = output.clean(part.removesuffix("\r"))
        indentation = "" if self._tail else part[: len(part) - len(part.lstrip())]
        known = len(self._tail)
        line = self._tail + part[len(indentation) :]
        safe = _COMMAND_END.sub(lambda found: "\\" * (found.start() >= known) + found[0], line)[known:]
        self._tail = "" if ends else line[-_CONTEXT:]
        self._is_open = not ends and (self._is_open or bool(part))
        return indentation + safe + "\n" * ends

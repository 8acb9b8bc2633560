"""The person at the terminal, as a running skill meets them."""

import json

from skillpm.cli import output, prompts
from skillpm.cli.console import console
from skillpm.cli.streaming import Stream
from skillpm.runtime.outcome import Caller, Outcome, Question, Status


class TerminalCaller(Caller):
    def __init__(self, streams: bool, yes: bool, debug: bool) -> None:
        super().__init__()
        self.streams = streams
        self._yes = yes
        self._debug = debug
        self._console = console()
        self.stream = Stream()

    def confirm(self, question: Question) -> bool | None:
        text = f"{question.skill}: {question.text}"
        self.stream.end_line()
        if self._yes:
            self._console.note(f"{text} yes")
            return True
        self._console.clear()
        return prompts.agrees(text, default=False) if output.is_interactive() else None

    def show(self, text: str) -> None:
        self._console.clear()
        self.stream.write(text)

    def trace(self, title: str, text: str = "") -> None:
        if self._debug:
            self.stream.end_line()
            self._console.say(output.style(f"debug: {title}", dim=True))
            if text:
                output.block(text, "  | ", err=True)

    def print_result(self, outcome: Outcome) -> None:
        """Unless it has been shown as it arrived."""
        self._console.clear()
        result, was_shown = outcome.result, self.stream.has_written
        self.stream.finish()
        if outcome.status is not Status.OK and "reply" in result:
            result = result["reply"]
        if not isinstance(result, str | None):
            output.block(json.dumps(result, indent=2, ensure_ascii=False))
        elif result and not was_shown:
            output.block(result)

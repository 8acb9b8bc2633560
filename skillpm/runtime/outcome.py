"""The result that all kinds of skill share, and the conversation in which they run."""

import os
import threading
from enum import StrEnum
from typing import Any, NamedTuple

from skillpm.errors import SkillpmError

MORE_TIME = "If it needs longer, raise `timeout` in the skill or `runtime.max_execution_time` in the config."


class Status(StrEnum):
    OK = "ok"
    NEED_MORE_INFO = "need_more_info"
    NEEDS_CONFIRM = "needs_confirm"
    """A question was due and there was nobody to ask."""
    DECLINED = "declined"


class Outcome(NamedTuple):
    status: Status
    result: Any

    @staticmethod
    def missing(names: list[str]) -> "Outcome":
        return Outcome(Status.NEED_MORE_INFO, {"status": "need_more_info", "missing_params": names})

    @staticmethod
    def unconfirmed(question: "Question", answer: bool | None) -> "Outcome":
        if answer is None:
            result = {"status": "needs_confirm", "needs_confirm": True, "message": question.text}
            return Outcome(Status.NEEDS_CONFIRM, result)
        return Outcome(
            Status.DECLINED, {"status": "declined", "message": "The person said no; nothing was done."}
        )


class SkillFailed(SkillpmError):
    """The skill ran and went wrong, as opposed to not being able to run."""


class Cancelled(SkillpmError):
    def __init__(self) -> None:
        super().__init__("the call was cancelled")


def explanation(error: Exception) -> list[str]:
    if not isinstance(error, SkillpmError):
        return [f"{type(error).__name__}: {error}"]
    return [part for part in (error.message, *error.details, error.hint) if part]


class Question(NamedTuple):
    skill: str
    text: str
    is_script: bool = False
    """Consent to run a script, as opposed to a function's own confirmation."""


class Conversation:
    def __init__(self) -> None:
        self.id = os.urandom(16).hex()
        self._state: dict[str, Any] = {}
        self._lock = threading.Lock()

    @property
    def state(self) -> dict[str, Any]:
        """Never changed in place, so it can be read while other calls finish."""
        return self._state

    def merge(self, before: dict[str, Any], after: dict[str, Any]) -> None:
        """Take over only the keys that a call changed, so that calls side by side keep each other's."""
        with self._lock:
            kept = {key: value for key, value in self._state.items() if key in after or key not in before}
            changed = {
                key: value for key, value in after.items() if key not in before or before[key] != value
            }
            self._state = kept | changed


class Caller:
    """Whoever a skill runs for. The base class has no person behind it and shows nothing."""

    streams = False

    def __init__(self, conversation: Conversation | None = None) -> None:
        self.conversation = conversation or Conversation()
        self.cancelled = threading.Event()
        self.folder: str | None = None
        """Where commands and functions run; None is the current folder."""
        self.environment: dict[str, str] = {}
        """Values for variables that a function declares, in place of the user's."""
        self.git_diff: str | None = None
        """A change to use in place of the repository's."""

    def confirm(self, question: Question) -> bool | None:
        """The person's answer, or None if there is nobody to ask."""
        return None

    def show(self, text: str) -> None:
        """The next piece of a model's answer, if `streams`."""

    def trace(self, title: str, text: str = "") -> None:
        """A variable, prompt, reply or time, for debugging."""

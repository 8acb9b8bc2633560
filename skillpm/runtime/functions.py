"""A function's call from start to end: tries, and the person's confirmation."""

from collections.abc import Mapping
from typing import Any

from skillpm.runtime.formats.function import Function
from skillpm.runtime.formats.parameters import CONFIRMED
from skillpm.runtime.formats.templates import as_text
from skillpm.runtime.outcome import Caller, Outcome, Question, SkillFailed, Status
from skillpm.runtime.processes import TimedOut
from skillpm.runtime.runnable import Runnable
from skillpm.runtime.workers import MayRepeat, Workers


def run_function(
    workers: Workers,
    retries: int,
    skill: Runnable,
    function: Function,
    arguments: Mapping[str, Any],
    caller: Caller,
) -> Outcome:
    for retries_left in reversed(range(retries + 1 if function.idempotent else 1)):
        try:
            result = workers.call(skill, function, arguments, caller)
            break
        except (MayRepeat, TimedOut) as error:
            if not retries_left:
                raise
            caller.trace(f"trying again, because {error.message}")
    if text := _question(result):
        question = Question(skill.name, text)
        if not (answer := caller.confirm(question)):
            return Outcome.unconfirmed(question, answer)
        # One yes is for one call, so this one is never repeated.
        result = workers.call(skill, function, {**arguments, CONFIRMED: True}, caller)
        if _question(result):
            hint = f"Its `run` must take `{CONFIRMED}` and go ahead when that is true."
            raise SkillFailed(f"{skill.name} asked again after it was confirmed", hint)
    if isinstance(result, dict) and result.get("status") == Status.NEED_MORE_INFO:
        return Outcome(Status.NEED_MORE_INFO, result)
    return Outcome(Status.OK, result)


def _question(result: Any) -> str | None:
    if not isinstance(result, dict):
        return None
    asked = result.get("needs_confirm") or result.get("status") == Status.NEEDS_CONFIRM
    if not asked:
        return None
    texts = (text for text in (asked, result.get("message")) if text and isinstance(text, str))
    return next(texts, f"Go ahead? {as_text(result)}")

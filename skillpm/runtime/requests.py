"""What a person asked `run` for. It can be planned, started and followed up."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from skillpm.errors import SkillpmError
from skillpm.runtime.choosing import choosing_dialogue
from skillpm.runtime.definitions import Instructions
from skillpm.runtime.dialogue import Called, Dialogue, system_message
from skillpm.runtime.formats.parameters import bind
from skillpm.runtime.formats.pipeline import Pipeline
from skillpm.runtime.formats.templates import as_text
from skillpm.runtime.instructions import request_of
from skillpm.runtime.outcome import Caller, Outcome, Status, explanation
from skillpm.runtime.pipelines import PipelineRun
from skillpm.runtime.replies import Reply
from skillpm.runtime.runnable import Runnable
from skillpm.runtime.runner import Runner


class Request(ABC):
    _dialogue: Dialogue

    @abstractmethod
    def plan(self) -> Outcome:
        """The result is a list of steps. Nothing is run or sent."""

    @abstractmethod
    def start(self) -> Outcome: ...

    def follow_up(self, question: str) -> Outcome:
        return self._dialogue.say(question, show=True)

    def as_json(self, outcome: Outcome) -> dict[str, Any]:
        details = {} if outcome.status is Status.OK else outcome.result
        calls = [_call_json(call) for call in self._dialogue.calls]
        return {**details, "status": outcome.status, "result": outcome.result, "calls": calls}

    def _planned_prompt(self, text: str) -> Outcome:
        messages = [*self._dialogue.messages, {"role": "user", "content": text}]
        return Outcome(Status.OK, [{"type": "prompt", "messages": messages, "tools": self._dialogue.schemas}])


class ModelRequest(Request):
    """Text for the model, which may choose among `skills`; None offers it none."""

    def __init__(self, runner: Runner, caller: Caller, text: str, skills: Sequence[Runnable] | None) -> None:
        if not text.strip():
            raise SkillpmError("the request is empty", "Say what you want done.")
        if skills is not None and not skills:
            raise SkillpmError(
                "there is no skill to choose from", "Add one with `skill add`, or use --prompt."
            )
        self._text = text
        if skills is None:
            self._dialogue = Dialogue(runner.model, caller, system_message(runner.settings))
        else:
            self._dialogue = choosing_dialogue(runner, skills, caller)

    def plan(self) -> Outcome:
        return self._planned_prompt(self._text)

    def start(self) -> Outcome:
        return self._dialogue.say(self._text, show=True)


class SkillRequest(Request):
    """`details_for` gets a function's `need_more_info` result, and gives further arguments or none."""

    def __init__(
        self,
        runner: Runner,
        caller: Caller,
        skill: Runnable,
        arguments: Mapping[str, Any],
        details_for: Callable[[Mapping[str, Any]], Mapping[str, Any]],
    ) -> None:
        self._details_for = details_for
        self._runner = runner
        self._caller = caller
        self._skill = skill
        self._arguments = arguments
        if isinstance(skill.definition, Instructions):
            self._dialogue = runner.dialogue_with(skill, caller)
        else:
            self._dialogue = choosing_dialogue(runner, [skill], caller)

    def plan(self) -> Outcome:
        skill, definition = self._skill, self._skill.definition
        bound, missing = bind(skill.name, definition.parameters, self._arguments)
        if missing:
            return Outcome.missing(missing)
        if isinstance(definition, Instructions):
            return self._planned_prompt(request_of(bound))
        if isinstance(definition, Pipeline):
            self._runner.needs_model(skill)
            return Outcome(
                Status.OK, PipelineRun(self._runner, skill, definition, bound, self._caller).plan()
            )
        return Outcome(Status.OK, [{"type": "function", "skill": skill.name, "values": bound}])

    def start(self) -> Outcome:
        if isinstance(self._skill.definition, Instructions):
            return self._dialogue.say(request_of(self._arguments), show=True)
        outcome = self._runner.run(self._skill, self._arguments, self._caller, show=True)
        # A pipeline is not started again, as that would repeat its commands.
        while (
            outcome.status is Status.NEED_MORE_INFO
            and not isinstance(self._skill.definition, Pipeline)
            and (details := self._details_for(outcome.result))
        ):
            self._arguments = {**self._arguments, **details}
            outcome = self._runner.run(self._skill, self._arguments, self._caller, show=True)
        asked = f"Run {self._skill.name} with these arguments: {as_text(self._arguments)}"
        self._dialogue.messages += [
            {"role": "user", "content": asked},
            Reply(as_text(outcome.result)).message,
        ]
        return outcome

    def as_json(self, outcome: Outcome) -> dict[str, Any]:
        return {**super().as_json(outcome), "skill": self._skill.name}


def _call_json(call: Called) -> dict[str, Any]:
    if isinstance(call.outcome, SkillpmError):
        ending: dict[str, Any] = {"status": "error", "result": explanation(call.outcome)}
    else:
        ending = call.outcome._asdict()
    return {"tool": call.tool, "arguments": call.arguments, **ending}

"""A conversation with the model, in which it can call tools."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from skillpm.errors import SkillpmError
from skillpm.runtime.chat import Message, Model, Options
from skillpm.runtime.formats.parameters import CONFIRMED, InvalidArguments, Parameter, bind
from skillpm.runtime.formats.templates import as_text
from skillpm.runtime.outcome import Caller, Cancelled, Outcome, SkillFailed, Status, explanation
from skillpm.runtime.replies import Reply, ToolCall
from skillpm.runtime.schemas import tool_schema
from skillpm.runtime.settings import Settings

_MAX_ROUNDS = 16


class Tool(NamedTuple):
    name: str
    description: str
    parameters: tuple[Parameter, ...]
    call: Callable[[dict[str, Any]], Outcome]
    """Is given checked arguments."""
    is_skill: bool = False
    """Whether the call is the point of the turn, so that the turn fails if it does."""


class Called(NamedTuple):
    tool: str
    arguments: dict[str, Any]
    outcome: Outcome | SkillpmError


def system_message(settings: Settings, *parts: str) -> list[Message]:
    """One message or none: many local models' templates allow no second."""
    text = "\n\n".join(part for part in (settings.global_prompt, *parts) if part)
    return [{"role": "system", "content": text}] if text else []


def arguments_of(call: ToolCall) -> dict[str, Any]:
    try:
        arguments = json.loads(call.arguments, parse_constant=str)
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise InvalidArguments(f"the model's arguments for {call.name} are not a JSON object")
    return {name: value for name, value in arguments.items() if name != CONFIRMED}


class Dialogue:
    def __init__(
        self, model: Model, caller: Caller, messages: Iterable[Message], tools: Iterable[Tool] = ()
    ) -> None:
        self._model = model
        self._caller = caller
        self._tools: Mapping[str, Tool] = {tool.name: tool for tool in tools}
        self.messages = list(messages)
        self.schemas = [
            tool_schema(tool.name, tool.description, tool.parameters) for tool in self._tools.values()
        ]
        self.calls: list[Called] = []
        """The last turn's."""

    def first_reply(self, text: str) -> Reply:
        """What the model would do, without doing it."""
        messages = [*self.messages, {"role": "user", "content": text}]
        return self._model.complete(messages, self._caller, Options(), self.schemas)

    def say(self, text: str, show: bool) -> Outcome:
        """One turn, up to the model's answer. One that fails or is cut short leaves no trace in the next."""
        messages = [*self.messages, {"role": "user", "content": text}]
        self.calls = []
        previous: list[tuple[str, str]] = []
        for _ in range(_MAX_ROUNDS):
            reply = self._model.complete(messages, self._caller, Options(), self.schemas, show)
            if reply.text and reply.calls and show:
                self._caller.show("\n")
            asked = [(call.name, call.arguments) for call in reply.calls]
            if not asked or asked == previous:
                # Small models repeat a call in place of answering; doing it twice could do harm.
                answer = messages[-1]["content"] if asked else reply.text.strip()
                if asked and show:
                    self._caller.show(answer)
                self.messages = [*messages, Reply(answer).message]
                return self._conclude(answer)
            previous = asked
            messages.append(reply.message)
            for call in reply.calls:
                outcome = self._call(call)
                if isinstance(outcome, Outcome) and outcome.status is Status.NEEDS_CONFIRM:
                    return outcome
                content = as_text(
                    outcome.result if isinstance(outcome, Outcome) else {"error": explanation(outcome)}
                )
                messages.append({"role": "tool", "tool_call_id": call.id, "content": content})
        hint = "Make the request more specific, or use a stronger model."
        raise SkillFailed(f"the model called tools {_MAX_ROUNDS} times over without answering", hint)

    def _call(self, call: ToolCall) -> Outcome | SkillpmError:
        arguments: dict[str, Any] = {}
        outcome: Outcome | SkillpmError
        try:
            arguments = arguments_of(call)
            if call.name not in self._tools:
                hint = f"The tools are: {', '.join(self._tools) or 'none'}."
                raise InvalidArguments(f"the model called {call.name!r}, which it was not offered", hint)
            tool = self._tools[call.name]
            bound, missing = bind(tool.name, tool.parameters, arguments)
            outcome = Outcome.missing(missing) if missing else tool.call(bound)
        except Cancelled:
            raise
        except SkillpmError as error:
            outcome = error
        self._caller.trace(f"called {call.name}", as_text(arguments))
        self.calls.append(Called(call.name, arguments, outcome))
        return outcome

    def _conclude(self, answer: str) -> Outcome:
        """A skill that did not do its job is not hidden behind the model's words about it."""
        if self.calls and any(tool.is_skill for tool in self._tools.values()):
            last = self.calls[-1].outcome
            if isinstance(last, SkillpmError):
                raise last
            if last.status is not Status.OK:
                return Outcome(last.status, {**last.result, "reply": answer})
        return Outcome(Status.OK, answer)

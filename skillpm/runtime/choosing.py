"""The model chooses among skills and fills in their parameters."""

from collections.abc import Iterable
from datetime import datetime
from functools import partial

from skillpm.runtime.dialogue import Dialogue, Tool, system_message
from skillpm.runtime.outcome import Caller
from skillpm.runtime.runnable import Runnable
from skillpm.runtime.runner import Runner
from skillpm.runtime.schemas import tool_description, tool_name

_GUIDANCE = (
    "Each tool is a skill. If one fits the request, call it, with the arguments that the person gave; "
    "leave out those that they did not give, and never invent one. If none fits, answer without a tool. "
    "If a skill needs more information, ask the person for it. Report a skill's result faithfully."
)


def choosing_dialogue(runner: Runner, skills: Iterable[Runnable], caller: Caller) -> Dialogue:
    tools = [
        Tool(
            tool_name(skill.skill),
            tool_description(skill.skill),
            skill.definition.parameters,
            partial(runner.run, skill, caller=caller),
            is_skill=True,
        )
        for skill in skills
    ]
    today = f"Today is {datetime.now().astimezone():%A, %Y-%m-%d, and the time is %H:%M %Z}."
    return Dialogue(runner.model, caller, system_message(runner.settings, today, _GUIDANCE), tools)

"""What clients get: a tool for each function and pipeline, and two that load instructions in stages."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import mcp_types as types

from skillpm.errors import did_you_mean
from skillpm.runtime.definitions import Instructions
from skillpm.runtime.formats.parameters import InvalidArguments, Parameter, bind, input_schema
from skillpm.runtime.instructions import PATH, body_with_files, read_file
from skillpm.runtime.outcome import Outcome, Status
from skillpm.runtime.runnable import Runnable
from skillpm.runtime.schemas import tool_description, tool_name

LOAD = "load_skill"
READ = "read_skill_file"
_NAME = Parameter("name", {"type": "string", "description": "The skill's name"}, True)
_PARAMETERS = {LOAD: (_NAME,), READ: (_NAME, PATH)}


class Offer:
    def __init__(self, skills: Iterable[Runnable]) -> None:
        self.callable: dict[str, Runnable] = {}
        self.instructions: dict[str, Runnable] = {}
        for skill in skills:
            if isinstance(skill.definition, Instructions):
                self.instructions[skill.name] = skill
            else:
                name = tool_name(skill.skill)
                self.callable[f"{name}_tool" if name in _PARAMETERS else name] = skill
        self.tools = [
            _tool(name, tool_description(skill.skill), skill.definition.parameters)
            for name, skill in self.callable.items()
        ]
        if self.instructions:
            listed = "".join(
                f"\n- {name}: {' '.join(tool_description(skill.skill).split())}"
                for name, skill in self.instructions.items()
            )
            descriptions = {
                LOAD: f"Load a skill's instructions. Do so before a task that one of these fits:{listed}",
                READ: f"Read a file of a skill, when the instructions from {LOAD} point to it.",
            }
            self.tools += [_tool(name, text, _PARAMETERS[name], True) for name, text in descriptions.items()]
        self.schemas = {tool.name: tool.input_schema for tool in self.tools}

    def read(self, tool: str, arguments: Mapping[str, Any], current: Callable[[str], Runnable]) -> Outcome:
        """Answer `LOAD` or `READ`."""
        bound, missing = bind(tool, _PARAMETERS[tool], arguments)
        if missing:
            return Outcome.missing(missing)
        name = bound[_NAME.name]
        if name not in self.instructions:
            raise InvalidArguments(
                f"no skill named {name!r} has instructions", did_you_mean(name, self.instructions)
            )
        skill = current(name)
        if tool == READ:
            return Outcome(Status.OK, read_file(skill, bound[PATH.name]))
        return Outcome(Status.OK, f"{body_with_files(skill)}\n\nThe skill's folder: {skill.folder}")


def _tool(
    name: str, description: str, parameters: tuple[Parameter, ...], read_only: bool = False
) -> types.Tool:
    annotations = types.ToolAnnotations(read_only_hint=True) if read_only else None
    return types.Tool(
        name=name, description=description, input_schema=input_schema(parameters), annotations=annotations
    )

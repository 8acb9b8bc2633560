"""Skills as tools that a model can call."""

import re
from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from skillpm.errors import SkillpmError
from skillpm.runtime.definitions import is_enabled, load_definition
from skillpm.runtime.formats.parameters import Parameter, input_schema
from skillpm.skill.model import Skill

_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


def tool_name(skill: Skill) -> str:
    """The skill's name, or where model providers would refuse that, a stand-in that no other skill has."""
    for name in (skill.declared_name, skill.name):
        if _TOOL_NAME.fullmatch(name):
            return name
    kept = re.sub(r"[^a-z0-9_-]+", "_", skill.name).strip("_")[:55] or "skill"
    return f"{kept}_{sha256(skill.name.encode()).hexdigest()[:8]}"


def tool_description(skill: Skill) -> str:
    when = skill.fields.get("when_to_use")
    occasions = [
        entry.strip() for entry in (when if isinstance(when, list) else [when]) if isinstance(entry, str)
    ]
    return f"{skill.description}\nWhen to use: {'; '.join(occasions)}" if occasions else skill.description


def tool_schema(name: str, description: str, parameters: Iterable[Parameter]) -> dict[str, Any]:
    function = {"name": name, "description": description, "parameters": input_schema(list(parameters))}
    return {"type": "function", "function": function}


def tool_schemas(skills: Iterable[Skill]) -> list[dict[str, Any]]:
    """OpenAI-style schemas, for the first skill of each name. Those that cannot be called are left out."""
    schemas: dict[str, dict[str, Any]] = {}
    for skill in skills:
        try:
            definition, _ = load_definition(skill)
        except SkillpmError:
            continue
        if is_enabled(definition):
            schema = tool_schema(tool_name(skill), tool_description(skill), definition.parameters)
            schemas.setdefault(skill.name, schema)
    return list(schemas.values())

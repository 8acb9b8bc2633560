"""The one model of parameters that all kinds of skill share, and the checking of arguments against it."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from skillpm.errors import SkillpmError, did_you_mean
from skillpm.runtime.formats.fields import Fields

CONFIRMED = "confirmed"
"""Set only by a person's yes, so it is in no schema and no caller may pass it."""

_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
    "null": (type(None),),
}
_KEYWORDS = ("type", "description", "default", "enum", "items", "minimum", "maximum")
_NAME = re.compile(r"[^\W\d][\w-]*")
_MAX_NESTING = 8
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Parameter(NamedTuple):
    name: str
    schema: dict[str, Any]
    required: bool = False
    may_be_file: bool = False
    """Whether a value typed on the command line may name a file to read."""

    @property
    def types(self) -> list[str]:
        return _types(self.schema)


class InvalidArguments(SkillpmError):
    """The caller can put these right and call again."""


def read_parameters(fields: Fields, key: str, default_type: str) -> tuple[Parameter, ...]:
    parameters: dict[str, Parameter] = {}
    for entry in fields.children(key):
        entry.known(("name", "required", *_KEYWORDS))
        name = entry.text("name")
        if name and not _NAME.fullmatch(name):
            entry.fault("name", "may hold only letters, digits, `_` and `-`, and may not start with a digit")
        elif name in parameters:
            entry.fault("name", f"repeats {name!r}")
        schema = _read_schema(entry, default_type)
        required = entry.get("required", bool, False) and "default" not in schema
        if name and name != CONFIRMED:
            is_text = (entry.values.get("type") or default_type) == "text"
            parameters[name] = Parameter(name, schema, required, is_text)
    return tuple(parameters.values())


def _read_schema(fields: Fields, default_type: str, depth: int = 0) -> dict[str, Any]:
    types = ["string" if name == "text" else name for name in fields.texts("type") or (default_type,)]
    if not set(types) <= _TYPES.keys():
        fields.fault("type", f"must be one of text, {', '.join(_TYPES)}")
        return {"type": "string"}
    schema: dict[str, Any] = {
        "type": types[0] if len(types) == 1 else types,
        "description": fields.get("description", str, "").strip() or None,
        "minimum": fields.number("minimum"),
        "maximum": fields.number("maximum"),
    }
    if "array" in types:
        # Some model providers refuse an array without `items`.
        schema["items"] = {}
        if "items" in fields.values and depth < _MAX_NESTING:
            items = fields.child("items")
            items.known(_KEYWORDS)
            schema["items"] = _read_schema(items, "string", depth + 1)
    schema = {keyword: value for keyword, value in schema.items() if value is not None}
    if fields.get("enum", list, []):
        choices = fields.data("enum") or []
        if problems := [problem for choice in choices if (problem := _problem(choice, schema))]:
            fields.fault("enum", f"has a choice that {problems[0]}; put yes, no and numbers in quotes")
        schema["enum"] = choices
    if (default := fields.data("default")) is not None:
        if problem := _problem(default, schema):
            fields.fault("default", problem)
        schema["default"] = default
    return schema


def input_schema(parameters: Sequence[Parameter]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {parameter.name: parameter.schema for parameter in parameters},
        "required": [parameter.name for parameter in parameters if parameter.required],
    }


def bind(
    skill: str, parameters: Sequence[Parameter], arguments: Mapping[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    """The checked arguments with defaults filled in, and the names of required ones that are missing."""
    names = [parameter.name for parameter in parameters]
    problems = [
        f"{name!r} is not a parameter. {did_you_mean(name, names)}".strip()
        for name in arguments
        if name not in names and name != CONFIRMED
    ]
    bound, missing = {}, []
    for parameter in parameters:
        value = arguments.get(parameter.name)
        # Models write null for what they mean to leave out.
        if value is None and not (parameter.name in arguments and "null" in parameter.types):
            if "default" in parameter.schema:
                bound[parameter.name] = parameter.schema["default"]
            elif parameter.required:
                missing.append(parameter.name)
            continue
        if isinstance(value, float) and value.is_integer() and "number" not in parameter.types:
            value = int(value)
        if problem := _problem(value, parameter.schema):
            problems.append(f"`{parameter.name}` {problem}")
        bound[parameter.name] = value
    if problems:
        hint = f"Its parameters are: {', '.join(names)}." if names else "It declares no parameters."
        raise InvalidArguments(f"{skill} was given invalid arguments", hint, problems)
    return bound, missing


def from_text(parameter: Parameter, text: str) -> Any:
    """Typed text as the parameter's type. What does not convert stays text, for `bind` to refuse."""
    if "string" in parameter.types:
        return text
    if "boolean" in parameter.types and text.strip().lower() in _TRUTH:
        return _TRUTH[text.strip().lower()]
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text


def _types(schema: Mapping[str, Any]) -> list[str]:
    types = schema.get("type", list(_TYPES))
    return [types] if isinstance(types, str) else list(types)


def _problem(value: Any, schema: Mapping[str, Any]) -> str | None:
    """Never quotes the value, which may be a secret."""
    if not any(type(value) in _TYPES[name] for name in _types(schema)):
        return f"must be of type {' or '.join(_types(schema))}"
    if "enum" in schema and value not in schema["enum"]:
        return f"must be one of {', '.join(map(str, schema['enum']))}"
    if type(value) in (int, float):
        if value < schema.get("minimum", value):
            return f"must be at least {schema['minimum']}"
        if value > schema.get("maximum", value):
            return f"must be at most {schema['maximum']}"
    if isinstance(value, list) and schema.get("items"):
        for number, item in enumerate(value, 1):
            if problem := _problem(item, schema["items"]):
                return f"item {number} {problem}"
    return None

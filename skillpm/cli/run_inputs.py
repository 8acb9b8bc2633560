"""A skill's arguments from the command line: `KEY=VALUE`, files, stdin, and questions in a terminal."""

import os
import select
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from skillpm.cli import output
from skillpm.cli.console import console
from skillpm.errors import SkillpmError
from skillpm.runtime.definitions import REQUEST
from skillpm.runtime.formats.parameters import CONFIRMED, Parameter, bind, from_text
from skillpm.skill.limits import too_large
from skillpm.tables import MAX_FILE_BYTES, read_text

_STDIN = ("-", "@-")
_STDIN_PATIENCE_SECONDS = 1


def read_arguments(
    skill: str, parameters: Sequence[Parameter], inputs: Sequence[str], words: Sequence[str]
) -> dict[str, Any]:
    by_name = {parameter.name: parameter for parameter in parameters}
    typed: dict[str, str] = {}
    unnamed = [" ".join(words)] if words else []
    for entry in inputs:
        name, equals, text = entry.partition("=")
        if entry == "-" or entry.startswith("@"):
            unnamed.append(entry)
        elif not equals:
            raise SkillpmError(f"--input {entry!r} has no value", "Write it as --input KEY=VALUE.")
        elif name.strip() == CONFIRMED:
            raise SkillpmError(f"`{CONFIRMED}` is not an input", "Answer the question, or pass --yes.")
        elif name.strip() in typed:
            raise SkillpmError(f"--input {name} is given twice", "Give it once; write a list as JSON.")
        else:
            typed[name.strip()] = text
    for text in unnamed:
        free = [parameter for parameter in parameters if parameter.name not in typed]
        if not free:
            raise SkillpmError(
                f"{skill} has no parameter left for {text!r}", "`--dry-run` shows what it takes."
            )
        typed[max(free, key=lambda parameter: parameter.required).name] = text
    if sum(text in _STDIN for text in typed.values()) > 1:
        raise SkillpmError("only one input can come from stdin", "Give the others as KEY=@FILE.")
    arguments = {
        name: from_text(by_name[name], expand(text, by_name[name].may_be_file)) if name in by_name else text
        for name, text in typed.items()
    }
    _, missing = bind(skill, parameters, arguments)
    wanted = [p for p in parameters if p.name in missing or (p is REQUEST and p.name not in typed)]
    if output.is_interactive():
        return arguments | {parameter.name: _ask(skill, parameter) for parameter in wanted}
    if len(wanted) == 1 and not any(text in _STDIN for text in typed.values()) and (piped := _piped()):
        arguments[wanted[0].name] = from_text(wanted[0], piped)
    return arguments


def ask_for_details(skill: str, parameters: Sequence[Parameter], result: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that a function's own `need_more_info` names; none without a terminal."""
    names = result.get("missing_params")
    wanted = [parameter for parameter in parameters if isinstance(names, list) and parameter.name in names]
    if not wanted or not output.is_interactive():
        return {}
    if isinstance(message := result.get("message"), str):
        console().say(message)
    return {parameter.name: _ask(skill, parameter) for parameter in wanted}


def expand(text: str, may_be_file: bool = False) -> str:
    """`-` is stdin, `@FILE` is that file's text, and `@@` stands for a leading `@`."""
    if text in _STDIN:
        return _read_stdin()
    if text.startswith("@@"):
        return text[1:]
    if text.startswith("@") or (may_be_file and os.path.isfile(text)):
        path = os.path.expanduser(text.removeprefix("@"))
        content = read_text(Path(path))
        if content is None:
            raise SkillpmError(
                f"there is no file {path}", "Check the path, or write @@ for text that starts with @."
            )
        return _tidy(content)
    return text


def _tidy(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").removesuffix("\n")


def _read_stdin() -> str:
    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1) if sys.stdin else b""
    if len(data) > MAX_FILE_BYTES:
        raise too_large("stdin", f"{MAX_FILE_BYTES >> 20} MiB")
    try:
        return _tidy(data.decode())
    except UnicodeDecodeError as error:
        raise SkillpmError(f"stdin is not UTF-8 (byte {error.start})", "Convert it to UTF-8.") from None


def _piped() -> str:
    """Stdin that nobody asked for may be a pipe that stays open and silent, so it is not waited for."""
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    try:
        if not select.select([sys.stdin], [], [], _STDIN_PATIENCE_SECONDS)[0]:
            return ""
    except (OSError, ValueError):
        pass  # Not something that can be watched, such as a pipe on Windows.
    return _read_stdin()


def _ask(skill: str, parameter: Parameter) -> Any:
    about = parameter.schema.get("enum") or [parameter.schema.get("description", parameter.schema["type"])]
    label = output.clean(f"{parameter.name} ({', '.join(map(str, about))})")
    while True:
        value = from_text(parameter, click.prompt(label, err=True))
        try:
            bind(skill, [parameter], {parameter.name: value})
            return value
        except SkillpmError as error:
            output.line(*error.details, err=True)

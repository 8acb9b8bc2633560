"""A `SKILL.md` for the model: its body first, its files on demand, its scripts with consent."""

import posixpath
import shlex
import sys
import tempfile
from collections.abc import Mapping
from typing import Any

from skillpm.errors import SkillpmError, did_you_mean
from skillpm.runtime.chat import Model
from skillpm.runtime.definitions import REQUEST
from skillpm.runtime.dialogue import Dialogue, Tool, system_message
from skillpm.runtime.formats.parameters import InvalidArguments, Parameter
from skillpm.runtime.outcome import Caller, Outcome, Question, Status
from skillpm.runtime.processes import run_command
from skillpm.runtime.runnable import Runnable
from skillpm.runtime.settings import Settings
from skillpm.skill.folder import read_folder

PATH = Parameter("path", {"type": "string", "description": "The file's path within the skill"}, True)

_ARGUMENTS = Parameter("arguments", {"type": "array", "items": {"type": "string"}, "default": []})
_SCRIPT_SECONDS = 60
_MAX_LISTED_FILES = 200
_INTERPRETERS = {
    ".py": ["python" if sys.platform == "win32" else "python3", "-B"],
    ".sh": ["bash"],
    ".bash": ["bash"],
    ".js": ["node"],
    ".mjs": ["node"],
    ".cjs": ["node"],
}


def request_of(arguments: Mapping[str, Any]) -> str:
    return arguments.get(REQUEST.name) or "Follow the instructions."


def body_with_files(skill: Runnable) -> str:
    text = skill.skill.body.replace("\r\n", "\n").strip()
    files = _other_files(skill)
    if len(files) > _MAX_LISTED_FILES:
        files[_MAX_LISTED_FILES:] = [f"and {len(files) - _MAX_LISTED_FILES:,} more"]
    return (
        "\n".join([text, "", "The skill's other files:", *(f"- {path}" for path in files)]) if files else text
    )


def read_file(skill: Runnable, path: str) -> str:
    """Only what was audited can be read, so no path leads out of the skill."""
    file = skill.tree[_audited_path(skill, path)]
    if b"\0" in file.read():
        raise InvalidArguments(f"{path} is not a text file")
    return file.text()


def instructions_dialogue(model: Model, settings: Settings, skill: Runnable, caller: Caller) -> Dialogue:
    def read(arguments: dict[str, Any]) -> Outcome:
        return Outcome(Status.OK, read_file(skill, arguments[PATH.name]))

    def run(arguments: dict[str, Any]) -> Outcome:
        return _run_script(settings, skill, arguments[PATH.name], arguments[_ARGUMENTS.name], caller)

    # A skill with nothing to read is offered no tools, so that it works with models that have none.
    tools = (
        [Tool("read_file", "Read one of the skill's files.", (PATH,), read)] if _other_files(skill) else []
    )
    if any(_launcher(skill, path) is not None for path in skill.tree):
        description = "Run one of the skill's scripts, if the person agrees."
        tools.append(Tool("run_script", description, (PATH, _ARGUMENTS), run))
    return Dialogue(model, caller, system_message(settings, body_with_files(skill)), tools)


def _other_files(skill: Runnable) -> list[str]:
    """Test cases are left out: they would show the model the answers."""
    return [path for path in skill.tree if path != skill.skill.definition and not path.startswith("tests/")]


def _audited_path(skill: Runnable, path: str) -> str:
    relative = posixpath.normpath(path.replace("\\", "/")).removeprefix(skill.folder.as_posix() + "/")
    if relative not in skill.tree:
        raise InvalidArguments(
            f"{skill.name} has no file {path!r}", did_you_mean(relative, skill.tree).strip()
        )
    return relative


def _launcher(skill: Runnable, path: str) -> list[str] | None:
    """What comes before the script's path in a command, or None if it is no script."""
    if (suffix := posixpath.splitext(path)[1].lower()) in _INTERPRETERS:
        return _INTERPRETERS[suffix]
    file = skill.tree[path]
    return [] if file.executable and file.read().startswith(b"#!") else None


def _run_script(
    settings: Settings, skill: Runnable, path: str, arguments: list[str], caller: Caller
) -> Outcome:
    path = _audited_path(skill, path)
    launcher = _launcher(skill, path)
    if launcher is None or any("\0" in argument for argument in arguments):
        raise InvalidArguments(f"{path} is not a script, or an argument is not text")
    question = Question(skill.name, f"Run {shlex.join([path, *arguments])}?", is_script=True)
    if not (answer := caller.confirm(question)):
        return Outcome.unconfirmed(question, answer)
    now = read_folder(skill.folder)
    if any(now.hashes.get(name) != known for name, known in skill.tree.hashes.items()) or any(
        posixpath.splitext(name)[1].lower() in _INTERPRETERS for name in now.keys() - skill.tree.keys()
    ):
        raise SkillpmError(f"{skill.name} has changed since it was audited", "Run it again.")
    seconds = settings.time_limit(None, _SCRIPT_SECONDS)
    # An empty cache folder keeps Python from loading bytecode that lies beside the audited source.
    with tempfile.TemporaryDirectory(prefix="skillpm-") as empty:
        env = {**settings.command_environment(), "SKILL_DIR": str(skill.folder), "PYTHONPYCACHEPREFIX": empty}
        command = [*launcher, str(skill.folder / path), *arguments]
        done = run_command(command, path, env, caller.folder, seconds, caller.cancelled)
    return Outcome(Status.OK, {"exit_code": done.code, "stdout": done.out, "stderr": done.err})

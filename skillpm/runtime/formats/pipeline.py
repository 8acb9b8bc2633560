"""`skill.yaml` and `skill.json`: inputs, and steps that pass variables on."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from skillpm.errors import did_you_mean
from skillpm.runtime.formats.fields import Fields
from skillpm.runtime.formats.parameters import CONFIRMED, Parameter, read_parameters
from skillpm.runtime.formats.shell import ShellCommand, UnsafeTemplate, compile_command
from skillpm.runtime.formats.templates import variables

GIT_DIFF = "git_diff"
SHELL_OUTPUT = "shell_output"
RESULTS = "results"
MAX_RETRIES = 10

_FIELDS = (
    *("name", "description", "when_to_use", "version", "author", "changelog", "trigger", "depends_on"),
    *("injectMode", "temperature", "timeout", "retry", "inputs", "execute"),
)
_STEP_FIELDS = {
    "shell": ("command", "capture"),
    "prompt": ("template", "chunk"),
    "skill": ("skill", "inputs"),
}


class ShellStep(NamedTuple):
    command: ShellCommand
    capture: bool
    output_var: str


class Chunking(NamedTuple):
    over: str
    """The variable that is cut into pieces."""
    tokens: int | None
    combine: str
    """The template that makes one answer of `{{results}}`; without one they are joined."""


class PromptStep(NamedTuple):
    template: str
    chunking: Chunking | None
    output_var: str


class SkillStep(NamedTuple):
    skill: str
    inputs: dict[str, Any]
    output_var: str


Step = ShellStep | PromptStep | SkillStep


class Pipeline(NamedTuple):
    parameters: tuple[Parameter, ...]
    steps: tuple[Step, ...]
    depends_on: tuple[str, ...]
    appends_context: bool
    temperature: float | None
    timeout: float | None
    retries: int | None


def read_pipeline(fields: Fields) -> Pipeline:
    fields.known(_FIELDS)
    fields.text("name")
    fields.text("description")
    _check_trigger(fields)
    parameters = read_parameters(fields, "inputs", "text")
    if not fields.values.get("execute"):
        fields.fault("execute", "needs at least one step")
    known = {GIT_DIFF, *(f"input.{parameter.name}" for parameter in parameters)}
    return Pipeline(
        parameters,
        tuple(step for entry in fields.children("execute") if (step := _read_step(entry, known))),
        fields.texts("depends_on"),
        fields.choice("injectMode", ("prepend", "append"), "prepend") == "append",
        fields.number("temperature", 0, 2),
        fields.seconds("timeout"),
        fields.whole("retry", 0, MAX_RETRIES),
    )


def _check_trigger(fields: Fields) -> None:
    if isinstance(fields.values.get("trigger"), str | None):
        return
    trigger = fields.child("trigger")
    trigger.known(("type", "pattern"))
    trigger.get("pattern", str, "")
    if trigger.get("type", str, "command") != "command":
        trigger.fault("type", "is not `command`, so the trigger stays /NAME", "definition-unknown-field")


def _read_step(fields: Fields, known: set[str]) -> Step | None:
    """Adds the variables that the step sets to `known`."""
    kind = fields.choice("type", _STEP_FIELDS, "") if fields.text("type") else ""
    output_var = fields.get("output_var", str, "")
    if output_var and (output_var == GIT_DIFF or not re.fullmatch(r"[^\W\d][\w-]*", output_var)):
        fields.fault("output_var", f"must be a name of letters, digits, `_` and `-`, other than {GIT_DIFF}")
    step: Step | None = None
    if kind:
        fields.known(("type", "name", "description", "output_var", *_STEP_FIELDS[kind]))
        step = {"shell": _shell_step, "prompt": _prompt_step, "skill": _skill_step}[kind](
            fields, known, output_var
        )
    if output_var:
        known.add(output_var)
    return step


def _shell_step(fields: Fields, known: set[str], output_var: str) -> Step | None:
    template = fields.text("command")
    _check_variables(fields, "command", variables(template), known)
    capture = fields.get("capture", bool, True)
    if capture:
        known.add(SHELL_OUTPUT)
    try:
        return ShellStep(compile_command(template), capture, output_var)
    except UnsafeTemplate as error:
        fields.fault("command", str(error), "pipeline-unsafe-value")
        return None


def _prompt_step(fields: Fields, known: set[str], output_var: str) -> Step | None:
    template = fields.text("template")
    _check_variables(fields, "template", variables(template), known)
    if "chunk" not in fields.values:
        return PromptStep(template, None, output_var)
    chunk = fields.child("chunk")
    chunk.known(("over", "tokens", "combine"))
    over, combine = chunk.text("over"), chunk.get("combine", str, "")
    if over and over not in variables(template):
        chunk.fault("over", "must be the name of a variable in the step's template, without braces")
    if combine and RESULTS not in variables(combine):
        chunk.fault("combine", f"must use {{{{{RESULTS}}}}}")
    _check_variables(chunk, "combine", (name for name in variables(combine) if name != RESULTS), known)
    return PromptStep(template, Chunking(over, chunk.whole("tokens", 16, 10_000_000), combine), output_var)


def _skill_step(fields: Fields, known: set[str], output_var: str) -> Step | None:
    given = fields.child("inputs")
    inputs = {str(name): given.data(name) for name in given.values}
    for name, value in inputs.items():
        _check_variables(given, name, variables(value) if isinstance(value, str) else (), known)
    if CONFIRMED in inputs:
        given.fault(CONFIRMED, "is set only by a person's answer")
    # A step's `name` is a label, unless nothing else says which skill to call.
    skill = fields.text("name" if "name" in fields.values and "skill" not in fields.values else "skill")
    return SkillStep(skill, inputs, output_var)


def _check_variables(fields: Fields, key: str, used: Iterable[str], known: set[str]) -> None:
    if unknown := [name for name in dict.fromkeys(used) if name not in known]:
        names = ", ".join(f"{{{{{name}}}}}" for name in unknown)
        problem = f"uses {names}, which no input or earlier step sets. {did_you_mean(unknown[0], known)}"
        fields.fault(key, problem.rstrip(". "), "pipeline-unknown-variable")

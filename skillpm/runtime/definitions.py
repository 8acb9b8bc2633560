"""What a skill of any kind takes and does, and what is wrong with a definition."""

from collections.abc import Iterable
from typing import NamedTuple

from skillpm.audit.report import Finding, Rule, Severity
from skillpm.errors import SkillpmError
from skillpm.runtime.formats.fields import Fault, Fields, Place
from skillpm.runtime.formats.function import ENTRY, Function, code_problems, read_function
from skillpm.runtime.formats.parameters import Parameter
from skillpm.runtime.formats.pipeline import Pipeline, read_pipeline
from skillpm.skill.model import Kind, Skill, read_skill
from skillpm.skill.tree import Tree

RULES = (
    Rule(
        "definition-invalid",
        Severity.HIGH,
        "A pipeline's or function's definition has a missing or wrong field",
        "The skill cannot be run, tested or served.",
        "Correct the field; docs/pipelines.md and docs/functions.md list them all.",
    ),
    Rule(
        "definition-unknown-field",
        Severity.LOW,
        "A pipeline's or function's definition has a field that means nothing",
        "The field is ignored, so a misspelt setting has no effect.",
        "Correct its spelling or remove it.",
    ),
    Rule(
        "pipeline-unknown-variable",
        Severity.HIGH,
        "A step uses a variable that nothing has set",
        "The pipeline is refused before its first step.",
        "Declare it under `inputs`, set it with an earlier step's `output_var`, or write \\{{name}}.",
    ),
    Rule(
        "pipeline-unsafe-value",
        Severity.HIGH,
        "A shell step has a value where it cannot be kept as data",
        "Whoever supplies the value could run commands, so the pipeline is refused.",
        "Pass the value as an argument, as in: sh -c 'echo \"$1\"' sh {{input.text}}",
    ),
    Rule(
        "function-code",
        Severity.HIGH,
        "index.py does not provide the function that meta.yaml describes",
        "Calls to the function fail.",
        "Define a subclass of Skill with meta.yaml's `name` and a `run` method that takes its parameters.",
    ),
)
_RULES = {rule.id: rule for rule in RULES}

REQUEST = Parameter("request", {"type": "string", "description": "What the person wants done"}, False, True)


class Instructions(NamedTuple):
    body: str
    parameters: tuple[Parameter, ...] = (REQUEST,)


Definition = Instructions | Pipeline | Function


def load_definition(skill: Skill) -> tuple[Definition, list[str]]:
    """The definition and its warnings. Raises if it could not be run."""
    definition, faults = _read(skill)
    warnings = [fault for fault in faults if _RULES[fault.rule].severity < Severity.HIGH]
    if errors := [fault for fault in faults if fault not in warnings]:
        raise SkillpmError(
            f"{skill.definition} of {skill.name} is not valid",
            "Correct it; `skill lint` on its folder gives the lines.",
            (fault.message for fault in errors),
        )
    return definition, [f"{skill.name}: {fault.message}" for fault in warnings]


def is_enabled(definition: Definition) -> bool:
    return not isinstance(definition, Function) or definition.enabled


def definition_findings(tree: Tree) -> list[Finding]:
    """For `lint`. Instructions have none: their rules are the spec's."""
    skill = read_skill(tree, "skill")
    definition, faults = _read(skill)
    lines = _lines(tree[skill.definition].text(), (fault.place for fault in faults)) if skill.fields else {}
    found = [(fault.rule, skill.definition, lines.get(fault.place, 1), fault.message) for fault in faults]
    if isinstance(definition, Function) and skill.fields.get("name"):
        names = [parameter.name for parameter in definition.parameters]
        problems = code_problems(tree[ENTRY].read(), skill.declared_name, names)
        found += [("function-code", ENTRY, line, f"{ENTRY} {problem}") for line, problem in problems]
    return [
        Finding(rule, _RULES[rule].severity, file, line, message, advice=_RULES[rule].advice)
        for rule, file, line, message in found
    ]


def _read(skill: Skill) -> tuple[Definition, list[Fault]]:
    if skill.kind is Kind.INSTRUCTIONS:
        return Instructions(skill.body.replace("\r\n", "\n").strip()), []
    faults: list[Fault] = []
    fields = Fields(skill.fields, faults)
    definition = read_pipeline(fields) if skill.kind is Kind.PIPELINE else read_function(fields)
    return definition, faults if skill.fields else [Fault("definition-invalid", (), skill.problem)]


def _lines(text: str, places: Iterable[Place]) -> dict[Place, int]:
    """The line of each place, or of the nearest thing around it that the file has."""
    import yaml

    try:
        # YAML reads JSON too, except for tabs between its tokens.
        root = yaml.compose(text.expandtabs(1), yaml.SafeLoader)
    except yaml.YAMLError:
        return {}
    lines = {}
    for place in places:
        node = root
        for part in place:
            if isinstance(node, yaml.SequenceNode) and isinstance(part, int):
                start = node = node.value[part]
            elif isinstance(node, yaml.MappingNode) and (
                pairs := [pair for pair in node.value if pair[0].value == part]
            ):
                start, node = pairs[-1]
            else:
                break
            lines[place] = start.start_mark.line + 1
    return lines

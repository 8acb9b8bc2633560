"""The frontmatter of SKILL.md against the Agent Skills spec and what agents accept."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

import yaml
from frontmatter.default_handlers import SafeLoader

from skillpm.audit.report import Finding, Severity
from skillpm.authoring.lint.rules import finding
from skillpm.errors import did_you_mean
from skillpm.skill import limits
from skillpm.skill.frontmatter import Document, parse_document
from skillpm.skill.needs import METADATA_KEYS
from skillpm.skill.tree import File

SPEC_FIELDS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")
AGENT_FIELDS = {
    "Claude Code": (
        "when_to_use", "version", "argument-hint", "arguments", "disable-model-invocation", "user-invocable",
        "disallowed-tools", "model", "effort", "context", "agent", "background", "hooks", "paths", "shell",
    ),
    "OpenClaw": ("homepage", "command-dispatch", "command-tool", "command-arg-mode"),
    "OpenHands": ("triggers",),
    "Hermes Agent": ("author", "platforms", "required_environment_variables"),
    "skillpm": ("depends_on",),
}  # fmt: skip
MAX_LENGTHS = {"name": 64, "description": 1024, "compatibility": 500}
_DEFINED_BY = {field: agent for agent, fields in AGENT_FIELDS.items() for field in fields}
_NESTED_METADATA = (*METADATA_KEYS, "hermes")
_KEY = re.compile(r"""^["']?([^\s"':#][^\n"':]*?)["']?[ \t]*:""", re.MULTILINE)
_CUT_BY_COMMENT = re.compile(r"""^description:[ \t]+[^\s"'>|#][^\n#]*(?<=[ \t])(#\S+)""", re.MULTILINE)
_SHAPES = {list: "a list", dict: "a map", bool: "true or false", int: "a number", float: "a number"}

Problem = tuple[str, int, str]
"""A rule, a line and a message."""


def frontmatter_findings(definition: str, file: File, folder: str, strict: bool = False) -> list[Finding]:
    """`folder` is the name of the folder that holds the file."""
    found = []
    if definition != "SKILL.md":
        found.append(finding("file-name", definition, 1, f"agents look for SKILL.md, not {definition}"))
    try:
        text = file.read().decode()
    except UnicodeDecodeError as error:
        line = file.read().count(b"\n", 0, error.start) + 1
        return [*found, finding("unreadable-skill", definition, line, "the file is not UTF-8 text")]
    problems = list(_start_problems(text))
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    document = parse_document(text)
    if document.span is None:
        problems = [("frontmatter-missing", 1, _why_no_frontmatter(text))]
    else:
        source = text[slice(*document.span)][: limits.MAX_YAML_BYTES]
        offset = text.count("\n", 0, document.span[0])
        lines = key_lines(text, document)
        if document.error:
            problems.append(("invalid-yaml", document.error.line, str(document.error)))
        else:
            problems += [(rule, offset + line, why) for rule, line, why in _yaml_problems(source, strict)]
        problems += [
            (rule, lines.get(key, 1), why)
            for rule, key, why in _field_problems(document.fields, folder, strict)
        ]
        if cut := _CUT_BY_COMMENT.search(source):
            problems.append(
                ("cut-description", lines["description"], f"the description ends before {cut[1]}")
            )
        if nested := _nested_metadata(document.fields.get("metadata")):
            message = f"the spec wants only text under `metadata`, which {', '.join(nested)} is not"
            found.append(finding("field-type", definition, lines.get("metadata", 1), message, Severity.LOW))
    return found + [finding(rule, definition, line, message) for rule, line, message in problems]


def key_lines(text: str, document: Document) -> dict[str, int]:
    """The line of each top-level key."""
    start, end = document.span or (0, 0)
    numbered = enumerate(text[start:end].split("\n"), text.count("\n", 0, start) + 1)
    return {key[1]: number for number, line in numbered if (key := _KEY.match(line[:256]))}


def name_problem(name: str) -> str | None:
    """Why the spec forbids `name`, length aside."""
    name = unicodedata.normalize("NFKC", name)
    if strange := sorted({character for character in name if not character.isalnum() and character != "-"}):
        return f"has {', '.join(map(repr, strange[:5]))}"
    if name != name.lower():
        return "has capital letters"
    if "" in name.split("-"):
        return "starts or ends with a hyphen, or has two in a row"
    return None


def _start_problems(text: str) -> Iterator[Problem]:
    if text.startswith("\ufeff"):
        yield "frontmatter-start", 1, "the file starts with a byte-order mark"
    if text.removeprefix("\ufeff")[:1].isspace():
        yield "frontmatter-start", 1, "the file starts with blank space"


def _why_no_frontmatter(text: str) -> str:
    first = text.lstrip().partition("\n")[0].strip()
    if first == "---":
        return "the frontmatter is never closed by a line of `---`"
    return "the first line has more than `---`" if first.startswith("---") else "the first line is not `---`"


def _yaml_problems(source: str, strict: bool) -> Iterator[Problem]:
    """What valid YAML may hold, but js-yaml (a repeated key) or strictyaml (the rest) refuses."""
    root = yaml.compose(source, SafeLoader)
    pending, seen = [root], set()
    while pending:
        node = pending.pop()
        if id(node) in seen:
            continue
        seen.add(id(node))
        if isinstance(node, yaml.SequenceNode):
            pending += node.value
        elif isinstance(node, yaml.MappingNode):
            keys = set()
            for key, value in node.value:
                if key.value in keys:
                    yield "invalid-yaml", key.start_mark.line + 1, f"the key {key.value!r} is given twice"
                keys.add(key.value)
                pending.append(value)
            maps = [value for _, value in node.value if isinstance(value, yaml.MappingNode)]
            columns = [(one.start_mark.column, one) for one in maps if not one.flow_style]
            if strict and (uneven := [one for column, one in columns if column != columns[0][0]]):
                yield (
                    "strict-yaml",
                    uneven[0].start_mark.line + 1,
                    "this map is indented unlike the one before",
                )
    if strict:
        refused = {}
        for event in yaml.parse(source, SafeLoader):
            line = event.start_mark.line + 1 if event.start_mark else 1
            if getattr(event, "flow_style", False):
                refused[line] = "a list or map is written in brackets"
            elif getattr(event, "anchor", None) or getattr(event, "tag", None):
                refused[line] = "the value has an anchor, an alias or a tag"
        yield from (("strict-yaml", line, why) for line, why in refused.items())


def _field_problems(fields: dict[str, Any], folder: str, strict: bool) -> Iterator[tuple[str, str, str]]:
    """A rule, the key and a message."""
    for key, limit in MAX_LENGTHS.items():
        value = fields.get(key)
        if value is None or (isinstance(value, str) and not value.strip()):
            if key != "compatibility":
                yield "missing-field", key, f"`{key}` is {'empty' if key in fields else 'missing'}"
            elif key in fields:
                yield "field-type", key, "`compatibility` is empty; it must be text or left out"
        elif not isinstance(value, str):
            yield "field-type", key, f"`{key}` must be text, but YAML reads it as {_shape(value)}"
        elif len(value) > limit:
            yield "field-length", key, f"`{key}` has {len(value):,} characters; the limit is {limit:,}"
    if isinstance(name := fields.get("name"), str) and (name := name.strip()):
        if problem := name_problem(name):
            yield "invalid-name", "name", f"the name {name[:80]!r} {problem}"
        if unicodedata.normalize("NFKC", name) != unicodedata.normalize("NFKC", folder):
            yield "name-mismatch", "name", f"the name is {name[:80]!r} and the folder is {folder!r}"
    for key, shapes, wanted in (
        ("license", (str,), "text"),
        ("metadata", (dict,), "a map"),
        ("allowed-tools", (str, list), "text or a list"),
    ):
        if fields.get(key) is not None and not isinstance(fields[key], shapes):
            yield "field-type", key, f"`{key}` must be {wanted}, but YAML reads it as {_shape(fields[key])}"
    for number, key in enumerate(key for key in fields if key not in SPEC_FIELDS):
        if key not in _DEFINED_BY:
            guess = did_you_mean(key[:40], (*SPEC_FIELDS, *_DEFINED_BY)) if number < 20 else ""
            yield "unknown-field", key, f"`{key[:80]}` is not a known field. {guess}".rstrip(". ")
        elif strict:
            yield "agent-field", key, f"`{key}` is defined by {_DEFINED_BY[key]}, not by the spec"


def _nested_metadata(metadata: object) -> list[str]:
    items = metadata.items() if isinstance(metadata, dict) else ()
    return [
        f"`{key}`" for key, value in items if isinstance(value, list | dict) and key not in _NESTED_METADATA
    ]


def _shape(value: object) -> str:
    return "text" if isinstance(value, str) else _SHAPES.get(type(value), f"a {type(value).__name__}")

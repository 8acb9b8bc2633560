"""What a skill says about itself, in any of its three formats."""

import json
import re
from collections.abc import Container
from enum import StrEnum
from typing import Any, NamedTuple

from skillpm.errors import SkillpmError
from skillpm.skill import limits
from skillpm.skill.paths import folder_name, join
from skillpm.skill.tree import File, Tree


class Kind(StrEnum):
    INSTRUCTIONS = "instructions"
    PIPELINE = "pipeline"
    FUNCTION = "function"


# In order of precedence, for a folder that has several.
DEFINITIONS = {
    "SKILL.md": Kind.INSTRUCTIONS,
    "skill.md": Kind.INSTRUCTIONS,
    "skill.yaml": Kind.PIPELINE,
    "skill.json": Kind.PIPELINE,
    "meta.yaml": Kind.FUNCTION,
}


class Skill(NamedTuple):
    name: str
    """The safe form of the declared name, which is the folder it is installed in."""
    declared_name: str
    description: str
    kind: Kind
    path: str
    """Its folder in the source; empty for the root."""
    definition: str
    """The file that defines it, such as `SKILL.md`."""
    fields: dict[str, Any]
    file: File
    problem: str = ""
    """Why some agents would skip it."""

    @property
    def body(self) -> str:
        """The instructions. Read on each use, so that a source's skills are not all held in memory."""
        from skillpm.skill.frontmatter import body_of

        has_body = self.kind is Kind.INSTRUCTIONS and self.file.size <= limits.MAX_FILE_BYTES
        return body_of(self.file.text()) if has_body else ""


def definition_in(paths: Container[str], folder: str = "") -> str | None:
    """The name of the file that makes `folder` a skill."""
    for name, kind in DEFINITIONS.items():
        if join(folder, name) in paths and (kind is not Kind.FUNCTION or join(folder, "index.py") in paths):
            return name
    return None


def parse_skill(definition: str, file: File, path: str, default_name: str) -> Skill:
    """Never fails on content: a skill that cannot be read well has a `problem`."""
    kind = DEFINITIONS[definition]
    if file.size > limits.MAX_FILE_BYTES:
        fields, problem = dict[str, Any](), f"is larger than {limits.MAX_FILE_BYTES >> 20} MiB"
    elif kind is Kind.INSTRUCTIONS:
        fields, problem = _read_markdown(file)
    else:
        fields, problem = _read_data(definition, file)
    declared = _name_as_written(fields.get("name"), file) or default_name
    description = _as_text(fields.get("description"))
    if not description:
        problem = problem or "has no description"
    if definition == "skill.md":
        problem = problem or "is not named SKILL.md, in capitals"
    problem = problem and f"{join(path, definition)} {problem}"
    return Skill(folder_name(declared), declared, description, kind, path, definition, fields, file, problem)


def read_skill(tree: Tree, default_name: str, path: str = "") -> Skill:
    definition = definition_in(tree)
    if definition is None:
        hint = "A skill is a folder with SKILL.md, skill.yaml, skill.json, or meta.yaml and index.py."
        raise SkillpmError(f"{path or default_name} is not a skill", hint)
    # In memory, so that a skill which is being run outlives an edit to its folder.
    return parse_skill(definition, File(tree[definition].read()), path, default_name)


def renamed(tree: Tree, name: str) -> Tree:
    """The tree with only its `name` line changed."""
    from skillpm.skill.frontmatter import with_name

    skill = read_skill(tree, name)
    file = tree[skill.definition]
    if skill.definition.endswith(".json"):
        old = re.escape(json.dumps(skill.declared_name, ensure_ascii=False).encode())
        new = json.dumps(name).encode()
        data = re.sub(rb'("name"\s*:\s*)' + old, lambda field: field[1] + new, file.read(), count=1)
    else:
        data = with_name(file.read(), name, markdown=skill.kind is Kind.INSTRUCTIONS)
    return Tree({**tree, skill.definition: File(data, file.executable)}, tree.omitted)


def _read_markdown(file: File) -> tuple[dict[str, Any], str]:
    # YAML takes longer to import than a no-op install takes to run.
    from skillpm.skill.frontmatter import parse_document

    data = file.read()
    document = parse_document(File(data).text())
    problem = ""
    if b"\0" in data[:256]:
        problem = "is not UTF-8 text"
    elif document.span is None:
        problem = "has no frontmatter"
    elif document.error:
        problem = f"has invalid YAML on line {document.error.line}: {document.error}"
    elif data.startswith(b"\xef\xbb\xbf"):
        problem = "starts with a byte-order mark"
    return document.fields, problem


def _read_data(definition: str, file: File) -> tuple[dict[str, Any], str]:
    from skillpm.skill.frontmatter import InvalidYaml, load_yaml

    try:
        fields = json.loads(file.text()) if definition.endswith(".json") else load_yaml(file.text())
    except InvalidYaml as error:
        return {}, f"has invalid YAML on line {error.line}: {error}"
    except (ValueError, RecursionError) as error:
        return {}, f"is not valid JSON: {error}"
    return (fields, "") if isinstance(fields, dict) else ({}, "is not a set of named fields")


def _name_as_written(value: object, file: File) -> str:
    """YAML takes `1.10`, `007` and `off` for the values 1.1, 7 and false."""
    is_converted = isinstance(value, int | float)
    written = is_converted and re.search(r"(?m)^name:[ \t]+([\w.+-]+)", file.text())
    return written[1] if written else _as_text(value)


def _as_text(value: object) -> str:
    if value is None or isinstance(value, list | dict | set):
        return ""
    return str(value).strip().encode(errors="replace").decode()

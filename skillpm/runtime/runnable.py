"""A skill that has passed its audit, as it was at that moment."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from skillpm.runtime.definitions import Definition, load_definition
from skillpm.runtime.formats.function import Function
from skillpm.skill.model import Skill
from skillpm.skill.tree import Tree


class Runnable(NamedTuple):
    skill: Skill
    definition: Definition
    folder: Path
    tree: Tree
    upstream_name: str
    """What a function's class still calls itself after `add --as`, which renames only meta.yaml."""
    sources: Mapping[str, bytes]
    """A function's Python files."""
    version: str
    """Changes with the definition and the code, and not with data that a function keeps in its folder."""

    @property
    def name(self) -> str:
        return self.skill.name


def prepare(skill: Skill, folder: Path, tree: Tree, upstream_name: str = "") -> tuple[Runnable, list[str]]:
    """The skill ready to run, and its definition's warnings."""
    definition, warnings = load_definition(skill)
    sources = {}
    if isinstance(definition, Function):
        sources = {path: file.read() for path, file in tree.items() if path.endswith(".py")}
    code = [
        (path, tree[path].hash) for path in (skill.definition, "requirements.txt", *sources) if path in tree
    ]
    version = sha256(ascii([folder, code]).encode()).hexdigest()
    return Runnable(skill, definition, folder, tree, upstream_name, sources, version), warnings

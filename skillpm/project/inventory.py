"""The skills that agents can see, whoever put them there."""

import os
from pathlib import Path
from typing import NamedTuple

from skillpm.project.agents import all_agents
from skillpm.project.project import Project
from skillpm.project.targets import is_folder
from skillpm.skill.folder import FolderFile
from skillpm.skill.model import Skill, definition_in, parse_skill


class Installed(NamedTuple):
    name: str
    """Its folder's name."""
    path: Path
    agents: tuple[str, ...]
    """The ids of the agents whose folder this is; none for a folder named with `--dir`."""
    managed: bool


def agent_folders(project: Project) -> dict[Path, tuple[str, ...]]:
    """Each real folder of the scope that exists, with its agents. The universal one comes first."""
    scope, manifest = project.scope, project.manifest
    targets = {*(manifest.agents or ()), *project.configured_agents}
    targets.update(
        *project.state.personal.values(), *(entry.agents or () for entry in manifest.entries.values())
    )
    folders: dict[Path, tuple[str, ...]] = {}
    for agent in sorted(all_agents().values(), key=lambda agent: agent.id != "universal"):
        folder = agent.folder(scope)
        # A plain `skills/` is more often a project's own source than an agent's folder.
        is_plain = not scope.is_global and not agent.project.startswith(".")
        if (
            folder
            and os.path.isdir(folder)
            and (not is_plain or agent.id in targets or agent.is_present(scope))
        ):
            folders[folder.resolve()] = (*folders.get(folder.resolve(), ()), agent.id)
    for target in sorted(filter(is_folder, targets)):
        if (folder := scope.root / os.path.expanduser(target)).is_dir():
            folders.setdefault(folder.resolve(), ())
    return folders


def installed_skills(project: Project) -> list[Installed]:
    """One for each folder that a skill lies in, so a name can occur several times. In name order."""
    received = {slot.path for slot in project.state.receipts}
    found = []
    for folder, agents in agent_folders(project).items():
        for name in os.listdir(folder):
            path = folder / name
            if path in received or _definition(path):
                found.append(Installed(name, path, agents, path in received or name in project.pins))
    return sorted(found, key=lambda skill: skill.name)


def skill_at(folder: Path) -> Skill | None:
    """What the skill in `folder` says about itself, from its defining file alone."""
    definition = _definition(folder)
    if definition is None:
        return None
    path = os.path.join(folder, definition)
    return parse_skill(definition, FolderFile(path, os.stat(path)), "", folder.name)


class _FilesIn:
    def __init__(self, folder: Path) -> None:
        self._folder = str(folder)

    def __contains__(self, name: object) -> bool:
        return os.path.isfile(f"{self._folder}/{name}")


def _definition(folder: Path) -> str | None:
    return definition_in(_FilesIn(folder))

"""Where `run`, `test` and `serve` look for skills, and which one a word means."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from skillpm.errors import SkillpmError, did_you_mean
from skillpm.project.inventory import agent_folders, skill_at
from skillpm.project.project import Project, load_project
from skillpm.project.scope import Scope, global_scope
from skillpm.reporter import Reporter
from skillpm.runtime.settings import Settings
from skillpm.runtime.triggers import trigger_of
from skillpm.skill.model import DEFINITIONS, Skill
from skillpm.skill.paths import folder_name


class Found(NamedTuple):
    skill: Skill
    folder: Path
    project: Project
    """Whose approvals and policy apply."""


class Places:
    def __init__(self, scope: Scope, settings: Settings, reporter: Reporter) -> None:
        scopes = dict.fromkeys((scope, global_scope()))
        self.projects = [load_project(each, reporter) for each in scopes]
        self._settings = settings

    def folders(self) -> Iterator[tuple[Project, list[Path]]]:
        """Each place in order of precedence, with the folders in it that may be skills."""
        for project in self.projects:
            scanned = self._settings.user_scan_path if project.scope.is_global else self._settings.scan_path
            for root in dict.fromkeys((*agent_folders(project), *scanned)):
                if root.is_dir():
                    inside = [root / name for name in sorted(os.listdir(root)) if not name.startswith(".")]
                    yield project, [root, *inside] if root in scanned else inside

    def skills(self) -> list[Found]:
        """The first of each name."""
        first: dict[str, Found] = {}
        for project, folders in self.folders():
            for found in _read(project, folders):
                first.setdefault(found.skill.name, found)
        return list(first.values())

    def locate(self, target: str) -> Found:
        """A name, a trigger or a path. A word that is both a skill's name and a folder here is the name."""
        path = Path(os.path.expanduser(target))
        if not {"/", os.sep} & set(target) and not target.startswith(".") and (found := self.named(target)):
            return found
        is_trigger = target.startswith("/")
        if is_trigger and (found := self._triggered(target)):
            return found
        if path.name in DEFINITIONS and path.is_file():
            path = path.parent
        if target and (found := self.at(path)):
            return found
        if path.is_dir() and not is_trigger:
            hint = "A skill is a folder with SKILL.md, skill.yaml, skill.json, or meta.yaml and index.py."
            raise SkillpmError(f"{target!r} is not a skill", hint)
        raise self.not_found(target)

    def named(self, text: str) -> Found | None:
        name = folder_name(text)
        for project, folders in self.folders():
            # A skill nearly always lies in a folder of its name, which spares reading the others.
            for found in _read(project, sorted(folders, key=lambda folder: folder.name != name)):
                if name in (found.skill.name, folder_name(found.folder.name)):
                    return found
        return None

    def at(self, path: Path) -> Found | None:
        path = Path(os.path.abspath(path))
        real = path.parent.resolve() / path.name
        owners = (project for project, folders in self.folders() if real in folders)
        return next(_read(next(owners, self.projects[0]), [real]), None)

    def holds(self, folder: Path) -> bool:
        return any(path.resolve() == folder for _, paths in self.folders() for path in paths)

    def not_found(self, target: str, wanted_by: str = "") -> SkillpmError:
        skills = [found.skill for found in self.skills()]
        words = [trigger_of(skill) if target.startswith("/") else skill.name for skill in skills]
        hint = f"{did_you_mean(target, words)}`skill list` shows what is installed."
        if any(folder_name(target) in project.manifest.entries for project in self.projects):
            hint = "It is in skills.toml, so run `skill install`, or `skill enable` if it is switched off."
        subject = f"{wanted_by} needs {target!r}, but there is no such skill"
        return SkillpmError(subject if wanted_by else f"there is no skill {target!r}", hint)

    def _triggered(self, trigger: str) -> Found | None:
        matches = [found for found in self.skills() if trigger_of(found.skill).lower() == trigger.lower()]
        rivals = [found.skill.name for found in matches if found.project is matches[0].project]
        if len(rivals) > 1:
            raise SkillpmError(f"{trigger} is the trigger of {', '.join(rivals)}", "Run one of them by name.")
        if matches:
            return matches[0]
        return None if "/" in trigger[1:] else self.named(trigger[1:])


def found_in(project: Project, folder: Path) -> Found | None:
    """One folder that cannot be read does not hide the others."""
    try:
        skill = skill_at(folder)
    except OSError:
        return None
    return Found(skill, folder, project) if skill else None


def _read(project: Project, folders: Sequence[Path]) -> Iterator[Found]:
    return (found for folder in folders if (found := found_in(project, folder)))

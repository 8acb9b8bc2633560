"""A target is where skills go: an agent's id, `./folder` in the project, or a folder outside it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.project.agents import UNIVERSAL, agent_named, all_agents
from skillpm.project.scope import STATE, Scope
from skillpm.skill.paths import fold, path_problem


class Slot(NamedTuple):
    """One skill's place in one folder."""

    folder: Path
    name: str

    @property
    def path(self) -> Path:
        return self.folder / self.name


def is_folder(target: str) -> bool:
    return target.startswith((".", "~")) or os.path.isabs(target)


def is_outside(target: str) -> bool:
    return is_folder(target) and (not target.startswith("./") or ".." in target.replace("\\", "/").split("/"))


def parse_target(text: str) -> str:
    text = text.strip()
    if "\0" in text:
        raise SkillpmError(f"the folder {text!r} holds a NUL character", "Correct its name.")
    return text if is_folder(text) else agent_named(text).id


def named_targets(scope: Scope, agents: Iterable[str], folders: Iterable[str] = ()) -> tuple[str, ...]:
    """The targets that `--agent` and `--dir` name."""
    targets = []
    for text in (part for agent in agents for part in agent.split(",")):
        if text.strip() == "*":
            targets += [agent.id for agent in all_agents().values() if agent.folder(scope)]
        else:
            targets.append(agent_named(text).id)
    for text in folders:
        folder = Path(os.path.realpath(os.path.expanduser(text)))
        inside = "./" + scope.shown(folder) if folder != scope.root else "./"
        targets.append(inside if scope.holds(folder) else str(folder))
    return tuple(dict.fromkeys(targets))


def is_safe_inside(scope: Scope, folder: Path) -> bool:
    """Whether a checkout may direct writes to the resolved `folder`."""
    if not scope.holds(folder):
        return False
    relative = scope.shown(folder)
    return folder == scope.root or not (path_problem(relative) or fold(relative.split("/")[0]) == STATE)


class Folders:
    """Targets as real folders. Two that are one folder, by a link or by the table, count once."""

    def __init__(self, scope: Scope, personal: Iterable[str]) -> None:
        self._scope = scope
        self._chosen_by_user = {os.path.realpath(target) for target in personal if os.path.isabs(target)}
        self._known: dict[frozenset[str], list[Path]] = {}

    def of(self, targets: Iterable[str]) -> list[Path]:
        """The universal folder comes first, and so holds the copy that links share."""
        key = frozenset(targets)
        if key not in self._known:
            universal = self._unchecked(UNIVERSAL)
            self._known[key] = sorted(
                set(map(self.one, key)), key=lambda folder: (folder != universal, folder)
            )
        return self._known[key]

    def one(self, target: str) -> Path:
        scope, folder = self._scope, self._unchecked(target)
        if (
            not scope.is_global
            and not is_safe_inside(scope, folder)
            and str(folder) not in self._chosen_by_user
        ):
            raise SkillpmError(
                f"the skills folder of {target} leads to {folder}, where this project may not write",
                "Remove the link. If you made it, name the folder yourself with --dir.",
            )
        return folder

    def _unchecked(self, target: str) -> Path:
        if is_folder(target):
            folder: Path | None = self._scope.root / os.path.expanduser(target)
        else:
            folder = all_agents()[target].folder(self._scope)
        if folder is None:
            raise SkillpmError(f"{target} has no folder for global skills", "Add the skill to a project.")
        return Path(os.path.realpath(folder))

"""Where on disk another tool has put a skill."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from skillpm.project.agents import UNIVERSAL, all_agents
from skillpm.project.inventory import agent_folders
from skillpm.project.project import Project
from skillpm.project.targets import Folders, Slot
from skillpm.skill.paths import path_problem


class Layout(NamedTuple):
    targets: tuple[str, ...]
    slots: tuple[Slot, ...]
    """Those that hold something. The first is the one that links share."""
    is_linked: bool
    """Whether every other slot is a link to the first, as `npx skills` and `--link` arrange it."""


class Places:
    """The skills folders of a scope, each with the target that names it."""

    def __init__(self, project: Project, recorded: Iterable[str] = ()) -> None:
        """`recorded` are the folders that other tools' files name."""
        scope = project.scope
        self.root = Path.home() if scope.is_global else scope.root
        personal = (target for targets in project.state.personal.values() for target in targets)
        self._folders = Folders(scope, personal)
        self._in_use = set(agent_folders(project))
        self._targets: dict[Path, str] = {}
        for agent in sorted(all_agents().values(), key=lambda agent: agent.id != UNIVERSAL):
            if folder := agent.folder(scope):
                self._targets.setdefault(folder, agent.id)
        # Agents also read folders, such as `.github/skills`, that skillpm would not choose for them.
        dotted = () if scope.is_global else sorted(scope.root.glob(".*/skills"))
        for relative in (*(scope.shown(folder) for folder in dotted), *recorded):
            if not path_problem(relative):
                self._targets.setdefault(
                    self.root / relative, f"{'~' if scope.is_global else '.'}/{relative}"
                )
                self._in_use.add((self.root / relative).resolve())
        self._existing = set(filter(os.path.isdir, self._targets))

    def skill_folders(self) -> Iterator[Path]:
        for folder in sorted(filter(os.path.isdir, self._in_use)):
            yield from sorted(folder.iterdir())

    def holds(self, name: str) -> bool:
        return any(self._holds(folder, name) for folder in self._targets)

    def layout(self, name: str, recorded: Iterable[str]) -> Layout:
        """`recorded` counts only for a skill that is nowhere on disk."""
        targets = [target for folder, target in self._targets.items() if self._holds(folder, name)]
        targets = targets or [
            self._targets[path] for f in recorded if (path := self.root / f) in self._targets
        ]
        shared = next(iter(self._targets)).resolve() / name
        paths = [folder / name for folder in self._folders.of(targets) if folder != shared.parent]
        is_linked = (
            bool(paths) and not shared.is_symlink() and all(path.resolve() == shared for path in paths)
        )
        # Projects commit the links and ignore the copy.
        if is_linked and UNIVERSAL not in targets:
            targets.insert(0, UNIVERSAL)
        slots = (Slot(folder, name) for folder in self._folders.of(targets))
        return Layout(tuple(targets), tuple(slot for slot in slots if os.path.lexists(slot.path)), is_linked)

    def _holds(self, folder: Path, name: str) -> bool:
        """In a folder that may be the project's own, such as `skills/`, only a link is an install."""
        if folder not in self._existing:
            return False
        path = folder / name
        return os.path.islink(path) or (os.path.isdir(path) and folder.resolve() in self._in_use)

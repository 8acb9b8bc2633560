"""What lies in a skills folder, including what was meant as a skill and is not one."""

import os
from collections import deque
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from skillpm.authoring.doctor.flaws import Flaw, as_utf8, flaws_of
from skillpm.authoring.lint.fixes import repaired
from skillpm.skill import limits
from skillpm.skill.model import Skill, definition_in, parse_skill
from skillpm.skill.paths import USE_ARTIFACTS
from skillpm.skill.tree import File

_MISSPELT = frozenset({"skill.md", "skills.md", "skill.md.md", "skill.md.txt", "skill.txt", "skill.markdown"})
_ARCHIVES = (".zip", ".skill", ".tar.gz", ".tgz")
_NEVER_ENTERED = USE_ARTIFACTS | {".git"}


class Found(NamedTuple):
    folder: Path
    skill: Skill
    flaws: list[Flaw]
    content: str
    """A hash of its SKILL.md."""
    depth: int
    is_inner: bool
    """Whether it lies inside another skill."""

    @property
    def version(self) -> str:
        metadata = self.skill.fields.get("metadata")
        declared = metadata.get("version") if isinstance(metadata, dict) else None
        version = self.skill.fields.get("version", declared)
        return "" if version is None or isinstance(version, list | dict) else str(version)


class Stray(NamedTuple):
    """Something that no agent loads."""

    code: str
    path: Path
    message: str
    fix: str


class Scan:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.found: list[Found] = []
        self.strays: list[Stray] = []
        self.runnable: list[Path] = []
        """Pipelines and functions."""
        for path in (root.parent, root):
            self._note_broken_link(path)
        # Links are followed, as agents follow them; `above` ends a loop.
        pending = deque([(root, 0, False, frozenset[str]())] if root.is_dir() else [])
        for _ in range(limits.MAX_SOURCE_FILES):
            if not pending:
                break
            folder, depth, is_inner, above = pending.popleft()
            real = os.path.realpath(folder)
            if real not in above and depth <= limits.MAX_DEPTH:
                is_skill, children = self._visit(folder, depth, is_inner)
                inside = is_inner or (is_skill and depth > 0)
                pending += [(child, depth + 1, inside, above | {real}) for child in children]

    @property
    def outermost(self) -> list[Path]:
        """The folders of the skills that lie inside no other."""
        return [found.folder for found in self.found if not found.is_inner] + self.runnable

    @cached_property
    def changed(self) -> float:
        """When a skill here was last added, removed or edited."""
        paths = [self.root, *(found.folder / "SKILL.md" for found in self.found)]
        return max((os.stat(path).st_mtime for path in paths if os.path.exists(path)), default=0)

    def _visit(self, folder: Path, depth: int, is_inner: bool) -> tuple[bool, list[Path]]:
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in sorted(listing, key=lambda entry: entry.name)}
            is_skill = "SKILL.md" in entries and os.path.isfile(entries["SKILL.md"])
            if is_skill:
                self._read(folder, depth, is_inner)
        except OSError as error:
            self.strays.append(
                Stray("unreadable", folder, f"it cannot be read: {error.strerror}", "Check its permissions.")
            )
            return False, []
        children = [
            folder / name for name in entries if name not in _NEVER_ENTERED and os.path.isdir(entries[name])
        ]
        for name, entry in entries.items():
            if entry.is_symlink():
                self._note_broken_link(folder / name)
        if not is_skill and not is_inner and "SKILL.md" not in entries:
            self._note_misnamed(
                folder, depth, [name for name in entries if os.path.isfile(entries[name])], children
            )
        return is_skill, children

    def _read(self, folder: Path, depth: int, is_inner: bool) -> None:
        with (folder / "SKILL.md").open("rb") as stream:
            data = stream.read(2 * limits.MAX_YAML_BYTES)
        file = File(as_utf8(data))
        skill = parse_skill("SKILL.md", file, "", folder.name)
        if isinstance(skill.fields.get("name"), bool):
            skill = parse_skill("SKILL.md", File(repaired("SKILL.md", file.read(), "")[0]), "", folder.name)
        self.found.append(
            Found(folder, skill._replace(file=File(b"")), flaws_of(data), file.hash, depth, is_inner)
        )

    def _note_broken_link(self, path: Path) -> None:
        if os.path.islink(path) and not os.path.exists(path):
            message = f"it is a link to {os.readlink(path)}, which does not exist"
            fix = (
                "Restore what it points to, or delete the link. If it is locked, `skill install` restores it."
            )
            self.strays.append(Stray("broken-link", path, message, fix))

    def _note_misnamed(self, folder: Path, depth: int, files: list[str], children: list[Path]) -> None:
        misspelt = [name for name in files if name.lower() in _MISSPELT]
        if depth == 0:
            for name in files:
                if name.lower().endswith(".md") and name.lower() != "readme.md":
                    fix = f"Move it to {folder / name[:-3] / 'SKILL.md'}."
                    self.strays.append(
                        Stray("file-name", folder / name, "a skill is a folder, not one file", fix)
                    )
                elif name.lower().endswith(_ARCHIVES):
                    fix = "Unpack it, so that its SKILL.md lies in a folder of the skill's name."
                    self.strays.append(Stray("file-name", folder / name, "agents do not open archives", fix))
        elif misspelt:
            message = f"agents look for SKILL.md, not {misspelt[0]}"
            self.strays.append(Stray("file-name", folder / misspelt[0], message, "Rename it to SKILL.md."))
        elif definition_in(files):
            self.runnable.append(folder)
        elif depth == 1 and not children and not folder.name.startswith("."):
            fix = "Give it one, or remove the folder."
            self.strays.append(Stray("no-skill-file", folder, "the folder has no SKILL.md", fix))

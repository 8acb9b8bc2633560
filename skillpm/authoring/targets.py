"""Every skill at or under some paths on this machine, duplicates, fixtures and broken ones too."""

import os
import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.skill.discovery import read_skills, skill_folders
from skillpm.skill.folder import FolderFile, FolderListing
from skillpm.skill.listing import Listing, Mode
from skillpm.skill.model import Skill, definition_in, parse_skill
from skillpm.skill.paths import USE_ARTIFACTS
from skillpm.skill.tree import File, Tree


class Target(NamedTuple):
    skill: Skill
    tree: Tree
    folder: Path
    """Absolute for a skill on this machine; else its path in the source."""
    error: str = ""
    """Why it could not be read whole; the tree may then be empty."""


def targets_at(paths: Iterable[Path], artifacts: bool = False) -> Iterator[Target]:
    """Each skill once. A file stands for the skill that holds it. Raises if there is no skill at all."""
    paths = list(paths)
    seen: set[Path] = set()
    for folder, alone in dict.fromkeys(start for path in paths for start in _starts(path)):
        listing = FolderListing(folder, artifacts)
        folders = [""] if alone else skill_folders(listing)
        places = [(listing, folder, name) for name in folders]
        if not alone:
            places += [(FolderListing(link, artifacts), link, "") for link in _linked(listing, set(folders))]
        for source, root, name in places:
            if (real := source.root / name) not in seen:
                seen.add(real)
                yield from targets_in(source, [name], root)
    if paths and not seen:
        hint = "A skill is a folder with a SKILL.md. `skill init NAME` starts one."
        raise SkillpmError(f"there is no skill at {', '.join(map(str, paths))}", hint)


def installed_target(folder: Path) -> Iterator[Target]:
    """The skill in an agent's folder as the agent reads it, even if its SKILL.md is a link to another."""
    try:
        targets = list(targets_in(FolderListing(folder, artifacts=True), [""], folder))
    except (SkillpmError, OSError) as error:
        targets = [Target(parse_skill("SKILL.md", File(b""), "", folder.name), Tree({}), folder, str(error))]
    for target in targets:
        real = Path(os.path.realpath(folder / "SKILL.md"))
        if "SKILL.md" in dict(target.tree.omitted) and real.name == "SKILL.md" and real.is_file():
            file = FolderFile(str(real), real.stat())
            omitted = [omission for omission in target.tree.omitted if omission.path != "SKILL.md"]
            tree = Tree({**target.tree, "SKILL.md": file}, omitted)
            target = Target(parse_skill("SKILL.md", file, "", folder.name), tree, folder)
        yield target


def targets_in(listing: Listing, folders: Iterable[str], root: Path = Path()) -> Iterator[Target]:
    """One at a time, so that memory does not grow with their number and a bad one hides no other."""
    for folder in folders:
        definition = definition_in(listing.modes, folder) or "SKILL.md"
        tree = Tree({})
        try:
            tree = listing.tree(folder)
            if definition not in tree:
                raise SkillpmError(f"{definition} {dict(tree.omitted).get(definition, 'is missing')}")
            found = [Target(skill, tree, root / folder) for skill in read_skills(listing, [folder])]
        except (SkillpmError, OSError) as error:
            unread = parse_skill(definition, File(b""), folder, (root / folder).name or listing.name)
            found = [Target(unread, tree, root / folder, str(error))]
        yield from found


def is_skill_folder(folder: Path) -> bool:
    try:
        return definition_in(set(os.listdir(folder))) is not None
    except OSError:
        return False


def _starts(path: Path) -> list[tuple[Path, bool]]:
    """The folder to search, and whether only the skill in that very folder is meant."""
    if not path.exists():
        raise SkillpmError(f"{path} does not exist", "Give a skill's folder, or a folder of skills.")
    path = Path(os.path.abspath(path))
    if path.is_dir():
        return [(path, False)]
    return [(folder, True) for folder in path.parents if is_skill_folder(folder)][:1]


def _linked(listing: FolderListing, skills: set[str]) -> Iterator[Path]:
    """Links to skills elsewhere, as agents' folders hold them. A link inside a skill is never followed."""
    for path, mode in listing.modes.items():
        if mode is Mode.LINK and USE_ARTIFACTS.isdisjoint(path.split("/")):
            parent = path
            while parent and parent not in skills:
                parent = posixpath.dirname(parent)
            if parent not in skills and is_skill_folder(listing.root / path):
                yield listing.root / path

"""Every skill at or under some paths on this machine, duplicates, fixtures and broken ones too."""

import os
import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.skill.discovery import read_skills, skill_folders
from skillpm.skill.folder import FolderListing
from skillpm.skill.listing import Listing, Mode
from skillpm.skill.model import Kind, Skill, definition_in, parse_skill
from skillpm.skill.paths import USE_ARTIFACTS
from skillpm.skill.tree import File, Tree


class Target(NamedTuple):
    skill: Skill
    tree: Tree
    folder: Path
    """Absolute for a skill on this machine; else its path in the source."""
    error: str = ""
    """Why its files could not be read, in which case the tree is empty."""


def targets_at(paths: Iterable[Path], artifacts: bool = False) -> Iterator[Target]:
    """Each skill once. A file stands for the skill that holds it, and for nothing if none does."""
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


def targets_in(listing: Listing, folders: Iterable[str], root: Path = Path()) -> Iterator[Target]:
    """One at a time, so that memory does not grow with their number and a bad one hides no other."""
    for folder in folders:
        definition = definition_in(listing.modes, folder) or "SKILL.md"
        unread = parse_skill(definition, File(b""), folder, (root / folder).name or listing.name)
        try:
            tree = listing.tree(folder)
            if definition not in tree:
                problem = dict(tree.omitted).get(definition, "cannot be read")
                raise SkillpmError(f"{definition} {problem}")
            found = [Target(skill, tree, root / folder) for skill in read_skills(listing, [folder])]
        except (SkillpmError, OSError) as error:
            found = [Target(unread, Tree({}), root / folder, str(error))]
        if not found and unread.kind is not Kind.PIPELINE:
            found = [Target(unread, Tree({}), root / folder, f"{definition} cannot be read")]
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

"""What another tool's files say about one skill."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.sources.spec import Origin, Source, folder_path, is_ref, parse_source
from skillpm.tables import Table

EVERY_SKILL = "*"


class Tool(StrEnum):
    """In order of trust, for a skill that several record: gh's record lies in the skill itself."""

    GH = "gh"
    APM = "apm"
    DOTAGENTS = "dotagents"
    SKILLS = "skills"


class Claim(NamedTuple):
    tool: Tool
    name: str
    """The skill's folder in the agents' folders, or `EVERY_SKILL` if only the source can tell."""
    source: Source
    """With the ref or range to follow. If `skill` is set, `path` is where to look for it, else its folder."""
    commit: str = ""
    tag: str = ""
    """What a range had led to."""
    fingerprint: str = ""
    """The source folder's git tree id, or its hash by `npx skills`."""
    folders: tuple[str, ...] = ()
    """The agents' folders that the tool installs into, relative to the project or home."""
    delivered: frozenset[str] | None = None
    """The files that the tool wrote, if it lists them."""
    excluded: tuple[str, ...] = ()


class Skipped(NamedTuple):
    """Something that skillpm has no counterpart for."""

    name: str
    reason: str


class Broken(NamedTuple):
    """An entry that cannot be read. It stops the import, unless the user leaves it out."""

    name: str
    error: SkillpmError


Found = Claim | Skipped | Broken


def guarded(name: str, record: Table, found: Iterator[Found]) -> list[Found]:
    try:
        return list(found)
    except SkillpmError as error:
        is_placed = error.message.startswith(record.where)
        return [Broken(name, error if is_placed else record.error(error.message, error.hint))]


def folder_source(path: str, base: Path) -> Source:
    expanded = parse_source(path).url if path.startswith("~") else path.replace("\\", "/")
    return parse_source(str(base / expanded))


def git_source(text: str) -> Source:
    """For text that the tool says is a git repository, however its URL looks."""
    source = parse_source(text)
    return source.as_git() if source.origin is Origin.WEB else source


def following(source: Source, ref: str | None) -> Source:
    """apm writes a range where a ref may stand."""
    wanted = ref or source.ref or source.at
    if wanted is None or (is_ref(wanted) and not wanted.startswith(("<", ">", "="))):
        return source._replace(ref=wanted, at=None)
    from skillpm.sources.versions import parse_range

    parse_range(wanted)
    return source._replace(ref=None, at=None, version=wanted)


def at_path(source: Source, path: str) -> Source:
    """`source` narrowed to a folder, given as itself or as its SKILL.md."""
    return source._replace(path=folder_path(path), skill=None)

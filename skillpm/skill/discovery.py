"""Which skills a source offers, and which one a name means."""

import posixpath
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import NamedTuple

from skillpm.errors import SkillpmError, did_you_mean
from skillpm.skill.listing import Listing, Mode
from skillpm.skill.model import DEFINITIONS, Kind, Skill, definition_in, parse_skill
from skillpm.skill.paths import folder_name, join
from skillpm.skill.plugins import declared_folders, plugin_manifests

_TEST_FOLDERS = frozenset(
    {
        "test",
        "tests",
        "__tests__",
        "testdata",
        "test-data",
        "fixture",
        "fixtures",
        "__fixtures__",
        "test-fixtures",
    }
)
_VENDORED_FOLDERS = frozenset({"node_modules", ".venv", "site-packages"})
_SAMPLE_FOLDERS = frozenset({"example", "examples", "docs", "doc", "samples", "template", "templates"})


class NoSuchSkill(SkillpmError):
    """The source could be read, and offers no skill of that name."""


class PassedOver(NamedTuple):
    path: str
    reason: str


class Catalogue(NamedTuple):
    skills: tuple[Skill, ...]
    """In name order. A name occurs twice only where its copies differ and neither is preferred."""
    passed_over: tuple[PassedOver, ...]


def skill_folders(listing: Listing, base: str = "") -> list[str]:
    """Every folder at or below `base` that has a skill's defining file, duplicates and fixtures too."""
    parts = (path.rpartition("/") for path in listing.under(base))
    folders = {folder for folder, _, name in parts if name in DEFINITIONS}
    return sorted(folder for folder in folders if definition_in(listing.modes, folder))


def read_skills(listing: Listing, folders: Iterable[str]) -> list[Skill]:
    """The skills in `folders`, from one batch of reads. Other tools' `skill.json` files are dropped."""
    definitions = {folder: name for folder in folders if (name := definition_in(listing.modes, folder))}
    listing.prefetch([join(folder, name) for folder, name in definitions.items()])
    targets = {folder: listing.resolve(join(folder, name)) for folder, name in definitions.items()}
    origins = {folder: at for folder, at in targets.items() if at and listing.modes.get(at) is Mode.FILE}
    files = listing.load(set(origins.values()))
    skills = (
        parse_skill(definitions[folder], files[at], folder, posixpath.basename(folder) or listing.name)
        for folder, at in origins.items()
    )
    return [skill for skill in skills if skill.kind is not Kind.PIPELINE or _is_pipeline(skill)]


def discover(listing: Listing, base: str = "", with_files: bool = False) -> Catalogue:
    """The skills at or below `base`. `with_files` brings their files in the same request."""
    folders = skill_folders(listing, base)
    known = set(folders)
    likely = [folder for folder in folders if not _reason_to_pass(folder, base, known)]
    wanted = [join(folder, definition_in(listing.modes, folder) or "") for folder in likely]
    if len(likely) < len(folders):
        wanted += plugin_manifests(listing, base)
    if with_files:
        preferred = {
            posixpath.basename(f): f for f in sorted(likely, key=lambda f: _rank(f, base), reverse=True)
        }
        wanted += [path for folder in preferred.values() for path in listing.under(folder)]
    listing.prefetch(wanted)

    declared = declared_folders(listing, base) if len(likely) < len(folders) else set()
    reasons = {
        folder: _reason_to_pass(folder, base, known)
        for folder in folders
        if folder not in declared and (posixpath.dirname(folder) not in declared or _is_sample(folder, base))
    }
    passed = [PassedOver(folder, reason) for folder, reason in reasons.items() if reason]
    by_name = defaultdict(list)
    for skill in read_skills(listing, (folder for folder in folders if not reasons.get(folder))):
        by_name[skill.name].append(skill)
    skills = []
    for _, copies in sorted(by_name.items()):
        best = _preferred(listing, copies, base)
        skills += best
        kept = {skill.path for skill in best}
        passed += [
            PassedOver(s.path, f"has the name of {best[0].path or '.'}") for s in copies if s.path not in kept
        ]
    return Catalogue(tuple(skills), tuple(sorted(passed)))


def select(listing: Listing, base: str, names: Sequence[str]) -> list[Skill]:
    """The skill for each of `names`: a declared name, a folder name or a path, in any letter case."""
    for name in names:
        if ".." in name.split("/"):
            raise NoSuchSkill(f"{name!r} leads out of {listing.label}", "Give a name, or a path inside it.")
    finder = _finder(listing, base)
    paths = {name: join(base, name.strip("/").removeprefix("./")) for name in names if "/" in name}
    guesses = {
        name: [paths[name]] if paths.get(name) in finder.folders else finder.in_folders_named(name)
        for name in names
    }
    # A skill nearly always lies in a folder of its name, which spares reading every other skill.
    guessed = {folder for found in guesses.values() for folder in found}
    listing.prefetch([path for folder in guessed for path in listing.under(folder)])
    read = {skill.path: skill for skill in read_skills(listing, guessed)}
    chosen = []
    for name in names:
        in_folder = [read[folder] for folder in guesses[name] if folder in read]
        matches = [
            skill for skill in in_folder if skill.name == folder_name(name) or skill.path == paths.get(name)
        ]
        if not matches:
            matches = finder.declared_as(name) or in_folder
            if not matches:
                raise _no_such_skill(listing, name, finder.catalogue)
        chosen += _preferred(listing, matches, base)
    return unambiguous(listing, list({skill.path: skill for skill in chosen}.values()))


class _Finder:
    """What `select` knows of one source, kept so that choosing its skills one by one stays linear."""

    def __init__(self, listing: Listing, base: str) -> None:
        self._listing = listing
        self._base = base
        self.folders = set(skill_folders(listing, base))
        self._by_folder_name = defaultdict(list)
        for folder in sorted(self.folders):
            if not _reason_to_pass(folder, base, self.folders):
                self._by_folder_name[folder_name(posixpath.basename(folder))].append(folder)

    @cached_property
    def catalogue(self) -> Catalogue:
        return discover(self._listing, self._base)

    def in_folders_named(self, name: str) -> list[str]:
        return self._by_folder_name.get(folder_name(name), [])

    def declared_as(self, name: str) -> list[Skill]:
        skills, name, key = self.catalogue.skills, folder_name(name), attrgetter("name")
        return list(skills[bisect_left(skills, name, key=key) : bisect_right(skills, name, key=key)])


_finder = lru_cache(maxsize=32)(_Finder)


def unambiguous(listing: Listing, skills: Sequence[Skill]) -> list[Skill]:
    """`skills`, unless two of them have one name."""
    paths = defaultdict(list)
    for skill in skills:
        paths[skill.name].append(skill.path)
    if clashes := {name: found for name, found in paths.items() if len(found) > 1}:
        raise SkillpmError(
            f"{listing.label} has different skills with one name",
            f"Choose by path, as in `--skill {next(iter(clashes.values()))[-1]}`.",
            (f"{name}: {', '.join(path or '.' for path in found)}" for name, found in clashes.items()),
        )
    return list(skills)


def _no_such_skill(listing: Listing, name: str, catalogue: Catalogue) -> SkillpmError:
    hidden = [
        f"{path} {reason}; choose it with `--skill ./{path}`"
        for path, reason in catalogue.passed_over
        if folder_name(posixpath.basename(path)) == folder_name(name)
    ]
    hint = did_you_mean(name, (skill.name for skill in catalogue.skills)) + "`--list` shows what it offers."
    return NoSuchSkill(f"{listing.label} has no skill named {name!r}", hint, hidden)


def _is_pipeline(skill: Skill) -> bool:
    """A broken file counts, so that it is reported and does not just vanish."""
    return "execute" in skill.fields or not skill.fields


def _parts(folder: str, base: str) -> list[str]:
    return folder[len(base) :].strip("/").lower().split("/")


def _is_sample(folder: str, base: str) -> bool:
    return not (_TEST_FOLDERS | _VENDORED_FOLDERS).isdisjoint(_parts(folder, base)[:-1])


def _reason_to_pass(folder: str, base: str, folders: set[str]) -> str:
    if folder == base:
        return ""
    if _is_sample(folder, base):
        return "lies in a test, fixture or vendored folder"
    parent = folder
    while parent != base:
        parent = posixpath.dirname(parent)
        # A skill at a repository's root often lies above its siblings; elsewhere, what is inside is a part.
        if parent in folders and parent and "skills" not in _parts(folder, parent)[:-1]:
            return f"is part of the skill {parent}"
        if parent in folders and not parent and not _is_collected(folder):
            return "is part of the skill at the root"
    return ""


def _is_collected(folder: str) -> bool:
    parents = _parts(folder, "")[:-1]
    return not parents or "skills" in parents


def _rank(folder: str, base: str) -> int:
    """Lower is preferred."""
    parts = _parts(folder, base)
    if parts[0] == "skills":
        return 0
    if not parts[0].startswith("."):
        return 1 if _SAMPLE_FOLDERS.isdisjoint(parts[:-1]) else 2
    return {".agents": 3, ".claude": 4}.get(parts[0], 5)


def _preferred(listing: Listing, copies: list[Skill], base: str) -> list[Skill]:
    """The copies in the best place, with identical ones collapsed."""

    def rank(skill: Skill) -> tuple[int, bool]:
        return _rank(skill.path, base), folder_name(posixpath.basename(skill.path)) != skill.name

    if len(copies) == 1:
        return copies
    best = min(map(rank, copies))
    tied = sorted((s for s in copies if rank(s) == best), key=lambda s: (s.path.count("/"), s.path))
    distinct: dict[object, Skill] = {}
    for skill in tied:
        distinct.setdefault(listing.fingerprint(skill.path) if len(tied) > 1 else None, skill)
    return list(distinct.values())

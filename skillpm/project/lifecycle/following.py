"""Finding a locked skill in a later state of its source, where it may have been moved or renamed."""

from skillpm.errors import SkillpmError
from skillpm.project.contents import open_source
from skillpm.project.lock import Pin
from skillpm.project.manifest import Entry
from skillpm.project.project import Project
from skillpm.project.resolve import Pick, locate
from skillpm.project.wanted import staleness
from skillpm.skill.discovery import NoSuchSkill, read_skills, select
from skillpm.skill.model import Skill, definition_in
from skillpm.sources.fetcher import Fetcher, Snapshot


class Gone(SkillpmError):
    """The source could be read, and no longer has the skill."""


def followed(project: Project, fetcher: Fetcher, pin: Pin, snapshot: Snapshot, named_path: str) -> Pick:
    """Where it was; else the one skill of its name elsewhere; else where it was, under another name."""
    entry, listing, name = project.manifest.entries.get(pin.name), snapshot.listing, pin.skill or pin.name
    if entry and staleness(project.scope, entry, pin):
        is_same_source = entry.as_source().key == pin.as_source().key
        return locate(project, fetcher, entry, pin.path if is_same_source else None)
    in_place = read_skills(listing, [pin.path])
    if in_place and in_place[0].name == name:
        return Pick(snapshot, in_place[0], pin.name)
    try:
        elsewhere = select(listing, "", [name])
    except NoSuchSkill:
        elsewhere = []
    if elsewhere and entry and named_path and _was_there_before(project, fetcher, pin, elsewhere[0]):
        elsewhere = []
    for skill in elsewhere + in_place:
        return Pick(snapshot, skill, pin.name)
    where = f" at {snapshot.ref}" if snapshot.ref else ""
    raise Gone(
        f"{pin.name} is gone from {snapshot.source.text}{where}",
        f"`skill add {snapshot.source.text} --list` shows what it offers now. Drop it with `skill remove "
        f"{pin.name}`" + (f', or keep it with ref = "{pin.commit}" in skills.toml.' if pin.commit else "."),
    )


def entry_after(entry: Entry, pin: Pin, pick: Pick) -> Entry:
    """`entry`, changed only as far as it would no longer lead to the skill that has been followed."""
    source, skill, asked = pick.snapshot.source, pick.skill, entry.as_source()
    if skill.name != (pin.skill or pin.name):
        entry = entry._replace(skill=None if skill.name == entry.name else skill.name)
    if skill.path != pin.path and (asked.path or asked.ref_and_path or entry.path is not None):
        if asked.ref_and_path or asked.path != (entry.path or ""):
            entry = entry._replace(source=asked.text, ref=source.ref, version=source.version)
        entry = entry._replace(path=skill.path)
    return entry


def _was_there_before(project: Project, fetcher: Fetcher, pin: Pin, skill: Skill) -> bool:
    """A skill that was chosen by its path is not the namesake that it was chosen over."""
    if not pin.commit:
        return False
    listing = open_source(project, fetcher, pin.as_source(), pin.commit).listing
    return definition_in(listing.modes, skill.path) is not None

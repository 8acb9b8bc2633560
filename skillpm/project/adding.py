"""What `add` wants: these skills of these sources, in these folders."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from skillpm.errors import CheckFailed, SkillpmError
from skillpm.project.agents import default_agents
from skillpm.project.manifest import Entry
from skillpm.project.project import Project
from skillpm.project.resolve import Pick, stored_source, with_picks
from skillpm.project.state import EVERY_SKILL
from skillpm.project.stopped import failed
from skillpm.project.targets import is_outside
from skillpm.project.wanted import Wanted, as_it_is, source_folder, staleness
from skillpm.reporter import Reporter
from skillpm.skill.discovery import NoSuchSkill, select
from skillpm.skill.model import Skill
from skillpm.sources.fetcher import Snapshot
from skillpm.sources.spec import Origin, parse_source


class Addition(NamedTuple):
    targets: tuple[str, ...] = ()
    link: bool | None = None
    """None leaves a skill as it is, and copies a new one."""
    editable: bool = False
    dependencies: bool = True
    force: bool = False


def picks_named(snapshot: Snapshot, names: Sequence[str], lenient: bool = False) -> dict[str, list[Pick]]:
    """What each of `names` picks. With `lenient`, a name that the source lacks is left out."""
    listing, base = snapshot.listing, snapshot.base
    with suppress(*[NoSuchSkill] * lenient):
        select(listing, base, names)  # One request for them all.
    picks = {}
    for name in names:
        with suppress(NoSuchSkill):
            picks[name] = picks_of(snapshot, select(listing, base, [name]), by_path="/" in name)
    return picks


def picks_of(snapshot: Snapshot, skills: Sequence[Skill], by_path: bool = False) -> list[Pick]:
    return [Pick(snapshot, skill, skill.name, by_path) for skill in skills]


def with_added(project: Project, picks: Sequence[Pick], addition: Addition, reporter: Reporter) -> Wanted:
    scope, manifest = project.scope, project.manifest
    _refuse_twins(project, picks)
    outside = tuple(target for target in addition.targets if is_outside(target) and not scope.is_global)
    shared = tuple(target for target in addition.targets if target not in outside)
    personal = dict(project.state.personal)
    is_first = manifest.agents is None and not manifest.entries
    if is_first:
        manifest = manifest._replace(agents=shared if addition.targets else default_agents(scope))
        personal[EVERY_SKILL] = _joined(personal.get(EVERY_SKILL, ()), outside)
    usual = manifest.agents if manifest.agents is not None else project.fallback_agents

    entries, unpinned, clashes = dict(manifest.entries), [], {}
    for pick in picks:
        name, earlier, pin = pick.name, entries.get(pick.name), project.pins.get(pick.name)
        entry = entry_for(project, pick, addition)
        if clash := _clash(project, pick, entry):
            if not addition.force:
                clashes[name] = clash
            pin = None
        elif earlier:
            entry = entry._replace(agents=earlier.agents, allow=earlier.allow)
            entry = entry._replace(link=earlier.link) if addition.link is None else entry
            asked = pick.snapshot.source
            # Naming no version, as when adding it for one more agent, is no wish for the default branch.
            is_plain = not (asked.ref or asked.version or entry.dependencies > earlier.dependencies)
            meant = entry._replace(ref=earlier.ref, version=earlier.version) if is_plain else entry
            if pin and not staleness(scope, meant, pin) and not staleness(scope, earlier, pin):
                entry = meant._replace(
                    source=earlier.source, ref=earlier.ref, path=earlier.path, skill=earlier.skill
                )
        if addition.targets and not is_first:
            agents = _joined((usual if entry.agents is None else entry.agents) if earlier else (), shared)
            entry = entry._replace(agents=None if set(agents) == set(usual) else agents)
            personal[name] = _joined(personal.get(name, ()), outside)
        entries[name] = entry
        if (
            pin is None
            or staleness(scope, entry, pin)
            or (earlier and entry.dependencies > earlier.dependencies)
        ):
            unpinned.append(pick)
        elif pin.digest and pin.commit != pick.snapshot.commit:
            reporter.note(f"{name} stays at its locked commit; `skill update {name}` moves it.")
        elif not pin.commit:
            unpinned.append(pick)
    if clashes:
        raise failed(clashes, project.pins)
    wanted = as_it_is(project, (pick.name for pick in picks))
    wanted = wanted._replace(manifest=manifest._replace(entries=entries), personal=personal)
    return with_picks(project, wanted, unpinned, reporter)


def entry_for(project: Project, pick: Pick, addition: Addition) -> Entry:
    snapshot, skill, name, by_path = pick
    source = snapshot.source
    if addition.editable and source.origin is not Origin.FOLDER:
        raise SkillpmError(
            f"--editable needs a folder, and {source.text} is none", "Clone it and add the clone."
        )
    return Entry(
        name,
        stored_source(project.scope, snapshot) if source.origin is Origin.FOLDER else source.text,
        ref=None if source.ref == "HEAD" else source.ref,
        version=source.version,
        path=skill.path if by_path or snapshot.base else None,
        skill=skill.name if skill.name != name else None,
        link=bool(addition.link),
        editable=addition.editable,
        dependencies=addition.dependencies,
    )


def _clash(project: Project, pick: Pick, entry: Entry) -> SkillpmError | None:
    """Why another skill has this name already."""
    pin, earlier = project.pins.get(pick.name), project.manifest.entries.get(pick.name)
    held = pin.as_source() if pin else earlier.as_source() if earlier else None
    offered = parse_source(entry.source, stored=True)
    if held is None:
        return None
    if pin and held.origin is offered.origin is Origin.FOLDER:
        folder = source_folder(project.scope, held, pin.path)
        if folder == source_folder(project.scope, offered, pick.skill.path):
            return None
    is_another = pin and (
        (pin.skill or pin.name) != pick.skill.name or (pick.by_path and pin.path != pick.skill.path)
    )
    if held.key == offered.key and not is_another:
        return None
    return CheckFailed(
        f"a different skill named {pick.name} is installed",
        f"Add this one with `--skill {pick.skill.name} --as OTHER-NAME`, or replace that with --force.",
        [f"installed: {held.text} {pin.path if pin else ''}", f"offered:   {offered.text} {pick.skill.path}"],
    )


def _refuse_twins(project: Project, picks: Sequence[Pick]) -> None:
    for name, count in Counter(pick.name for pick in picks).items():
        if count > 1:
            places = (f"{p.snapshot.source.text} {p.skill.path}" for p in picks if p.name == name)
            hint = "Choose one by path with --skill, or add the other afterwards with --as NAME."
            raise failed(
                {name: SkillpmError(f"different skills are named {name}", hint, places)}, project.pins
            )


def _joined(first: Sequence[str], second: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*first, *second)))

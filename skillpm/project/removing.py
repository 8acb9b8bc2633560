"""What `remove` wants: these skills gone, from every agent or from some."""

from collections.abc import Collection
from pathlib import Path

from skillpm.errors import CheckFailed, SkillpmError
from skillpm.project.project import Project
from skillpm.project.state import EVERY_SKILL
from skillpm.project.targets import Folders
from skillpm.project.wanted import Wanted, as_it_is, needed_pins, source_folder, targets_by_skill
from skillpm.reporter import Reporter
from skillpm.sources.spec import Origin, parse_source
from skillpm.sources.spellings import is_bare_name


def skills_meant(project: Project, text: str) -> list[str]:
    """A skill by its name, or every skill of a source."""
    if is_bare_name(text):
        return [project.named(text)]
    source = parse_source(text)
    if source.origin is Origin.FOLDER:
        folder = Path(source.url).resolve()
        folders = {name: pin for name, pin in project.pins.items() if pin.as_source().origin is Origin.FOLDER}
        names = [
            n
            for n, p in folders.items()
            if source_folder(project.scope, p.as_source(), p.path).is_relative_to(folder)
        ]
    else:
        pins = (pin for pin in project.pins.values() if pin.as_source().key == source.key)
        names = [pin.name for pin in pins if f"{pin.path}/".startswith(source.path and f"{source.path}/")]
        names = [name for name in names if (source.skill or source.at or name) == name]
    if not names:
        raise SkillpmError(f"no installed skill comes from {text}", "`skill list` shows each skill's source.")
    return names


def without_skills(project: Project, names: Collection[str], force: bool, reporter: Reporter) -> Wanted:
    """One that another skill needs stays as its dependency, unless `force` takes it all the same."""
    entries = {name: entry for name, entry in project.manifest.entries.items() if name not in names}
    pins = {name: pin for name, pin in project.pins.items() if not force or name not in names}
    needed = needed_pins(entries, pins)
    for name in sorted(pins.keys() & set(names)):
        users = [user for user in pins[name].required_by if user in needed]
        if users and (name not in needed or name not in project.manifest.entries):
            hint = f"Remove {' and '.join(users)} too, or remove it all the same with --force."
            raise CheckFailed(f"{name} is needed by {', '.join(users)}", hint)
        if users:
            reporter.warn(
                f"{name} stays as a dependency of {', '.join(users)}; --force removes it all the same."
            )
            approvals = (a._replace(skill=a.skill or name) for a in project.manifest.entries[name].allow)
            owner = next((user for user in users if user in entries), None)
            if owner:
                entries[owner] = entries[owner]._replace(allow=(*entries[owner].allow, *approvals))
    gone = project.pins.keys() - needed.keys()
    for owner, entry in entries.items():
        entries[owner] = entry._replace(allow=tuple(a for a in entry.allow if a.skill not in gone))
    return as_it_is(project, names)._replace(manifest=project.manifest._replace(entries=entries), pins=pins)


def without_targets(
    project: Project, names: Collection[str], targets: Collection[str], force: bool, reporter: Reporter
) -> Wanted:
    """Agents that share a folder lose the skill together. A skill left with no folder is removed."""
    manifest, personal = project.manifest, dict(project.state.personal)
    folders = Folders(project.scope, [*targets, *project.configured_agents, *sum(personal.values(), ())])
    leaving = set(folders.of(targets))

    def remaining(listed: Collection[str]) -> tuple[str, ...]:
        return tuple(target for target in listed if folders.one(target) not in leaving)

    usual = manifest.agents if manifest.agents is not None else project.fallback_agents
    if set(names) >= manifest.entries.keys():
        personal[EVERY_SKILL] = remaining(personal.get(EVERY_SKILL, ()))
    everywhere = (*personal.get(EVERY_SKILL, ()), *project.configured_agents)
    before = targets_by_skill(project, as_it_is(project))
    entries, homeless = dict(manifest.entries), []
    for name in names:
        if (
            name in entries
            and before.get(name)
            and leaving.isdisjoint(folders.of(before[name]))
            and len(names) == 1
        ):
            hint = f"It is installed for {', '.join(sorted(before[name]))}."
            raise SkillpmError(f"{name} is not installed for {', '.join(targets)}", hint)
        if name in entries:
            listed = usual if (own := entries[name].agents) is None else own
            personal[name] = remaining(personal.get(name, ()))
            if (kept := remaining(listed)) != listed:
                entries[name] = entries[name]._replace(agents=kept)
                if others := [target for target in listed if target not in (*kept, *targets)]:
                    reporter.warn(f"{name} leaves {', '.join(others)} too: the folder is the same")
            homeless += [] if kept or personal[name] or remaining(everywhere) else [name]
    wanted = without_skills(project, homeless, force, reporter)
    entries = {
        name: entries[name]._replace(allow=kept.allow) for name, kept in wanted.manifest.entries.items()
    }
    wanted = wanted._replace(
        manifest=manifest._replace(entries=entries), personal=personal, subjects=frozenset(names)
    )
    after = targets_by_skill(project, wanted)
    for name in sorted(set(names) - set(homeless)):
        if not leaving.isdisjoint(folders.of(after.get(name, ()))):
            raise CheckFailed(
                f"{name} would stay there: a skill there needs it, or that agent is yours for every skill",
                "Remove the skill that needs it too. To drop a personal agent, use --all or your config.",
            )
    return wanted

"""What `install` wants: the lock's skills in their folders, and a pin for whatever the manifest changed."""

from collections.abc import Collection

from skillpm.errors import CheckFailed, SkillpmError
from skillpm.project.project import Project
from skillpm.project.state import EVERY_SKILL
from skillpm.project.wanted import Wanted, as_it_is, needed_pins, reachable, staleness
from skillpm.sources.fetcher import Fetcher


def require_project(project: Project) -> None:
    if not project.exists:
        hint = "Start with `skill add SOURCE`, or adopt another tool's skills with `skill import`."
        raise SkillpmError(f"there is no skills.toml or skills.lock in {project.scope.root}", hint)


def lock_drift(project: Project) -> dict[str, str]:
    """By skill, how the lock fails to answer the manifest."""
    entries, pins = project.manifest.entries, project.pins
    reasons = {name: staleness(project.scope, entry, pins.get(name)) for name, entry in entries.items()}
    unneeded = dict.fromkeys(
        pins.keys() - needed_pins(entries, pins).keys(), "is locked, and not in the manifest"
    )
    return dict(sorted(({name: reason for name, reason in reasons.items() if reason} | unneeded).items()))


def every_skill(project: Project) -> set[str]:
    """Also those that only a receipt remembers."""
    state = project.state
    return {
        *project.manifest.entries,
        *project.pins,
        *(slot.name for slot in (*state.receipts, *state.parked)),
    }


def with_installed(
    project: Project,
    fetcher: Fetcher,
    locked: bool,
    targets: Collection[str] = (),
    skipped: Collection[str] = (),
) -> Wanted:
    require_project(project)
    drift = lock_drift(project)
    if locked and (drift or (project.texts.lock is None and project.manifest.entries)):
        raise CheckFailed(
            "skills.lock does not match skills.toml" if project.texts.lock else "skills.lock is missing",
            "Run `skill install` without --locked, and commit the lock.",
            (f"{name} {reason}" for name, reason in drift.items()),
        )
    names = every_skill(project)
    if skipped:
        names -= reachable(map(project.named, skipped), project.pins)
    wanted = as_it_is(project, names)
    if targets:
        mine = tuple(dict.fromkeys((*wanted.personal.get(EVERY_SKILL, ()), *targets)))
        wanted = wanted._replace(personal={**wanted.personal, EVERY_SKILL: mine})
    entries = project.manifest.entries
    if stale := [entries[name] for name in drift if name in entries and name in names]:
        from skillpm.project.resolve import locate_all, with_picks

        wanted = with_picks(
            project, wanted, locate_all(project, fetcher, stale), fetcher.reporter, refresh=True
        )
    return wanted

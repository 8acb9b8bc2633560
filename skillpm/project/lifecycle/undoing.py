"""What `rollback` wants: the skills of the last change as they were before it, and the others as they are."""

from collections.abc import Mapping
from typing import TypeVar

from skillpm.errors import CheckFailed, SkillpmError
from skillpm.project.history import PastChange, past_changes, read_change
from skillpm.project.project import Project, entry_for
from skillpm.project.state import EVERY_SKILL
from skillpm.project.wanted import Wanted, needed_pins, staleness
from skillpm.reporter import Reporter

T = TypeVar("T")


def with_last_change_undone(project: Project, force: bool, reporter: Reporter) -> Wanted:
    changes = past_changes(project.scope)
    if not changes:
        hint = "Only changes made in this checkout are recorded. For others, restore skills.lock with git."
        raise SkillpmError("there is no change to undo", hint)
    past = read_change(project.scope, changes[-1])
    before, names = past.before, set(past.pins_after)
    if not force:
        _refuse_if_overtaken(project, past)

    pins = _restored(project.pins, before.pins, names)
    is_untouched = project.texts.manifest == past.manifest_after
    manifest = before.manifest if is_untouched else project.manifest
    entries = _restored(manifest.entries, before.manifest.entries, names)
    # The change may have been an `install` that followed an edit of the manifest.
    for name in sorted(names):
        if name in entries and staleness(project.scope, entries[name], pins.get(name)):
            reporter.warn(f"skills.toml asks for another {name}, so `skill install` would change it again")
        elif name in pins and not pins[name].required_by and name not in entries:
            entries[name] = entry_for(pins[name])
    for name in sorted((names & pins.keys()) - needed_pins(entries, pins).keys()):
        entries[name] = entry_for(pins[name])
    return Wanted(
        manifest._replace(entries=entries),
        pins,
        _restored(project.state.personal, before.state.personal, {*names, EVERY_SKILL}),
        frozenset(names),
        overrides=past.saved,
        manifest_text=before.texts.manifest if is_untouched else None,
        undoes=past.folder,
    )


def _refuse_if_overtaken(project: Project, past: PastChange) -> None:
    """After a pull or a switch of branch, the record is of a lock that is no longer there."""
    now = {name: pin.identity for name, pin in project.pins.items()}
    if moved := sorted(name for name, identity in past.pins_after.items() if now.get(name) != identity):
        raise CheckFailed(
            f"skills.lock has changed for {', '.join(moved)} since skillpm's last change",
            "Undo that with git and run `skill install`, or go back past it with --force.",
        )


def _restored(now: Mapping[str, T], before: Mapping[str, T], names: set[str]) -> dict[str, T]:
    kept = {name: value for name, value in now.items() if name not in names or name in before}
    return kept | {name: value for name, value in before.items() if name in names}

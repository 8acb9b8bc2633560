"""What the last changes replaced, kept so that `rollback` needs no network."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.project.plan import Plan
from skillpm.project.project import Project, Texts
from skillpm.project.scope import Scope
from skillpm.project.state import MALFORMED, checkout_stamp, trusted_folder
from skillpm.project.targets import Slot
from skillpm.project.wanted import Saved
from skillpm.skill.paths import is_folder_name
from skillpm.skill.tree import Tree

KEPT_CHANGES = 10
RECORD = "change.json"


class PastChange(NamedTuple):
    folder: Path
    before: Project
    manifest_after: str | None
    pins_after: Mapping[str, str | None]
    """The identity of the pin that it left each of its skills with."""
    saved: Mapping[Slot, Saved | None]
    """What each slot held before, where it held anything; None for a folder that was adopted as it was."""


def past_changes(scope: Scope) -> list[Path]:
    """Oldest first."""
    folder = scope.state_dir / "history"
    names = os.listdir(folder) if folder.is_dir() else []
    return [folder / name for name in sorted((n for n in names if n.isascii() and n.isdigit()), key=int)]


def next_change(scope: Scope) -> Path:
    return (
        scope.state_dir
        / "history"
        / str(max((int(path.name) for path in past_changes(scope)), default=0) + 1)
    )


def record_of(plan: Plan, manifest_after: str | None, saved: Mapping[Slot, Path]) -> str:
    project, wanted, scope = plan.project, plan.wanted, plan.project.scope
    merged = {step.slot: step.content.digest for step in plan.steps if isinstance(step.content, Tree)}
    written = {step.slot for step in plan.steps}
    touched = {slot.name for slot in written} | {
        name
        for name in wanted.subjects
        if project.pins.get(name) != wanted.pins.get(name)
        or project.manifest.entries.get(name) != wanted.manifest.entries.get(name)
        or project.state.personal.get(name) != wanted.personal.get(name)
    }
    record = {
        "checkout": checkout_stamp(scope),
        "before": project.texts,
        "manifest_after": manifest_after,
        "pins_after": {
            name: wanted.pins[name].identity if name in wanted.pins else None for name in sorted(touched)
        },
        "saved": [
            (
                scope.shown(slot.folder),
                slot.name,
                path.relative_to(scope.state_dir).as_posix(),
                merged.get(slot, "") if slot in wanted.overrides else "",
            )
            for slot, path in saved.items()
        ],
        "adopted": [
            (scope.shown(place.slot.folder), place.slot.name)
            for places in plan.placements.values()
            for place in places
            if place.occupant.exists and place.base is None and place.slot not in written
        ],
    }
    return json.dumps(record)


def read_change(scope: Scope, folder: Path) -> PastChange:
    """Like the rest of `.skillpm/`, a record is outside input.

    Of one that came with the checkout, no file is put back: its pins are fetched and audited like a lock's.
    """
    try:
        record = json.loads((folder / RECORD).read_bytes())
        before = Project(scope, Texts(*record["before"]), repair=True)
        is_ours = record["checkout"] == checkout_stamp(scope)
        saved: dict[Slot, Saved | None] = {}
        for stored_folder, name in record["adopted"]:
            if slot_folder := trusted_folder(scope, stored_folder, is_ours):
                saved[Slot(slot_folder, name)] = None
        for stored_folder, name, stored_path, merged in record["saved"] if is_ours else ():
            slot_folder, path = trusted_folder(scope, stored_folder, is_ours), scope.state_dir / stored_path
            if slot_folder and os.path.lexists(path):
                slot = Slot(slot_folder, name)
                saved[slot] = Saved(path, before.state.receipts.get(slot), merged)
        pins_after = {name: pin for name, pin in record["pins_after"].items() if is_folder_name(name)}
        return PastChange(folder, before, record["manifest_after"], pins_after, saved)
    except (OSError, *MALFORMED):
        raise SkillpmError(
            f"the record of the last change is damaged: {folder}", "Delete that folder."
        ) from None

"""What the last changes replaced, kept so that `rollback` needs no network."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.project.project import Project, Texts
from skillpm.project.scope import Scope
from skillpm.project.state import MALFORMED, checkout_stamp, trusted_folder
from skillpm.project.targets import Slot
from skillpm.project.wanted import Saved
from skillpm.skill.paths import is_folder_name

KEPT_CHANGES = 10
RECORD = "change.json"


class PastChange(NamedTuple):
    folder: Path
    before: Project
    manifest_after: str | None
    subjects: frozenset[str]
    saved: Mapping[Slot, Saved]
    """What each slot held before, where it held anything."""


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


def record_text(
    project: Project, manifest_after: str | None, subjects: frozenset[str], saved: Mapping[Slot, Path]
) -> str:
    scope = project.scope
    record = {
        "checkout": checkout_stamp(scope),
        "before": project.texts,
        "manifest_after": manifest_after,
        "subjects": sorted(subjects),
        "saved": [
            (scope.shown(slot.folder), slot.name, path.relative_to(scope.state_dir).as_posix())
            for slot, path in saved.items()
        ],
    }
    return json.dumps(record)


def read_change(scope: Scope, folder: Path) -> PastChange:
    """Like the rest of `.skillpm/`, a record is outside input: it cannot point beyond the project."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
        before = Project(scope, Texts(*record["before"]), repair=True)
        is_ours = record["checkout"] == checkout_stamp(scope)
        saved = {}
        for stored_folder, name, stored_path in record["saved"]:
            slot_folder, path = trusted_folder(scope, stored_folder, is_ours), scope.state_dir / stored_path
            is_inside = path.parent.resolve().is_relative_to(scope.state_dir.resolve()) and path.name != ".."
            if slot_folder and is_folder_name(name) and is_inside and os.path.lexists(path):
                slot = Slot(slot_folder, name)
                saved[slot] = Saved(path, before.state.receipts.get(slot))
        subjects = frozenset(filter(is_folder_name, record["subjects"]))
        return PastChange(folder, before, record["manifest_after"], subjects, saved)
    except (OSError, *MALFORMED):
        raise SkillpmError(
            f"the record of the last change is damaged: {folder}", "Delete that folder."
        ) from None

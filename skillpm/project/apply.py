"""Carrying out a plan: everything is staged beside its place, then handed to the journal."""

import json
from collections.abc import Mapping
from pathlib import Path

from skillpm.errors import SkillpmError
from skillpm.project import history
from skillpm.project.journal import clear_areas, commit, new_backup_folder
from skillpm.project.lock import Pin, lock_text, parse_lock
from skillpm.project.plan import Fate, Plan
from skillpm.project.staging import Stage
from skillpm.project.state import FILE_HASHES, RECEIPTS, FileHashes, folder_slug, parked_path, state_text
from skillpm.project.targets import Slot
from skillpm.reporter import Reporter
from skillpm.skill.tree import File, Tree


def apply(plan: Plan, reporter: Reporter) -> dict[Slot, Path]:
    """Call it while holding the project. Gives the backups that it made."""
    _check_apart(plan)
    stage = Stage(plan.project.scope)
    try:
        backups = _stage_plan(plan, stage)
    except BaseException:
        clear_areas(stage.journal)
        raise
    commit(plan.project.scope, stage.journal, reporter)
    return backups


def _check_apart(plan: Plan) -> None:
    """A skills folder inside a skill could become a link midway, and lead the later renames anywhere."""
    paths = {step.slot.path for step in plan.steps}
    for folder in {step.slot.folder for step in plan.steps}:
        for outer in paths.intersection((folder, *folder.parents)):
            hint = "Choose a skills folder that is not inside a skill."
            raise SkillpmError(f"the skills folder {folder} lies inside the skill {outer}", hint)


def _stage_plan(plan: Plan, stage: Stage) -> dict[Slot, Path]:
    project, wanted, scope = plan.project, plan.wanted, plan.project.scope
    is_undoable = plan.writes_lock or plan.writes_manifest or wanted.personal != project.state.personal
    past = history.next_change(scope) if is_undoable and not wanted.undoes else None
    backup = new_backup_folder(scope)
    backups: dict[Slot, Path] = {}
    saved: dict[Slot, Path] = {}
    receipts = dict(plan.state.receipts)
    for slot, fate in plan.unparked.items():
        if fate:
            backups[slot] = backup / parked_path(scope, slot).name
        stage.replace(parked_path(scope, slot), None, backups.get(slot))
    for number, step in enumerate(plan.steps):
        slot, kept = step.slot, None
        if step.fate is Fate.BACKUP:
            kept = backups[slot] = saved[slot] = backup / folder_slug(scope, slot.folder) / slot.name
        elif step.fate is Fate.PARKED:
            kept = parked_path(scope, slot)
            stage.set_aside(kept, backup / kept.name)
            stage.make_room_in(kept.parent)
        elif step.fate and past:
            kept = saved[slot] = past / str(number)
        signature = stage.replace(slot.path, step.content, kept, step.seen)
        if step.is_pristine and slot in receipts:
            receipts[slot] = receipts[slot]._replace(signature=signature)

    for path in backups.values():
        stage.make_room_in(path.parent)

    manifest = _manifest_text(plan)
    if plan.writes_manifest and manifest is not None:
        stage.rewrite_for_people(scope.manifest_path, manifest, project.texts.manifest)
    if plan.writes_lock:
        # Whatever a source calls its refs and folders, it must not leave a lock that cannot be read.
        changed = {name: pin for name, pin in wanted.pins.items() if project.pins.get(name) != pin}
        _check_lockable(changed)
        stage.rewrite_for_people(scope.lock_path, lock_text(wanted.pins), project.texts.lock)
    stage.rewrite(scope.state_dir / RECEIPTS, state_text(plan.state._replace(receipts=receipts), scope))
    stage.rewrite(scope.state_dir / FILE_HASHES, json.dumps(_file_hashes(plan)))
    if past:
        record = history.record_of(plan, manifest, saved)
        for old in history.past_changes(scope)[: 1 - history.KEPT_CHANGES]:
            stage.replace(old, None)
        stage.replace(past, Tree({history.RECORD: File(record.encode())}))
    if wanted.undoes:
        stage.replace(wanted.undoes, None)
    return backups


def _check_lockable(pins: Mapping[str, Pin]) -> None:
    try:
        parse_lock(lock_text(pins), "the new lock")
    except SkillpmError as error:
        raise SkillpmError(error.message, "Ask the skill's author to rename it.") from None


def _manifest_text(plan: Plan) -> str | None:
    project, wanted = plan.project, plan.wanted
    if not plan.writes_manifest:
        return project.texts.manifest
    from skillpm.project.manifest import parse_manifest
    from skillpm.project.manifest_edit import cannot_edit, edited_manifest

    where, is_global = str(project.scope.manifest_path), project.scope.is_global
    if wanted.manifest_text is None:
        text = edited_manifest(project.texts.manifest or "", project.written, wanted.manifest)
    else:
        text = wanted.manifest_text
        if (given := parse_manifest(text, where, is_global)) != wanted.manifest:
            text = edited_manifest(text, given, wanted.manifest)
    if parse_manifest(text, where, is_global).entries != wanted.manifest.entries:
        raise cannot_edit(where)
    return text


def _file_hashes(plan: Plan) -> dict[str, Mapping[str, str]]:
    in_use = {
        receipt.content.digest for receipt in (*plan.state.receipts.values(), *plan.state.parked.values())
    }
    written = (step.content for step in plan.steps if isinstance(step.content, Tree))
    hashes: dict[str, Mapping[str, str]] = dict(plan.project.file_hashes.stored)
    for tree in (*plan.trees.values(), *written):
        if tree.digest not in hashes:
            hashes[tree.digest] = {path: full[: FileHashes.LENGTH] for path, full in tree.hashes.items()}
    return {digest: files for digest, files in hashes.items() if digest in in_use}

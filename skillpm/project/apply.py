"""Carrying out a plan: everything is staged beside its place, then handed to the journal."""

import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from skillpm.errors import SkillpmError
from skillpm.project import history
from skillpm.project.journal import (
    DISPLACED,
    STAGED,
    Journal,
    Move,
    clear_areas,
    commit,
    copy_as_it_is,
    new_backup_folder,
    signature_of,
)
from skillpm.project.lock import lock_text
from skillpm.project.plan import Fate, Plan
from skillpm.project.scope import Scope
from skillpm.project.state import FILE_HASHES, RECEIPTS, FileHashes, folder_slug, parked_path, state_text
from skillpm.project.targets import Slot
from skillpm.project.wanted import Saved
from skillpm.reporter import Reporter
from skillpm.skill.tree import File, Tree

_AREA_ELSEWHERE = ".skillpm-staging"
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


def apply(plan: Plan, reporter: Reporter) -> dict[Slot, Path]:
    """Call it while holding the project. Gives the backups that it made."""
    stage = _Stage(plan.project.scope)
    try:
        backups = _stage_plan(plan, stage)
    except BaseException:
        clear_areas(stage.journal.areas, plan.project.scope)
        raise
    commit(plan.project.scope, stage.journal, reporter)
    return backups


def _stage_plan(plan: Plan, stage: "_Stage") -> dict[Slot, Path]:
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
        elif step.fate and past:
            kept = saved[slot] = past / str(number)
        signature = stage.replace(slot.path, step.content, kept)
        if step.is_pristine and slot in receipts:
            receipts[slot] = receipts[slot]._replace(signature=signature)

    manifest = _manifest_text(plan)
    if plan.writes_manifest and manifest is not None:
        stage.rewrite(scope.manifest_path, manifest, durable=True)
    if plan.writes_lock:
        stage.rewrite(scope.lock_path, lock_text(wanted.pins), durable=True)
    stage.rewrite(scope.state_dir / RECEIPTS, state_text(plan.state._replace(receipts=receipts), scope))
    stage.rewrite(scope.state_dir / FILE_HASHES, json.dumps(_file_hashes(plan)))
    if past:
        record = history.record_text(project, manifest, wanted.subjects, saved)
        for old in history.past_changes(scope)[: 1 - history.KEPT_CHANGES]:
            stage.replace(old, None)
        stage.replace(past, Tree({history.RECORD: File(record.encode())}))
    if wanted.undoes:
        stage.replace(wanted.undoes, None)
    return backups


def _manifest_text(plan: Plan) -> str | None:
    project, wanted = plan.project, plan.wanted
    if not plan.writes_manifest:
        return project.texts.manifest
    from skillpm.project.manifest import parse_manifest
    from skillpm.project.manifest_edit import edited_manifest

    where, is_global = str(project.scope.manifest_path), project.scope.is_global
    if wanted.manifest_text is None:
        text = edited_manifest(project.texts.manifest or "", project.written, wanted.manifest)
    else:
        text = wanted.manifest_text
        if (given := parse_manifest(text, where, is_global)) != wanted.manifest:
            text = edited_manifest(text, given, wanted.manifest)
    if parse_manifest(text, where, is_global).entries != wanted.manifest.entries:
        hint = "Give each skill a [skills.NAME] table of its own, and try again."
        raise SkillpmError(f"{where} is laid out in a way that skillpm cannot edit safely", hint)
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


class _Stage:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._moves: list[Move] = []
        self._areas: dict[Path, str] = {}
        self._created: dict[str, None] = {}

    @property
    def journal(self) -> Journal:
        return Journal(self._moves, list(dict.fromkeys(self._areas.values())), list(self._created))

    def replace(self, target: Path, content: Tree | Saved | str | None, kept: Path | None = None) -> str:
        """Stage `content` for `target`, and give its signature."""
        staged, displaced = self._places(target)
        try:
            if isinstance(content, Tree):
                _write_tree(content, staged)
            elif isinstance(content, Saved):
                copy_as_it_is(str(content.path), staged)
            elif content is not None:
                os.symlink(content.replace("/", os.sep), staged, target_is_directory=True)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(target)) from None
        move = Move(str(target), displaced=displaced if os.path.lexists(target) else "", kept=str(kept or ""))
        if content is not None:
            move = move._replace(staged=staged, signature=signature_of(staged, is_file=False))
        self._moves.append(move)
        return move.signature

    def set_aside(self, target: Path, kept: Path) -> None:
        if os.path.lexists(target):
            self.replace(target, None, kept)

    def rewrite(self, path: Path, text: str, durable: bool = False) -> None:
        target = Path(os.path.realpath(path))
        staged, displaced = self._places(target)
        with open(staged, "xb") as stream:
            stream.write(text.encode())
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        if exists := target.exists():
            shutil.copy2(target, displaced)
            shutil.copymode(target, staged)
        signature = signature_of(staged, is_file=True)
        self._moves.append(
            Move(str(target), staged, displaced if exists else "", "", signature, is_file=True)
        )

    def _places(self, target: Path) -> tuple[str, str]:
        """Short names, so that staging does not push a path past Windows's limit."""
        if target.parent not in self._areas:
            self._areas[target.parent] = self._area_for(target.parent)
        area, number = self._areas[target.parent], str(len(self._moves))
        return os.path.join(area, STAGED, number), os.path.join(area, DISPLACED, number)

    def _area_for(self, folder: Path) -> str:
        """A rename needs the same disk, and agents load whatever lies in their skills folder."""
        absent = [above for above in (folder, *folder.parents) if not above.exists()]
        nearest = absent[-1].parent if absent else folder
        if not nearest.is_dir() or (absent and absent[-1].is_symlink()):
            blocker = absent[-1] if nearest.is_dir() else nearest
            raise SkillpmError(f"{blocker} is in the way, and is not a folder", "Move it, and try again.")
        self._created |= dict.fromkeys(map(str, reversed(absent)))
        device = nearest.stat().st_dev
        area = self._scope.state_dir
        if area.stat().st_dev != device:
            beside = (
                not absent and folder.parent.stat().st_dev == device and os.access(folder.parent, os.W_OK)
            )
            area = (folder.parent if beside else nearest) / _AREA_ELSEWHERE
        if str(area) not in self._areas.values():
            clear_areas([str(area)], self._scope)
            for name in (STAGED, DISPLACED):
                (area / name).mkdir(parents=True)
        return str(area)


def _write_tree(tree: Tree, folder: str) -> None:
    os.mkdir(folder)
    made = {""}
    for path, file in tree.items():
        parent = path.rpartition("/")[0]
        if parent not in made:
            os.makedirs(f"{folder}/{parent}", exist_ok=True)
            made.add(parent)
        descriptor = os.open(f"{folder}/{path}", _CREATE, 0o777 if file.executable else 0o666)
        try:
            rest = memoryview(file.read())
            while rest:
                rest = rest[os.write(descriptor, rest) :]
        finally:
            os.close(descriptor)

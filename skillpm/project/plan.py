"""What must be written, moved and recorded to reach the wanted state. Making a plan changes nothing."""

from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from pathlib import Path
from typing import NamedTuple, TypeVar

from skillpm.errors import CheckFailed, SkillpmError
from skillpm.project.contents import Contents, installed_form
from skillpm.project.gate import Consent, Gate, Review
from skillpm.project.lock import Pin
from skillpm.project.manifest import MERGE_MARKER
from skillpm.project.occupant import Content
from skillpm.project.project import Project
from skillpm.project.reviews import reviewed, with_reviews
from skillpm.project.state import Receipt, State, parked_path
from skillpm.project.stopped import Stopped, failed
from skillpm.project.survey import Placement, Standing, Survey
from skillpm.project.targets import Slot
from skillpm.project.wanted import Saved, Wanted, completed
from skillpm.skill.tree import Tree
from skillpm.sources.fetcher import Fetcher

T = TypeVar("T")

_MOST_FILES_LISTED = 20


class Options(NamedTuple):
    force: bool = False
    dry_run: bool = False
    locked: bool = False
    """Write neither manifest nor lock, and fail on an edit."""
    keep_edits: bool = False
    """An edited skill whose pin is unchanged is left as it is, and does not stop the command."""
    repair: bool = False
    """A lock with merge markers is repaired."""
    consent: Consent | None = None
    can_merge: bool = False
    """Whether to offer `--merge` for edits that are in the way."""


class Fate(Enum):
    """Where what a slot holds now goes."""

    HISTORY = "history"
    BACKUP = "backup"
    PARKED = "parked"


class Step(NamedTuple):
    slot: Slot
    content: Tree | Saved | str | None
    """Files, a saved folder, a link's target, or nothing."""
    fate: Fate | None
    """None where the slot is empty."""
    seen: str
    """The slot's signature when this was planned."""
    is_pristine: bool = True


class Plan(NamedTuple):
    project: Project
    wanted: Wanted
    steps: tuple[Step, ...]
    state: State
    reviews: Mapping[str, Review]
    placements: Mapping[str, list[Placement]]
    kept_edits: Mapping[Slot, list[str]]
    trees: Mapping[str, Tree]
    """The upstream trees that were needed."""
    unparked: Mapping[Slot, Fate | None]
    """Parked copies that go: to a backup, or nowhere because they are back in their slot."""
    writes_manifest: bool
    writes_lock: bool

    @property
    def changes_skills(self) -> bool:
        return bool(
            self.steps or self.unparked or self.writes_manifest or self.writes_lock or self.wanted.undoes
        )

    @property
    def is_empty(self) -> bool:
        return not self.changes_skills and self.state == self.project.state


def make_plan(project: Project, wanted: Wanted, fetcher: Fetcher, options: Options) -> Plan:
    """Raises `Stopped` for edits in the way, content that cannot be had, and skills that the gate blocks."""
    wanted = completed(project, wanted)
    contents = Contents(project, fetcher, wanted.trees)
    survey = Survey(project, wanted, contents)
    placements = _each(sorted(wanted.subjects), survey.placements, wanted)
    draft = _Draft(project, wanted, survey, options)
    for name in placements:
        draft.decide(name, placements[name])
    if draft.conflicts:
        raise _in_the_way(project, draft.conflicts, wanted, options)

    gate = Gate(project.policy, wanted.manifest.entries)
    written = {slot.name for slot, _, _ in draft.writes}
    reviews = reviewed(gate, wanted, contents, placements, draft.overrides, written, options.consent)
    if not options.locked:
        wanted = with_reviews(project, wanted, reviews, written)
    forms = _each(sorted(written), lambda name: _checked_form(wanted.pins[name], contents), wanted)
    draft.steps += [Step(slot, forms[slot.name], fate, seen) for slot, fate, seen in draft.writes]

    texts = project.texts
    may_write = not options.locked and bool(wanted.pins or project.exists)
    has_new_text = wanted.manifest_text not in (None, texts.manifest)
    return Plan(
        project,
        wanted,
        tuple(draft.steps),
        State(draft.receipts, wanted.personal, draft.parked),
        reviews,
        placements,
        draft.kept_edits,
        contents.trees,
        draft.unparked,
        may_write and (wanted.manifest != project.written or has_new_text),
        may_write
        and (wanted.pins != project.pins or bool(MERGE_MARKER.search(texts.lock or "")) or not texts.lock),
    )


class _Draft:
    """The decision for each slot."""

    def __init__(self, project: Project, wanted: Wanted, survey: Survey, options: Options) -> None:
        self._project = project
        self._wanted = wanted
        self._survey = survey
        self._options = options
        self.overrides = dict(wanted.overrides)
        self.receipts = dict(project.state.receipts)
        self.parked = dict(project.state.parked)
        self.steps: list[Step] = []
        self.writes: list[tuple[Slot, Fate | None, str]] = []
        """Slots that get the pinned files, once those are at hand."""
        self.unparked: dict[Slot, Fate | None] = {}
        self.kept_edits: dict[Slot, list[str]] = {}
        self.conflicts: dict[Path, tuple[str, str, list[str]]] = {}

    def decide(self, name: str, placements: list[Placement]) -> None:
        by_slot = {placement.slot: placement for placement in placements}
        for slot in [slot for slot in self.parked if slot.name == name]:
            self._decide_parked(slot, by_slot.get(slot))
        for placement in placements:
            if placement.slot in self.overrides:
                self._override(placement, self.overrides[placement.slot])
            else:
                self._decide(placement)

    def _decide_parked(self, slot: Slot, placement: Placement | None) -> None:
        path, receipt = parked_path(self._project.scope, slot), self.parked[slot]
        pin, earlier = self._wanted.pins.get(slot.name), self._project.pins.get(slot.name)
        is_wanted = placement is not None and placement.wanted is not None
        if path.is_symlink() or not path.is_dir():
            del self.parked[slot]
        elif not is_wanted and pin and earlier and pin.identity == earlier.identity:
            return
        elif placement and placement.wanted == receipt.content and not self._options.locked:
            self.overrides[slot] = Saved(path, self.parked.pop(slot))
            self.unparked[slot] = None
        elif self._options.force:
            del self.parked[slot]
            self.unparked[slot] = Fate.BACKUP
        else:
            self.conflicts[path] = slot.name, "holds the edits of a disabled skill", []

    def _override(self, placement: Placement, content: Tree | Saved | None) -> None:
        slot = placement.slot
        receipt = content.receipt if isinstance(content, Saved) else self._receipt(placement)
        self.receipts.pop(slot, None)
        if receipt:
            self.receipts[slot] = receipt._replace(signature="")
        if content is None:
            return
        is_unsaved = placement.standing in (Standing.EDITED, Standing.FOREIGN)
        if is_unsaved and isinstance(content, Saved) and not self._options.force:
            merge = Content(content.replaces, placement.base.executables if placement.base else ())
            if not placement.occupant.holds(merge, self._project.file_hashes):
                self._conflict(placement)
        fate = Fate.BACKUP if is_unsaved else Fate.HISTORY if placement.occupant.exists else None
        self.steps.append(Step(slot, content, fate, placement.occupant.signature, is_pristine=False))

    def _decide(self, placement: Placement) -> None:
        slot, standing, occupant, wanted, base, _ = placement
        options, receipt = self._options, self._receipt(placement)
        self.receipts.pop(slot, None)
        if receipt:
            self.receipts[slot] = receipt
        if standing is Standing.CURRENT and receipt:
            self.receipts[slot] = receipt._replace(signature=occupant.signature)
        elif standing in (Standing.EMPTY, Standing.CLEAN):
            self._replace(placement, Fate.HISTORY if occupant.exists else None)
        elif (
            wanted is None
            and self._is_switched_off(slot.name)
            and occupant.is_folder
            and base
            and base.digest
        ):
            self.parked[slot] = Receipt(base, self._wanted.pins[slot.name].identity)
            self._replace(placement, Fate.PARKED)
        elif options.force:
            self._replace(placement, Fate.BACKUP)
        elif options.keep_edits and wanted and standing is Standing.EDITED and self._is_same_pin(placement):
            self.kept_edits[slot] = self._survey.edits(placement)
        else:
            self._conflict(placement)

    def _is_same_pin(self, placement: Placement) -> bool:
        name = placement.slot.name
        pin, earlier = self._wanted.pins[name], self._project.pins.get(name)
        return placement.wanted == placement.base or (placement.receipt is None and pin == earlier)

    def _is_switched_off(self, name: str) -> bool:
        return name in self._wanted.pins and not self._survey.targets[name]

    def _receipt(self, placement: Placement) -> Receipt | None:
        return placement.wanted and Receipt(placement.wanted, self._wanted.pins[placement.slot.name].identity)

    def _replace(self, placement: Placement, fate: Fate | None) -> None:
        slot, wanted, seen = placement.slot, placement.wanted, placement.occupant.signature
        if wanted and not wanted.link:
            self.writes.append((slot, fate, seen))
        elif wanted or fate:
            self.steps.append(Step(slot, wanted.link if wanted else None, fate, seen))

    def _conflict(self, placement: Placement) -> None:
        is_edit = placement.standing is Standing.EDITED
        what = "is modified" if is_edit else "was not installed by skillpm"
        self.conflicts[placement.slot.path] = placement.slot.name, what, self._survey.edits(placement)


def _each(names: Iterable[str], job: Callable[[str], T], wanted: Wanted) -> dict[str, T]:
    results, errors = {}, {}
    for name in names:
        try:
            results[name] = job(name)
        except SkillpmError as error:
            errors[name] = error
    if errors:
        raise failed(errors, wanted.pins)
    return results


def _checked_form(pin: Pin, contents: Contents) -> Tree:
    tree = installed_form(pin, contents.tree(pin))
    if pin.installed_digest and tree.digest != pin.installed_digest:
        hint = f"Restore the lock, or pin the skill anew with `skill update {pin.name}`."
        raise CheckFailed(f"{pin.name}: the renamed copy does not have the locked `installed_digest`", hint)
    return tree


def _in_the_way(
    project: Project, conflicts: Mapping[Path, tuple[str, str, list[str]]], wanted: Wanted, options: Options
) -> Stopped:
    details = []
    for path, (_, what, edits) in conflicts.items():
        details += [
            f"{project.scope.shown(path)} {what}",
            *(f"  {line}" for line in edits[:_MOST_FILES_LISTED]),
        ]
        if len(edits) > _MOST_FILES_LISTED:
            details.append(f"  and {len(edits) - _MOST_FILES_LISTED:,} more")
    message = (
        "installed skills differ from the lock"
        if options.locked
        else "this would replace or delete your files"
    )
    merging = "--merge carries them into the new version; " if options.can_merge else ""
    hint = f"`skill diff --local` shows edits; {merging}--force moves these folders to a backup and goes on."
    error = CheckFailed(message, hint, details)
    return failed({name: error for name, _, _ in conflicts.values()}, wanted.pins)

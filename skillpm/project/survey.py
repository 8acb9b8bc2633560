"""How each slot stands against what is wanted there. Plan, `verify` and `list` all judge by this."""

import os
from collections.abc import Mapping
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from skillpm.project.contents import Contents, installed_form
from skillpm.project.lock import Pin
from skillpm.project.occupant import Content, Occupant
from skillpm.project.project import Project
from skillpm.project.state import Receipt
from skillpm.project.targets import Folders, Slot
from skillpm.project.wanted import Wanted, as_it_is, source_folder, targets_by_skill


class Standing(Enum):
    EMPTY = "empty"
    CURRENT = "current"
    """It holds what is wanted."""
    CLEAN = "clean"
    """It holds what skillpm put there, and something else or nothing is wanted."""
    EDITED = "edited"
    FOREIGN = "foreign"
    """It holds something that skillpm did not put there."""


class Placement(NamedTuple):
    slot: Slot
    standing: Standing
    occupant: Occupant
    wanted: Content | None
    base: Content | None
    """What was installed there, by its receipt or else by the lock."""
    receipt: Receipt | None

    def is_unconfirmed(self, pin: Pin) -> bool:
        """The lock claims these same bytes for another commit or source than they came from."""
        receipt = self.receipt
        return bool(pin.digest and receipt and receipt.content == self.wanted and receipt.pin != pin.identity)


class Survey:
    """With `thorough`, every file is read; otherwise a folder whose signature is unchanged is believed."""

    def __init__(self, project: Project, wanted: Wanted, contents: Contents, thorough: bool = False) -> None:
        self._project = project
        self._wanted = wanted
        self._contents = contents
        self._thorough = thorough
        personal = [*project.configured_agents]
        personal += [
            t for found in (*wanted.personal.values(), *project.state.personal.values()) for t in found
        ]
        self.folders = Folders(project.scope, personal)
        self.targets = targets_by_skill(project, wanted)
        is_same = wanted[:3] == as_it_is(project)[:3]
        self._earlier_targets = self.targets if is_same else targets_by_skill(project, as_it_is(project))
        self._received: dict[str, list[Path]] = {}
        for slot in project.state.receipts:
            self._received.setdefault(slot.name, []).append(slot.folder)

    def placements(self, name: str) -> list[Placement]:
        """Every slot where the skill is wanted, was wanted or was installed."""
        project = self._project
        pin, earlier_pin = self._wanted.pins.get(name), project.pins.get(name)
        wanted = self._layout(pin) if pin else {}
        earlier = self.folders.of(self._earlier_targets.get(name, ()))
        folders = dict.fromkeys((*wanted, *earlier, *self._received.get(name, ())))
        for each in (pin, earlier_pin):
            if each and not each.commit:
                # A source folder that lies in an agent's folder is read there as it is, and is never ours.
                source = source_folder(project.scope, each.as_source(), each.path)
                folders = {f: None for f in folders if not source.is_relative_to(f / name)}
        placements = []
        for folder in folders:
            slot = Slot(folder, name)
            locked = _locked_content(earlier_pin) if earlier_pin and folder in earlier else None
            placements.append(self._placement(slot, wanted.get(folder), locked, folders))
        return placements

    def edits(self, placement: Placement) -> list[str]:
        base = placement.base if placement.standing is Standing.EDITED else None
        return placement.occupant.edits(base, self._known_hashes) if base else []

    def _known_hashes(self, digest: str) -> Mapping[str, str] | None:
        if hashes := self._project.file_hashes(digest):
            return hashes
        return next((tree.hashes for tree in self._contents.trees.values() if tree.digest == digest), None)

    def _layout(self, pin: Pin) -> dict[Path, Content]:
        folders = self.folders.of(self.targets[pin.name])
        if not folders:
            return {}
        entry = self._wanted.manifest.entries.get(pin.name)
        if entry and entry.editable:
            source = source_folder(self._project.scope, pin.as_source(), pin.path)
            return {folder: self._link(folder, source) for folder in folders}
        if pin.digest:
            copy = _locked_content(pin)
        else:
            tree = installed_form(pin, self._contents.tree(pin))
            copy = Content(tree.digest, tree.executables)
        if entry and entry.link:
            return {folders[0]: copy} | {
                folder: self._link(folder, folders[0] / pin.name) for folder in folders[1:]
            }
        return dict.fromkeys(folders, copy)

    def _link(self, folder: Path, target: Path) -> Content:
        """Relative within the project, so that the project can move."""
        holds = self._project.scope.holds
        text = os.path.relpath(target, folder) if holds(folder) and holds(target) else str(target)
        return Content(link=text.replace(os.sep, "/"))

    def _placement(
        self, slot: Slot, wanted: Content | None, locked: Content | None, folders: Mapping[Path, None]
    ) -> Placement:
        occupant = Occupant(slot.path)
        receipt = self._project.state.receipts.get(slot)
        base = receipt.content if receipt else locked
        if (
            wanted
            and occupant.link
            and Path(os.path.normpath(slot.folder / occupant.link)) == Path(wanted.link)
        ):
            # A relative link, such as `npx skills` makes, serves where an absolute one would be written.
            wanted = Content(link=occupant.link)

        def holds(content: Content | None) -> bool:
            return content is not None and occupant.holds(content, self._known_hashes)

        if not occupant.exists:
            standing = Standing.EMPTY
        elif (
            not self._thorough
            and receipt
            and (receipt.content, receipt.signature) == (wanted, occupant.signature)
        ) or holds(wanted):
            standing = Standing.CURRENT
        elif base is None:
            standing = Standing.FOREIGN
        elif holds(base) or holds(locked) or _shares_a_copy(occupant, folders):
            standing = Standing.CLEAN
        else:
            standing = Standing.EDITED
        return Placement(slot, standing, occupant, wanted, base, receipt)


def _locked_content(pin: Pin) -> Content:
    return Content(pin.installed_digest or pin.digest, pin.executables)


def _shares_a_copy(occupant: Occupant, folders: Mapping[Path, None]) -> bool:
    """A link to another slot of the same skill has no content of its own to lose."""
    target = Path(os.path.normpath(occupant.path.parent / occupant.link))
    return bool(occupant.link) and target.name == occupant.path.name and target.parent in folders

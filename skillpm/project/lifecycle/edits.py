"""A user's edits of an installed skill, and carrying them over to a new version."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from skillpm.errors import CheckFailed, SkillpmError
from skillpm.project.contents import Contents, installed_form
from skillpm.project.lifecycle.differences import renames
from skillpm.project.lock import Pin
from skillpm.project.project import Project
from skillpm.project.state import Receipt, parked_path
from skillpm.project.survey import Standing, Survey
from skillpm.project.targets import Slot
from skillpm.project.wanted import as_it_is
from skillpm.skill.folder import FolderListing
from skillpm.skill.paths import check_paths, is_use_artifact
from skillpm.skill.tree import File, Tree
from skillpm.sources.fetcher import Fetcher
from skillpm.sources.git import Git, GitFailed


class Edit(NamedTuple):
    slot: Slot
    folder: Path
    """The slot's own, or where the edits of a disabled skill are kept."""
    base: Tree
    """What was installed."""
    edited: Tree


class Merge(NamedTuple):
    tree: Tree
    conflicts: list[str]


class Copies:
    """The installed copies of the locked skills."""

    def __init__(self, project: Project, fetcher: Fetcher) -> None:
        self._project = project
        self._fetcher = fetcher
        self._contents = Contents(project, fetcher)
        self._survey = Survey(project, as_it_is(project), self._contents)

    def locked_tree(self, pin: Pin) -> Tree:
        """Upstream's files as they were installed: from a clean copy, the cache or the source."""
        for place in self._survey.placements(pin.name):
            if place.standing in (Standing.CURRENT, Standing.CLEAN) and place.occupant.is_folder:
                if not pin.digest:
                    return FolderListing(place.slot.path).tree("")
                if pin.name not in self._contents.trees:
                    self._contents.adopt(pin, place.slot.path)
        return self._contents.tree(pin)

    def edits(self, name: str) -> Iterator[Edit]:
        project, pin = self._project, self._project.pins[name]
        for place in self._survey.placements(name):
            if place.standing is Standing.EDITED and place.occupant.is_folder:
                yield self._edit(pin, place.slot, place.slot.path, place.receipt)
        for slot, receipt in project.state.parked.items():
            folder = parked_path(project.scope, slot)
            if slot.name == name and folder.is_dir() and not folder.is_symlink():
                yield self._edit(pin, slot, folder, receipt)

    def _edit(self, pin: Pin, slot: Slot, folder: Path, receipt: Receipt | None) -> Edit:
        base = self._base(pin, receipt)
        found = FolderListing(folder).tree("")
        # Folders made by use are not read, so those that the skill itself ships count as unedited.
        shipped = {path: base[path] for path in base if is_use_artifact(path)}
        omitted = (omission for omission in found.omitted if not is_use_artifact(omission.path))
        return Edit(slot, folder, base, Tree({**shipped, **found}, omitted))

    def _base(self, pin: Pin, receipt: Receipt | None) -> Tree:
        """A pull may have moved the lock since the folder was installed and edited."""
        if receipt and receipt.content.digest and pin.digest and receipt.pin != pin.identity:
            digest, executables = receipt.pin.rpartition(" ")[2], receipt.content.executables
            if earlier := self._fetcher.cache.tree(receipt.pin, digest, executables):
                return installed_form(pin, earlier)
        base = installed_form(pin, self.locked_tree(pin))
        if receipt and receipt.content.digest not in ("", base.digest):
            raise CheckFailed(
                f"the version of {pin.name} that you edited is no longer at hand",
                "`skill verify` lists the edited files; `skill install --force` moves them to a backup.",
            )
        return base


def merged(edit: Edit, new: Tree, scratch: str) -> Merge:
    """Three ways, file by file. The tree is of use only where there is no conflict."""
    files: dict[str, File] = {}
    conflicts = [f"{path} {reason}" for path, reason in edit.edited.omitted]
    sides = _aligned(edit.base, edit.edited, new, scratch)
    for path in sorted({path for side in sides for path in side}):
        base, ours, theirs = (side.get(path) for side in sides)
        if _state(ours) in (_state(base), _state(theirs)):
            result = theirs
        elif _state(theirs) == _state(base):
            result = ours
        elif not (base and ours and theirs):
            what = "added on both sides" if base is None else "changed on one side and deleted on the other"
            conflicts.append(f"{path} was {what}")
            continue
        elif (data := _merged_bytes(base, ours, theirs, scratch)) is None:
            conflicts.append(f"{path} was changed in the same place on both sides")
            continue
        else:
            result = File(data, theirs.executable if ours.executable == base.executable else ours.executable)
        if result:
            files[path] = File(result.read(), result.executable)
    try:
        check_paths(files, "the merge")
    except SkillpmError as error:
        conflicts.append(error.message)
    return Merge(Tree(files), conflicts)


def _aligned(base: Tree, ours: Tree, theirs: Tree, scratch: str) -> list[dict[str, File]]:
    """The three sides, with a file that one has moved and the other has edited under its new path in all."""
    moved: dict[str, str] = {}
    for mover, editor in ((theirs, ours), (ours, theirs)):
        edited = {path for path in base if path in editor and _state(editor[path]) != _state(base[path])}
        if edited - mover.keys():
            found = renames(base, mover, scratch).items()
            moved |= {old: new for old, new in found if old in edited and new not in editor}
    return [{moved.get(path, path): side[path] for path in side} for side in (base, ours, theirs)]


def _state(file: File | None) -> tuple[str, bool] | None:
    return None if file is None else (file.hash, file.executable)


def _merged_bytes(base: File, ours: File, theirs: File, scratch: str) -> bytes | None:
    if ours.hash in (base.hash, theirs.hash):
        return theirs.read()
    if theirs.hash == base.hash:
        return ours.read()
    sides = {"ours": ours.read(), "base": base.read(), "theirs": theirs.read()}
    if any(b"\0" in data for data in sides.values()):
        return None
    with TemporaryDirectory(dir=scratch) as root:
        for side, data in sides.items():
            # An editor or a checkout may have converted every line end, which is no edit.
            Path(root, side).write_bytes(data.replace(b"\r\n", b"\n"))
        try:
            data = Git().run("-C", root, "merge-file", "--stdout", "--quiet", *sides)
        except GitFailed:
            return None
    return data.replace(b"\n", b"\r\n") if b"\r\n" in sides["theirs"] else data

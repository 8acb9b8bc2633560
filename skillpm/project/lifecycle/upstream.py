"""How each locked skill stands against its source today. Nothing here writes to the project."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

from skillpm.errors import CheckFailed, SkillpmError
from skillpm.parallel import side_by_side
from skillpm.project.contents import installed_form, open_source, trees_of
from skillpm.project.lifecycle.following import followed
from skillpm.project.lock import Pin
from skillpm.project.manifest import Entry
from skillpm.project.occupant import Content
from skillpm.project.project import Project
from skillpm.project.resolve import Pick
from skillpm.project.wanted import needs_by_skill, reachable, staleness
from skillpm.skill.tree import Tree
from skillpm.sources.fetcher import Fetcher, Snapshot
from skillpm.sources.repository import BRANCHES, TAGS
from skillpm.sources.revisions import Revision, newest_revision, revision_of, settled, tags_of
from skillpm.sources.spec import Origin, Source


class Check(NamedTuple):
    pin: Pin
    allowed: Revision | None = None
    """The newest that the manifest allows. None for a source without commits."""
    newest: Revision | None = None
    pick: Pick | None = None
    """The skill at `allowed`. None where that is the locked commit, and nothing had to be read."""
    is_outdated: bool = False
    """Whether its own files differ there."""
    has_newer: bool = False
    """Whether they differ again at `newest`, which the manifest does not allow."""
    tag_moved_to: str = ""
    error: SkillpmError | None = None

    @property
    def has_moved(self) -> bool:
        return bool(self.pick and self.pick.skill.path != self.pin.path)


def skills_to_check(project: Project, names: Collection[str]) -> list[str]:
    """`names`, or every enabled skill, with the dependencies that have no entry of their own."""
    entries = project.manifest.entries
    roots = set(names) or {name for name, entry in entries.items() if entry.enabled}
    if unlocked := sorted(roots - project.pins.keys()):
        raise CheckFailed(f"skills.lock lacks {', '.join(unlocked)}", "Run `skill install` first.")
    return sorted(roots | (reachable(roots, project.pins) - entries.keys()))


def check_all(
    project: Project, fetcher: Fetcher, names: Iterable[str], newest: bool = False, thorough: bool = False
) -> list[Check]:
    """In name order. With `thorough`, files are compared even where the commit is the locked one."""
    groups: dict[str, list[Pin]] = {}
    for pin in (project.pins[name] for name in names):
        groups.setdefault(pin.source, []).append(pin)
    checker = _Checker(project, fetcher, newest, thorough)
    checks: list[Check] = []
    for pins, found in zip(groups.values(), side_by_side(checker.check, groups.values()), strict=True):
        checks += [Check(pin, error=found) for pin in pins] if isinstance(found, SkillpmError) else found
    return sorted(checks, key=lambda check: check.pin.name)


def _leading_entries(project: Project) -> dict[str, Entry]:
    """By skill, the entry that says where to look: its own, or that of a skill that needs it."""
    leading, needs = dict(project.manifest.entries), needs_by_skill(project.pins)
    reached = sorted(leading)
    for dependent in reached:
        for name in needs.get(dependent, ()):
            if name not in leading and _share_a_source(project, name, dependent):
                leading[name] = leading[dependent]
                reached.append(name)
    return leading


def _share_a_source(project: Project, *names: str) -> bool:
    return len({project.pins[name].as_source().key for name in names if name in project.pins}) == 1


class _Checker:
    def __init__(self, project: Project, fetcher: Fetcher, newest: bool, thorough: bool) -> None:
        self._project = project
        self._fetcher = fetcher
        self._newest = newest
        self._thorough = thorough
        self._entries = _leading_entries(project)
        self._copies: dict[str, list[Content]] = {}
        for slot, receipt in project.state.receipts.items():
            self._copies.setdefault(slot.name, []).append(receipt.content)

    def check(self, pins: list[Pin]) -> list[Check]:
        """The skills of one source. Its failure is theirs; one that is gone fails alone."""
        resolved = [self._resolved(pin) for pin in pins]
        wanted: dict[Revision | None, list[tuple[Check, Source]]] = {}
        for check, source in resolved:
            for revision in self._to_read(check):
                wanted.setdefault(revision, []).append((check, source))
        for revision, group in wanted.items():
            listing = self._open(group[0][1], revision).listing
            listing.prefetch([path for check, _ in group for path in listing.under(check.pin.path)])
        return [self._compared(check, source) for check, source in resolved]

    def _entry(self, pin: Pin) -> Entry:
        if pin.name not in self._entries:
            raise CheckFailed(f"{pin.name} is locked, and not in the manifest", "Run `skill install` first.")
        return self._entries[pin.name]

    def _resolved(self, pin: Pin) -> tuple[Check, Source]:
        source = self._entry(pin).as_source()
        if source.origin is Origin.WEB and pin.commit and source.as_git().key == pin.as_source().key:
            source = source.as_git()
        if source.origin is not Origin.GIT or self._project.policy.source_refusal(source):
            return Check(pin), source
        repository = self._fetcher.repository(source)
        tag = ""
        if pin.version or pin.ref_requested:
            repository.refs(["HEAD", TAGS, *[BRANCHES + pin.ref] * pin.ref_requested])  # In one request.
            tag = tags_of(repository).get(pin.ref.removeprefix(TAGS), "")
        source = settled(repository, source)
        is_held = (source.ref or "").lower() == pin.commit
        allowed = Revision(pin.ref, pin.commit) if is_held else revision_of(repository, source)
        newest = newest_revision(repository, source, allowed) if self._newest else allowed
        return Check(pin, allowed, newest, tag_moved_to="" if tag == pin.commit else tag), source

    def _is_stale(self, pin: Pin) -> bool:
        entry = self._project.manifest.entries.get(pin.name)
        return bool(entry and staleness(self._project.scope, entry, pin))

    def _to_read(self, check: Check) -> list[Revision | None]:
        pin, allowed, newest = check[:3]
        is_known = allowed and allowed.commit == pin.commit and not self._thorough and not self._is_stale(pin)
        beyond = [newest] if allowed and newest and newest.commit != allowed.commit else []
        return [*([] if is_known else [allowed]), *beyond]

    def _open(self, source: Source, revision: Revision | None) -> Snapshot:
        """The whole source, because the folder that the entry names may have moved."""
        ref, commit = revision or ("", "")
        return open_source(self._project, self._fetcher, source._replace(path=""), commit)._replace(ref=ref)

    def _read(self, pin: Pin, source: Source, revision: Revision | None) -> tuple[Pick, Tree]:
        pick = followed(self._project, self._fetcher, pin, self._open(source, revision), source.path)
        return pick, next(trees_of(self._project, pick.snapshot, [pick.skill.path]))[pick.skill.path]

    def _compared(self, check: Check, source: Source) -> Check:
        pin, revisions = check.pin, self._to_read(check)
        allowed = pin.digest, pin.executables
        if check.allowed in revisions:
            try:
                pick, tree = self._read(pin, source, check.allowed)
            except SkillpmError as error:
                return check._replace(error=error)
            check = check._replace(pick=pick, is_outdated=self._differs(pin, tree))
            allowed = tree.digest, tree.executables
        if check.newest != check.allowed and check.newest in revisions:
            check = check._replace(has_newer=True)
            with suppress(SkillpmError):
                _, tree = self._read(pin, source, check.newest)
                check = check._replace(has_newer=(tree.digest, tree.executables) != allowed)
        return check

    def _differs(self, pin: Pin, tree: Tree) -> bool:
        if not pin.digest:
            # A folder of the project has no pin to fall behind, but its installed copies can.
            now = installed_form(pin, tree).digest, tree.executables
            return any(copy[:2] != now for copy in self._copies.get(pin.name, ()) if not copy.link)
        has_modes = bool(pin.commit) or os.name != "nt"
        return tree.digest != pin.digest or (has_modes and tree.executables != pin.executables)

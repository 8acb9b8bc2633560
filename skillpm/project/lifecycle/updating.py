"""What `update` wants: new pins for the skills whose files have changed, and what each change amounts to."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from skillpm.audit.auditor import Auditor
from skillpm.audit.capabilities import gained_powers
from skillpm.audit.report import Capability, Finding, Report
from skillpm.errors import CheckFailed, SkillpmError
from skillpm.project.contents import Contents, installed_form
from skillpm.project.lifecycle.edits import Copies, merged
from skillpm.project.lifecycle.following import Gone, entry_after
from skillpm.project.lifecycle.upstream import Check
from skillpm.project.lock import Pin
from skillpm.project.project import Project
from skillpm.project.resolve import with_picks
from skillpm.project.stopped import failed
from skillpm.project.targets import Slot
from skillpm.project.wanted import Wanted, as_it_is, completed, staleness
from skillpm.skill.tree import Tree
from skillpm.sources.fetcher import Fetcher


class Move(NamedTuple):
    """One skill from its locked version to the next."""

    old: Pin | None
    """None for a new dependency."""
    new: Pin
    old_tree: Tree | None
    """None where the locked version can no longer be had."""
    new_tree: Tree


class Gains(NamedTuple):
    capabilities: list[Capability]
    powers: list[Finding]
    """Those that stop an update."""


def with_updates(project: Project, fetcher: Fetcher, checks: Collection[Check], named: bool) -> Wanted:
    """A skill whose files are the same keeps its pin, so that the lock changes only where something has."""
    entries = dict(project.manifest.entries)
    errors = {check.pin.name: check.error for check in checks if check.error}
    # Whether a dependency that is gone is still needed is known only once its dependents have moved.
    gone = {name: e for name, e in errors.items() if isinstance(e, Gone) and name not in entries}
    if errors.keys() - gone.keys():
        raise failed({name: errors[name] for name in errors.keys() - gone.keys()}, project.pins)
    picks = []
    for check in checks:
        pin, pick, entry = check.pin, check.pick, entries.get(check.pin.name)
        is_stale = entry and staleness(project.scope, entry, pin)
        if pick and (is_stale or _needs_a_new_pin(fetcher, check, named)):
            picks.append(pick)
            if entry and not is_stale:
                entries[pin.name] = entry_after(entry, pin, pick)
    # Folders that a pull has left behind the lock catch up too.
    locked = {check.pin.name: check.pin.identity for check in checks}
    behind = {s.name for s, r in project.state.receipts.items() if locked.get(s.name, r.pin) != r.pin}
    wanted = as_it_is(project, behind)._replace(manifest=project.manifest._replace(entries=entries))
    wanted = completed(project, with_picks(project, wanted, picks, fetcher.reporter))
    for name in sorted(gone.keys() & wanted.pins.keys()):
        fetcher.reporter.warn(f"{gone[name].message}, and stays as it is locked")
    return wanted


def moves_of(project: Project, fetcher: Fetcher, wanted: Wanted) -> list[Move]:
    copies, moves = Copies(project, fetcher), []
    for name in sorted(wanted.trees.keys() & wanted.pins.keys()):
        old = project.pins.get(name)
        try:
            old_tree = copies.locked_tree(old) if old else Tree({})
        except SkillpmError as error:
            fetcher.reporter.warn(f"the locked {name} cannot be had for comparison: {error.message}")
            old_tree = None
        moves.append(Move(old, wanted.pins[name], old_tree, wanted.trees[name]))
    return moves


def gains_of(move: Move, auditor: Auditor) -> Gains:
    """Both versions are read by today's rules, so that a better rule is not taken for a new power."""
    new = auditor.audit(move.new_tree)
    if move.old_tree is not None:
        old = auditor.audit(move.old_tree)
    else:
        locked = (text.partition(":") for text in (move.old.capabilities if move.old else ()))
        old = Report((), tuple(Capability(kind, value, "", 0) for kind, _, value in locked))
    known = set(map(str, old.capabilities))
    gained = [capability for capability in new.capabilities if str(capability) not in known]
    # A folder of the project is reviewed with the project, and `install` would copy it all the same.
    return Gains(gained, gained_powers(old, new) if move.new.digest else [])


def merges_for(project: Project, fetcher: Fetcher, wanted: Wanted) -> Mapping[Slot, Tree]:
    """The new version of each edited copy, with its edits. One conflict stops them all."""
    copies, trees = Copies(project, fetcher), {}
    conflicts: dict[str, list[str]] = {}
    contents = Contents(project, fetcher, wanted.trees)
    for name in sorted(wanted.subjects & wanted.pins.keys() & project.pins.keys()):
        pin = wanted.pins[name]
        for edit in copies.edits(name):
            new = installed_form(pin, contents.tree(pin))
            if (new.digest, new.executables) == (edit.base.digest, edit.base.executables):
                continue
            if edit.folder != edit.slot.path:
                hint = f"Run `skill enable {name}` first."
                raise CheckFailed(f"{name} is disabled, so its edits cannot be merged", hint)
            merge = merged(edit, new, fetcher.scratch)
            trees[edit.slot] = merge.tree
            for conflict in merge.conflicts:
                conflicts.setdefault(name, []).append(f"{project.scope.shown(edit.folder)}: {conflict}")
    if conflicts:
        error = CheckFailed(
            "your edits conflict with the update, and nothing was changed",
            "`skill diff` and `skill diff --local` show the two sides. Undo your edit in those places and "
            "merge again, or use --force in place of --merge, which moves your copy to a backup.",
            (line for lines in conflicts.values() for line in lines),
        )
        raise failed(dict.fromkeys(conflicts, error), project.pins)
    return trees


def _needs_a_new_pin(fetcher: Fetcher, check: Check, named: bool) -> bool:
    pin = check.pin
    if check.is_outdated or check.has_moved or check.tag_moved_to:
        return True
    # After history is rewritten the locked commit may vanish. Finding that out costs a download.
    is_behind = check.allowed is not None and check.allowed.commit != pin.commit
    may_ask = named and not fetcher.offline
    return is_behind and may_ask and not fetcher.repository(pin.as_source()).is_published(pin.commit)

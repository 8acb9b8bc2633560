"""The state that a command wants, which plan and apply then bring about."""

import os
import posixpath
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from skillpm.audit.report import Finding
from skillpm.project.lock import Pin
from skillpm.project.manifest import Entry, Manifest
from skillpm.project.scope import Scope
from skillpm.project.state import EVERY_SKILL, Receipt
from skillpm.project.targets import Slot
from skillpm.skill.paths import folder_name
from skillpm.skill.tree import Tree
from skillpm.sources.spec import Origin, Source

if TYPE_CHECKING:
    from skillpm.project.project import Project

_NOTHING: Mapping[Any, Any] = MappingProxyType({})


class Saved(NamedTuple):
    """A folder or link kept in `.skillpm/`, to be put back as it was."""

    path: Path
    receipt: Receipt | None
    """None for something that skillpm did not install."""
    replaces: str = ""
    """The digest of the merge that took its place. That is no edit in its way."""


class Wanted(NamedTuple):
    manifest: Manifest
    pins: Mapping[str, Pin]
    personal: Mapping[str, tuple[str, ...]]
    subjects: frozenset[str] = frozenset()
    """The skills whose folders this command looks at. No other is fetched, checked or forced."""
    trees: Mapping[str, Tree] = _NOTHING
    """Upstream trees already at hand, for pins that have just been resolved."""
    overrides: Mapping[Slot, Tree | Saved | None] = _NOTHING
    """Slots that get an edited tree, a saved folder or (None) keep what they hold. Each is audited."""
    findings: Mapping[str, tuple[Finding, ...]] = _NOTHING
    """Findings about the change itself, such as a new power. Approving them is not recorded."""
    manifest_text: str | None = None
    """The manifest's exact text, where it is not to be edited from the present one."""
    undoes: Path | None = None
    """The entry of the history that this change takes back."""


def as_it_is(project: "Project", subjects: Iterable[str] = ()) -> Wanted:
    return Wanted(project.manifest, project.pins, project.state.personal, frozenset(subjects))


def completed(project: "Project", wanted: Wanted) -> Wanted:
    """`wanted` less the pins that it leaves unneeded, and with what its subjects need as subjects too."""
    subjects = reachable(wanted.subjects, project.pins) | reachable(wanted.subjects, wanted.pins)
    needed = needed_pins(wanted.manifest.entries, wanted.pins)
    pins = {name: pin for name, pin in wanted.pins.items() if name not in subjects}
    pins |= {name: needed[name] for name in subjects if name in needed}
    personal = {
        name: found for name, found in wanted.personal.items() if found and (name in pins or not name)
    }
    return wanted._replace(pins=pins, personal=personal, subjects=frozenset(subjects))


def needs_by_skill(pins: Mapping[str, Pin]) -> dict[str, list[str]]:
    needs: dict[str, list[str]] = {}
    for pin in pins.values():
        for dependent in pin.required_by:
            needs.setdefault(dependent, []).append(pin.name)
    return needs


def reachable(names: Iterable[str], pins: Mapping[str, Pin]) -> set[str]:
    """`names` and all that they need."""
    return _closure(names, needs_by_skill(pins))


def dependents(names: Iterable[str], pins: Mapping[str, Pin]) -> set[str]:
    """`names` and all that need them."""
    return _closure(names, {name: pin.required_by for name, pin in pins.items()})


def needed_pins(entries: Mapping[str, Entry], pins: Mapping[str, Pin]) -> dict[str, Pin]:
    """The pins of entries and of their dependencies.

    A dependency comes from the source of a skill that needs it, so a lock cannot bring in a source alone.
    """
    edges = {
        dependent: [
            n for n in needs if n in entries or pins[n].as_source().key == pins[dependent].as_source().key
        ]
        for dependent, needs in needs_by_skill(pins).items()
        if dependent in pins and (dependent not in entries or entries[dependent].dependencies)
    }
    needed = _closure(entries, edges) & pins.keys()
    return {
        name: pin._replace(required_by=tuple(n for n in pin.required_by if n in needed and n in edges))
        for name, pin in pins.items()
        if name in needed
    }


def targets_by_skill(project: "Project", wanted: Wanted) -> dict[str, frozenset[str]]:
    """Where each pinned skill belongs: nowhere if it is disabled, and also wherever a skill needs it."""
    entries, shared = wanted.manifest.entries, wanted.manifest.agents
    personal = frozenset((*wanted.personal.get(EVERY_SKILL, ()), *project.configured_agents))
    targets: dict[str, frozenset[str]] = dict.fromkeys(wanted.pins, frozenset())
    pending = [name for name, entry in entries.items() if entry.enabled and name in targets]
    for name in pending:
        own = entries[name].agents
        listed = own if own is not None else shared if shared is not None else project.fallback_agents
        targets[name] = personal.union(listed, wanted.personal.get(name, ())) or frozenset(
            project.fallback_agents
        )
    needs = needs_by_skill(wanted.pins)
    while pending:
        dependent = pending.pop()
        for name in needs.get(dependent, ()):
            if (name not in entries or entries[name].enabled) and not targets[dependent] <= targets[name]:
                targets[name] |= targets[dependent]
                pending.append(name)
    return targets


def source_folder(scope: Scope, source: Source, path: str = "") -> Path:
    """A stored folder source is relative to the project, wherever the command runs."""
    return Path(os.path.realpath(scope.root / source.url.replace("\\", "/") / path))


def staleness(scope: Scope, entry: Entry, pin: Pin | None) -> str | None:
    """How `pin` fails to be an answer to `entry`, or None if it is one."""
    if pin is None:
        return "is not in the lock"
    asked, got = entry.as_source(), pin.as_source()
    if asked.origin is Origin.WEB and got.origin is Origin.GIT:
        asked = asked.as_git()
    if asked.origin is Origin.FOLDER and got.origin is Origin.FOLDER:
        if source_folder(scope, asked) != source_folder(scope, got):
            return f"is locked from {got.text}, not {asked.text}"
        is_live = entry.editable or scope.holds(source_folder(scope, got, pin.path))
        if is_live == bool(pin.digest):
            return "is locked as another kind of folder"
    elif asked.key != got.key:
        return f"is locked from {got.text}, not {asked.text}"
    if asked.ref_and_path:
        is_below = f"{pin.ref}/{pin.path}/".startswith(asked.ref_and_path + "/")
        return None if is_below else f"is not locked at {asked.ref_and_path}"
    names = {pin.skill or pin.name, folder_name(posixpath.basename(pin.path))}
    if asked.at:
        return None if asked.at in (pin.ref, pin.version, *names) else f"is not locked at {asked.at}"
    if (asked.version or "") != pin.version:
        return f"is locked for {pin.version or 'no version range'}, not {asked.version or 'a ref'}"
    if asked.ref != pin.ref and (asked.ref not in (None, "HEAD", pin.commit.upper()) or pin.ref_requested):
        return f"is locked at {pin.ref}, not {asked.ref or 'the default branch'}"
    if asked.path and not f"{pin.path}/".startswith(asked.path + "/"):
        return f"is locked at the path {pin.path or '.'}, not {asked.path}"
    if entry.skill and folder_name(entry.skill) not in names:
        return f"is locked as the skill {pin.skill or pin.name}, not {entry.skill}"
    return None


def _closure(start: Iterable[str], edges: Mapping[str, Collection[str]]) -> set[str]:
    found = set(start)
    pending = list(found)
    while pending:
        for name in edges.get(pending.pop(), ()):
            if name not in found:
                found.add(name)
                pending.append(name)
    return found

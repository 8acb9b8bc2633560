"""The skills that a server holds while their folders change."""

import threading
from pathlib import Path
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.reporter import Reporter
from skillpm.runtime.formats.function import Function
from skillpm.runtime.library import Library, SwitchedOff
from skillpm.runtime.outcome import Caller, explanation
from skillpm.runtime.places import Found, found_in
from skillpm.runtime.runnable import Runnable
from skillpm.runtime.runner import Runner
from skillpm.skill.folder import walk
from skillpm.skill.paths import USE_ARTIFACTS, folder_name
from skillpm.skill.tree import Tree

_UNWATCHED = USE_ARTIFACTS | {".git", ".skillpm"}


class _Held(NamedTuple):
    found: Found
    stamp: object
    skill: Runnable | None
    """The last good version."""
    refusal: tuple[str, ...] = ()
    """Why it cannot be used now."""

    @property
    def name(self) -> str:
        return (self.skill or self.found.skill).name


class Shelf:
    """Safe to use from many threads: the lock is taken only to change what is held."""

    def __init__(self, library: Library, reporter: Reporter) -> None:
        self.runner = Runner(library.settings, lambda name, _: self.current(name), reporter)
        self._library = library
        self._reporter = reporter
        self._lock = threading.RLock()
        self._held: dict[Path, _Held] = {}
        self._by_name: dict[str, Path] = {}
        self._trouble = ""
        self._scan()

    def skills(self) -> list[Runnable]:
        with self._lock:
            held = [self._held[folder] for folder in self._by_name.values()]
        return [one.skill for one in held if one.skill and not one.refusal]

    def current(self, name: str) -> Runnable:
        """Audited again first, if its folder has changed."""
        held = self._held.get(self._by_name.get(folder_name(name), Path()))
        if held is None:
            raise SkillpmError(f"there is no skill {name!r}", "Install it beside the skill that needs it.")
        if _stamp(held.found.folder) != held.stamp:
            with self._lock:
                held = self._renew(held.found, self._held.get(held.found.folder, held))
                self._held[held.found.folder] = held
        if held.skill is None or held.refusal:
            raise SkillpmError(held.refusal[0], details=held.refusal[1:])
        return held.skill

    def refresh(self) -> list[Runnable]:
        """`skills`, after taking in what has changed."""
        with self._lock:
            try:
                library = self._library
                if any(project.has_changed() for project in library.places.projects):
                    self._library = Library(library.scope, library.settings, self._reporter)
                    self._held = {folder: held._replace(stamp=()) for folder, held in self._held.items()}
                self._scan()
                self._trouble = ""
            except (SkillpmError, OSError) as error:
                if self._trouble != (trouble := explanation(error)[0]):
                    self._reporter.warn(f"cannot reload: {trouble}")
                self._trouble = trouble
            return self.skills()

    def _scan(self) -> None:
        held: dict[Path, _Held] = {}
        by_name: dict[str, Path] = {}
        for project, folders in self._library.places.folders():
            for folder in folders:
                old = self._held.get(folder)
                found = old.found._replace(project=project) if old else found_in(project, folder)
                # A copy that another of its name hides is not worth an audit.
                if found is None or not folder.is_dir() or (old or found.skill).name in by_name:
                    continue
                held[folder] = self._renew(found, old)
                by_name.setdefault(held[folder].name, folder)
        self._held, self._by_name = held, by_name

    def _renew(self, found: Found, old: _Held | None) -> _Held:
        stamp = _stamp(found.folder)
        if old and old.stamp == stamp:
            return old
        last = old.skill if old else None
        try:
            tree = self._library.audited(found)
            return _Held(found, stamp, self._version(found, tree, last))
        except (SkillpmError, OSError) as error:
            if not isinstance(error, SwitchedOff):
                self._library.left_out(found.skill.name, error)
            return _Held(found, stamp, last, tuple(explanation(error)))

    def _version(self, found: Found, tree: Tree, last: Runnable | None) -> Runnable:
        if last is None:
            return self._library.prepared(found, tree)
        if self._library.settings.hot_reload:
            try:
                return self._replacement(found, tree, last)
            except SwitchedOff:
                raise
            except SkillpmError as error:
                reason = "; ".join(explanation(error)[:2])
                self._reporter.warn(f"keeping the last good version of {last.name}: {reason}")
        return last._replace(tree=tree)

    def _replacement(self, found: Found, tree: Tree, last: Runnable) -> Runnable:
        new = self._library.prepared(found, tree)
        if new.version != last.version:
            if last.skill.description and not new.skill.description:
                raise SkillpmError(new.skill.problem)
            if isinstance(new.definition, Function):
                self.runner.workers.call(new, new.definition, None, Caller())
            self._reporter.note(f"Reloaded {new.name}")
        return new


def _stamp(folder: Path) -> object:
    """Differs once any file has been written, added or removed; None if the folder cannot be read."""
    try:
        statuses = (
            (path, entry.stat(follow_symlinks=False)) for path, entry in walk(str(folder), _UNWATCHED)
        )
        return {path: (status.st_size, status.st_mtime_ns, status.st_ctime_ns) for path, status in statuses}
    except OSError:
        return None

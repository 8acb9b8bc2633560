"""A project's three files, read together."""

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from skillpm.errors import SkillpmError, did_you_mean
from skillpm.project.agents import default_agents
from skillpm.project.lock import Pin, parse_lock
from skillpm.project.manifest import Entry, Manifest, parse_manifest
from skillpm.project.policy import Policy, parse_policy
from skillpm.project.scope import LOCK, MANIFEST, Scope
from skillpm.project.state import RECEIPTS, FileHashes, check_state_dir, parse_state
from skillpm.project.targets import is_safe_inside, parse_target
from skillpm.reporter import Reporter
from skillpm.skill.paths import folder_name
from skillpm.tables import Table, read_text, user_config

T = TypeVar("T")

JOURNAL = "journal.json"
COMMITTED_JOURNAL = "committed.json"


class Texts(NamedTuple):
    """None for a file that is not there."""

    manifest: str | None
    lock: str | None
    state: str | None


class Project:
    """Never changed: a command describes what it wants, and apply writes new files."""

    def __init__(self, scope: Scope, texts: Texts, repair: bool = False) -> None:
        self.scope = scope
        self.texts = texts
        # After a merge the manifest is the one to mend first, so its fault is the one to report.
        self.written = parse_manifest(texts.manifest or "", str(scope.manifest_path), scope.is_global)
        self.pins = {} if texts.lock is None else parse_lock(texts.lock, str(scope.lock_path), repair)
        self.manifest = self.written if texts.manifest is not None else _implied_by(self.pins)
        self.state = parse_state(texts.state, scope)
        self.file_hashes = FileHashes(scope)

    @property
    def exists(self) -> bool:
        return self.texts.manifest is not None or self.texts.lock is not None

    @cached_property
    def _config(self) -> Table:
        return user_config()

    @cached_property
    def policy(self) -> Policy:
        return self.manifest.policy.with_stricter(parse_policy(self._config.table("policy")))

    @cached_property
    def configured_agents(self) -> tuple[str, ...]:
        """The user's personal agents, for every project."""
        try:
            agents = tuple(map(parse_target, self._config.strings("agents") or ()))
        except SkillpmError as error:
            raise self._config.error(error.message, error.hint) from None
        return () if self.scope.is_global else agents

    @cached_property
    def fallback_agents(self) -> tuple[str, ...]:
        """For a manifest that names none. The first two folders reach the most widely used agents."""
        universal, *others = default_agents(self.scope)
        return tuple(dict.fromkeys((universal, "claude-code", *others)))

    def named(self, text: str) -> str:
        """The managed skill that a person means by `text`."""
        names = {*self.manifest.entries, *self.pins}
        if (name := folder_name(text)) in names:
            return name
        from skillpm.project.inventory import installed_skills

        for skill in installed_skills(self):
            if folder_name(skill.name) == name:
                raise SkillpmError(
                    f"{self.scope.shown(skill.path)} is not managed by skillpm, which leaves it alone",
                    "Change or delete it yourself. If another tool installed it, try `skill import`.",
                )
        where = "among your global skills" if self.scope.is_global else f"in {self.scope.manifest_path}"
        hint = f"{did_you_mean(name, names)}`skill list` shows what is installed; add -g for global skills."
        raise SkillpmError(f"there is no skill {text!r} {where}", hint)

    def has_changed(self) -> bool:
        return is_being_changed(self.scope) or read_texts(self.scope) != self.texts


def load_project(scope: Scope, reporter: Reporter, repair: bool = False) -> Project:
    """Waits for a change under way, and finishes or undoes one that was cut short."""
    check_state_dir(scope)
    texts = read_texts(scope)
    if is_being_changed(scope) or texts != read_texts(scope):
        from skillpm.project.journal import exclusive

        with exclusive(scope, reporter):
            texts = read_texts(scope)
    return Project(scope, texts, repair)


def look_at(scope: Scope, reporter: Reporter, look: Callable[[Project], T]) -> T:
    """What `look` finds in the folders between changes, and never in the middle of another run's."""
    project = load_project(scope, reporter)
    try:
        found = look(project)
        if not project.has_changed():
            return found
    except (SkillpmError, FileNotFoundError):
        if not project.has_changed():
            raise
    from skillpm.project.journal import exclusive

    with exclusive(scope, reporter):
        return look(Project(scope, read_texts(scope)))


def is_being_changed(scope: Scope) -> bool:
    return any(os.path.lexists(scope.state_dir / name) for name in (JOURNAL, COMMITTED_JOURNAL))


def read_texts(scope: Scope) -> Texts:
    for name in () if scope.is_global else (MANIFEST, LOCK):
        path = scope.root / name
        if path.is_symlink() and not is_safe_inside(scope, Path(os.path.realpath(path))):
            raise SkillpmError(
                f"{path} is a link that leaves the project", "Replace it with the file itself."
            )
    try:
        state = read_text(scope.state_dir / RECEIPTS)
    except SkillpmError:
        state = None
    return Texts(read_text(scope.manifest_path), read_text(scope.lock_path), state)


def _implied_by(pins: dict[str, Pin]) -> Manifest:
    """A lock without its manifest means its skills, and not that they are all unwanted."""
    from skillpm.project.wanted import reachable

    roots = {name for name, pin in pins.items() if not pin.required_by}
    roots |= pins.keys() - reachable(roots, pins)
    return Manifest({name: entry_for(pins[name]) for name in sorted(roots)})


def entry_for(pin: Pin) -> Entry:
    """The plainest entry that `pin` satisfies."""
    ref = pin.ref if pin.ref_requested else None
    return Entry(pin.name, pin.as_source().text, ref, pin.version or None, skill=pin.skill or None)

"""The only way from a folder to a skill that can run, which is through the audit."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from skillpm.errors import CheckFailed, SkillpmError
from skillpm.project.gate import Gate
from skillpm.project.lock import Pin
from skillpm.project.project import Project
from skillpm.project.scope import Scope
from skillpm.reporter import Reporter
from skillpm.runtime.definitions import is_enabled
from skillpm.runtime.outcome import explanation
from skillpm.runtime.places import Found, Places
from skillpm.runtime.runnable import Runnable, prepare
from skillpm.runtime.settings import Settings, load_settings
from skillpm.skill.folder import read_folder
from skillpm.skill.model import read_skill, renamed
from skillpm.skill.paths import folder_name, is_use_artifact
from skillpm.skill.tree import Tree


class Blocked(CheckFailed):
    pass


class SwitchedOff(SkillpmError):
    pass


class Library:
    def __init__(self, scope: Scope, settings: Settings, reporter: Reporter) -> None:
        self.scope = scope
        self.settings = settings
        self.places = Places(scope, settings, reporter)
        self._reporter = reporter
        self._gates: dict[Project, Gate] = {}
        self._admitted: dict[Path, Runnable] = {}

    @classmethod
    def open(cls, scope: Scope, reporter: Reporter, flags: Mapping[str, Any]) -> "Library":
        return cls(scope, load_settings(scope, reporter, flags), reporter)

    def admit(self, found: Found) -> Runnable:
        """Audited once for each library."""
        if found.folder not in self._admitted:
            self._admitted[found.folder] = self.prepared(found, self.audited(found))
        return self._admitted[found.folder]

    def find(self, name: str, wanted_by: Runnable) -> Runnable:
        """The skill that another names. One that was run by path looks among its neighbours first."""
        is_loose = not self.places.holds(wanted_by.folder)
        found = self.places.at(wanted_by.folder.parent / folder_name(name)) if is_loose else None
        if found := found or self.places.named(name):
            return self.admit(found)
        raise self.places.not_found(name, wanted_by.name)

    def usable(self) -> list[Runnable]:
        skills = []
        for found in self.places.skills():
            try:
                skills.append(self.admit(found))
            except SwitchedOff:
                pass
            except (SkillpmError, OSError) as error:
                self.left_out(found.skill.name, error)
        return skills

    def left_out(self, name: str, error: Exception) -> None:
        self._reporter.warn(f"left out {name}: {'; '.join(explanation(error)[:2])}")

    def audited(self, found: Found) -> Tree:
        """The folder's files as they are now, unless they are blocked."""
        tree = read_folder(found.folder)
        # Bytecode left by use is never loaded.
        tree = Tree(tree, (omission for omission in tree.omitted if not is_use_artifact(omission.path)))
        project, pin = found.project, _pin(found)
        # Approvals are bound to upstream's bytes, which `add --as` changes.
        is_renamed = pin and pin.skill and tree.digest == pin.installed_digest
        original = renamed(tree, pin.skill) if pin and is_renamed else tree
        if project not in self._gates:
            self._gates[project] = Gate(project.policy, project.manifest.entries)
        review = self._gates[project].review(pin.name if pin else found.skill.name, original, pin=pin)
        if review.verdict == "block":
            findings = (f"{f.severity} {f.rule} at {f.file}:{f.line}: {f.message}" for f in review.blocking)
            hint = f"`skill audit {found.folder}` shows more; `skill add` with --allow approves a finding."
            raise Blocked(f"{found.skill.name} is blocked by its audit", hint, (*review.refusals, *findings))
        return tree

    def prepared(self, found: Found, tree: Tree) -> Runnable:
        """The definition is read again from `tree`, since that is what was audited."""
        pin = _pin(found)
        skill = read_skill(tree, found.folder.name)
        runnable, warnings = prepare(skill, found.folder.resolve(), tree, pin.skill if pin else "")
        if not is_enabled(runnable.definition):
            raise SwitchedOff(f"{skill.name} is switched off", "Remove `enabled: false` from its meta.yaml.")
        for warning in warnings:
            self._reporter.warn(warning)
        return runnable


def _pin(found: Found) -> Pin | None:
    return found.project.pins.get(found.folder.name)

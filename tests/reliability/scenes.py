"""Projects just before a command that changes them, and what must hold if that command is cut short."""

import itertools
import os
from contextlib import suppress
from typing import NamedTuple

from skillpm.project.project import COMMITTED_JOURNAL
from tests.reliability.faults import Died, faulty
from tests.support.files import Executable, read_files, skill_md

SOURCE = "acme/tools"
AGENT_FOLDERS = (".agents/skills", ".claude/skills")
AGENTS = ("-a", "universal", "-a", "claude-code")
EDIT = b"A line that only the user has.\n"


def version_of(name, version, filler=0):
    files = {
        "SKILL.md": skill_md(name, f"Version {version}.\n"),
        f"scripts/v{version}.sh": Executable("#!/bin/sh\necho hello\n"),
        **{f"notes/{number}.txt": f"Note {number} of {version}.\n" for number in range(filler)},
    }
    return {f"skills/{name}/{path}": content for path, content in files.items()}


class Case(NamedTuple):
    command: tuple
    before: tuple = ()
    """Commands, and the words `edit` and `pull`, that lead from a fresh clone to the old state."""
    is_clone: bool = True


INSTALL = ("install",)
CASES = {
    "first add": Case(("add", SOURCE, "-s", "alpha", "-y", *AGENTS), is_clone=False),
    "add a link": Case(("add", SOURCE, "-s", "gamma", "--link", "-y"), (INSTALL,)),
    "install": Case(INSTALL),
    "install a pulled lock": Case(INSTALL, (INSTALL, "pull")),
    "install over an edit": Case(("install", "--force"), (INSTALL, "edit", "pull")),
    "remove": Case(("remove", "alpha", "-y"), (INSTALL,)),
    "remove an edit": Case(("remove", "alpha", "-y", "--force"), (INSTALL, "edit")),
    "update": Case(("update", "-y"), (INSTALL,)),
    "update over an edit": Case(("update", "-y", "--force"), (INSTALL, "edit")),
    "update and merge": Case(("update", "-y", "--merge"), (INSTALL, "edit")),
    "rollback": Case(("rollback", "-y"), (INSTALL, "edit", ("update", "-y", "--force"))),
    "disable": Case(("disable", "alpha"), (INSTALL, "edit")),
    "enable": Case(("enable", "alpha"), (INSTALL, "edit", ("disable", "alpha"))),
}


def seen_by_user(project):
    """Files with their execute bits, and links."""
    return {
        path: (content, not os.path.islink(project / path) and os.access(project / path, os.X_OK))
        for path, content in read_files(project).items()
    }


def by_skill(files):
    """Each skill's files under its folder's path, and any other file under its own."""
    groups = {}
    for path, content in files.items():
        groups.setdefault("/".join(path.split("/")[:3]), {})[path] = content
    return groups


class Stage:
    """An upstream that has moved on since a project's lock was written, and a cache that holds both."""

    def __init__(self, world, filler=0):
        self.world = world
        self.place = world.root
        self._numbers = itertools.count()
        first = {**version_of("alpha", 1, filler), **version_of("beta", 1, filler)}
        self.repo = world.repo(SOURCE, first)
        self.cloned = self._committed("alpha", "beta")
        second = [version_of(name, 2, filler) for name in ("alpha", "beta", "gamma")]
        self.repo.commit(dict.fromkeys(first) | second[0] | second[1] | second[2])
        self.pulled = self._committed("alpha", "gamma")

    def new_project(self, files=()):
        return self.world.new_project(self.place / f"project{next(self._numbers)}", files)

    def _committed(self, *names):
        project = self.new_project()
        self.world.run("add", SOURCE, "-y", *AGENTS, *(word for name in names for word in ("-s", name)))
        return {name: (project / name).read_bytes() for name in ("skills.toml", "skills.lock")}


class Scene:
    """One case, with the states before and after an undisturbed run."""

    def __init__(self, stage, name):
        self.stage, self.world, self.case = stage, stage.world, CASES[name]
        self.seconds = {}
        self.prepare()
        self.old = seen_by_user(self.world.project)
        self.old_verdict = self.world.run("verify", code=None).code
        with faulty(self.world.project) as self.steps:
            self.world.run(*self.case.command)
        self.new = seen_by_user(self.world.project)
        self.new_verdict = self.world.run("verify", code=None).code
        assert self.new != self.old
        self.commit_step = [path.endswith(COMMITTED_JOURNAL) for _, path in self.steps].index(True)

    def prepare(self):
        self.stage.new_project(self.stage.cloned if self.case.is_clone else ())
        for action in self.case.before:
            if action == "edit":
                self.world.write({".claude/skills/alpha/mine.md": EDIT})
            elif action == "pull":
                self.world.write(self.stage.pulled)
            else:
                self.world.run(*action)

    def run(self, fault, at, command=None):
        """The result, or None for a run that died."""
        self.world.monkeypatch.delenv("SKILLPM_TRACEBACK", raising=False)
        with suppress(Died), faulty(self.world.project, fault, at):
            result = self.world.run(*command or self.case.command, code=None)
            assert "unexpected" not in result.err, result.err
            return result
        return None

    def is_old(self):
        return seen_by_user(self.world.project) == self.old

    def check_nothing_is_half(self):
        old, new, now = by_skill(self.old), by_skill(self.new), by_skill(seen_by_user(self.world.project))
        for place, files in now.items():
            if place.startswith(".claude/.skillpm-"):
                continue  # Staged beside a skills folder that is on another disk.
            assert files in (old.get(place), new.get(place)), f"{place} is neither old nor new"
        for name in {"skills.toml", "skills.lock"} & old.keys():
            assert name in now

    def check_recovery(self):
        """Gives the state that the next command reaches, and leaves the project in the new one."""
        self.check_nothing_is_half()
        verdict = self.world.run("verify", code=None).code
        reached = seen_by_user(self.world.project)
        assert (reached, verdict) in ((self.old, self.old_verdict), (self.new, self.new_verdict))
        if reached == self.old:
            self.world.run(*self.case.command)
            assert seen_by_user(self.world.project) == self.new
        if "edit" in self.case.before:
            places = [self.world.project / ".skillpm" / name for name in ("backups", "disabled")]
            kept = [read_files(place).values() for place in (self.world.project, *places)]
            assert any(EDIT in contents for contents in kept)
        return "old" if reached == self.old else "new"

    def check_step(self, fault, at):
        self.prepare()
        result = self.run(fault, at)
        reached = self.check_recovery()
        if result and result.code != 130:
            assert (result.code, reached) in ((0, "new"), (2, "old")), (self.steps[at], result.text)
        return reached

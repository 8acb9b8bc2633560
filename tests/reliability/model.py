"""Random commands, edits and crashes against a model of what the user should then have."""

import shutil
from contextlib import suppress
from typing import NamedTuple

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from skillpm.project.history import KEPT_CHANGES
from tests.reliability.faults import Died, death, faulty
from tests.reliability.scenes import AGENT_FOLDERS, SOURCE, seen_by_user, version_of
from tests.support.files import as_bytes, read_files

NAMES = ("alpha", "beta")
VERSIONS = range(4)
MANIFEST = 'agents = ["universal", "claude-code"]\n'
names, folders = st.sampled_from(NAMES), st.sampled_from(AGENT_FOLDERS)
forces = st.sampled_from([(), ("--force",)])
crashes = st.none() | st.none() | st.integers(10, 70)


class Held(NamedTuple):
    version: int
    enabled: bool = True


def files_of(name, version):
    return {
        path.split("/", 2)[2]: as_bytes(content) for path, content in version_of(name, version, 1).items()
    }


class User(RuleBasedStateMachine):
    def __init__(self, world, repo, commits, counts):
        super().__init__()
        self.world, self.repo, self.commits, self.counts = world, repo, commits, counts
        counts["projects"] += 1
        self.project = world.new_project(f"user{counts['projects']}", {"skills.toml": MANIFEST})
        self.held, self.past, self.written, self.deleted = {}, [], set(), set()
        self.publish(0)
        self.add("alpha", (), (), None)

    @rule(version=st.sampled_from(VERSIONS))
    def publish(self, version):
        self.upstream = version
        (self.repo.path / ".git/refs/heads/main").write_text(self.commits[version] + "\n")

    @rule(name=names, folder=folders, file=st.sampled_from(["SKILL.md", "notes/0.txt", "mine/new.md"]))
    def write(self, name, folder, file):
        """An edit, or where nothing is installed a skill of the user's own."""
        path = self.project / folder / name
        if path.exists() or not path.is_symlink():
            (path / file).parent.mkdir(parents=True, exist_ok=True)
            self._append(path / file)

    @rule()
    def comment(self):
        self._append(self.project / "skills.toml")

    @rule(name=names, folder=folders)
    def delete_a_folder(self, name, folder):
        path = self.project / folder / name
        if path.is_symlink():
            path.unlink()
        else:
            self._delete(path)
        self.deleted.add(name)

    @rule()
    def delete_the_state(self):
        self._delete(self.project / ".skillpm")
        self.past = []

    @rule(name=names, link=st.sampled_from([(), (), ("--link",)]), force=forces, crash=crashes)
    def add(self, name, link, force, crash):
        if name not in self.held:
            after = {**self.held, name: Held(self.upstream)}
            self._change(("add", SOURCE, "-s", name, "-y", *link, *force), after, crash)

    @precondition(lambda self: self.held)
    @rule(
        data=st.data(), how=forces | st.just(("--merge",)), crash=crashes, version=st.sampled_from(VERSIONS)
    )
    def update(self, data, how, crash, version):
        name = self._one(data)
        self.publish(version)
        after = {**self.held, name: self.held[name]._replace(version=self.upstream)}
        self._change(("update", name, "-y", *how), after, crash)

    @precondition(lambda self: self.held)
    @rule(data=st.data(), force=forces, crash=crashes)
    def remove(self, data, force, crash):
        name = self._one(data)
        after = {other: held for other, held in self.held.items() if other != name}
        self._change(("remove", name, "-y", *force), after, crash)

    @precondition(lambda self: self.held)
    @rule(data=st.data(), crash=crashes)
    def switch(self, data, crash):
        name = self._one(data)
        held = self.held[name]
        after = {**self.held, name: held._replace(enabled=not held.enabled)}
        self._change(("disable" if held.enabled else "enable", name), after, crash)

    @precondition(lambda self: self.past)
    @rule(force=forces, crash=crashes)
    def rollback(self, force, crash):
        self._change(("rollback", "-y", *force), self.past[-1], crash)

    @rule(force=forces, crash=crashes)
    def install(self, force, crash):
        if self._change(("install", *force), self.held, crash) and force:
            self.deleted.clear()
            self.world.run("verify")

    @invariant()
    def the_files_say_what_the_model_says(self):
        assert self._on_disk() == self.held

    @invariant()
    def no_written_line_is_lost(self):
        """History does not count, because it is pruned."""
        assert self.written <= self._lines(self.project, skip=("history", "tmp"))

    @invariant()
    def the_folders_match_the_lock_or_verify_says_so(self):
        is_exact = True
        for name, held in self.held.items():
            for path in (self.project / folder / name for folder in AGENT_FOLDERS):
                if not held.enabled:
                    assert not path.is_symlink() and self._lines(path) <= self.written, path
                elif read_files(path) != files_of(name, held.version):
                    is_exact = False
                    assert name in self.deleted or self._lines(path) & self.written, path
        if not is_exact or not self.deleted:
            self.world.run("verify", code=0 if is_exact else 1)

    def _change(self, command, after, crash):
        """Whether the command went through. One that does not changes nothing."""
        before, in_sight = seen_by_user(self.project), self._lines(self.project, skip=("backups", "history"))
        result = None
        with suppress(Died), faulty(self.project, crash and death, crash):
            result = self.world.run(*command, code=None)
        self.world.run("list")
        if result is None:
            is_done = seen_by_user(self.project) != before
        elif is_done := result.code == 0:
            if "--force" not in command and command[0] != "rollback":
                still_in_sight = self._lines(self.project, skip=("backups", "history"))
                assert in_sight & self.written <= still_in_sight, result.text
        else:
            assert seen_by_user(self.project) == before, result.text
            assert result.code == 1 and "--force" not in command and self.written, result.text
        self.counts["commands"] += 1
        self.counts["crashed" if result is None else command[0] if is_done else "refused"] += 1
        if is_done and after != self.held:
            self.past = (
                self.past[:-1] if command[0] == "rollback" else [*self.past, self.held][-KEPT_CHANGES:]
            )
            self.held = after
        return is_done and result is not None

    def _on_disk(self):
        entries = self.world.toml("skills.toml").get("skills", {})
        assert entries.keys() == self.world.locked.keys()
        return {
            name: Held(self.commits.index(pin["commit"]), entries[name].get("enabled", True))
            for name, pin in self.world.locked.items()
        }

    def _one(self, data):
        return data.draw(st.sampled_from(sorted(self.held)))

    def _append(self, path):
        self.counts["edits"] += 1
        line = b"# Line %d of the user." % self.counts["edits"]
        with path.open("ab") as stream:
            stream.write(line + b"\n")
        self.written.add(line)

    def _delete(self, folder):
        shutil.rmtree(folder, ignore_errors=True)
        self.written &= self._lines(self.project, skip=("history", "tmp"))

    def _lines(self, folder, skip=()):
        contents = read_files(folder, skip).values()
        return {line for content in contents if isinstance(content, bytes) for line in content.splitlines()}


def explore(world, counts, projects, steps):
    """`counts` is a `Counter` that receives how often each command went through."""
    repo, commits, earlier = world.repo(SOURCE, {}), [], {}
    for version in VERSIONS:
        files = {path: content for name in NAMES for path, content in version_of(name, version, 1).items()}
        commits.append(repo.commit(dict.fromkeys(earlier) | files))
        repo.git("branch", f"keeps-{version}")
        earlier = files
    chosen = settings(
        max_examples=projects,
        stateful_step_count=steps,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
    )
    run_state_machine_as_test(lambda: User(world, repo, commits, counts), settings=chosen)

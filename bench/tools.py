"""How each tool is asked to do a job. All install into `.agents/skills` alone, with their quickest flags."""

import json
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bench.machine import Machine, Network, RunFailed
from bench.upstream import UpstreamSkill, differences

Command = list[str | Path]


class Wish(NamedTuple):
    """What is wanted of one repository."""

    repository: str
    skills: tuple[UpstreamSkill, ...]
    unwanted: tuple[UpstreamSkill, ...]

    @property
    def names(self) -> list[str]:
        return [skill.name for skill in self.skills]


class Tool(ABC):
    name: str
    committed: tuple[str, ...]
    """The files that a team commits, from which a restore starts."""

    def __init__(self, program: Path, scratch: Path, network: Network) -> None:
        self.program = program
        self.scratch = scratch
        self.network = network

    def new_machine(self) -> Machine:
        return Machine(self.scratch, self.network)

    @abstractmethod
    def add(self, project: Path, wish: Wish) -> Command:
        """The command that adds the skills. What it needs in the project beforehand is not timed."""

    def restore(self) -> Command:
        return [self.program, "install"]

    def tune(self, project: Path) -> None:  # noqa: B027 - most tools need nothing
        """Edit the committed files so that a restore is as quick as it can be."""

    def excuses(self, file: Path, difference: str) -> bool:
        """Whether the tool means to deliver this file otherwise than upstream has it."""
        return False

    def check(self, project: Path, wishes: Sequence[Wish]) -> None:
        for skill in (skill for wish in wishes for skill in wish.skills):
            folder = self.folder_of(project, skill)
            for path, difference in differences(skill, folder).items():
                if not self.excuses(folder / path, difference):
                    raise RunFailed(f"{skill.name}/{path} is {difference}")

    def folder_of(self, project: Path, skill: UpstreamSkill) -> Path:
        return project / ".agents" / "skills" / skill.name


class Skillpm(Tool):
    name = "skillpm"
    committed = ("skills.toml", "skills.lock")

    def __init__(self, program: Path, scratch: Path, network: Network) -> None:
        super().__init__(program, scratch, network)
        self.approved: dict[str, list[str]] = {}

    def add(self, project: Path, wish: Wish) -> Command:
        chosen = _each("--skill", wish.names) if wish.unwanted else []
        command: Command = [self.program, "add", wish.repository, *chosen, "--agent", "universal", "--yes"]
        return command + _each("--allow", self._blocking_rules(wish))

    def _blocking_rules(self, wish: Wish) -> list[str]:
        """A user would review and approve these. The audit still runs, cold, in the timed command."""
        key = f"{wish.repository} ({len(wish.skills)})"
        if key not in self.approved:
            machine = self.new_machine()
            sources = [f"{wish.repository}/{skill.path}" for skill in wish.skills]
            command = [self.program, "audit", *(sources if wish.unwanted else [wish.repository]), "--json"]
            audited = json.loads(machine.run(machine.new_project(), command, codes=(0, 1)).output)["skills"]
            findings = (finding for skill in audited for finding in skill["findings"])
            self.approved[key] = sorted(
                {f["rule"] for f in findings if f["severity"] in ("high", "critical")}
            )
        return self.approved[key]


class NodeTool(Tool):
    def new_machine(self) -> Machine:
        # `skills` asks GitHub's API even with telemetry off. Here that fails at no cost, which favours it.
        no_fetch = self.scratch / "no-fetch.cjs"
        no_fetch.write_text('globalThis.fetch = () => Promise.reject(new Error("no network"));\n')
        variables = {
            "PATH": f"{self.program.parent}{os.pathsep}{os.environ['PATH']}",
            "NODE_OPTIONS": f"--require={json.dumps(str(no_fetch))}",
            "NODE_COMPILE_CACHE": str(self.scratch / "compiled-javascript"),
            "DO_NOT_TRACK": "1",
        }
        return Machine(self.scratch, self.network, variables)


class Skills(NodeTool):
    name = "skills"
    committed = ("skills-lock.json",)

    def add(self, project: Path, wish: Wish) -> Command:
        chosen = wish.names if wish.unwanted else ["*"]
        return [self.program, "add", wish.repository, "--agent", "universal", "--yes", "--skill", *chosen]

    def restore(self) -> Command:
        return [self.program, "experimental_install"]

    def tune(self, project: Path) -> None:
        """With the paths that it writes in its lock, it clones once a skill; without, once a repository."""
        file = project / "skills-lock.json"
        lock = json.loads(file.read_text())
        for entry in lock["skills"].values():
            entry.pop("skillPath", None)
        file.write_text(json.dumps(lock))

    def excuses(self, file: Path, difference: str) -> bool:
        return file.name == "metadata.json"


class Dotagents(NodeTool):
    name = "dotagents"
    committed = ("agents.toml", "agents.lock")

    def new_machine(self) -> Machine:
        machine = super().new_machine()
        # It has no switch for its update check, but skips it for a day after the last.
        (machine.home / ".dotagents").mkdir()
        last_check = {"lastCheck": time.time() * 1000, "latestVersion": "0.0.0"}
        (machine.home / ".dotagents" / "update-check.json").write_text(json.dumps(last_check))
        return machine

    def add(self, project: Path, wish: Wish) -> Command:
        """`add` fetches twice, and a named entry once more each, so one entry is written and installed."""
        entry = {"name": "*", "exclude": [skill.name for skill in wish.unwanted]}
        if len(wish.skills) == 1:
            entry = {"name": wish.skills[0].name, "path": wish.skills[0].path}
        lines = [
            f"{key} = {json.dumps(value)}\n" for key, value in {**entry, "source": wish.repository}.items()
        ]
        manifest = project / "agents.toml"
        before = manifest.read_text() if manifest.exists() else "version = 1\n"
        manifest.write_text("".join([before, "[[skills]]\n", *lines]))
        return self.restore()


class Apm(Tool):
    name = "apm"
    committed = ("apm.yml", "apm.lock.yaml")

    def new_machine(self) -> Machine:
        # These switch off its update check and its look-up of an organisation's policy.
        return Machine(self.scratch, self.network, {"APM_E2E_TESTS": "1", "APM_POLICY_DISABLE": "1"})

    def add(self, project: Path, wish: Wish) -> Command:
        """Writing the entry spares a probe of the repository, and is the only way to give it a path."""
        # It refuses to have github.com rewritten to another host, so it is given the host's own URL.
        entry: dict[str, object] = {
            "git": f"{self.network.host}{wish.repository}.git",
            "allow_insecure": True,
        }
        if len(wish.skills) == 1:
            entry["path"] = wish.skills[0].path
        elif wish.unwanted:
            entry["skills"] = [skill.path.rpartition("/")[2] for skill in wish.skills]
        manifest = project / "apm.yml"
        empty = "name: project\nversion: 1.0.0\ntargets: [agent-skills]\ndependencies:\n  apm:\n"
        before = manifest.read_text() if manifest.exists() else empty
        manifest.write_text(f"{before}  - {json.dumps(entry)}\n")
        return self.restore()

    def restore(self) -> Command:
        return [self.program, "install", "--allow-insecure", "--parallel-downloads", "8"]

    def folder_of(self, project: Path, skill: UpstreamSkill) -> Path:
        return project / ".agents" / "skills" / skill.path.rpartition("/")[2]

    def excuses(self, file: Path, difference: str) -> bool:
        """It rewrites the links in Markdown."""
        return file.suffix == ".md" and difference == "changed" and b"](" in file.read_bytes()


def _each(flag: str, values: Sequence[str]) -> Command:
    return [word for value in values for word in (flag, value)]

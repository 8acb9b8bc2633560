"""The jobs on which the tools are compared."""

import shutil
import sys
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import NamedTuple

from bench.machine import Machine, Measure
from bench.tools import Tool, Wish
from bench.upstream import skills_of

TEAM_SIZE = 130
TEAM_REPOSITORIES = (
    "DietrichGebert/ponytail",
    "anthropics/skills",
    "obra/superpowers",
    "vercel-labs/agent-skills",
    "kepano/obsidian-skills",
    "addyosmani/agent-skills",
    "coreyhaines31/marketingskills",
    "googleworkspace/cli",
)


class Start(Enum):
    NOTHING = auto()
    LOCK = auto()
    LOCK_AND_CACHE = auto()
    INSTALLED = auto()


class Job(NamedTuple):
    title: str
    start: Start
    repositories: tuple[str, ...]
    target: float
    """How many times quicker than the fastest peer skillpm aims to be."""
    skill: str = ""

    def wishes(self, root: Path) -> tuple[Wish, ...]:
        """The named skill, or else the repositories' skills in order, each name once, up to 130."""
        wishes = []
        taken: set[str] = set()
        for repository in self.repositories:
            offered = skills_of(root, repository)
            free = [skill for skill in offered if self.skill in ("", skill.name) and skill.name not in taken]
            wanted = tuple(free[: TEAM_SIZE - len(taken)])
            if self.skill and not wanted:
                raise SystemExit(f"{repository} no longer has the skill {self.skill}")
            if wanted:
                wishes.append(Wish(repository, wanted, tuple(s for s in offered if s not in wanted)))
            taken.update(skill.name for skill in wanted)
        return tuple(wishes)


JOBS = {
    "ponytail": Job("add ponytail, cold", Start.NOTHING, ("DietrichGebert/ponytail",), 1),
    "pdf": Job("add `pdf` of anthropics/skills, cold", Start.NOTHING, ("anthropics/skills",), 1.5, "pdf"),
    "anthropics": Job("add all of anthropics/skills, cold", Start.NOTHING, ("anthropics/skills",), 1),
    "copilot": Job(
        "add one skill of github/awesome-copilot, cold",
        Start.NOTHING,
        ("github/awesome-copilot",),
        15,
        "git-commit",
    ),
    "cold": Job(f"restore {TEAM_SIZE} skills from 8 repositories, cold", Start.LOCK, TEAM_REPOSITORIES, 2.5),
    "warm": Job("the same in a second project, warm cache", Start.LOCK_AND_CACHE, TEAM_REPOSITORIES, 8),
    "noop": Job("the same with nothing to do", Start.INSTALLED, TEAM_REPOSITORIES, 20),
}
MEAN_TARGET = 5


class Team(NamedTuple):
    """The machine and project in which the tool first added the skills, and the files committed from it."""

    machine: Machine
    project: Path
    files: dict[str, bytes]


def run_job(job: Job, tool: Tool, root: Path) -> Measure:
    """One timed run, which raises `RunFailed` unless the right files are there afterwards."""
    wishes = job.wishes(root)
    if job.start is Start.NOTHING:
        machine = tool.new_machine()
        project = machine.new_project()
        command = tool.add(project, wishes[0])
    else:
        team = _team(tool, root)
        machine = tool.new_machine() if job.start is Start.LOCK else team.machine
        project = team.project if job.start is Start.INSTALLED else machine.new_project(team.files)
        tool.tune(project)
        command = tool.restore()
    measure = machine.run(project, command)
    tool.check(project, wishes)
    if job.start is not Start.INSTALLED:
        shutil.rmtree(project if job.start is Start.LOCK_AND_CACHE else machine.root)
    return measure


@cache
def _team(tool: Tool, root: Path) -> Team:
    print(f"{tool.name} adds the team's skills, untimed", file=sys.stderr)
    machine = tool.new_machine()
    project = machine.new_project()
    # Where adding means editing the manifest, the commands are all one `install`, which runs once.
    for command in dict.fromkeys([tuple(tool.add(project, wish)) for wish in JOBS["cold"].wishes(root)]):
        machine.run(project, command)
    return Team(machine, project, {name: (project / name).read_bytes() for name in tool.committed})
